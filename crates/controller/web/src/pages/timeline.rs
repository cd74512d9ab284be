//! Where a build's time went, and what happened to its pods.

use axum::response::Response;
use bailey_api::Build;
use bailey_record::{PodRun, Record, Stage, StepRun};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use maud::{Markup, html};

use super::build::{BuildPage, Tab};
use super::format::exact_duration;
use super::layout::{empty, table};
use super::state::State;
use super::{cause, stages};
use crate::error::Result;

/// Of more steps than this, the slowest are shown.
const MAX_STEPS: usize = 500;
const MAX_PODS: usize = 100;
const WIDTH: f64 = 1000.0;

/// A stretch of the build's time.
struct Span {
    state: State,
    name: Markup,
    whereabouts: String,
    start: Timestamp,
    took: SignedDuration,
}

pub async fn page(page: BuildPage) -> Result<Response> {
    let content = |_| {
        let (stages, mut pods) = (page.read(Record::stages)?, page.read(Record::pods)?);
        let steps = page.read(|record| record.slowest_steps(MAX_STEPS))?;
        let is_cut = steps.len() == MAX_STEPS || pods.len() > MAX_PODS;
        pods.sort_by_key(|pod| pod.deaths.is_empty());
        pods.truncate(MAX_PODS);
        let spans = queue(&page.build)
            .into_iter()
            .chain(pods.iter().flat_map(|pod| of_pod(pod, &stages)))
            .chain(steps.iter().map(|step| of_step(&page.url, step, &stages)))
            .sorted_by_key(|span| span.start)
            .collect_vec();
        Ok(html! {
            div #timeline data-live {
                @if spans.is_empty() { (empty("Nothing has run yet", html! { "Each step shows here once it has ended." })) }
                @else { (waterfall(&spans)) }
                @if is_cut { p.muted { "This shows the slowest " (MAX_STEPS) " steps, and at most " (MAX_PODS) " pods." } }
                @for pod in pods.iter().filter(|pod| !pod.events.is_empty() || !pod.deaths.is_empty()) { (events(pod)) }
            }
        })
    };
    page.show(Tab::TIMELINE, content).await
}

/// The few largest items, for the overview.
pub fn summary(page: &BuildPage, count: usize) -> Result<Option<Markup>> {
    let (pods, steps) = (page.read(Record::pods)?, page.read(|record| record.slowest_steps(count))?);
    let phases = pods.iter().flat_map(PodRun::phases).into_grouping_map().max().into_iter();
    let steps = steps.into_iter().map(|step| (step.label.clone().unwrap_or(step.name.clone()), step.took()));
    let items = (queue(&page.build).map(|queue| ("In the queue".to_owned(), queue.took)).into_iter())
        .chain(phases.map(|(phase, took)| (phase.into(), took)))
        .chain(steps)
        .k_largest_by_key(count, |(_, took)| *took)
        .collect_vec();
    Ok((!items.is_empty()).then(|| {
        html! {
            ul {
                @for (name, took) in items { li { span.clip title=(name) { (name) } span { (exact_duration(took)) } } }
                li { a href={ (page.url) "timeline" } { "The whole timeline" } }
            }
        }
    }))
}

fn queue(build: &Build) -> Option<Span> {
    let start = build.creation_timestamp()?.0;
    let ended = build.start_time().or_else(|| Some(build.status.as_ref()?.completion_time.as_ref()?.0));
    let took = ended.unwrap_or_else(Timestamp::now).duration_since(start);
    let name = html! { "In the queue" };
    took.is_positive().then_some(Span { state: State::Queued, name, whereabouts: String::new(), start, took })
}

fn of_pod(pod: &PodRun, stages: &[Stage]) -> Vec<Span> {
    let whereabouts = [stages::path(stages, pod.stage), format!("Pod {}", pod.name)]
        .iter()
        .filter(|it| !it.is_empty())
        .join(" · ");
    let mut next = pod.start.map(|start| start.requested).unwrap_or_default();
    let span = |(phase, took): (&str, SignedDuration)| {
        let start = next;
        next += took;
        Span { state: State::Queued, name: html! { (phase) }, whereabouts: whereabouts.clone(), start, took }
    };
    pod.phases().into_iter().map(span).collect()
}

fn of_step(url: &str, step: &StepRun, stages: &[Stage]) -> Span {
    let stage = step.stage.map(|stage| format!("?stage={stage}")).unwrap_or_default();
    let path = Some(stages::path(stages, step.stage)).filter(|path| !path.is_empty());
    Span {
        state: if step.has_failed { State::Failure } else { State::Success },
        name: html! {
            a.name href={ (url) "console" (stage) } { (step.name) }
            @if let Some(label) = &step.label { " " (label) }
        },
        whereabouts: path.iter().chain(&step.place).join(" · "),
        start: step.started,
        took: step.took(),
    }
}

fn waterfall(spans: &[Span]) -> Markup {
    let first = spans.iter().map(|span| span.start).min().unwrap_or_default();
    let offset = |span: &Span| span.start.duration_since(first).as_secs_f64();
    let whole = spans.iter().map(|span| offset(span) + span.took.as_secs_f64()).fold(0.001, f64::max);
    let row = |span: &Span| {
        let width = (span.took.as_secs_f64() / whole * WIDTH).max(4.0);
        let x = (offset(span) / whole * WIDTH).min(WIDTH - width);
        html! {
            tr {
                td.subject { div { (span.state) span.clip { (span.name) } span.muted.clip { (span.whereabouts) } } }
                td.span {
                    svg.chart viewBox={ "0 0 " (WIDTH) " 10" } preserveAspectRatio="none" aria-hidden="true" {
                        rect class=(span.state.class()) x=(format!("{x:.1}")) width=(format!("{width:.1}")) height="10" {}
                    }
                }
                td.number { (exact_duration(span.took)) }
            }
        }
    };
    table(html! { th { "What" } th { "When" } th.number { "Took" } }, spans.iter().map(row))
}

fn events(pod: &PodRun) -> Markup {
    html! {
        section.card.cause aria-label={ "Pod " (pod.name) } {
            header { h2.prose { "Pod " (pod.name) } }
            div.body {
                (cause::deaths(pod))
                dl {
                    @for event in &pod.events {
                        dt { time datetime=(event.time) title="UTC" { (event.time.strftime("%T")) } }
                        dd.prose { strong.state.unstable[event.is_warning] { (event.reason) } " " (event.message) }
                    }
                }
            }
        }
    }
}
