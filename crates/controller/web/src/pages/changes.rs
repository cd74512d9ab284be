//! The commits that are new in a build.

use axum::response::Response;
use bailey_core::RunId;
use bailey_record::{Change, Record};
use maud::{Markup, html};

use super::build::{BuildPage, Tab};
use super::format::{ago, build_url, commit, count, trail};
use super::layout::{Page, Visit, empty, icon};
use super::state::State;
use super::trends::HISTORY;
use crate::error::Result;
use crate::target::Target;

const PER_BUILD: usize = 10;

pub async fn page(page: BuildPage) -> Result<Response> {
    let content = |_| {
        let changes = page.read(Record::changes)?;
        Ok(html! {
            div #changes data-live {
                @if changes.is_empty() {
                    (empty("No changes", html! { "Commits that are new since the previous build show here." }))
                } @else {
                    div.card { @for change in &changes { (details(change)) } }
                }
            }
        })
    };
    page.show(Tab::CHANGES, content).await
}

/// The changes of a job's latest builds.
pub async fn of_job(visit: Visit, target: Target) -> Result<Response> {
    let (job, store) = (target.job(&visit.desk.jobs)?, &visit.desk.jobs.store);
    visit.show(|| {
        let latest = store.history(&job).into_iter().filter(|build| !build.is_rerun).take(HISTORY);
        let with_changes = latest.filter_map(|build| {
            let changes = Record::read(&store.folder(&RunId { job: job.clone(), number: build.number })).ok()?.changes().ok()?;
            (!changes.is_empty()).then_some((build, changes))
        });
        let cards = Vec::from_iter(with_changes.map(|(build, changes)| {
            let url = build_url(&job, build.number);
            html! {
                section.card {
                    header {
                        h2.finding { (State::from(&build)) a href=(url) { "#" (build.number) } }
                        @if changes.len() > PER_BUILD { a href={ (url) "changes" } { "All " (count(changes.len(), "commit")) } }
                    }
                    @for change in changes.iter().rev().take(PER_BUILD) { (details(change)) }
                }
            }
        }));
        let title = format!("Changes of {job}");
        let body = html! {
            div.heading { h1 { (title) } }
            @if cards.is_empty() { (empty("No changes", html! { "The commits of the latest builds show here." })) }
            @for card in cards { (card) }
        };
        Ok(Page { title, trail: trail(&job), refresh: None, body })
    })
}

fn details(change: &Change) -> Markup {
    html! {
        details {
            summary {
                (icon("commit"))
                strong.clip { (subject(change)) }
                span.muted.clip {
                    (commit(&change.commit)) " " (change.author) ", " (ago(change.time))
                    @if !change.paths.is_empty() { ", " (count(change.paths.len(), "file")) }
                }
            }
            pre tabindex="0" { (change.message) }
            @if !change.paths.is_empty() { h3 { "Files" } pre tabindex="0" { (change.paths.join("\n")) } }
        }
    }
}

pub fn item(change: &Change) -> Markup {
    html! { li { span.clip title={ (change.author) ": " (subject(change)) } { (subject(change)) } (commit(&change.commit)) } }
}

fn subject(change: &Change) -> &str {
    change.message.lines().next().unwrap_or_default()
}
