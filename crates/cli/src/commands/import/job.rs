//! One job: its Pipeline, if it can have one, and the verdict on it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use bailey_api::{Engine, Instance, Parameter, Pipeline, PipelineSpec, Triggers, Validate};
use bailey_config_xml::{Kind, forget_declared};
use serde::Serialize;

use super::plan::try_change;
use super::read::{Item, join};
use super::{secrets, variables};
use crate::output::explain;

const UNPOLLED: &str =
    "a commit will not start it; ask for pollSCM or githubPush in its Jenkinsfile's triggers";

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Ready,
    Review,
    /// Its Jenkinsfile is in Git, and was not read.
    Unchecked,
    NeedsJenkins,
    /// It could not be read, or makes no valid Pipeline.
    Failed,
}

pub struct Job {
    pub full_name: String,
    pub pipeline: Option<Pipeline>,
    pub verdict: Verdict,
    pub notes: Vec<String>,
}

impl Job {
    pub fn new(full_name: &str) -> Self {
        Self { full_name: full_name.into(), pipeline: None, verdict: Verdict::Ready, notes: Vec::new() }
    }

    pub fn of(Item { full_name, config, next_build_number, branches }: Item, instance: &Instance) -> Self {
        let mut job = Self::new(&full_name);
        let mut config = match config {
            Ok(config) => config,
            Err(error) => return job.with(Verdict::Failed, explain(&error)),
        };
        if forget_declared(&mut config) {
            job.add(
                Verdict::Ready,
                "its Jenkinsfile's triggers are left to that file; computed ones need a first build",
            );
        }
        let read = match bailey_config_xml::Job::read(&config) {
            Ok(read) => read,
            Err(reason) => {
                return job.with(Verdict::NeedsJenkins, format!("{reason}, so no Pipeline is written"));
            }
        };
        if read.spec.multibranch.is_some() && instance.spec.engine == Engine::Jenkins {
            return job.with(
                Verdict::Unchecked,
                "that engine has no multibranch Pipelines; make the project in Jenkins",
            );
        }
        if matches!(Kind::of(&config), Kind::Freestyle | Kind::Maven) {
            job.add(
                Verdict::Review,
                "its Jenkinsfile is a translation of its build steps; the executor must have their tools, and each build starts with an empty workspace",
            );
        }
        read.differences.into_iter().for_each(|note| job.add(Verdict::Review, note));
        job.define(read.spec, instance);
        job.number(next_build_number, branches);
        job
    }

    pub fn add(&mut self, verdict: Verdict, note: impl Into<String>) {
        self.verdict = self.verdict.max(verdict);
        self.notes.push(note.into());
    }

    /// For a change that must not take effect until someone has read of it.
    pub fn disable(&mut self, why: &str) {
        let Some(pipeline) = &mut self.pipeline else { return };
        pipeline.spec.disabled = true;
        self.add(Verdict::Review, format!("it is disabled: {why}"));
    }

    pub fn limit_access(&mut self, objection: Option<&String>) {
        let Some(objection) = objection else { return };
        self.disable(&format!(
            "its permissions cannot be kept, as a role holds for a whole instance: {objection}. Give it or its folder \
             an instance of its own with --only, or enable it if all of this one's members may use it"
        ));
    }

    /// Names each job that it follows and that is not among the `imported` full names.
    pub fn require_upstream(&mut self, imported: &BTreeSet<String>) {
        let upstream = self.pipeline.as_ref().and_then(|it| it.spec.triggers.clone()?.upstream);
        for name in upstream.unwrap_or_default().pipelines {
            // What follows a multibranch Pipeline's name is a branch.
            let is_imported = |path: &str| imported.contains(path) || imported.contains(parent(path));
            if !is_imported(&beside(&self.full_name, &name)) && !is_imported(name.trim_matches('/')) {
                self.add(
                    Verdict::Review,
                    format!("it follows {name}, which is not imported, and so will not start it"),
                );
            }
        }
    }

    /// Jenkins mixes parameters with the global variables, and then expands the references in all of them.
    pub fn compare_parameters(&mut self, variables: &BTreeMap<String, String>) {
        let parameters = self.pipeline.as_ref().map(Pipeline::declared_parameters).unwrap_or_default();
        for Parameter { name, default, .. } in parameters {
            if variables.keys().any(|variable| variable.eq_ignore_ascii_case(&name)) {
                self.add(
                    Verdict::Review,
                    format!("the global variable {name} hid its parameter; here the parameter counts"),
                );
            }
            if default.as_deref().is_some_and(variables::has_reference) {
                self.add(
                    Verdict::Review,
                    format!("the default of parameter {name} refers to a variable, which is not expanded"),
                );
            }
        }
    }

    fn with(mut self, verdict: Verdict, note: impl Into<String>) -> Self {
        self.add(verdict, note);
        self
    }

    /// Gives it a Pipeline with as much of `spec` as is valid and no secret.
    pub fn define(&mut self, mut spec: PipelineSpec, instance: &Instance) {
        for field in secrets::remove_from_spec(&mut spec) {
            self.add(
                Verdict::Review,
                format!("what looks like a secret is removed from {field}; use a credential"),
            );
        }
        let (parameters, retention) = (take(&mut spec.parameters), spec.retention.take());
        let mut triggers = spec.triggers.take().unwrap_or_default();
        if spec.git.is_none() && triggers.follows_commits() {
            (triggers.poll_scm, triggers.push, triggers.ignore_post_commit_hooks) = (None, false, false);
            self.add(Verdict::Review, UNPOLLED);
        }
        let mut pipeline = Pipeline::with_full_name(&self.full_name, spec);
        pipeline.metadata.namespace = Some(instance.controller_namespace());
        if let Err(problems) = pipeline.validate() {
            // The lines after a syntax error's first quote the script.
            let first_lines =
                problems.0.iter().filter_map(|it| it.to_string().lines().next().map(String::from));
            return first_lines.for_each(|problem| self.add(Verdict::Failed, problem));
        }
        self.pipeline = Some(pipeline);
        for parameter in parameters {
            self.change(&format!("parameter {}", parameter.name), |spec| spec.parameters.push(parameter));
        }
        if triggers != Triggers::default() {
            self.change("every trigger", |spec| spec.triggers = Some(triggers));
        }
        self.change("the build discarder", |spec| spec.retention = retention);
    }

    fn number(&mut self, next: Option<i32>, mut branches: BTreeMap<String, i32>) {
        branches.retain(|_, next| *next > 1);
        self.change("the next build number", |spec| {
            if branches.is_empty() {
                spec.next_build_number = next.filter(|next| *next > 1 && spec.multibranch.is_none());
            } else {
                spec.multibranch.get_or_insert_default().next_build_numbers = branches;
            }
        });
    }

    fn change(&mut self, what: &str, change: impl FnOnce(&mut PipelineSpec)) {
        let outcome = self.pipeline.as_mut().map(|it| try_change(it, what, |it| change(&mut it.spec)));
        if let Some(Err(note)) = outcome {
            self.add(Verdict::Review, note);
        }
    }
}

fn parent(full_name: &str) -> &str {
    full_name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The full name that a job means by a relative one.
fn beside(job: &str, name: &str) -> String {
    name.split('/').fold(parent(job).into(), |path, part| match part {
        "" | "." => path,
        ".." => parent(&path).into(),
        part => join(&path, part),
    })
}
