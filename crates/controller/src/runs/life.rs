//! A build from the queue to its result.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::{BuildPhase, conditions};
use bailey_record::{Record, WriterId};
use futures::FutureExt;
use jiff::Timestamp;

use super::queue::{Ticket, Turn};
use super::{Ending, Run, delay, ending};
use crate::store::in_words;
use crate::{Controller, jenkins, native, triggers};

const DEFAULT_TIMEOUT_SECONDS: i32 = 24 * 60 * 60;
/// A fixed writer, so that a restart cannot repeat the line.
const FIRST_LINE: WriterId = WriterId::MAX - 1;

/// With a `doom`, the build fails for that reason without running.
pub async fn live(controller: &Arc<Controller>, run: &Arc<Run>, ticket: Ticket, doom: Option<String>) {
    if run.status().result.is_some() {
        ending::complete_record(controller, &run.id, &run.build());
    } else {
        see_through(controller, run, ticket, doom).await;
    }
    if !run.record.initialized() {
        let _ = run.record.set(Record::read(&controller.store.folder(&run.id)).map_err(in_words));
    }
}

async fn see_through(controller: &Arc<Controller>, run: &Arc<Run>, ticket: Ticket, doom: Option<String>) {
    let turn = match doom {
        Some(reason) => Err(Ending::failure(reason)),
        None => wait_for_turn(controller, run, ticket).await,
    };
    let record = open_record(controller, run);
    let ending = match (&turn, &record) {
        (Err(ending), _) => ending.clone(),
        (_, Err(reason)) => Ending::failure(reason.clone()),
        (Ok(_), Ok(record)) => match start(controller, run, record) {
            Ok(started) => execute(controller, run, record, started).await,
            Err(reason) => Ending::failure(reason),
        },
    };
    if run.status().start_time.is_some() {
        native::clean_up(controller, run).await;
    }
    // The build that takes its place is to find the same changes.
    if let Ok(record) = &record
        && !ending.reason.as_deref().is_some_and(super::is_supersession)
    {
        triggers::remember_checkouts(controller, &run.id, record, ending.result);
    }
    triggers::follow_upstream(controller, run, record.as_ref().ok(), ending.result);
    ending::conclude(controller, run, record.as_ref().ok(), &ending);
    controller.metrics.count_end(&run.build());
}

async fn wait_for_turn(controller: &Controller, run: &Run, ticket: Ticket) -> Result<Ticket, Ending> {
    if run.status().phase == BuildPhase::Running {
        return Ok(ticket);
    }
    let mut ticket = delay::sit_out(controller, run, ticket).await?;
    let waiting = async {
        loop {
            let turn = *ticket.turn.borrow_and_update();
            run.waits_for(Some(match turn {
                Turn::Now => return,
                Turn::AfterAnyBuild => "Waiting for a free slot: the team's maxConcurrentBuilds is reached",
                Turn::AfterEarlierBuild => {
                    "Waiting for an earlier build: the pipeline disables concurrent builds"
                }
            }));
            let _ = ticket.turn.changed().await;
        }
    };
    tokio::select! {
        biased;
        abort = run.aborted() => Err(abort.into()),
        () = waiting => Ok(ticket),
    }
}

fn open_record(controller: &Controller, run: &Run) -> Result<Record, String> {
    let open = || {
        let record = Record::open(&controller.store.folder(&run.id), Default::default())?;
        record.log().append(
            FIRST_LINE,
            0,
            None,
            format!("Started by {}\n", run.build().started_by()).as_bytes(),
        )?;
        Ok(record)
    };
    let record = tokio::task::block_in_place(open).map_err(in_words::<bailey_record::Error>)?;
    let _ = run.record.set(Ok(record.clone()));
    Ok(record)
}

/// Says when the build first started. The volume knows of that before any step runs.
fn start(controller: &Controller, run: &Run, record: &Record) -> Result<Timestamp, String> {
    if let Some(started) = run.status().start_time {
        run.waits_for(None);
        return Ok(started.0);
    }
    record.check_volume().map_err(in_words)?;
    let now = conditions::now();
    run.update(|status| {
        (status.phase, status.message, status.start_time) = (BuildPhase::Running, None, Some(now.clone()));
    });
    controller.store.save(&run.id, &run.build()).map_err(in_words)?;
    controller.metrics.count_start(&run.build());
    Ok(now.0)
}

async fn execute(
    controller: &Arc<Controller>,
    run: &Arc<Run>,
    record: &Record,
    started: Timestamp,
) -> Ending {
    let limit = controller.settings().build_timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).unsigned_abs();
    let time_out = async {
        let spent = Timestamp::now().duration_since(started).try_into().unwrap_or_default();
        tokio::time::sleep(Duration::from_secs(limit.into()).saturating_sub(spent)).await;
        run.abort(format!(
            "Timed out after {limit} s; a controller admin can raise the Team's buildTimeoutSeconds"
        ));
        std::future::pending().await
    };
    let engine = match &controller.jenkins {
        Some(server) => jenkins::execute(controller, server, run, record).boxed(),
        None => native::execute(controller, run, record).boxed(),
    };
    let engine = AssertUnwindSafe(engine).catch_unwind();
    tokio::select! {
        ending = engine => ending.unwrap_or_else(|_| Ending::failure("Bailey failed; see the controller's log".into())),
        never = time_out => never,
    }
}
