//! Builds that follow other builds, and where a chain of them has to end.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::{Build, BuildResult, Origin};
use bailey_core::{JobId, Run, RunId};
use bailey_jobs::{Jobs, MAX_CHAIN, downstream_of};
use bailey_record::Record;
use bailey_store::{Order, Trouble};

/// How often a full volume is asked again to take an order.
const VOLUME_PAUSE: Duration = Duration::from_secs(10);

/// Orders a build of each job that follows the one that has just ended.
pub fn follow_upstream(jobs: &Arc<Jobs>, run: &Run, record: Option<&Record>, result: BuildResult) {
    let follows = |job: &JobId| {
        let triggers = jobs.triggers(job).unwrap_or_default();
        let mut names = triggers.followed_after(result);
        names.any(|name| jobs.job_meant(name, job).as_ref() == Some(&run.id.job))
    };
    let followers: Vec<_> = jobs.store.jobs().into_iter().filter(follows).collect();
    if followers.is_empty() {
        return;
    }
    let chain = chain(&run.id, run.build().origin(), |id| jobs.store.read(id).ok().flatten());
    for job in followers {
        match check_for_loop(&chain, &job).and_then(|()| downstream_of(run)) {
            Ok(cause) => place(jobs, job.clone(), Order::new(&job, &run.uid, cause)),
            Err(reason) => {
                let message = format!("{} does not start {job}: {reason}", run.id);
                record.inspect(|record| drop(record.log().note_once(0, None, &message)));
                jobs.note_trouble(&job, Trouble::ChainCut, Some(message));
            }
        }
    }
}

/// A build and those that led to it, the first one first, as far as they are kept.
fn chain(id: &RunId, mut cause: Option<Origin>, read: impl Fn(&RunId) -> Option<Build>) -> Vec<RunId> {
    let mut chain = vec![id.clone()];
    while let Some(Origin::Upstream { pipeline, number, .. }) =
        cause.filter(|_| chain.len() <= MAX_CHAIN as usize)
    {
        let id = RunId { job: JobId::parse(&pipeline), number };
        cause = read(&id).and_then(|build| build.origin());
        chain.push(id);
    }
    chain.reverse();
    chain
}

fn check_for_loop(chain: &[RunId], job: &JobId) -> Result<(), String> {
    let Some(start) = chain.iter().rposition(|id| id.job == *job) else { return Ok(()) };
    let builds: Vec<_> = chain[start..].iter().map(RunId::to_string).collect();
    Err(format!("that would be a loop, after {}; remove one of their upstream triggers", builds.join(", ")))
}

/// Nothing would place this order again, so it waits in memory while the volume is full.
fn place(jobs: &Arc<Jobs>, job: JobId, order: Order) {
    let jobs = jobs.clone();
    let attempt = move || {
        let placed = jobs.place_order(&job, |_| Some(order.clone()));
        placed
            .inspect_err(|error| tracing::error!(%job, %error, "could not order a downstream build yet"))
            .is_ok()
    };
    if !attempt() {
        tokio::spawn(async move {
            while !attempt() {
                tokio::time::sleep(VOLUME_PAUSE).await;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use bailey_jobs::next_link;

    use super::*;

    /// Builds the jobs one after another, as triggers would, and says why the chain was cut.
    fn follow(jobs: impl IntoIterator<Item = String>, keeps_builds: bool) -> Result<(), String> {
        let mut kept = HashMap::new();
        let mut last: Option<(RunId, Option<Origin>)> = None;
        for (number, job) in (1..).zip(jobs) {
            let id = RunId { job: JobId::parse(&job), number };
            let cause = last.map(|(before, its_cause)| {
                check_for_loop(&chain(&before, its_cause.clone(), |id| kept.get(id).cloned()), &id.job)?;
                next_link(&before, its_cause)
            });
            let cause = cause.transpose()?;
            if let Some(cause) = cause.clone().filter(|_| keeps_builds) {
                kept.insert(id.clone(), Order::new(&id.job, "", cause).build(&id.job));
            }
            last = Some((id, cause));
        }
        Ok(())
    }

    #[test]
    fn only_a_loop_or_the_limit_cuts_a_chain() {
        let straight = |length| (0..length).map(|number| format!("job-{number}"));
        assert_eq!(follow(straight(100), true), Ok(()));
        assert!(follow(straight(102), true).unwrap_err().contains("may be 100 long"));

        let round = || ["a", "b/fix/it", "c"].map(String::from).into_iter().cycle();
        let reason = follow(straight(1).chain(round()), true).unwrap_err();
        assert!(reason.contains("a loop, after a #2, b/fix/it #3, c #4;"), "{reason}");
        assert!(follow(round(), false).unwrap_err().contains("may be 100 long"));
    }
}
