//! The form of an input that a build waits for.

use bailey_api::{Build, Identity, PendingInput};
use maud::{Markup, html};

use super::parameters::{Fields, controls, once};
use super::state::State;

/// `url` is that of the build.
pub fn form(build: &Build, url: &str, visitor: &Identity, input: &PendingInput, may_steer: bool) -> Markup {
    html! {
        form.card.padded.question.waiting method="post" action={ (url) "answer" } data-input=(input.id) {
            h2 { (State::Waiting) span.prose { (input.message) } }
            @if build.spec.answers.iter().any(|answer| answer.input == input.id) {
                p.muted { "Answered." }
            } @else if !input.may_be_answered_by(visitor) {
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

pub fn fields_of(input: &PendingInput) -> Fields {
    Fields::with_defaults(bailey_api::parameter::union(input.parameters.clone()))
}
