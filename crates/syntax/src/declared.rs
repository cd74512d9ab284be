//! The parameters and triggers that a script declares, as far as that can be known without running it.

use std::collections::{HashMap, HashSet};

use bailey_model::{Parameter, ParameterKind, Trigger};

use crate::ast::{Call, Expr, ExprKind, MapEntry, Script, Stmt, StmtKind, TemplatePart};
use crate::declarative::Pipeline;
use crate::visit::{Visitor, walk_block, walk_expr, walk_script};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    pub parameters: Vec<Parameter>,
    pub triggers: Vec<Trigger>,
    /// False when running the script may declare something else: a name, default or choice is computed, a
    /// declaration is conditional, or code from elsewhere may make one.
    pub is_certain: bool,
}

pub fn declared(script: &Script) -> Declared {
    let mut finder =
        Finder { declared: Declared { is_certain: true, ..Declared::default() }, ..Finder::default() };
    walk_script(&mut finder, script);
    let delegates = finder.loads_code || !script.libraries.is_empty();
    let runs_at_once = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Pipeline(_)) || is_properties(stmt);
    let unconditional = script.body.iter().filter(runs_at_once).count();
    // Beside a `pipeline` block, libraries supply steps; without one, they may supply the whole job.
    let is_settled = finder.declarations == unconditional && (finder.has_pipeline || !delegates);
    finder.declared.is_certain &= is_settled;
    mark_rivals(&mut finder.declared.parameters);
    finder.declared
}

/// The arms of an `if` may declare one parameter in different ways.
fn mark_rivals(parameters: &mut [Parameter]) {
    let mut first = HashMap::new();
    let rivals = parameters.iter().filter(|it| first.entry(&it.name).or_insert(*it) != it);
    let rivals: HashSet<_> = rivals.map(|parameter| parameter.name.clone()).collect();
    for parameter in parameters {
        parameter.computed |= rivals.contains(&parameter.name);
    }
}

/// The choices in a text, one to a line. As in Java's `split`, empty lines at the end are dropped.
pub fn choices_in(text: &str) -> Vec<String> {
    let mut choices: Vec<_> = text.lines().map(str::to_owned).collect();
    while choices.pop_if(|last| last.is_empty()).is_some() {}
    if text.is_empty() { vec![String::new()] } else { choices }
}

fn is_properties(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Expr(expr) if expr.as_call().and_then(Call::bare_name) == Some("properties"))
}

/// `kind(a: 1)`, or the older `[$class: 'Kind', a: 1]`.
#[derive(Clone, Copy)]
enum Described<'a> {
    Call(&'a Call),
    Map(&'a [MapEntry]),
}

impl<'a> Described<'a> {
    fn of(expr: &'a Expr) -> Option<Self> {
        match &expr.kind {
            ExprKind::Call(call) => Some(Self::Call(call)),
            ExprKind::Map(entries) => Some(Self::Map(entries)),
            _ => None,
        }
    }

    fn kind(self) -> Option<&'a str> {
        match self {
            Self::Call(call) => call.bare_name(),
            Self::Map(_) => self.field("$class")?.as_str()?.rsplit('.').next(),
        }
    }

    fn field(self, name: &str) -> Option<&'a Expr> {
        match self {
            Self::Call(call) => call.argument(name).or_else(|| match &call.positional().next()?.kind {
                ExprKind::Map(entries) => Self::Map(entries).field(name),
                _ => None,
            }),
            Self::Map(entries) => entries.iter().find_map(|entry| match entry {
                MapEntry::Pair { key, value } if key.as_str() == Some(name) => Some(value),
                _ => None,
            }),
        }
    }

    /// The field that may be given without its name.
    fn main_field(self, name: &str) -> Option<&'a Expr> {
        self.field(name).or(match self {
            Self::Call(call) => call.positional().next(),
            Self::Map(_) => None,
        })
    }
}

fn literal(expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Str(text) | ExprKind::Decimal(text) => Some(text.to_string()),
        ExprKind::Bool(value) => Some(value.to_string()),
        ExprKind::Int(value) => Some(value.to_string()),
        ExprKind::Template(parts) => parts
            .iter()
            .map(|part| match part {
                TemplatePart::Text(text) => Some(text.to_string()),
                TemplatePart::Value(value) => literal(value),
            })
            .collect(),
        _ => None,
    }
}

