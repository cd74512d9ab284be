//! A build at a glance: why it failed, its stages, the tests that failed, the end of its log, and what it was given.

use axum::response::Response;
use bailey_api::sealing::is_sealed;
use bailey_api::{Answer, ParameterKind, ParameterValue};
use bailey_core::recorded;
use bailey_record::{Question, Record, ancestry};
use kube::ResourceExt;
use maud::{Markup, html};

use super::build::{BuildPage, Tab};
use super::window::Place;
use super::{analysis, artifacts, cause, changes, console, parameters, stages, tests, timeline};
use crate::error::Result;
use crate::query::Query;

const LOG_LINES: usize = 200;
/// How much of each list is shown. The tabs have the rest.
const FEW: usize = 5;

pub async fn page(page: BuildPage, Query(place): Query<Place>) -> Result<Response> {
    let content = |rights| {
        let (stages, failures) = (page.read(Record::stages)?, page.read(Record::failures)?);
        // The branches that passed may well have had the last word.
        let failed =
            failures.first().and_then(|first| ancestry(&stages, first.stage).find(|stage| stage.parallel));
        let place = Place { stage: place.stage.or(failed.map(|branch| branch.id)), ..place };
        Ok(html! {
            div #causes data-live { (cause::cards(&page, &stages, &failures, rights)?) }
            (stages::graph(&page.url, &stages, None, &page.restartable(rights)?))
            div.columns {
                div {
                    div #failures data-live { (tests::first_failures(&page, &stages, FEW)?) }
                    (console::panel(&page, &stages, place, LOG_LINES)?)
                }
                aside #details data-live { (details(&page)?) }
            }
        })
    };
    page.show(Tab::OVERVIEW, content).await
}

fn details(page: &BuildPage) -> Result<Markup> {
    let (files, commits) = (page.read(Record::artifacts)?, page.read(Record::changes)?);
    let reports = page.read(Record::reports)?;
    let files = artifacts::outside(files, &reports);
    let spec = &page.build.spec;
    let values = recorded::of(&page.build, &[]);
    let executors = page.build.status.as_ref().map(|status| status.executors.join(", ")).unwrap_or_default();
    let rest = |total: usize, path: &str| {
        html! { @if total > FEW { li { a href={ (page.url) (path) } { "and " (total - FEW) " more" } } } }
    };
    Ok(html! {
        @if !values.is_empty() { (card("Parameters", parameters::list(&values))) }
        @if !spec.answers.is_empty() {
            @let asked = page.read(Record::questions)?;
            (card("Inputs", html! { @for it in &spec.answers { (answer(it, &asked)) } }))
        }
        @if let Some(summary) = analysis::coverage::summary(page)? { (card("Coverage", summary)) }
        @if let Some(summary) = analysis::warnings::summary(page)? { (card("Warnings", summary)) }
        @if !reports.is_empty() {
            (card("Reports", html! { ul #reports { @for it in &reports { (artifacts::report(page, it)) } } }))
        }
        @if !files.is_empty() {
            (card("Artifacts", html! {
                ul { @for file in files.iter().take(FEW) { (artifacts::item(page, file)) } (rest(files.len(), "artifact/")) }
            }))
        }
        @if !commits.is_empty() {
            (card("Changes", html! {
                ul { @for change in commits.iter().take(FEW) { (changes::item(change)) } (rest(commits.len(), "changes")) }
            }))
        }
        @if let Some(summary) = timeline::summary(page, FEW)? { (card("Where the time went", summary)) }
        (card("Details", html! {
            dl {
                dt { "Build" } dd { code { (page.build.name_any()) } }
                @if !executors.is_empty() { dt { "Ran on" } dd { (executors) } }
                @if let Some(user) = page.build.aborted_by() { dt { "Aborted by" } dd { (user) } }
            }
        }))
    })
}

/// An input that has been answered. A build of an older release has not kept its question.
fn answer(answer: &Answer, asked: &[Question]) -> Markup {
    let question = asked.iter().find(|question| question.id == answer.input);
    let value = |(name, text): (&String, &String)| ParameterValue {
        name: name.clone(),
        kind: if is_sealed(text) { ParameterKind::Password } else { ParameterKind::String },
        value: Some(text.clone()),
    };
    html! {
        div.answer {
            p.prose { strong { (question.map_or(&answer.input, |question| &question.message)) } }
            p.muted {
                (if answer.proceed { "Approved" } else { "Rejected" })
                @if let Some(by) = &answer.by { " by " (by.user) }
            }
            @if !answer.parameters.is_empty() { (parameters::list(&Vec::from_iter(answer.parameters.iter().map(value)))) }
        }
    }
}

fn card(title: &str, content: Markup) -> Markup {
    html! { section.card.padded { h2 { (title) } (content) } }
}
