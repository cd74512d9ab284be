//! The pre-flight check: what the native engine could not run, found before the build starts.
//!
//! It reads the interpreter's own tables. An error is something that is sure to fail if it is reached. Where
//! that depends on code that cannot be seen, or on a value, there is at most a warning.

mod advice;
mod build;
mod calls;
mod classes;
mod definitions;
mod directives;

use std::collections::BTreeSet;

use bailey_syntax::ast::{Class, Expr, ExprKind, Script, TemplatePart};
use bailey_syntax::declarative::Pipeline;
use bailey_syntax::visit::{Visitor, walk_class, walk_expr, walk_script};
use bailey_syntax::{Code, Diagnostic, Report, Span};
use itertools::Itertools;

pub use self::build::before_build;
use self::definitions::Definitions;
pub use self::directives::TOOL_KINDS;

/// What is known of the shared libraries that a file can use.
#[derive(Clone, Debug, Default)]
pub struct KnownLibraries {
    /// Paths such as `vars/deploy.groovy` and `src/org/example/Tool.groovy`.
    pub files: BTreeSet<String>,
    /// The libraries that `files` covers.
    pub names: BTreeSet<String>,
    /// Whether libraries that are not in `files` are loaded without being asked for.
    pub has_implicit: bool,
}

/// All that is wrong with a file: its syntax, or else what the native engine would not run.
pub fn lint(file: &str, text: &str, libraries: &KnownLibraries) -> Vec<Diagnostic> {
    bailey_syntax::parse(file, text)
        .map_or_else(|errors| errors.0, |script| check(&script, libraries).diagnostics)
}

struct Checked {
    diagnostics: Vec<Diagnostic>,
    /// The files of `KnownLibraries` that the script names.
    used: BTreeSet<String>,
    /// What is accepted and has no effect, in the order of the text.
    ignored: Vec<String>,
}

fn check(script: &Script, libraries: &KnownLibraries) -> Checked {
    let defined = Definitions::of(script);
    let mut asked_for = script.libraries.iter().map(|library| library_name(&library.value));
    let has_unseen_library = libraries.has_implicit || asked_for.any(|name| !libraries.names.contains(name));
    let has_unseen_code = has_unseen_library || defined.brings_in_code();
    let mut checker = Checker {
        script,
        libraries,
        defined,
        has_unseen_code,
        has_unknown_receiver: false,
        used: BTreeSet::new(),
        ignored: Vec::new(),
        report: Report::new(&script.source),
    };
    checker.file();
    let ignored = checker.ignored.into_iter().sorted().map(|(_, name)| name).unique().collect();
    Checked { diagnostics: checker.report.finish(), used: checker.used, ignored }
}

/// The `name` of `name@version`.
fn library_name(identifier: &str) -> &str {
    identifier.split('@').next().unwrap_or(identifier)
}

struct Checker<'a> {
    script: &'a Script,
    libraries: &'a KnownLibraries,
    defined: Definitions<'a>,
    /// Code that only the build will see may supply any name.
    has_unseen_code: bool,
    /// Here a bare name may belong to a delegate or a parent class, of which nothing is known.
    has_unknown_receiver: bool,
    used: BTreeSet<String>,
    ignored: Vec<(usize, String)>,
    report: Report<'a>,
}

impl<'a> Checker<'a> {
    fn file(&mut self) {
        let script = self.script;
        if script.body.is_empty() && script.functions.is_empty() && script.classes.is_empty() {
            self.report.error(
                Span::default(),
                Code::EmptyFile,
                "there is nothing to run",
                "add a `pipeline` block",
            );
        }
        for annotation in &script.annotations {
            if let Some(instead) = advice::for_annotation(&annotation.value) {
                let message = format!("`@{}` is not supported", annotation.value);
                self.report.error(
                    annotation.span,
                    Code::UnsupportedFeature,
                    message,
                    advice::or_jenkins(instead),
                );
            }
        }
        walk_script(self, script);
    }

    fn is_library_variable(&mut self, name: &str) -> bool {
        self.is_library_file(format!("vars/{name}.groovy"))
    }

    /// Also notes that the file is used.
    fn is_library_file(&mut self, path: String) -> bool {
        let exists = self.libraries.files.contains(&path);
        self.used.extend(exists.then_some(path));
        exists
    }

    /// Reports a name that nothing visible supplies.
    fn missing(&mut self, span: Span, code: Code, message: String, fix: String) {
        if self.has_unseen_code {
            let message = format!("{message}, unless a library or a loaded file supplies it");
            self.report.warn(span, Code::NeedsLibrary, message, format!("if none does, {fix}"));
        } else {
            self.report.error(span, code, message, fix);
        }
    }

    fn with_unknown_receiver(&mut self, is_unknown: bool, check: impl FnOnce(&mut Self)) {
        let outer = self.has_unknown_receiver;
        self.has_unknown_receiver |= is_unknown;
        check(self);
        self.has_unknown_receiver = outer;
    }

    fn text(&mut self, text: &str, span: Span) {
        for (usage, instead) in advice::docker_usages(text) {
            let message = format!("`{usage}` needs a Docker daemon, which build pods do not have");
            self.report.warn(span, Code::NeedsDocker, message, instead);
        }
    }
}

impl<'a> Visitor<'a> for Checker<'a> {
    fn class(&mut self, class: &'a Class) {
        if let Some(parent) = &class.extends {
            self.class_name(&parent.name, parent.span);
        }
        let has_foreign_parent =
            class.extends.as_ref().is_some_and(|parent| !self.defined.is_class(&parent.name));
        self.with_unknown_receiver(has_foreign_parent, |checker| walk_class(checker, class));
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline) {
        self.declarative(pipeline);
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Call(call) => return self.call(call),
            ExprKind::Property { target, name, .. } => return self.property(target, name, expr.span),
            ExprKind::Closure(_) => {
                return self.with_unknown_receiver(self.defined.sets_delegates(), |checker| {
                    walk_expr(checker, expr)
                });
            }
            ExprKind::Map(entries) => entries.iter().for_each(|entry| self.described_class(entry)),
            ExprKind::Cast { ty, .. } => self.conversion(ty),
            ExprKind::New { ty, .. } => self.construction(ty),
            ExprKind::Str(text) => self.text(text, expr.span),
            ExprKind::Template(parts) => {
                for part in parts {
                    if let TemplatePart::Text(text) = part {
                        self.text(text, expr.span);
                    }
                }
            }
            _ => {}
        }
        walk_expr(self, expr);
    }
}
