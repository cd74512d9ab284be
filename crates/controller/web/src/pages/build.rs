//! What the tabs of a build share: its heading, what it waits for, and the tabs themselves.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Response;
use bailey_api::{Build, BuildSpec, BuildStatus};
use bailey_core::{JobId, RunId, Source, blocking, request_number};
use bailey_record::Record;
use itertools::Itertools;
use maud::{Markup, html};

use super::buttons::{abort_button, rebuild_button, replay_button};
use super::format::{ago, build_url, commit, duration, elapsed, trail};
use super::layout::{Page, Visit};
use super::state::State;
use super::{heads, question, repeat, stages};
use crate::actions;
use crate::auth::Action;
use crate::desk::Desk;
use crate::error::{Error, Result};
use crate::found::Found;

/// Starts the query when the script asks for a page again.
const REFRESH: &str = "refresh=true&";

/// A visit to one of a build's pages.
pub struct BuildPage {
    pub visit: Visit,
    pub id: RunId,
    pub build: Build,
    /// Ends in a slash.
    pub url: String,
    /// Nothing while the build is queued.
    pub record: Option<Record>,
    /// The page's own path and query, for the script to ask for it again.
    address: String,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Tab {
    name: &'static str,
    path: &'static str,
}

impl Tab {
    pub const OVERVIEW: Self = Self { name: "Overview", path: "" };
    pub const LOG: Self = Self { name: "Log", path: "console" };
    pub const TESTS: Self = Self { name: "Tests", path: "testReport/" };
    pub const ARTIFACTS: Self = Self { name: "Artifacts", path: "artifact/" };
    pub const CHANGES: Self = Self { name: "Changes", path: "changes" };
    pub const COVERAGE: Self = Self { name: "Coverage", path: "coverage" };
    pub const WARNINGS: Self = Self { name: "Warnings", path: "warnings" };
    pub const TIMELINE: Self = Self { name: "Timeline", path: "timeline" };
    pub const EDITS: Self = Self { name: "Edits", path: "edits" };
}

/// What a page offers its visitor. Each action asks again.
#[derive(Clone, Copy, Default)]
pub struct Rights {
    steers: bool,
    rebuilds: bool,
    restarts: bool,
    pub replays: bool,
}

impl FromRequestParts<Arc<Desk>> for BuildPage {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, desk: &Arc<Desk>) -> Result<Self> {
        let visit = Visit::from_request_parts(request, desk).await?;
        let found = Found::from_request_parts(request, desk).await?;
        let (record, Found { id, build, .. }) = (found.record()?, found);
        let (url, path) = (build_url(&id.job, id.number), request.uri.path().trim_start_matches("/BUILD/"));
        let query = request.uri.query().unwrap_or_default().trim_start_matches(REFRESH);
        Ok(Self { visit, address: format!("{url}{path}?{REFRESH}{query}"), url, id, build, record })
    }
}

impl BuildPage {
    /// Something from the build's record; a queued build has none of anything.
    pub fn read<T: Default>(&self, read: impl FnOnce(&Record) -> bailey_record::Result<T>) -> Result<T> {
        Ok(self.record.as_ref().map(read).transpose()?.unwrap_or_default())
    }

    pub fn trail(&self) -> Vec<(String, String)> {
        [trail(&self.id.job), vec![(format!("#{}", self.id.number), self.url.clone())]].concat()
    }

    /// What the build ran, once that is settled.
    pub fn source(&self) -> Result<Option<Source>> {
        Ok(self.visit.desk.jobs.store.source(&self.id)?)
    }

    /// A spec for the same job, to which a restart or a replay can be added.
    pub fn same_job(&self) -> BuildSpec {
        let BuildSpec { pipeline, branch, .. } = &self.build.spec;
        BuildSpec { pipeline: pipeline.clone(), branch: branch.clone(), ..BuildSpec::default() }
    }

    /// The top-level stages that the visitor may restart from.
    pub fn restartable(&self, rights: Rights) -> Result<Vec<String>> {
        let recipe = if rights.restarts { self.read(Record::recipe)? } else { None };
        let outsets = recipe.into_iter().flat_map(|recipe| recipe.stages);
        Ok(outsets.filter(|outset| outset.obstacle.is_none()).map(|outset| outset.stage).collect())
    }

