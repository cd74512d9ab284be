//! The log: a window of lines, folded by stage, that the script extends as the log grows.

use std::collections::HashMap;
use std::time::Duration;

use axum::body::Body;
use axum::response::{Redirect, Response};
use bailey_core::blocking;
use bailey_record::{Line, Record, Stage, StageId, ancestry};
use itertools::Itertools;
use maud::{Markup, html};

use super::ansi::Terminal;
use super::build::{BuildPage, Rights, Tab};
use super::format::{self, build_url};
use super::layout::Visit;
use super::stages;
use super::window::{Place, Window};
use crate::auth::Action;
use crate::error::Result;
use crate::found::Found;
use crate::query::Query;

const LINES: usize = 1000;
/// Less than any proxy's patience.
const MAX_WAIT: Duration = Duration::from_secs(20);

pub async fn page(page: BuildPage, Query(place): Query<Place>) -> Result<Response> {
    let content = |rights: Rights| {
        let stages = page.read(Record::stages)?;
        Ok(html! {
            div.beside { (stages::graph(&page.url, &stages, place.stage, &page.restartable(rights)?)) (panel(&page, &stages, place, LINES)?) }
        })
    };
    page.show(Tab::LOG, content).await
}

/// Jenkins's address for a log that is not cut short.
pub async fn from_the_top(page: BuildPage) -> Redirect {
    Redirect::to(&format!("{}console?from=1", page.url))
}

/// A window alone, for the script.
pub async fn lines(visit: Visit, found: Found, Query(place): Query<Place>) -> Result<Markup> {
    if let Some(seen) = place.seen {
        found.await_log_past(seen, MAX_WAIT).await;
        visit.caller.require(Action::READ_BUILDS).await?;
    }
    blocking(|| {
        let stages = found.read(Record::stages)?;
        let view = View { url: &build_url(&found.id.job, found.id.number), stages: &stages, place };
        view.window(found.record()?.as_ref(), LINES)
    })
}

/// The whole log so far, as a file.
pub async fn download(visit: Visit, found: Found) -> Result<Body> {
    Ok(Body::from_stream(visit.caller.while_member(found.log_text()?)))
}

/// The log with its controls.
pub fn panel(page: &BuildPage, stages: &[Stage], place: Place, count: usize) -> Result<Markup> {
    if place.refresh {
        return Ok(html! {});
    }
    let lines = page.record.as_ref().map_or(0, |record| record.log().line_count());
    let missing = place.line.or(place.from).filter(|line| *line > lines.max(1));
    let place = if missing.is_some() { Place { line: None, from: None, ..place } } else { place };
    let view = View { url: &page.url, stages, place };
    let stage = ancestry(stages, place.stage).next();
    let finished_size =
        page.record.as_ref().map(Record::log).filter(|log| log.is_closed()).map(|log| log.size());
    Ok(html! {
        section.card.console aria-label="Log" {
            header {
                h2.clip { "Log" @if let Some(stage) = stage { " of " (stages::path(stages, Some(stage.id))) } }
                @if stage.is_some() { a href={ (page.url) "console" } { "All stages" } }
                div.actions {
                    form action={ (page.url) "console" } {
                        input type="number" name="line" min="1" required placeholder="Line" aria-label="Go to line";
                    }
                    label { input #timestamps type="checkbox" checked; "Times" }
                    button #fold .quiet type="button" hidden { "Fold all" }
                    a.button.quiet href=(view.link("console", "from=1")) { "Top" }
                    a.button.quiet href=(view.link("console", "")) { "End" }
                    a.button.quiet href={ (page.url) "console/download" } download={ (page.id) ".log" } {
                        "Download" @if let Some(size) = finished_size { span.muted.wide { (format::size(size)) } }
                    }
                }
            }
            @if let Some(line) = missing {
                p.notice-line role="status" { "There is no line " (line) ": the log has " (format::count(lines as usize, "line")) ". This is its end." }
            }
            div #log tabindex="0" role="region" aria-label="Lines" data-end=(view.link("console/lines", "")) {
                (view.window(page.record.as_ref(), count)?)
            }
        }
    })
}

