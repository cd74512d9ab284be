//! The buttons that start, rebuild and abort.

use bailey_core::JobId;
use maud::{Markup, html};

use super::format::job_url;
use super::layout::icon;
use super::parameters::once;
use crate::actions::Order;
use crate::form::encode;

pub fn start_button(job: &JobId, order: &Order, class: &str) -> Markup {
    let url = format!("{}start", job_url(job));
    html! {
        @if order.declared.is_empty() {
            form method="post" action=(url) {
                (once())
                button class=(class) aria-label={ "Build " (job) } { (icon("play")) span { "Build" } }
            }
        } @else {
            a class={ "button " (class) } href=(url) aria-label={ "Build " (job) " with parameters" } {
                (icon("play")) span { "Build with parameters" }
            }
        }
    }
}

/// For a job whose Pipeline is in Git.
pub fn scan_button(job: &JobId) -> Markup {
    html! {
        form method="post" action={ (job_url(job)) "scan" } { button { (icon("again")) "Scan repository" } }
    }
}

/// For the build at `url`. If it `has_fields`, the button leads to a form.
pub fn rebuild_button(url: &str, has_fields: bool) -> Markup {
    let (url, caption) = (format!("{url}rebuild"), html! { (icon("again")) "Rebuild" });
    html! {
        @if has_fields {
            a.button href=(url) { (caption) }
        } @else {
            form method="post" action=(url) { (once()) button { (caption) } }
        }
    }
}

pub fn abort_button(url: &str, is_aborting: bool) -> Markup {
    html! {
        form method="post" action={ (url) "abort" } {
            button.danger disabled[is_aborting] {
                (icon("stop")) (if is_aborting { "Aborting…" } else { "Abort" })
            }
        }
    }
}

/// It leads to a page that says what will happen.
pub fn restart_icon(url: &str, stage: &str) -> Markup {
    let caption = format!("Restart from {stage}");
    html! { a.restart href=(restart_url(url, stage)) title=(caption) aria-label=(caption) { (icon("again")) } }
}

pub fn restart_button(url: &str, stage: &str) -> Markup {
    html! { a.button href=(restart_url(url, stage)) { (icon("again")) span.clip { "Restart from " (stage) } } }
}

fn restart_url(url: &str, stage: &str) -> String {
    format!("{url}restart?stage={}", encode(stage))
}

pub fn replay_button(url: &str) -> Markup {
    html! { a.button href={ (url) "replay" } { (icon("edit")) "Replay" } }
}