    /// Answers with what `content` gives, as one of the build's tabs.
    pub async fn show(&self, tab: Tab, content: impl FnOnce(Rights) -> Result<Markup>) -> Result<Response> {
        let (state, status) = (State::from(&self.build), self.build.status.clone().unwrap_or_default());
        let rights = self.rights().await?;
        self.visit.show(|| {
            let body = html! {
                div #heading .heading data-live { (self.heading(state, &status, rights)) }
                p #facts .facts data-live { (self.facts(state, &status)?) }
                div #waits data-live {
                    @for input in &status.inputs { (question::form(&self.build, &self.url, &self.visit.caller.identity, input, rights.steers)) }
                    @if let Some(message) = status.message.as_ref().filter(|_| state != State::Waiting) {
                        (self.banner(state, message, tab)?)
                    }
                }
                nav #tabs .tabs aria-label="Build" data-live { (self.tabs(tab)?) }
                (content(rights)?)
            };
            let title = format!("{}: {}", state.word(), self.id);
            Ok(Page { title, trail: self.trail(), refresh: status.result.is_none().then(|| self.address.clone()), body })
        })
    }

    async fn rights(&self) -> Result<Rights> {
        let Visit { desk, caller, .. } = &self.visit;
        if self.build.result().is_none() {
            return Ok(Rights { steers: caller.may(Action::STEER_BUILDS).await?, ..Rights::default() });
        }
        let is_one_off = self.id.job == JobId::OneOff;
        let is_open = is_one_off
            || actions::order(&desk.jobs, &self.id.job).is_ok_and(|it| it.is_open_to(&caller.identity));
        let (starts, is_admin) =
            tokio::try_join!(caller.may(Action::START_BUILDS), caller.may(Action::CREATE_PIPELINES))?;
        let rebuilds = is_open && starts && (is_admin || !is_one_off);
        let reruns = rebuilds && blocking(|| self.read(Record::recipe))?.is_some();
        Ok(Rights {
            steers: false,
            rebuilds,
            restarts: reruns && self.build.spec.replay.is_none(),
            replays: reruns && is_admin,
        })
    }

    fn heading(&self, state: State, status: &BuildStatus, rights: Rights) -> Markup {
        html! {
            h1 {
                (state)
                span { (self.id) @if let Some(name) = &status.display_name { " " span.muted { (name) } } }
            }
            @if rights.steers { div.actions { (abort_button(&self.url, self.build.spec.abort)) } }
            @if rights.rebuilds {
                div.actions {
                    @if rights.replays { (replay_button(&self.url)) }
                    (rebuild_button(&self.url, !repeat::fields(&self.visit.desk, &self.build).is_empty()))
                }
            }
        }
    }

    fn facts(&self, state: State, status: &BuildStatus) -> Result<Markup> {
        let is_request = self.id.job.branch().and_then(request_number).is_some();
        let source = if is_request { self.source()? } else { None };
        Ok(html! {
            strong class={ "state " (state.class()) } { (state.word()) }
            span { "Started by " (self.build.started_by()) }
            @if let Some((number, cause)) = self.build.spec.repeats().zip(self.build.spec.rerun_cause()) {
                a href=(build_url(&self.id.job, number)) { (cause.description()) }
            }
            @if let Some(started) = &status.start_time {
                (ago(started.0))
                span { (duration(elapsed(started.0, status.completion_time.as_ref().map(|time| time.0)))) }
            }
            @if let Some(hash) = &status.commit { span { (commit(hash)) } }
            @if let Some(request) = source.and_then(|it| it.checkout?.head.pull_request) { (heads::request(&request)) }
            @if let Some(description) = &status.description { span.prose { (description) } }
        })
    }

    /// What the build waits for, or why it did not succeed. The overview says the latter at length.
    fn banner(&self, state: State, message: &str, tab: Tab) -> Result<Markup> {
        let cause = self.read(Record::failures)?.into_iter().find(|failure| failure.message == message);
        let place = match &cause {
            Some(_) if tab == Tab::OVERVIEW => return Ok(html! {}),
            Some(cause) => stages::path(&self.read(Record::stages)?, cause.stage),
            None => String::new(),
        };
        Ok(html! {
            pre class={ "banner " (state.class()) } tabindex="0" {
                @if !place.is_empty() { a href=(self.url) { (place) } ": " }
                (message)
            }
        })
    }

    fn tabs(&self, current: Tab) -> Result<Markup> {
        let (tests, warnings) = (self.read(Record::test_counts)?, self.read(bailey_reports::warnings)?);
        let tabs = [
            (Tab::OVERVIEW, Some(0)),
            (Tab::LOG, Some(0)),
            (Tab::TESTS, Some(tests.total())),
            (Tab::COVERAGE, self.read(bailey_reports::coverage)?.first().map(|_| 0)),
            (Tab::WARNINGS, warnings.iter().map(|report| report.totals.total()).sum1()),
            (Tab::ARTIFACTS, Some(self.read(Record::artifacts)?.len())),
            (Tab::CHANGES, Some(self.read(Record::changes)?.len())),
            (Tab::TIMELINE, Some(0)),
            (Tab::EDITS, self.build.spec.replay.as_ref().map(|_| 0)),
        ];
        Ok(html! {
            @for (tab, count) in tabs.into_iter().filter_map(|(tab, count)| Some((tab, count?))) {
                a href={ (self.url) (tab.path) } aria-current=[(tab == current).then_some("page")] {
                    (tab.name)
                    @if tab == Tab::TESTS && tests.failed > 0 {
                        span.chip.failure { (tests.failed) span.unseen { " failed" } }
                    } @else if count > 0 {
                        span.chip { (count) }
                    }
                }
            }
        })
    }
}
