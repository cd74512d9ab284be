//! Every instance on a line, and the namespaces that deleted instances left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result};
use bailey_api::names::label;
use bailey_api::{Engine, Instance, conditions};
use itertools::Itertools;
use k8s_openapi::api::core::v1::Namespace;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};
use serde::Serialize;

use crate::cluster::if_allowed;
use crate::output::table;

#[derive(Serialize)]
pub struct Report {
    instances: Vec<Summary>,
    /// The namespaces that were kept, by the name of their deleted instance.
    retained: BTreeMap<String, Vec<String>>,
    /// The operators that are not at work.
    problems: Vec<String>,
}

/// An Instance in brief.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub name: String,
    pub engine: Engine,
    pub operator: String,
    pub state: State,
    pub reason: Option<String>,
    pub message: String,
    /// The tag of the controller's image.
    pub version: Option<String>,
    pub update: Option<Update>,
}

/// How far the latest upgrade has come for an instance.
#[derive(Serialize)]
pub struct Update {
    pub reason: String,
    pub message: String,
}

/// Ordered from the one that most needs someone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
pub enum State {
    Stalled,
    Reconciling,
    Deleting,
    Ready,
    Asleep,
    Suspended,
}

impl Report {
    pub async fn fetch(client: Client) -> Result<Self> {
        // Namespaces come first, so that those of an instance made just now do not look retained.
        let of_instances = ListParams::default().labels(label::INSTANCE);
        let namespaces = if_allowed(Api::<Namespace>::all(client.clone()).list(&of_instances).await);
        let instances = if_allowed(Api::<Instance>::all(client.clone()).list(&ListParams::default()).await)
            .context("cannot list the instances; is Bailey installed on this cluster?")?
            .context("only operator admins may list the instances; name yours, as in `bailey status NAME`")?;
        let namespaces = namespaces?.map(|list| list.items).unwrap_or_else(|| {
            eprintln!("warning: you may not list namespaces, so what was retained is left out");
            Vec::new()
        });
        let mut report = Self::new(&instances.items, &namespaces);
        for operator in instances.iter().map(|instance| &instance.spec.operator).unique() {
            report.problems.extend(super::leader::problem(&client, operator).await?);
        }
        Ok(report)
    }

    fn new(instances: &[Instance], namespaces: &[Namespace]) -> Self {
        let in_use: BTreeSet<_> = instances
            .iter()
            .flat_map(|instance| [instance.controller_namespace(), instance.build_namespace()])
            .collect();
        let mut retained = BTreeMap::<_, Vec<_>>::new();
        for namespace in namespaces {
            let name = namespace.name_any();
            if let Some(instance) = namespace.labels().get(label::INSTANCE)
                && !in_use.contains(&name)
                && namespace.metadata.deletion_timestamp.is_none()
            {
                retained.entry(instance.clone()).or_default().push(name);
            }
        }
        let instances = instances.iter().map(Summary::of).sorted_by_key(|summary| summary.state).collect();
        Self { instances, retained, problems: Vec::new() }
    }
}

impl Summary {
    pub fn of(instance: &Instance) -> Self {
        let holding = |kind| {
            instance.conditions().iter().find(|condition| {
                condition.type_ == kind
                    && condition.status == "True"
                    && condition.observed_generation == instance.metadata.generation
            })
        };
        let stalled = holding(conditions::STALLED);
        let state = if instance.metadata.deletion_timestamp.is_some() {
            State::Deleting
        } else if stalled.is_some() {
            State::Stalled
        } else if instance.spec.suspended {
            State::Suspended
        } else if let Some(ready) = holding(conditions::READY) {
            if ready.reason == State::Asleep.to_string() { State::Asleep } else { State::Ready }
        } else {
            State::Reconciling
        };
        let operator = instance.spec.operator.clone();
        let cause = stalled.or(conditions::find(instance.conditions(), conditions::READY));
        let unseen = || format!("The operator in namespace {operator} has not seen it yet.");
        let image = instance.status.as_ref().and_then(|status| status.image.as_deref());
        let update = conditions::find(instance.conditions(), conditions::UP_TO_DATE);
        Self {
            name: instance.name_any(),
            engine: instance.spec.engine,
            state,
            reason: cause.map(|cause| cause.reason.clone()),
            message: cause.map_or_else(unseen, |cause| cause.message.clone()),
            version: image.and_then(tag).map(String::from),
            update: update.map(|it| Update { reason: it.reason.clone(), message: it.message.clone() }),
            operator,
        }
    }

