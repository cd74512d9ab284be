//! The web pages. They are whole without script; the script only keeps them up to date.

mod analysis;
mod ansi;
mod artifacts;
mod branches;
mod build;
mod buttons;
mod cause;
mod changes;
mod console;
mod edits;
mod format;
mod heads;
mod history;
mod home;
mod job;
mod job_list;
mod layout;
mod notice;
mod overview;
mod parameters;
mod question;
mod repeat;
mod replay;
mod restart;
mod stages;
mod start;
mod state;
mod steering;
mod tests;
mod timeline;
mod trends;
mod window;

use std::sync::Arc;

pub use artifacts::{file as artifact_file, report_routes};
use axum::Router;
use axum::routing::{get, post};
pub use heads::foremost as foremost_branch;
pub use notice::{explain_errors, logged_out};
pub use start::on_to_start;

use crate::desk::Desk;

pub fn routes() -> Router<Arc<Desk>> {
    Router::new()
        .route("/", get(home::page))
        .route("/static/{file}", get(layout::asset))
        .route("/JOB/", get(job::page))
        .route("/JOB/start", get(start::ask_to_start).post(start::start))
        .route("/JOB/scan", post(job::scan))
        .route("/JOB/changes", get(changes::of_job))
        .route("/BUILD/", get(overview::page))
        .route("/BUILD/console", get(console::page))
        .route("/BUILD/console/lines", get(console::lines))
        .route("/BUILD/console/download", get(console::download))
        .route("/BUILD/consoleFull", get(console::from_the_top))
        .route("/BUILD/testReport", get(tests::page))
        .route("/BUILD/testReport/", get(tests::page))
        .route("/BUILD/testReport/{*address}", get(tests::at))
        .route("/BUILD/coverage", get(analysis::coverage::page))
        .route("/BUILD/coverage/", get(analysis::coverage::page))
        .route("/BUILD/warnings", get(analysis::warnings::page))
        .route("/BUILD/artifact", get(artifacts::page))
        .route("/BUILD/artifact/", get(artifacts::page))
        .route("/BUILD/artifact/{*path}", get(artifacts::at))
        .route("/BUILD/timeline", get(timeline::page))
        .route("/BUILD/edits", get(edits::page))
        .route("/BUILD/restart", get(restart::ask).post(restart::restart))
        .route("/BUILD/restart/", get(restart::ask).post(restart::restart))
        .route("/BUILD/replay", get(replay::edit).post(replay::send))
        .route("/BUILD/replay/", get(replay::edit).post(replay::send))
        .route("/BUILD/changes", get(changes::page))
        .route("/BUILD/rebuild", get(start::ask_to_rebuild).post(start::rebuild))
        .route("/BUILD/abort", post(steering::abort))
        .route("/BUILD/answer", post(steering::answer))
}
