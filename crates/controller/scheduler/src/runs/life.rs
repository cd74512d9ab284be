//! A build from the queue to its result.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::BuildPhase;
use bailey_cluster::Cluster;
use bailey_core::{
    Clock, Ending, Engine, Passwords, Queue, Run, Source, Ticket, Turn, Values, is_supersession,
};
use bailey_jobs::{Builds, Jobs, Repositories};
use bailey_record::{Record, WriterId};
use bailey_store::{Store, in_words};
use futures::FutureExt;
use jiff::Timestamp;

use super::backlog::Backlog;
use super::pin::Pinner;
use super::{delay, ending, publish, rerun};
use crate::commit_statuses::{self, Outbox};
use crate::metrics::Metrics;
use crate::{pipelines, triggers};

const DEFAULT_TIMEOUT_SECONDS: i32 = 24 * 60 * 60;
/// A fixed writer, so that a restart cannot repeat the line.
const FIRST_LINE: WriterId = WriterId::MAX - 1;

/// Sees each build through.
pub struct Runner {
    pub cluster: Arc<Cluster>,
    pub jobs: Arc<Jobs>,
    pub builds: Arc<Builds>,
    pub repositories: Arc<Repositories>,
    pub engine: Arc<dyn Engine>,
    pub passwords: Arc<Passwords>,
    pub outbox: Arc<Outbox>,
    pub metrics: Arc<Metrics>,
    pub queue: Queue,
    pub clock: Clock,
    pub backlog: Backlog,
}

impl Runner {
    /// With a `doom`, the build fails for that reason without running.
    pub(super) fn launch(self: &Arc<Self>, run: Arc<Run>, doom: Option<String>) {
        let ticket = self.queue.join(&run.id, self.jobs.is_exclusive(&run.id.job), !run.build().is_queued());
        self.builds.runs.insert(&run);
        let runner = self.clone();
        tokio::spawn(async move {
            let Self { jobs, builds, outbox, queue, backlog, .. } = &*runner;
            if !run.build().inputs().is_empty() && publish::is_published(builds, &run) {
                Box::pin(backlog.await_turn(&run, queue)).await;
            }
            // In this order, a doomed build has ended before anything saves it.
            tokio::join!(
                biased;
                runner.see_through(&run, ticket, doom),
                publish::publish(builds, jobs, &run),
                async { Box::pin(commit_statuses::report(outbox, jobs, &builds.runs, &run)).await },
            );
            builds.runs.remove(&run);
        });
    }

    async fn see_through(&self, run: &Arc<Run>, ticket: Ticket, doom: Option<String>) {
        let Self { jobs, engine, .. } = self;
        if run.build().result().is_some() {
            return;
        }
        let turn = match doom {
            Some(reason) => Err(Ending::failure(reason)),
            None => Box::pin(self.wait_for_turn(run, ticket)).await,
        };
        let ending = match (&turn, begin_log(&jobs.store, run).map_err(in_words)) {
            (Err(ending), _) => ending.clone(),
            (_, Err(reason)) => Ending::failure(reason),
            (Ok(_), Ok(record)) => match self.start(run, &record) {
                Ok(started) => self.execute_in_time(run, &record, started).await,
                Err(reason) => Ending::failure(reason),
            },
        };
        if run.build().start_time().is_some() {
            engine.clean_up(run).await;
        }
        let record = jobs.store.open_record(run).ok();
        // The build that takes its place is to find the same changes, and a rerun's commits are old ones.
        if let Some(record) = &record
            && !ending.reason.as_deref().is_some_and(is_supersession)
            && run.build().spec.repeats().is_none()
        {
            triggers::remember_checkouts(jobs, &run.id, record, ending.result);
        }
        triggers::follow_upstream(jobs, run, record.as_ref(), ending.result);
        ending::conclude(&jobs.store, run, record.as_ref(), &ending, self.clock);
        self.metrics.count_end(&run.build());
    }

