//! The stage graph: sequences run across, parallel branches are stacked, and nested stages are boxed.

use bailey_record::{Stage, StageId, StageState};
use itertools::Itertools;
use maud::{Markup, html};

use super::format::{duration, elapsed};
use super::state::State;

/// A graph that is larger or deeper tells nobody anything.
const MAX_STAGES: usize = 300;
const MAX_DEPTH: usize = 6;
const MAX_IN_STRIP: usize = 12;

/// Each stage links to its part of the log of the build at `url`.
pub fn graph(url: &str, stages: &[Stage], chosen: Option<StageId>) -> Markup {
    let (shown, rest) = stages.split_at(stages.len().min(MAX_STAGES));
    html! {
        nav #stages .card.graph aria-label="Stages" data-live {
            @if !stages.is_empty() { (Graph { url, stages: shown, chosen }.sequence(None, 0)) }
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
        span.clip { (stage.name) }
        @if stage.state != StageState::Skipped { span.muted { (duration(elapsed(stage.started, stage.finished))) } }
    }
}

/// A stage, then the stages that it is in, outwards. `stages` is sorted by id.
pub fn ancestry(stages: &[Stage], id: Option<StageId>) -> impl Iterator<Item = &Stage> {
    let find = |id: Option<StageId>| Some(&stages[stages.binary_search_by_key(&id?, |stage| stage.id).ok()?]);
    std::iter::successors(find(id), move |stage| find(stage.parent.filter(|parent| *parent < stage.id)))
}

fn log_url(url: &str, stage: &Stage) -> String {
    format!("{url}console?stage={}", stage.id)
}

struct Graph<'a> {
    url: &'a str,
    stages: &'a [Stage],
    chosen: Option<StageId>,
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
        match self.children(Some(stage.id))[..] {
            _ if depth == MAX_DEPTH => link,
            [] => link,
            // Scripted pipelines often wrap a branch's whole work in a stage of the same name.
            [only] if only.name == stage.name => self.node(only, depth + 1),
            _ => html! { div.group { (link) (self.sequence(Some(stage.id), depth + 1)) } },
        }
    }
}