fn literal_choices(expr: &Expr) -> Option<Vec<String>> {
    match &expr.kind {
        ExprKind::List(items) => items.iter().map(literal).collect(),
        _ => Some(choices_in(&literal(expr)?)),
    }
}

#[derive(Default)]
struct Finder {
    declared: Declared,
    declarations: usize,
    has_pipeline: bool,
    loads_code: bool,
}

impl Finder {
    /// Passes `value` on, and notes it if it could not be read.
    fn known<T>(&mut self, value: Option<T>) -> Option<T> {
        self.declared.is_certain &= value.is_some();
        value
    }

    fn each(&mut self, list: Option<&Expr>, read: fn(&mut Self, Described) -> Option<()>) -> Option<()> {
        let ExprKind::List(items) = &list?.kind else { return None };
        for item in items {
            let outcome = Described::of(item).and_then(|item| read(self, item));
            self.known(outcome);
        }
        Some(())
    }

    fn property(&mut self, property: Described) -> Option<()> {
        match property.kind()? {
            "parameters" | "ParametersDefinitionProperty" => {
                self.each(property.main_field("parameterDefinitions"), Self::parameter)
            }
            "pipelineTriggers" | "PipelineTriggersJobProperty" => {
                self.each(property.main_field("triggers"), Self::trigger)
            }
            _ => Some(()),
        }
    }

    fn parameter(&mut self, parameter: Described) -> Option<()> {
        let kind = ParameterKind::named(parameter.kind()?)?;
        let name = literal(parameter.main_field("name")?)?;
        let description = parameter.field("description").and_then(literal).filter(|text| !text.is_empty());
        // Each is `Some(None)` if it is there and not literal.
        let default = parameter.field("defaultValue").map(literal);
        let trim = parameter.field("trim").filter(|_| kind == ParameterKind::String).map(literal);
        let choices = (kind == ParameterKind::Choice).then(|| literal_choices(parameter.field("choices")?));
        let computed = match &choices {
            Some(choices) => choices.is_none(),
            None => default == Some(None) || trim == Some(None),
        };
        self.declared.is_certain &= !computed;
        self.declared.parameters.push(Parameter {
            name,
            kind,
            default: default.flatten(),
            choices: choices.flatten().unwrap_or_default(),
            description,
            trim: trim.flatten().is_some_and(|trim| trim == "true"),
            computed,
        });
        Some(())
    }

    fn trigger(&mut self, trigger: Described) -> Option<()> {
        let text = |name| trigger.main_field(name).and_then(literal);
        self.declared.triggers.push(match trigger.kind()? {
            "cron" | "TimerTrigger" => Trigger::Cron(text("spec")?),
            "pollSCM" | "SCMTrigger" => match trigger.field("ignorePostCommitHooks").map(literal) {
                Some(flag) if flag.as_deref()? == "true" => {
                    Trigger::PollScmWithoutHooks(text("scmpoll_spec")?)
                }
                _ => Trigger::PollScm(text("scmpoll_spec")?),
            },
            "githubPush" | "bitbucketPush" | "GitHubPushTrigger" => Trigger::Push,
            "upstream" => {
                let threshold =
                    trigger.field("threshold").and_then(|value| literal(value).or(value.dotted_name()));
                let threshold = threshold.as_deref().and_then(|name| name.rsplit('.').next());
                Trigger::upstream(&text("upstreamProjects")?, threshold)
            }
            _ => return None,
        });
        Some(())
    }
}

impl<'a> Visitor<'a> for Finder {
    fn pipeline(&mut self, pipeline: &'a Pipeline) {
        self.declarations += 1;
        self.has_pipeline = true;
        for parameter in &pipeline.parameters {
            let outcome = self.parameter(Described::Call(&parameter.call));
            self.known(outcome);
        }
        for trigger in &pipeline.triggers {
            let outcome = self.trigger(Described::Call(&trigger.call));
            self.known(outcome);
        }
        walk_block(self, &pipeline.block.body);
    }

    fn expr(&mut self, expr: &'a Expr) {
        if let Some(call) = expr.as_call() {
            match call.bare_name() {
                Some("properties") => {
                    self.declarations += 1;
                    let outcome = self.each(Described::Call(call).main_field("properties"), Self::property);
                    self.known(outcome);
                }
                Some("load" | "library" | "evaluate") => self.loads_code = true,
                _ => {}
            }
        }
        walk_expr(self, expr);
    }
}
