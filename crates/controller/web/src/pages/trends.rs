//! Bar charts of a job's builds, with the newest on the right.

use bailey_core::JobId;
use bailey_record::TestCounts;
use bailey_store::Summary;
use itertools::Itertools;
use jiff::SignedDuration;
use maud::{Markup, html};

use super::format::{build_url, count, duration, elapsed};
use super::state::State;

/// How many builds a row of a list shows.
pub const RECENT: usize = 16;
/// How many builds a job's page shows.
pub const HISTORY: usize = 30;

const HEIGHT: f64 = 100.0;
const SLOT: usize = 10;

pub struct Bar {
    pub number: i64,
    pub caption: String,
    /// From the bottom up.
    pub parts: Vec<(State, f64)>,
}

pub fn recent(job: &JobId, builds: &[Summary]) -> Markup {
    html! { div.recent { (chart(job, &duration_bars(builds), RECENT, 30.0)) } }
}

pub fn durations(job: &JobId, builds: &[Summary]) -> Markup {
    let times = builds.iter().filter(|build| build.result.is_some()).map(took).sorted().collect_vec();
    let Some(median) = times.get(times.len() / 2) else { return html! {} };
    let longest = builds.iter().map(took).max().unwrap_or_default();
    let summary = format!("Usually {}", duration(*median));
    figure("Duration", &summary, &duration(longest), chart(job, &duration_bars(builds), HISTORY, 3.0))
}

/// `builds` holds each build's number and its tests.
pub fn tests(job: &JobId, builds: &[(i64, TestCounts)]) -> Markup {
    let Some((_, latest)) = builds.iter().find(|(_, counts)| counts.total() > 0) else { return html! {} };
    let bar = |&(number, TestCounts { passed, failed, skipped }): &(i64, TestCounts)| Bar {
        number,
        caption: format!("{passed} passed, {failed} failed, {skipped} skipped"),
        parts: [(State::Success, passed), (State::Skipped, skipped), (State::Failure, failed)]
            .into_iter()
            .filter(|(_, tests)| *tests > 0)
            .map(|(state, tests)| (state, tests as f64))
            .collect(),
    };
    let most = builds.iter().map(|(_, counts)| counts.total()).max().unwrap_or_default();
    let summary = format!("{} of {} failing", latest.failed, count(latest.total(), "test"));
    let bars = builds.iter().map(bar).collect_vec();
    figure("Tests", &summary, &most.to_string(), chart(job, &bars, HISTORY, 4.0))
}

/// A chart of anything else that builds measure.
pub fn of_bars(job: &JobId, title: &str, summary: &str, top: &str, bars: &[Bar]) -> Markup {
    figure(title, summary, top, chart(job, bars, HISTORY, 2.0))
}

fn took(build: &Summary) -> SignedDuration {
    build.started.map(|started| elapsed(started, build.finished)).unwrap_or_default()
}

fn duration_bars(builds: &[Summary]) -> Vec<Bar> {
    let bar = |build: &Summary| Bar {
        number: build.number,
        caption: format!("{}, {}", State::from(build).word(), duration(took(build))),
        parts: vec![(build.into(), took(build).as_secs_f64())],
    };
    builds.iter().map(bar).collect()
}

fn figure(title: &str, summary: &str, top: &str, chart: Markup) -> Markup {
    html! {
        figure.card.trend {
            figcaption { h2 { (title) } span.muted { (summary) } }
            span.axis { (top) }
            (chart)
        }
    }
}

/// Slots without a build get a stub. No part is drawn lower than `least`, so that one
/// failure among thousands still shows.
fn chart(job: &JobId, bars: &[Bar], slots: usize, least: f64) -> Markup {
    let tallest = bars.iter().map(|bar| bar.parts.iter().map(|(_, size)| size).sum()).fold(1.0, f64::max);
    html! {
        // The tables say the same in words.
        svg.chart viewBox={ "0 0 " (slots * SLOT) " " (HEIGHT) } preserveAspectRatio="none" aria-hidden="true" {
            @for slot in 0..slots.saturating_sub(bars.len()) {
                rect x=(slot * SLOT + 1) width=(SLOT - 2) y=(HEIGHT - least) height=(least) {}
            }
            @for (bar, slot) in bars.iter().zip((0..slots).rev()) {
                a href=(build_url(job, bar.number)) tabindex="-1" {
                    title { "#" (bar.number) ": " (bar.caption) }
                    @for (state, top, height) in stack(bar, tallest, least) {
                        rect class=(state.class()) x=(slot * SLOT + 1) width=(SLOT - 2)
                            y=(format!("{top:.1}")) height=(format!("{height:.1}")) {}
                    }
                }
            }
        }
    }
}

/// Each part of a bar with its top and its height.
fn stack(bar: &Bar, tallest: f64, least: f64) -> impl Iterator<Item = (State, f64, f64)> {
    bar.parts.iter().scan(HEIGHT, move |top, (state, size)| {
        let height = (size / tallest * HEIGHT).max(least);
        *top = (*top - height).max(0.0);
        Some((*state, *top, height))
    })
}
