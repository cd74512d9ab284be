//! What parsing a script adds to reading it as text: where its code is, and the strings that it uses as secrets.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use bailey_syntax::ast::{Arg, Expr, ExprKind, MapEntry, Script, Stmt, StmtKind};
use bailey_syntax::visit::{Visitor, walk_expr, walk_script, walk_stmt};
use itertools::Itertools;
use regex::Regex;

use super::signs::{is_name_of_secrets, is_secret_name, is_written, regex};

/// Well-known methods and constructors, with the place of the secret among their arguments.
const TAKE_A_SECRET: [(&str, usize); 9] = [
    ("Secret.fromString", 0),
    ("Sql.newInstance", 2),
    ("getConnection", 2),
    ("login", 1),
    ("authenticate", 1),
    ("basic", 1),
    ("PasswordAuthentication", 1),
    ("UsernamePasswordCredentials", 1),
    ("BasicAWSCredentials", 1),
];

#[derive(Default)]
pub struct Code<'a> {
    text: &'a str,
    /// The names of the parameters of the script's own functions.
    functions: HashMap<&'a str, Vec<&'a str>>,
    /// Where its expressions start.
    pub starts: BTreeSet<usize>,
    pub secrets: Vec<Range<usize>>,
}

impl<'a> Visitor<'a> for Code<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        if let StmtKind::Declare { variables, .. } = &stmt.kind {
            variables.iter().for_each(|it| it.value.iter().for_each(|value| self.assigned(&it.name, value)));
        }
        walk_stmt(self, stmt);
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.starts.insert(expr.span.start as usize);
        match &expr.kind {
            ExprKind::Call(call) => {
                self.described(call.bare_name(), call.named().map(|(key, it)| (key.value, it)).collect());
                let (name, target) = (call.name.as_fixed().unwrap_or_default(), call.target.as_ref());
                let owner = target.and_then(Expr::dotted_name).unwrap_or_default();
                self.passed(&format!("{owner}.{name}"), &call.args);
                target.filter(|_| name == "encodeBase64").into_iter().for_each(|it| self.encoded(it));
            }
            ExprKind::New { ty, args } => self.passed(&format!(".{}", ty.name), args),
            ExprKind::Map(entries) => self.described(None, entries.iter().filter_map(pair).collect()),
            ExprKind::List(items) => self.listed(items.iter()),
            ExprKind::Assign { target, value, .. } => {
                self.assigned(&target.dotted_name().unwrap_or_default(), value)
            }
            ExprKind::Str(text) if is_random(text) => self.take(expr),
            _ => {}
        }
        walk_expr(self, expr);
    }
}

impl<'a> Code<'a> {
    pub fn of(script: &'a Script) -> Self {
        let functions = script.functions.iter().chain(script.classes.iter().flat_map(|class| &class.methods));
        let functions = functions.map(|it| (&*it.name, it.params.iter().map(|param| &*param.name).collect()));
        let mut code = Self { text: script.source.text(), functions: functions.collect(), ..Self::default() };
        walk_script(&mut code, script);
        code
    }

    /// `tokens = ['a', 'b']`, or `passwords = [prod: 'a']`.
    fn assigned(&mut self, name: &str, value: &Expr) {
        match &value.kind {
            ExprKind::List(_) if is_name_of_secrets(name) => self.take_all(value),
            ExprKind::Map(entries) if is_name_of_secrets(name) => {
                entries.iter().filter_map(pair).for_each(|(_, value)| self.take_all(value));
            }
            _ => {}
        }
    }

