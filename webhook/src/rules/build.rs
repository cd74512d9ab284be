//! Builds: what may be asked for, what may change afterwards, and in whose name.

use std::collections::{BTreeMap, BTreeSet};

use bailey_api::names::annotation::{ABORTED_BY, SUBMITTED_BY, SUBMITTER_GROUPS};
use bailey_api::names::label;
use bailey_api::parameter::check_values;
use bailey_api::policy::Rule;
use bailey_api::validation::is_dns_subdomain;
use bailey_api::{Answer, Build, BuildSpec, starters};
use itertools::Itertools;
use kube::ResourceExt;
use serde::Deserialize;
use serde_json::Value;

use super::release::require_current_controller;
use super::{Case, password, resource};
use crate::facts::Job;
use crate::request::{Change, Request};

/// The Pipeline that the request starts, if it starts one.
pub fn pipeline_to_run(request: &Request) -> Option<&str> {
    let is_new_build = request.plural() == "builds" && request.is_create();
    request.object["spec"]["pipeline"].as_str().filter(|name| is_new_build && is_dns_subdomain(name))
}

pub fn check(case: &mut Case, change: &Change<Build>) {
    resource::check_namespaced(case, change);
    match &change.old {
        None => check_order(case, &change.new),
        Some(_) => check_fixed(case, &password::stored_but_for_sealing(case, change)["spec"]),
    }
    resource::check_lifecycle(case, change);
    check_answers(case, change);
    password::check(case, change);
    check_stamps(case, change);
    if !case.facts.is_from_controller(case.request) {
        check_reserved(case, "metadata.labels", change, Build::labels);
        check_reserved(case, "metadata.annotations", change, Build::annotations);
    }
}

fn check_order(case: &mut Case, build: &Build) {
    let Case { request, facts, found } = case;
    let (field, deed) = match &build.spec {
        BuildSpec { replay: Some(_), .. } => ("spec.replay", "replay a build"),
        BuildSpec { restart: Some(_), script: None, .. } => ("spec.restart", "restart a one-off script"),
        _ => ("spec.script", "supply a script"),
    };
    let reason = format_args!("{} may not {deed}", request.user());
    found.require(!build.spec.brings_code(), Rule::BuildScript, field, reason);
    if build.spec.repeats().is_some() {
        require_current_controller(facts, found, field);
    }

    let Some(pipeline) = pipeline_to_run(request) else { return };
    let Some(Job { parameters: declared, starters }) = facts.pipeline.as_deref() else {
        let reason = format_args!("there is no Pipeline {pipeline} in {}", request.namespace);
        return found.add(Rule::ValidResource, "spec.pipeline", reason);
    };
    // A trigger is the Pipeline's own doing, and the controller judges a `build` step.
    if build.origin().is_none()
        && let Err(reason) = starters::admit(starters.as_deref(), &build.submitter())
    {
        found.add(Rule::BuildStarter, "spec.pipeline", reason);
    }
    let values = build.spec.parameters.clone().into_iter();
    let (known, unknown) =
        values.partition(|(name, _)| declared.iter().any(|parameter| parameter.name == *name));
    for (rule, values) in [(Rule::ValidResource, known), (Rule::BuildParameter, unknown)] {
        resource::report(rule, found, |problems| {
            check_values(problems, "spec.parameters", &values, declared)
        });
    }
}

/// Lists what may change, so that a field that is added later is fixed too.
fn check_fixed(case: &mut Case, before: &Value) {
    let Case { request, found, .. } = case;
    let after = &request.object["spec"];
    let fields = [before, after].into_iter().filter_map(Value::as_object).flat_map(|spec| spec.keys());
    for field in fields.unique().filter(|field| !matches!(field.as_str(), "abort" | "answers")) {
        let is_unchanged = before[field] == after[field];
        found.require(
            is_unchanged,
            Rule::ImmutableField,
            format_args!("spec.{field}"),
            "is fixed at submission",
        );
    }
    let [old, new] = [before, after].map(|spec| BuildSpec::deserialize(spec).unwrap_or_default());
    found.require(new.abort || !old.abort, Rule::ImmutableField, "spec.abort", "cannot be taken back");
    found.require(
        new.answers.starts_with(&old.answers),
        Rule::ImmutableField,
        "spec.answers",
        "can only be added to",
    );
}

