//! The stage graph: sequences run across, parallel branches are stacked, and nested stages are boxed.

use bailey_record::{Stage, StageId, StageState, ancestry, stage_path};
use itertools::Itertools;
use maud::{Markup, html};

use super::buttons::restart_icon;
use super::format::{duration, elapsed};
use super::state::State;

/// A graph that is larger or deeper tells nobody anything.
const MAX_STAGES: usize = 300;
const MAX_DEPTH: usize = 6;
const MAX_IN_STRIP: usize = 12;

/// Each stage links to its part of the log of the build at `url`. The `restartable` ones have a button.
pub fn graph(url: &str, stages: &[Stage], chosen: Option<StageId>, restartable: &[String]) -> Markup {
    let (shown, rest) = stages.split_at(stages.len().min(MAX_STAGES));
    html! {
        nav #stages .card.graph aria-label="Stages" data-live {
            @if !stages.is_empty() { (Graph { url, stages: shown, chosen, restartable }.sequence(None, 0)) }
            @if !rest.is_empty() { p.muted { "and " (rest.len()) " more" } }
        }
    }
}

/// The top-level stages as small blocks, for a row of a table.
pub fn strip(url: &str, stages: &[Stage]) -> Markup {
    html! {
        div.strip aria-hidden="true" {
            @for stage in stages.iter().filter(|stage| stage.parent.is_none()).tail(MAX_IN_STRIP) {
                @let state = State::from(stage.state);
                a class=(state.class()) href=(log_url(url, stage)) title={ (stage.name) ": " (state.word()) } tabindex="-1" {}
            }
        }
    }
}

pub fn label(stage: &Stage) -> Markup {
    html! {
        (State::from(stage.state))
        span.clip { (stage.short_name()) }
        @if stage.state != StageState::Skipped { span.muted { (duration(elapsed(stage.started, stage.finished))) } }
    }
}

/// The branches of `parallel` and the cells of `matrix` that a stage is in, the outermost first.
pub fn branch_of(stages: &[Stage], id: Option<StageId>) -> String {
    let inside_out = ancestry(stages, id).filter(|stage| stage.parallel).map(Stage::short_name).collect_vec();
    inside_out.into_iter().rev().join(" › ")
}

pub fn path(stages: &[Stage], id: Option<StageId>) -> String {
    stage_path(stages, id).join(" › ")
}

fn log_url(url: &str, stage: &Stage) -> String {
    format!("{url}console?stage={}", stage.id)
}

struct Graph<'a> {
    url: &'a str,
    stages: &'a [Stage],
    chosen: Option<StageId>,
    restartable: &'a [String],
}

impl Graph<'_> {
    fn children(&self, parent: Option<StageId>) -> Vec<&Stage> {
        self.stages.iter().filter(|stage| stage.parent == parent).collect()
    }

    fn sequence(&self, parent: Option<StageId>, depth: usize) -> Markup {
        html! {
            ol.sequence {
                @for together in self.children(parent).chunk_by(|a, b| a.parallel && b.parallel) {
                    li {
                        @if let [stage] = together {
                            (self.node(stage, depth))
                        } @else {
                            ul.parallel { @for stage in together { li { (self.node(stage, depth)) } } }
                        }
                    }
                }
            }
        }
    }

    fn node(&self, stage: &Stage, depth: usize) -> Markup {
        let link = html! {
            a class={ "stage " (State::from(stage.state).class()) } href=(log_url(self.url, stage))
                title=(stage.name) aria-current=[(self.chosen == Some(stage.id)).then_some("true")] { (label(stage)) }
        };
        let link = match depth == 0 && self.restartable.contains(&stage.name) {
            true => html! { div.restartable { (link) (restart_icon(self.url, &stage.name)) } },
            false => link,
        };
        match self.children(Some(stage.id))[..] {
            _ if depth == MAX_DEPTH => link,
            [] => link,
            // Scripted pipelines often wrap a branch's whole work in a stage of the same name.
            [only] if only.name == stage.name && (depth > 0 || self.restartable.is_empty()) => {
                self.node(only, depth + 1)
            }
            _ => html! { div.group { (link) (self.sequence(Some(stage.id), depth + 1)) } },
        }
    }
}
