//! Finds new Builds, numbers them, and keeps track of those that are not over.

mod delay;
mod ending;
mod life;
mod publish;
mod queue;
mod resume;
mod run;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bailey_api::{Build, BuildPhase, BuildStatus};
pub use delay::ordered_commit;
pub use ending::{Ending, log_extent};
use futures::future::join_all;
use kube::ResourceExt;
pub use queue::Queue;
pub use resume::resume;
pub use run::{Abort, Run, is_supersession};
use tokio::sync::watch;

use crate::Controller;
use crate::store::{JobId, RunId, in_words};
use crate::troubles::{self, Trouble};

const DELETED: &str = "Aborted, as its Build was deleted";
const RECORD_GONE: &str = "its record is gone from the controller's volume; start it again";

/// Runs by their Build's UID.
pub type Active = HashMap<String, Arc<Run>>;

#[derive(Default)]
pub struct Runs(watch::Sender<Active>);

impl Runs {
    pub fn get(&self, uid: &str) -> Option<Arc<Run>> {
        self.0.borrow().get(uid).cloned()
    }

    pub fn by_id(&self, id: &RunId) -> Option<Arc<Run>> {
        self.0.borrow().values().find(|run| run.id == *id).cloned()
    }

    /// The runs of the same job with lower numbers.
    pub fn before(&self, id: &RunId) -> Vec<Arc<Run>> {
        self.0
            .borrow()
            .values()
            .filter(|run| run.id.job == id.job && run.id.number < id.number)
            .cloned()
            .collect()
    }

    pub fn watch(&self) -> watch::Receiver<Active> {
        self.0.subscribe()
    }
}

pub async fn follow(controller: Arc<Controller>) {
    let mut changes = controller.builds.changes();
    let mut taken = HashSet::<String>::new();
    loop {
        changes.next().await;
        let builds = controller.builds.filter(|build| build.result().is_none());
        let open: HashMap<_, _> = builds.iter().map(|build| (uid_of(build), &**build)).collect();
        taken.retain(|uid| open.contains_key(&**uid));
        let new: Vec<_> = open.values().copied().filter(|build| !taken.contains(uid_of(build))).collect();
        taken.extend(new.iter().map(|build| uid_of(build).into()));
        if !new.is_empty() {
            take_in_order(&controller, new).await;
        }
        for run in controller.runs.0.borrow().values() {
            match open.get(&*run.uid) {
                Some(build) => run.observe(build),
                None => run.abort(DELETED),
            }
        }
    }
}

fn uid_of(build: &Build) -> &str {
    build.metadata.uid.as_deref().unwrap_or_default()
}

async fn take_in_order(controller: &Arc<Controller>, mut builds: Vec<&Build>) {
    // Whoever applies a Pipeline and then starts it means the new one, whichever watch is quicker.
    let pipelines: HashSet<_> = builds.iter().filter_map(|build| build.spec.pipeline.as_deref()).collect();
    join_all(pipelines.into_iter().map(|name| controller.pipelines.catch_up(name))).await;
    crate::jenkins::catch_up_numbers(controller).await;
    // Creation times are in whole seconds; among new objects the resource version tells their order.
    builds.sort_by_cached_key(|build| {
        (build.creation_timestamp(), build.resource_version().and_then(|version| version.parse::<u64>().ok()))
    });
    for build in builds {
        if controller.runs.get(uid_of(build)).is_none() {
            take(controller, build);
        }
    }
}

/// Starts on a Build that the cluster shows as unfinished and that has no run.
fn take(controller: &Arc<Controller>, seen: &Build) {
    let store = &controller.store;
    if store.has_finished(uid_of(seen)) {
        // The watch has yet to show the result.
        return;
    }
    let job = JobId::of(seen);
    let number = seen.number().unwrap_or_else(|| next_number(controller, &job));
    let id = RunId { number, job };
    for settled in [Trouble::BuildRefused, Trouble::ChainCut] {
        troubles::note(controller, &id.job, settled, None);
    }
    let mut build = seen.clone();
    build.status = Some(BuildStatus { number: Some(id.number), ..Default::default() });
    let doom = if seen.number().is_some() {
        // It may have run already, so the volume must never show it as waiting.
        store.skip_number(&id);
        store.remember(&id, &build);
        Some(RECORD_GONE.into())
    } else {
        store.save(&id, &build).err().map(in_words)
    };
    let run = Run::new(id, build);
    run.observe(seen);
    launch(controller, run, doom);
}

fn next_number(controller: &Controller, job: &JobId) -> i64 {
    let pipeline = controller.pipeline_of(job);
    let asked = pipeline.as_ref().map_or(1, |pipeline| pipeline.spec.least_build_number(job.branch()));
    // The cluster may remember numbers that a new volume does not.
    let own = pipeline.filter(|_| job.branch().is_none());
    let seen = own.and_then(|pipeline| Some(pipeline.status.as_ref()?.last_build.as_ref()?.number));
    let is_new = controller.store.job(job).last_number == 0;
    let first =
        if is_new { crate::backup::first_number(&controller.store, jiff::Timestamp::now()) } else { 1 };
    controller.store.take_number(job, (asked + first - 1).max(seen.unwrap_or_default() + 1))
}

fn launch(controller: &Arc<Controller>, run: Arc<Run>, doom: Option<String>) {
    let exclusive = controller.is_exclusive(&run.id.job);
    let ticket = controller.queue.join(&run.id, exclusive, run.status().phase != BuildPhase::Queued);
    controller.runs.0.send_modify(|runs| drop(runs.insert(run.uid.clone(), run.clone())));
    let controller = controller.clone();
    tokio::spawn(async move {
        // In this order, a doomed build has ended before anything saves it.
        tokio::join!(
            biased;
            life::live(&controller, &run, ticket, doom),
            publish::publish(&controller, &run),
            crate::forge::report(&controller, &run),
        );
        controller.runs.0.send_modify(|runs| drop(runs.remove(&run.uid)));
    });
}