fn check_answers(case: &mut Case, change: &Change<Build>) {
    let answers = &change.new.spec.answers;
    let given_before = change.old.as_ref().map_or(0, |old| old.spec.answers.len());
    let mut answered: BTreeSet<_> = answers.iter().take(given_before).map(|answer| &answer.input).collect();
    for (index, answer) in answers.iter().enumerate().skip(given_before) {
        let field = format!("spec.answers[{index}]");
        if answered.insert(&answer.input) {
            check_answer(case, change.old.as_ref(), &field, answer);
        } else {
            case.found.add(
                Rule::BuildAnswer,
                field,
                format_args!("input {} already has an answer", answer.input),
            );
        }
    }
}

/// Only the stored Build's status counts, since only the controller can have written that.
fn check_answer(case: &mut Case, stored: Option<&Build>, field: &str, answer: &Answer) {
    let Case { request, facts, found } = case;
    found.require(!facts.is_suspended(), Rule::BuildAnswer, field, bailey_api::SUSPENDED);
    let mut waiting =
        stored.and_then(|build| build.status.as_ref()).into_iter().flat_map(|status| &status.inputs);
    let Some(input) = waiting.find(|input| input.id == answer.input) else {
        return found.add(
            Rule::BuildAnswer,
            field,
            format_args!("the build is not waiting for input {}", answer.input),
        );
    };
    let Some(by) =
        answer.by.as_ref().filter(|by| **by == request.identity() || facts.is_from_controller(request))
    else {
        return found.add(
            Rule::Identity,
            format_args!("{field}.by"),
            format_args!("must be {}", request.user()),
        );
    };
    let reason = format_args!("{} is not one of: {}", by.user, input.submitters.join(", "));
    found.require(input.may_be_answered_by(by), Rule::BuildAnswer, field, reason);
    resource::report(Rule::BuildAnswer, found, |problems| {
        check_values(problems, &format!("{field}.parameters"), &answer.parameters, &input.parameters);
    });
}

/// The stamps are checked as well as set, since another mutating webhook may run after ours.
fn check_stamps(case: &mut Case, change: &Change<Build>) {
    let Case { request, facts, found } = case;
    let Change { old, new } = change;
    let is_aborting = new.spec.abort && !old.as_ref().is_some_and(|old| old.spec.abort);
    let (user, groups) = (Some(request.user().to_owned()), starters::stamp_of_groups(&request.identity()));
    for (name, happens_now, own) in [
        (SUBMITTED_BY, old.is_none(), &user),
        (SUBMITTER_GROUPS, old.is_none(), &groups),
        (ABORTED_BY, is_aborting, &user),
    ] {
        let stamp = new.annotations().get(name);
        let holds = if happens_now {
            stamp == own.as_ref() || stamp.is_some() && facts.is_from_controller(request)
        } else {
            stamp == old.as_ref().and_then(|old| old.annotations().get(name))
        };
        let field = format_args!("metadata.annotations[{name}]");
        found.require(holds, Rule::Identity, field, "records who did it, and cannot be chosen or changed");
    }
}

/// The controller believes what it finds under `bailey.ci/`, such as a build's cause.
fn check_reserved(
    case: &mut Case,
    field: &str,
    change: &Change<Build>,
    entries: fn(&Build) -> &BTreeMap<String, String>,
) {
    let none = BTreeMap::new();
    let (old, new) = (change.old.as_ref().map_or(&none, entries), entries(&change.new));
    let own_instance = case.facts.territory.as_ref().and_then(|territory| territory.instance.as_ref());
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let is_reserved = key.starts_with("bailey.ci/")
            && ![SUBMITTED_BY, SUBMITTER_GROUPS, ABORTED_BY].contains(&key.as_str());
        let is_true = key == label::INSTANCE && new.get(key) == own_instance;
        if is_reserved && !is_true && old.get(key) != new.get(key) {
            case.found.add(Rule::ReservedMetadata, format_args!("{field}[{key}]"), "is Bailey's own");
        }
    }
}