    async fn wait_for_turn(&self, run: &Run, mut ticket: Ticket) -> Result<Ticket, Ending> {
        if !run.build().is_queued() {
            return Ok(ticket);
        }
        let waiting = async {
            if let Some(held_back) = delay::of(&self.builds, run, self.clock) {
                drop(ticket);
                held_back.await;
                ticket = self.queue.join(&run.id, self.jobs.is_exclusive(&run.id.job), false);
            }
            loop {
                let turn = *ticket.turn.borrow_and_update();
                if turn == Turn::Now {
                    return ticket;
                }
                run.waits_for(Some(turn.into()));
                tokio::select! {
                    _ = ticket.turn.changed() => {}
                    never = run.rest(None) => match never {},
                }
            }
        };
        tokio::select! {
            biased;
            abort = run.aborted() => Err(abort.into()),
            ticket = waiting => Ok(ticket),
        }
    }

    /// Says when the build first started. The volume knows of that before any step runs.
    fn start(&self, run: &Run, record: &Record) -> Result<Timestamp, String> {
        if let Some(started) = run.build().start_time() {
            if run.build().inputs().is_empty() {
                run.waits_for(None);
            }
            return Ok(started);
        }
        record.check_volume().map_err(in_words)?;
        let now = self.clock.stamp();
        run.update(|status| {
            (status.phase, status.message, status.start_time) =
                (BuildPhase::Running, None, Some(now.clone()));
        });
        let build = run.build();
        self.jobs.store.save(&run.id, &build).map_err(in_words)?;
        self.metrics.count_start(&build);
        Ok(now.0)
    }

    async fn execute_in_time(&self, run: &Arc<Run>, record: &Record, started: Timestamp) -> Ending {
        let limit = time_limit(&self.cluster);
        let time_out = async {
            tokio::time::sleep(Duration::from_secs(limit.into()).saturating_sub(self.clock.since(started)))
                .await;
            run.abort(format!(
                "Timed out after {limit} s; a controller admin can raise the Team's buildTimeoutSeconds"
            ));
            std::future::pending().await
        };
        let execute = async {
            let (source, given) = Box::pin(self.prepare(run, record)).await?;
            Ok(self.engine.execute(run, record, source, given).await)
        };
        tokio::select! {
            ending = AssertUnwindSafe(execute).catch_unwind() => match ending {
                Ok(Ok(ending) | Err(ending)) => ending,
                Err(_) => Ending::failure("Bailey failed; see the controller's log".into()),
            },
            never = time_out => never,
        }
    }

    async fn prepare(&self, run: &Run, record: &Record) -> Result<(Box<Source>, Values), Ending> {
        let Self { jobs, repositories, engine, passwords, .. } = self;
        let pipeline = jobs.pipeline_of(&run.id.job);
        if let Some(objection) = pipeline.and_then(|pipeline| engine.objection(&pipeline.spec)) {
            return Err(Ending::failure(objection.into()));
        }
        let (source, read_from) = Pinner { jobs, repositories, passwords, run, record }.pinned().await?;
        if let Some(pipeline) = read_from.filter(|pipeline| pipeline.spec.multibranch.is_none()) {
            tokio::spawn(pipelines::report_on_read(jobs.clone(), engine.clone(), pipeline, source.clone()));
        }
        let given = match &source.rerun {
            Some(_) => rerun::values(passwords, &run.build().spec, record),
            None => passwords.open_parameters(&run.build()),
        };
        Ok((source.into(), given.map_err(Ending::failure)?))
    }
}

/// In seconds.
pub fn time_limit(cluster: &Cluster) -> u32 {
    cluster.settings().build_timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).unsigned_abs()
}

fn begin_log(store: &Store, run: &Run) -> bailey_record::Result<Record> {
    let (record, line) = (store.open_record(run)?, format!("Started by {}\n", run.build().started_by()));
    record.log().append(FIRST_LINE, 0, None, line.as_bytes()).map(|()| record)
}
