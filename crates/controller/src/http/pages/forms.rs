//! The buttons and forms that abort and answer, and what happens when they are sent.

use axum::response::Redirect;
use bailey_api::PendingInput;
use maud::{Markup, html};

use super::build::BuildPage;
use super::layout::icon;
use super::parameters::{Fields, Posted, controls, once};
use super::start::rebuild_button;
use super::state::State;
use crate::http::actions::{self, Reply};
use crate::http::error::Error;

/// What can be done to a build next.
pub fn build_button(page: &BuildPage) -> Markup {
    html! {
        @if page.build.result().is_none() {
            form method="post" action={ (page.url) "abort" } {
                button.danger disabled[page.build.spec.abort] {
                    (icon("stop")) (if page.build.spec.abort { "Aborting…" } else { "Abort" })
                }
            }
        } @else {
            (rebuild_button(page))
        }
    }
}

pub fn input(page: &BuildPage, input: &PendingInput, may_steer: bool) -> Markup {
    html! {
        form.card.padded.question.waiting method="post" action={ (page.url) "answer" } data-input=(input.id) {
            h2 { (State::Waiting) span.prose { (input.message) } }
            @if page.build.spec.answers.iter().any(|answer| answer.input == input.id) {
                p.muted { "Answered." }
            } @else if !input.may_be_answered_by(&page.visit.caller.identity) {
                p.muted { "Only " (input.submitters.join(", ")) " may answer." }
            } @else if may_steer {
                (once())
                input type="hidden" name="input" value=(input.id);
                (controls(&fields_of(input)))
                div.buttons {
                    button.primary name="proceed" value="true" { (input.ok.as_deref().unwrap_or("Proceed")) }
                    button.danger name="proceed" value="false" { "Reject" }
                }
            }
        }
    }
}

fn fields_of(input: &PendingInput) -> Fields {
    Fields::with_defaults(bailey_api::parameter::union(input.parameters.clone()))
}

pub async fn abort(page: BuildPage) -> Result<Redirect, Error> {
    actions::abort(&page.visit.controller, &page.visit.caller, &page.build).await?;
    Ok(Redirect::to(&page.url))
}

pub async fn answer(page: BuildPage, posted: Posted) -> Result<Redirect, Error> {
    let (controller, caller) = (&page.visit.controller, &page.visit.caller);
    let incomplete =
        || Error::bad_request("the answer is incomplete; open the build's page and send it again");
    let (input, proceed) = posted.input.clone().zip(posted.proceed).ok_or_else(incomplete)?;
    let mut inputs = page.build.status.iter().flat_map(|status| &status.inputs);
    let values = match inputs.find(|waiting| waiting.id == input) {
        _ if !proceed => Default::default(),
        Some(waiting) => fields_of(waiting).values(&posted).ok_or_else(incomplete)?,
        None => posted.values,
    };
    let reply = Reply { input, proceed, values };
    let answered = actions::answer(controller, caller, &page.build, reply.clone()).await;
    // The browser shows what becomes of the second of two clicks.
    if answered.is_err() && !(posted.once.is_some() && reply.stands(controller, caller, &page.build).await?) {
        answered?;
    }
    Ok(Redirect::to(&page.url))
}