    fn row(&self) -> [String; 7] {
        [
            self.name.clone(),
            self.engine.to_string(),
            self.operator.clone(),
            self.version.clone().unwrap_or("-".into()),
            self.state.to_string(),
            self.update.as_ref().map_or("-".into(), |update| update.reason.clone()),
            self.message.clone(),
        ]
    }
}

fn tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    Some(name.split_once(':')?.1)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.instances.is_empty() {
            write!(f, "There are no instances.")?;
        } else {
            let header = ["INSTANCE", "ENGINE", "OPERATOR", "VERSION", "STATE", "UPDATE", "MESSAGE"];
            let states = self.instances.iter().map(|summary| summary.state).dedup_with_count();
            let counts = states.map(|(count, state)| format!("{count} {state}")).join(", ");
            let (total, rows) = (self.instances.len(), self.instances.iter().map(Summary::row));
            let noun = if total == 1 { "instance" } else { "instances" };
            write!(f, "{}\n\n{total} {noun}: {counts}.", table(header, rows))?;
        }
        for problem in &self.problems {
            write!(f, "\n{problem}")?;
        }
        if !self.retained.is_empty() {
            let rows = self.retained.iter().map(|(name, namespaces)| [name.clone(), namespaces.join(" ")]);
            write!(f, "\n\n{}\n\n", table(["RETAINED", "NAMESPACES"], rows))?;
            write!(
                f,
                "Create the Instance again to get its history back, or delete its namespaces for good."
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn namespace(name: &str, instance: &str) -> Namespace {
        serde_json::from_value(json!({"metadata": {"name": name, "labels": {label::INSTANCE: instance}}}))
            .unwrap()
    }

    #[test]
    fn only_namespaces_without_an_instance_are_retained() {
        let namespaces = [namespace("a-ci", "a"), namespace("b-builds", "b"), namespace("b-ci", "b")];
        let report = Report::new(&[Instance::new("a", Default::default())], &namespaces);
        assert_eq!(json!(report.retained), json!({"b": ["b-builds", "b-ci"]}));
    }

    #[test]
    fn the_instances_that_need_someone_come_first_and_all_are_counted() {
        let instances = [("a", conditions::READY), ("b", conditions::STALLED), ("c", conditions::READY)];
        let instances = instances.map(|(name, kind)| {
            let mut instance = Instance::new(name, Default::default());
            let status = instance.status.get_or_insert_default();
            status.conditions.push(conditions::new(kind, true, "Reason", "Why.", None));
            status.image = Some("registry.test:5000/bailey:1.2@sha256:ab".into());
            instance
        });
        let text = Report::new(&instances, &[]).to_string();
        let first = text.lines().nth(1).unwrap().split_whitespace().join(" ");
        assert_eq!(first, "b Native bailey-operator 1.2 Stalled - Why.");
        assert!(text.ends_with("3 instances: 1 Stalled, 2 Ready."), "{text}");
    }

    #[test]
    fn a_condition_about_an_earlier_spec_does_not_count() {
        let mut instance = Instance::new("a", Default::default());
        let ready = conditions::new(conditions::READY, true, "Running", "", Some(1));
        instance.status.get_or_insert_default().conditions.push(ready);
        for (generation, state) in [(1, State::Ready), (2, State::Reconciling)] {
            instance.metadata.generation = Some(generation);
            assert_eq!(Summary::of(&instance).state, state);
        }
    }
}
