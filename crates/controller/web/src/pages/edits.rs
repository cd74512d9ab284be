//! What a replay has changed.

use axum::response::Response;
use bailey_record::{Edit, Record};
use maud::{Markup, html};

use super::build::{BuildPage, Tab};
use super::layout::empty;
use crate::diff;
use crate::error::Result;

pub async fn page(page: BuildPage) -> Result<Response> {
    let content = |_| {
        let edits = page.read(Record::edits)?;
        Ok(html! {
            div #edits data-live {
                @if edits.is_empty() { (empty("No edits", html! { "A library's edits show here once the build has loaded it." })) }
                (cards(&edits))
            }
        })
    };
    page.show(Tab::EDITS, content).await
}

pub fn cards(edits: &[Edit]) -> Markup {
    html! {
        @for edit in edits {
            section.card.diff aria-label={ "Edits of " (edit.file) } {
                header { h2.prose { (edit.file) } }
                pre {
                    @for line in diff::unified(edit).lines() {
                        @match line.chars().next() {
                            Some('+') => ins { (line) },
                            Some('-') => del { (line) },
                            first => span.muted[first == Some('@')] { (line) },
                        }
                    }
                }
            }
        }
    }
}
