//! Restarting a build from one of its stages.

use axum::response::{IntoResponse, Redirect, Response};
use bailey_api::{BuildSpec, Restart};
use bailey_record::Record;
use maud::html;
use serde::Deserialize;

use super::build::BuildPage;
use super::buttons::restart_button;
use super::format::build_url;
use super::layout::{Page, icon};
use super::parameters::{Posted, once};
use crate::actions;
use crate::error::Result;
use crate::query::Query;

#[derive(Deserialize)]
pub struct Choice {
    stage: Option<String>,
}

fn spec(page: &BuildPage, stage: Option<String>) -> BuildSpec {
    BuildSpec {
        restart: Some(Restart { build: page.id.number, stage: stage.unwrap_or_default() }),
        ..page.same_job()
    }
}

/// Says what a restart from the chosen stage will do, or else offers the stages.
pub async fn ask(page: BuildPage, Query(Choice { stage }): Query<Choice>) -> Result<Response> {
    if stage.is_some() {
        actions::order_rerun(&page.visit.desk, spec(&page, stage.clone()))?;
    }
    page.visit.show(|| {
        let outsets = page.read(Record::recipe)?.unwrap_or_default().stages;
        let skipped = Vec::from_iter(outsets.iter().map(|it| it.stage.as_str()).take_while(|it| Some(*it) != stage.as_deref()));
        let title = format!("Restart {} from {}", page.id, stage.as_deref().unwrap_or("a stage"));
        let body = html! {
            div.narrow {
                div.heading { h1 { (title) } }
                @if stage.is_some() {
                    form.card.padded.spaced method="post" {
                        (once())
                        p { "A new build runs with the same commits, Jenkinsfile, libraries and parameters, and with any stashes that were kept." }
                        @if !skipped.is_empty() { p.prose { "It skips " strong { (skipped.join(", ")) } "." } }
                        div.buttons { button.primary { (icon("again")) "Restart" } a.button href=(page.url) { "Cancel" } }
                    }
                } @else {
                    div.card.padded.spaced {
                        @if outsets.is_empty() { p { "Only a finished build of a declarative pipeline can be restarted." } }
                        @for outset in &outsets {
                            @match &outset.obstacle {
                                Some(obstacle) => p.muted.prose { "Not from " (outset.stage) ", since " (obstacle) "." },
                                None => p { (restart_button(&page.url, &outset.stage)) },
                            }
                        }
                    }
                }
            }
        };
        Ok(Page { title, trail: page.trail(), refresh: None, body })
    })
}

pub async fn restart(
    page: BuildPage,
    Query(Choice { stage }): Query<Choice>,
    posted: Posted,
) -> Result<Response> {
    let (desk, caller) = (&page.visit.desk, &page.visit.caller);
    let (order, _) = actions::order_rerun(desk, spec(&page, stage))?;
    let found =
        actions::start(desk, caller, order.once(caller, posted.once.as_deref()), Default::default()).await?;
    Ok(Redirect::to(&build_url(&found.id.job, found.id.number)).into_response())
}
