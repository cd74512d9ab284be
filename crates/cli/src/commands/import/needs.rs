//! What a Jenkinsfile asks for in so many words.

use std::collections::BTreeSet;

use bailey_syntax::ast::{Expr, ExprKind, MapEntry, Script};
use bailey_syntax::visit::{Visitor, walk_expr, walk_script};

#[derive(Default)]
pub struct Needs {
    pub credentials: Vec<String>,
    pub computes_credential: bool,
    /// The ids of files that Jenkins kept apart from its credentials.
    pub maven_settings: BTreeSet<String>,
    /// The jobs whose builds start it.
    pub upstream: BTreeSet<String>,
    /// The jobs that it builds.
    pub downstream: BTreeSet<String>,
    pub labels: Vec<String>,
    pub libraries: BTreeSet<String>,
    /// The names of the steps, directives and functions that it calls.
    pub calls: BTreeSet<String>,
    /// Commits start its builds, or its builds look at them.
    pub follows_changes: bool,
    templates: Vec<String>,
    computes_library: bool,
    /// In lower case, since the names of variables ignore case.
    words: BTreeSet<String>,
}

impl Needs {
    pub fn of(script: &Script) -> Self {
        let text = script.source.text().to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').map(Into::into).collect();
        let mut needs = Self { words, ..Self::default() };
        script.libraries.iter().for_each(|library| needs.load(&library.value));
        walk_script(&mut needs, script);
        if script.functions.iter().any(|function| &*function.name == "build") {
            needs.downstream.clear();
        }
        needs.follows_changes = needs.words.contains("changesets")
            || ["changeset", "changelog", "pollSCM", "githubPush"]
                .iter()
                .any(|name| needs.calls.contains(*name));
        needs
    }

    /// Adds what a library's file needs. The libraries that it loads in turn are not followed.
    pub fn include(&mut self, other: &Self) {
        self.credentials.extend_from_slice(&other.credentials);
        self.computes_credential |= other.computes_credential;
        self.maven_settings.extend(other.maven_settings.iter().cloned());
        self.upstream.extend(other.upstream.iter().cloned());
        self.downstream.extend(other.downstream.iter().cloned());
        self.labels.extend_from_slice(&other.labels);
        self.templates.extend_from_slice(&other.templates);
        self.libraries.extend(other.libraries.iter().cloned());
        self.calls.extend(other.calls.iter().cloned());
        self.words.extend(other.words.iter().cloned());
        self.follows_changes |= other.follows_changes;
        self.computes_library |= other.computes_library;
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.words.contains(&name.to_lowercase())
    }

    pub fn may_load(&self, library: &str) -> bool {
        self.computes_library || self.libraries.contains(library)
    }

    pub fn may_read_variable(&self, name: &str) -> bool {
        let runs_programs = ["sh", "load", "docker", "dockerfile"].iter().any(|it| self.words.contains(*it));
        runs_programs || self.computes_library || !self.libraries.is_empty() || self.mentions(name)
    }

    pub fn asks_for_agent(&self, name: &str) -> bool {
        let expressions = self.labels.iter().chain(&self.templates);
        expressions.flat_map(|it| it.split([' ', '&', '|', '(', ')'])).any(|word| word == name)
    }

    pub fn takes_any_agent(&self) -> bool {
        let has = |names: [&str; 2]| names.iter().any(|name| self.calls.contains(*name));
        self.labels.is_empty() && has(["node", "agent"]) && !has(["kubernetes", "podTemplate"])
    }

    fn bind(&mut self, ids: &Expr) {
        self.credentials.extend(strings(ids));
        self.computes_credential |= !is_literal(ids);
    }

    fn load(&mut self, identifier: &str) {
        self.libraries.extend(identifier.split('@').next().map(Into::into));
    }

    fn argument(&mut self, name: &str, value: &Expr) {
        if ["credentials", "credentialsId", "CredentialsId"].iter().any(|ending| name.ends_with(ending)) {
            self.bind(value);
        }
        match (name, value.as_str()) {
            ("mavenSettingsConfig" | "globalMavenSettingsConfig", _) => {
                self.bind(value);
                self.maven_settings.extend(strings(value));
            }
            ("upstream" | "upstreamProjects", Some(names)) => {
                self.upstream
                    .extend(names.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into));
            }
            ("inheritFrom", _) => self.templates.extend(strings(value)),
            ("library" | "lib" | "identifier", Some(identifier)) => self.load(identifier),
            ("library" | "lib" | "identifier", None) => self.computes_library = true,
            _ => {}
        }
    }
}

impl<'a> Visitor<'a> for Needs {
    fn expr(&mut self, expr: &'a Expr) {
        let labels = self.labels.len();
        walk_expr(self, expr);
        if let ExprKind::Map(entries) = &expr.kind {
            for entry in entries {
                let MapEntry::Pair { key, value } = entry else { continue };
                self.argument(key.as_str().unwrap_or_default(), value);
            }
        }
        let Some(call) = expr.as_call() else { return };
        self.calls.extend(call.name.as_fixed().map(Into::into));
        call.named().for_each(|(name, value)| self.argument(name.value, value));
        match call.bare_name().unwrap_or_default() {
            "node" | "label" => self.labels.extend(call.positional().flat_map(strings)),
            // These make an agent that has the label.
            "kubernetes" | "podTemplate" => self.labels.truncate(labels),
            "sshagent" => call.positional().for_each(|ids| self.bind(ids)),
            "build" => {
                let named = call.named().filter(|(name, _)| name.value == "job").map(|(_, job)| job);
                self.downstream.extend(call.positional().chain(named).flat_map(strings));
            }
            name => call.positional().for_each(|value| self.argument(name, value)),
        }
    }
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::List(items) => items.iter().all(is_literal),
        _ => expr.as_str().is_some(),
    }
}

fn strings(expr: &Expr) -> Vec<String> {
    match &expr.kind {
        ExprKind::List(items) => items.iter().flat_map(strings).collect(),
        _ => expr.as_str().filter(|text| !text.is_empty()).map(String::from).into_iter().collect(),
    }
}
