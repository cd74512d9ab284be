//! Whether a stage that has not run to its end has an `input` in it, as far as names can tell.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bailey_syntax::ast::{Expr, ExprKind, Function, Script, Stmt, StmtKind};
use bailey_syntax::declarative::{Stage, StageBody};
use bailey_syntax::visit::{Visitor, walk_block, walk_expr, walk_stmt};

use crate::error::Result;
use crate::runtime::Context;

type Names = BTreeSet<String>;

/// `input`, and the name of each function, closure and library step that may lead to it.
#[derive(Default)]
pub struct Askers {
    /// With how many files the build had run when they were found.
    known: RefCell<(usize, Rc<Names>)>,
}

impl Askers {
    /// Leaves out the stage's `post`, which guards nothing.
    pub fn are_in(&self, cx: &mut Context, stage: &Stage) -> Result<bool> {
        let mut children = match &stage.body {
            _ if stage.input.is_some() => return Ok(true),
            StageBody::Steps(steps) => {
                let used = Uses::of(|uses| walk_block(uses, &steps.body));
                return Ok(!self.names(cx)?.is_disjoint(&used));
            }
            StageBody::Stages(stages) => Vec::from_iter(stages),
            StageBody::Parallel(stages) => stages.iter().map(|stage| &**stage).collect(),
            StageBody::Matrix(matrix) => vec![&matrix.cell],
        }
        .into_iter();
        children.try_fold(false, |found, child| Ok(found || self.are_in(cx, child)?))
    }

    fn names(&self, cx: &mut Context) -> Result<Rc<Names>> {
        let files = cx.build.program.files.borrow().len();
        if self.known.borrow().0 != files {
            self.known.replace((files, find(cx)?.into()));
        }
        Ok(self.known.borrow().1.clone())
    }
}

/// The text of each file of the libraries, with its path.
pub fn library_code(cx: &mut Context) -> Vec<(String, String)> {
    let code = cx.library_paths().into_iter().filter(|path| path.ends_with(".groovy"));
    code.filter_map(|path| Some((String::from_utf8_lossy(&cx.library_file(&path)?.content).into(), path)))
        .collect()
}

/// A file is parsed only once its text has a name that is known to ask.
fn find(cx: &mut Context) -> Result<Names> {
    let mut unread = library_code(cx);
    unread.extend(cx.build.program.files.borrow().iter().map(|file| (file.text().into(), String::new())));
    let (mut askers, mut users) = (Names::new(), BTreeMap::<String, Names>::new());
    let mut pending = vec!["input".to_owned()];
    while let Some(name) = pending.pop() {
        if !askers.insert(name.clone()) {
            continue;
        }
        cx.spend(unread.len())?;
        for (text, path) in unread.extract_if(.., |(text, _)| text.contains(&name)) {
            let Ok(script) = bailey_syntax::parse(&path, &text) else { continue };
            let own_name = path.rsplit('/').next().unwrap_or_default().trim_end_matches(".groovy");
            for (user, used) in definitions(&script, own_name) {
                used.into_iter().for_each(|used| _ = users.entry(used).or_default().insert(user.clone()));
            }
        }
        pending.extend(users.remove(&name).into_iter().flatten());
    }
    Ok(askers)
}

/// What a file defines, each with the names that it uses. A `call` goes by the file's name.
fn definitions(script: &Script, own_name: &str) -> Vec<(String, Names)> {
    let of_function = |function: &Function| {
        let name = if &*function.name == "call" { own_name } else { &function.name };
        (name.to_owned(), Uses::of(|uses| walk_block(uses, &function.body)))
    };
    let methods = script.classes.iter().flat_map(|class| &class.methods);
    let mut closures = Closures::default();
    walk_block(&mut closures, &script.body);
    script.functions.iter().chain(methods).map(|function| of_function(function)).chain(closures.0).collect()
}

#[derive(Default)]
struct Uses(Names);

impl Uses {
    fn of(walk: impl FnOnce(&mut Self)) -> Names {
        let mut uses = Self::default();
        walk(&mut uses);
        uses.0
    }
}

impl<'a> Visitor<'a> for Uses {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call(call) => self.0.extend(call.name.as_fixed().map(String::from)),
            // A variable called `input` is only data.
            _ => self.0.extend(expr.as_name().filter(|name| *name != "input").map(String::from)),
        }
        walk_expr(self, expr);
    }
}

/// The variables of a script, each with the names that its value uses.
#[derive(Default)]
struct Closures(Vec<(String, Names)>);

impl<'a> Visitor<'a> for Closures {
    fn pipeline(&mut self, _: &'a bailey_syntax::declarative::Pipeline) {}

    fn stmt(&mut self, stmt: &'a Stmt) {
        let named = match &stmt.kind {
            StmtKind::Declare { variables, .. } => {
                variables.iter().filter_map(|it| Some((&*it.name, it.value.as_ref()?))).collect()
            }
            StmtKind::Expr(Expr { kind: ExprKind::Assign { target, value, .. }, .. }) => {
                Vec::from_iter(target.as_name().zip(Some(&**value)))
            }
            _ => return walk_stmt(self, stmt),
        };
        self.0
            .extend(named.into_iter().map(|(name, value)| (name.into(), Uses::of(|uses| uses.expr(value)))));
    }
}