struct View<'a> {
    url: &'a str,
    stages: &'a [Stage],
    place: Place,
}

impl View<'_> {
    /// An address below the build's that keeps to the chosen stage.
    fn link(&self, path: &str, query: &str) -> String {
        let stage = self.place.stage.map(|stage| format!("stage={stage}&")).unwrap_or_default();
        format!("{}{path}?{stage}{query}", self.url).trim_end_matches(['?', '&']).into()
    }

    fn window(&self, record: Option<&Record>, count: usize) -> Result<Markup> {
        let window = record.map(|record| Window::read(record.log(), self.stages, self.place, count));
        let Window { lines, has_earlier, has_later, size, is_complete } =
            window.transpose()?.unwrap_or_default();
        let [first, last] = [lines.first(), lines.last()].map(|line| line.map_or(1, |line| line.number));
        // The last line is asked for again, since it may not have been whole.
        let follow = self.link("console/lines", &format!("from={last}&seen={size}"));
        let mut terminals = HashMap::new();
        Ok(html! {
            div.window data-follow=[(!has_later && !is_complete).then_some(follow)] {
                @if has_earlier { (self.more("earlier", &format!("before={first}"))) }
                @for run in lines.chunk_by(|a, b| self.section(a).map(|it| it.id) == self.section(b).map(|it| it.id)) {
                    @let lines = html! { @for line in run { (self.line(line, &mut terminals)) } };
                    @if let Some(stage) = self.section(&run[0]) {
                        details.section open data-stage=(stage.id) { summary { (stages::label(stage)) } (lines) }
                    } @else {
                        div.section data-stage="" { (lines) }
                    }
                }
                @if lines.is_empty() && is_complete { p.muted { "Nothing was printed here." } }
                @if has_later { (self.more("later", &format!("from={}", last + 1))) }
            }
        })
    }

    fn more(&self, direction: &str, query: &str) -> Markup {
        html! {
            a class={ "more " (direction) } href=(self.link("console", query))
                data-lines=(self.link("console/lines", query)) { "Show " (direction) " lines" }
        }
    }

    /// The stage that a line folds into: its innermost one that no parallel branch cuts into.
    fn section(&self, line: &Line) -> Option<&Stage> {
        let stages: Vec<_> = ancestry(self.stages, line.stage).collect();
        let shown = stages.iter().take_while(|stage| Some(stage.id) != self.place.stage).count();
        let branch = stages[..shown].iter().rposition(|stage| stage.parallel);
        stages.get(branch.map_or(0, |branch| branch + 1)).copied()
    }

    fn line(&self, line: &Line, terminals: &mut HashMap<Option<StageId>, Terminal>) -> Markup {
        let section = self.section(line).map(|section| section.id);
        let inside =
            Vec::from_iter(ancestry(self.stages, line.stage).take_while(|stage| Some(stage.id) != section));
        let branch =
            inside.iter().rev().filter(|stage| stage.parallel).map(|stage| stage.short_name()).join(" › ");
        let (number, is_chosen) = (line.number, self.place.line == Some(line.number));
        html! {
            div.line.chosen[is_chosen] id={ "L" (number) } {
                a href=(self.link("console", &format!("line={number}"))) tabindex="-1" autofocus[is_chosen] { (number) }
                time datetime=(line.time) title="UTC" { (line.time.strftime("%T")) }
                @if !branch.is_empty() { span.branch.clip title=(stages::path(self.stages, line.stage)) { (branch) } }
                samp.muted[line.text.starts_with(b"[Pipeline] ")] {
                    (terminals.entry(line.stage).or_default().render(&line.text))
                    @if line.truncated { span.muted { " … the download has the rest of this line" } }
                }
            }
        }
    }
}
