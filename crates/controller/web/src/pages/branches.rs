//! The branches, pull requests and tags of a multibranch Pipeline.

use std::cmp::Reverse;

use bailey_api::conditions::{self, READY};
use bailey_api::{BranchKind, Identity, Pipeline};
use itertools::Itertools;
use maud::{Markup, html};

use super::heads;
use super::job_list::{self, Row};
use super::layout::empty;
use crate::desk::Desk;

pub fn tables(desk: &Desk, pipeline: &Pipeline, starter: Option<&Identity>) -> Markup {
    let all = rows(desk, pipeline);
    let kinds = [
        (Some(BranchKind::Branch), "Branches"),
        (Some(BranchKind::PullRequest), "Pull requests"),
        (Some(BranchKind::Tag), "Tags"),
        (None, "Retired"),
    ];
    html! {
        @if all.is_empty() { (empty("No branches yet", html! { (lack(pipeline)) })) }
        @for (kind, title) in kinds {
            @let rows = all.iter().filter(|(its, _)| *its == kind).map(|(_, row)| row).collect_vec();
            @if !rows.is_empty() { (job_list::table(desk, title, rows, starter)) }
        }
    }
}

/// What the last scan has said of that.
fn lack(pipeline: &Pipeline) -> &str {
    let ready = pipeline.status.as_ref().and_then(|status| conditions::find(&status.conditions, READY));
    ready
        .filter(|ready| ready.status == "True")
        .map_or("Those with a Jenkinsfile will show here.", |ready| &ready.message)
}

/// The default branch first, then the latest built. A retired one has no kind, and shows while it has builds.
fn rows(desk: &Desk, pipeline: &Pipeline) -> Vec<(Option<BranchKind>, Row)> {
    heads::jobs(&desk.jobs.store, pipeline)
        .map(|job| (heads::head(&desk.jobs.store, &job).map(|head| head.kind()), Row::of(&desk.jobs, job)))
        .filter(|(kind, row)| kind.is_some() || !row.recent.is_empty())
        .sorted_by_key(|(_, row)| {
            (
                !heads::is_default(pipeline, &row.name),
                Reverse(row.recent.first().and_then(|last| last.started)),
            )
        })
        .collect()
}
