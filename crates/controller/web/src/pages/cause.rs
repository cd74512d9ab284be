//! Why a build did not succeed: the step, where it is, and the end of its output.

use bailey_record::{Failure, PodRun, Record, Stage, ancestry};
use maud::{Markup, html};

use super::build::{BuildPage, Rights};
use super::buttons::restart_button;
use super::state::State;
use super::{ansi, stages};
use crate::error::Result;

/// Any further ones start folded.
const OPEN: usize = 2;

pub fn cards(page: &BuildPage, stages: &[Stage], failures: &[Failure], rights: Rights) -> Result<Markup> {
    let Some(result) = page.build.result().filter(|result| State::from(*result) != State::Success) else {
        return Ok(html! {});
    };
    let (restartable, pods) = (page.restartable(rights)?, page.read(Record::pods)?);
    let top = failures.first().and_then(|first| ancestry(stages, first.stage).last());
    Ok(html! {
        @if let Some((first, others)) = failures.split_first() {
            section class={ "card cause " (State::from(result).class()) } aria-label="Cause" {
                header {
                    h2.prose { (title(first, stages)) }
                    @if let Some(top) = top.filter(|top| restartable.contains(&top.name)) {
                        div.actions { (restart_button(&page.url, &top.name)) }
                    }
                }
                (body(&page.url, first))
                @for (index, failure) in others.iter().enumerate() {
                    details open[index + 1 < OPEN] {
                        summary { (State::from(result)) strong.prose { (title(failure, stages)) } }
                        (body(&page.url, failure))
                    }
                }
            }
        }
        @for pod in pods.iter().filter(|pod| has_trouble(pod)) {
            section.card.cause.unstable aria-label={ "Pod " (pod.name) } {
                header {
                    h2.prose { "Pod " (pod.name) }
                    a href={ (page.url) "timeline" } { "All its events" }
                }
                div.body {
                    (deaths(pod))
                    @for event in pod.events.iter().filter(|event| event.is_warning) {
                        p.prose { strong { (event.reason) } " " (event.message) }
                    }
                }
            }
        }
    })
}

pub fn deaths(pod: &PodRun) -> Markup {
    html! {
        @for death in &pod.deaths {
            p.prose { strong { "The " (death.reason) } }
            (ansi::block(death.last_lines.iter().map(String::as_str)))
        }
    }
}

fn has_trouble(pod: &PodRun) -> bool {
    !pod.deaths.is_empty() || pod.events.iter().any(|event| event.is_warning)
}

fn title(failure: &Failure, stages: &[Stage]) -> Markup {
    let path = stages::path(stages, failure.stage);
    html! {
        (if path.is_empty() { "Outside any stage" } else { &path })
        @if failure.is_caught { " " span.chip title="The Jenkinsfile caught this failure, and went on." { "Caught" } }
    }
}

fn body(url: &str, failure: &Failure) -> Markup {
    let stage = failure.stage.map(|stage| format!("stage={stage}&")).unwrap_or_default();
    let line = failure.log_line.map(|line| format!("line={line}")).unwrap_or_default();
    html! {
        div.body {
            pre.message tabindex="0" { (failure.message) }
            dl {
                @if let Some(step) = &failure.step {
                    dt { "Step" }
                    dd { code { (step) } @if let Some(label) = &failure.label { " " strong { (label) } } }
                }
                @for place in &failure.places { dt { (place) } dd { code { (place.text) } } }
            }
            (ansi::block(failure.output.iter().map(String::as_str)))
            a href=(format!("{url}console?{stage}{line}").trim_end_matches(['?', '&'])) { "Show it in the log" }
        }
    }
}