    /// `['--token', 'a']`
    fn listed<'e>(&mut self, items: impl Iterator<Item = &'e Expr>) {
        for (option, value) in items.tuple_windows() {
            let is_option =
                |text: &str| text.starts_with('-') && !text.contains(['=', ' ']) && is_secret_name(text);
            if option.as_str().is_some_and(is_option) && !value.as_str().is_some_and(|it| it.starts_with('-'))
            {
                self.take_all(value);
            }
        }
    }

    /// The arguments without names of a call to `OWNER.NAME`.
    fn passed(&mut self, callee: &str, args: &[Arg]) {
        static SETTER: LazyLock<Regex> = LazyLock::new(|| regex("^(set|with|use)[A-Z]"));
        let name = callee.rsplit('.').next().unwrap_or_default();
        let values =
            args.iter().filter_map(|arg| if let Arg::Positional(it) = arg { Some(it) } else { None });
        for (place, value) in values.clone().enumerate() {
            let is_known = |(known, at): &(&str, usize)| *at == place && callee.ends_with(known);
            let is_secret = match self.functions.get(name) {
                Some(params) => params.get(place).is_some_and(|param| is_name_of_secrets(param)),
                None => {
                    place == 0 && SETTER.is_match(name) && is_secret_name(name)
                        || TAKE_A_SECRET.iter().any(is_known)
                }
            };
            if is_secret {
                self.take_all(value);
            }
        }
        self.listed(values);
    }

    /// `'user:password'.bytes`, on its way to a header.
    fn encoded(&mut self, bytes: &Expr) {
        let text = match &bytes.kind {
            ExprKind::Property { target, .. } => Some(&**target),
            _ => bytes.as_call().and_then(|call| call.target.as_ref()),
        };
        text.filter(|it| it.as_str().is_some_and(|it| it.contains(':')))
            .into_iter()
            .for_each(|it| self.take(it));
    }

    /// Looks at the likes of `string(name: 'TOKEN', defaultValue: '...')` and `deploy(tokens: ['...'])`.
    fn described(&mut self, kind: Option<&str>, fields: Vec<(&str, &Expr)>) {
        fields.iter().filter(|(name, _)| is_name_of_secrets(name)).for_each(|(_, value)| {
            if let ExprKind::List(_) = value.kind {
                self.take_all(value);
            }
        });
        let field =
            |names: [&'static str; 2]| fields.iter().find(|(key, _)| names.contains(key)).map(|it| it.1);
        let text = |names| field(names).and_then(Expr::as_str);
        let is_password =
            kind.or(text(["$class"; 2])).is_some_and(|kind| kind.to_lowercase().contains("password"));
        let Some(value) = field(["defaultValue", "value"]) else { return };
        let name = text(["name", "key"]).unwrap_or_default();
        if value
            .as_str()
            .is_some_and(|it| is_password && !it.is_empty() || is_secret_name(name) && is_written(it))
        {
            self.take(value);
        }
    }

    fn take_all(&mut self, value: &Expr) {
        match &value.kind {
            ExprKind::List(items) => items.iter().for_each(|item| self.take_all(item)),
            ExprKind::Str(text) if is_written(text) => self.take(value),
            _ => {}
        }
    }

    /// Takes what is between a string's quotes. A map's key may have none.
    fn take(&mut self, string: &Expr) {
        let (start, end) = (string.span.start as usize, string.span.end as usize);
        let quotes =
            ["'''", "\"\"\"", "'", "\"", "$/", "/"].into_iter().find(|it| self.text[start..].starts_with(it));
        self.secrets.extend(quotes.map(|quotes| start + quotes.len()..end - quotes.len()));
    }
}

/// Words change between capitals, small letters and digits now and then, and generated keys all the time.
fn is_random(text: &str) -> bool {
    let sorts = text.chars().map(|c| [c.is_ascii_uppercase(), c.is_ascii_lowercase(), c.is_ascii_digit()]);
    let has_all = (0..3).all(|sort| sorts.clone().any(|it| it[sort]));
    text.len() >= 20
        && text.chars().all(|c| c.is_ascii_alphanumeric())
        && has_all
        && sorts.dedup().count() * 2 > text.len()
}

fn pair(entry: &MapEntry) -> Option<(&str, &Expr)> {
    let MapEntry::Pair { key, value } = entry else { return None };
    Some((key.as_str()?, value))
}
