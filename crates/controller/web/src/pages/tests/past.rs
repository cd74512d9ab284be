//! What a job's other builds say of a test: since when it fails, and whether it is flaky.

use std::collections::{HashMap, HashSet};

use bailey_core::{RunId, digest, recorded};
use bailey_record::{Record, Stage, TestCase, TestRun, TestRuns, TestStatus};
use bailey_store::{Store, Summary};
use itertools::Itertools;

use crate::error::Result;
use crate::pages::build::BuildPage;

/// How many builds before and after this one are read. The start of a failure is looked for further back.
const EARLIER: usize = 30;
const LATER: usize = 10;
const FURTHEST: usize = 200;

/// The finished builds around one build, with their runs of a few tests. Replays are left out, since they ran edits.
pub struct History {
    own: Built,
    runs: TestRuns,
    /// The newest first.
    others: Vec<Built>,
}

#[derive(Default)]
struct Built {
    number: i64,
    /// Stands for its commits and parameters, if it has any commit.
    inputs: Option<String>,
    runs: HashMap<u64, Vec<TestRun>>,
}

#[derive(Debug, PartialEq)]
pub struct Past {
    /// With the number of each build that ran it, the newest first.
    pub runs: Vec<(i64, TestRun)>,
    pub failing_since: Option<Since>,
    pub flakiness: Option<Flakiness>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Since {
    pub number: i64,
    /// If not, it may have failed in older builds too.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flakiness {
    /// In this build its tool ran it again, and it passed.
    Rerun(i64),
    SameCommit {
        passed: i64,
        failed: i64,
    },
}

impl History {
    pub fn of(page: &BuildPage, stages: &[Stage], cases: &[&TestCase]) -> Result<Self> {
        let (store, id) = (&*page.visit.desk.jobs.store, &page.id);
        let own = Built { number: id.number, inputs: inputs_of(store, id), ..Built::default() };
        let mut history = Self { own, runs: TestRuns::new(stages), others: Vec::new() };
        // One-off scripts have nothing to do with each other.
        if cases.is_empty() || id.job.pipeline().is_none() {
            return Ok(history);
        }
        let wanted: HashSet<_> = cases.iter().map(|case| case.id()).collect();
        let mut failing: HashSet<_> =
            cases.iter().filter(|it| it.status == TestStatus::Failed).map(|it| it.id()).collect();
        let counts =
            |build: &Summary| build.result.is_some() && !build.is_replay && build.number != id.number;
        let numbers = store.select(&id.job, |build| counts(build).then_some(build.number));
        let (later, earlier) = numbers.split_at(numbers.partition_point(|number| *number > id.number));
        let read = |number: i64| {
            let id = RunId { number, ..id.clone() };
            // A build that retention has just taken does not spoil the page.
            let runs =
                Record::read(&store.folder(&id)).and_then(|it| it.test_runs(|test| wanted.contains(&test)));
            let runs = runs.unwrap_or_default().into_iter().into_group_map_by(|run| run.test);
            Built { number, inputs: if runs.is_empty() { None } else { inputs_of(store, &id) }, runs }
        };
        history.others.extend(later.iter().copied().tail(LATER).map(read));
        for (count, &number) in earlier.iter().take(FURTHEST).enumerate() {
            if count >= EARLIER && failing.is_empty() {
                break;
            }
            let built = read(number);
            failing.retain(|test| {
                built
                    .runs
                    .get(test)
                    .is_none_or(|runs| runs.iter().any(|run| run.status != TestStatus::Passed))
            });
            history.others.push(built);
        }
        Ok(history)
    }

    pub fn past(&self, case: &TestCase) -> Past {
        past(self.runs.of(case), &self.own, &self.others)
    }
}

fn inputs_of(store: &Store, id: &RunId) -> Option<String> {
    let (build, record) = (store.read(id).ok()??, Record::read(&store.folder(id)).ok()?);
    let own = store
        .source(id)
        .ok()?
        .and_then(|source| source.checkout)
        .map(|it| it.merge.map_or(it.head.commit, |it| it.commit));
    let recipe = record.recipe().ok()?.unwrap_or_default();
    let commits = own
        .into_iter()
        .chain(recipe.checkouts.into_iter().map(|it| it.commit))
        .sorted()
        .dedup()
        .collect_vec();
    let values = recorded::of(&build, &[])
        .into_iter()
        .map(|it| format!("{}={}", it.name, it.plain().unwrap_or_default()));
    let all = commits.iter().cloned().chain(values.sorted()).collect_vec();
    (!commits.is_empty()).then(|| digest::short(&all.iter().map(String::as_str).collect_vec()))
}

impl Built {
    /// Its run in the same stage or cell. If it had none there, the test has moved, and its worst run counts.
    fn run_like(&self, own: &TestRun) -> Option<TestRun> {
        let all = self.runs.get(&own.test)?;
        let has_same_place = all.iter().any(|run| run.place == own.place);
        let alike = all.iter().filter(|run| !has_same_place || run.place == own.place);
        alike
            .max_by_key(|run| {
                (run.status == TestStatus::Failed, run.status == TestStatus::Passed, run.was_rerun)
            })
            .copied()
    }
}

fn past(run: TestRun, own: &Built, others: &[Built]) -> Past {
    let all = others.iter().filter_map(|built| Some((built, built.run_like(&run)?))).chain([(own, run)]);
    let all = all.sorted_by_key(|(built, _)| -built.number).collect_vec();
    let ran = || all.iter().filter(|(_, run)| run.status != TestStatus::Skipped);

    let streak = ran()
        .skip_while(|(built, _)| built.number > own.number)
        .take_while(|(_, run)| run.status == TestStatus::Failed);
    let oldest_read = others.iter().map(|built| built.number).chain([own.number]).min();
    let failing_since = streak.last().filter(|_| run.status == TestStatus::Failed).map(|(first, _)| Since {
        number: first.number,
        is_exact: first.number == 1 || Some(first.number) != oldest_read,
    });

    let rerun = ran().find(|(_, run)| run.was_rerun && run.status == TestStatus::Passed);
    let differing = ran().filter(|(_, run)| run.status == TestStatus::Failed).find_map(|(failed, bad)| {
        let is_alike = |built: &Built, good: &TestRun| {
            built.inputs.is_some() && built.inputs == failed.inputs && good.place == bad.place
        };
        let (passed, _) =
            ran().find(|(built, run)| run.status == TestStatus::Passed && is_alike(built, run))?;
        Some(Flakiness::SameCommit { passed: passed.number, failed: failed.number })
    });
    Past {
        flakiness: differing.or(rerun.map(|(built, _)| Flakiness::Rerun(built.number))),
        runs: all.iter().map(|(built, run)| (built.number, *run)).collect(),
        failing_since,
    }
}

#[cfg(test)]
mod tests {
    use TestStatus::{Failed, Passed, Skipped};

    use super::*;

    fn run(status: TestStatus, place: u32) -> TestRun {
        TestRun { test: 7, place, status, was_rerun: false, seconds: 0.0 }
    }

    fn built(number: i64, commit: &str, runs: &[TestRun]) -> Built {
        let runs = runs.iter().copied().into_group_map_by(|run| run.test);
        Built { number, inputs: Some(commit.into()), runs }
    }

    #[test]
    fn a_failure_began_after_the_last_pass_whatever_builds_did_not_run_the_test() {
        let others = [
            built(9, "i", &[run(Passed, 0)]),
            built(7, "g", &[]),
            built(6, "f", &[run(Skipped, 0)]),
            built(5, "e", &[run(Failed, 0)]),
            built(4, "d", &[run(Passed, 0)]),
            built(3, "c", &[run(Failed, 0)]),
        ];
        let found = past(run(Failed, 0), &built(8, "h", &[]), &others);
        assert_eq!((found.failing_since, found.flakiness), (Some(Since { number: 5, is_exact: true }), None));
        let cut_short = past(run(Failed, 0), &built(8, "h", &[]), &others[..4]);
        assert_eq!(cut_short.failing_since, Some(Since { number: 5, is_exact: false }));
    }

    #[test]
    fn it_is_flaky_if_one_commit_gave_both_results_in_the_same_cell() {
        let (linux, windows) = (1, 2);
        let same = [built(2, "a", &[run(Passed, linux), run(Failed, windows)])];
        assert_eq!(past(run(Failed, windows), &built(1, "a", &[]), &same).flakiness, None);
        let flaky = past(run(Failed, linux), &built(1, "a", &[]), &same).flakiness;
        assert_eq!(flaky, Some(Flakiness::SameCommit { passed: 2, failed: 1 }));
        assert_eq!(past(run(Failed, linux), &built(1, "b", &[]), &same).flakiness, None);
    }

    #[test]
    fn it_is_flaky_if_a_rerun_passed() {
        let others = [built(1, "a", &[TestRun { was_rerun: true, ..run(Passed, 0) }])];
        assert_eq!(past(run(Passed, 0), &built(2, "b", &[]), &others).flakiness, Some(Flakiness::Rerun(1)));
        let hopeless = TestRun { was_rerun: true, ..run(Failed, 0) };
        assert_eq!(past(hopeless, &built(2, "b", &[]), &[]).flakiness, None);
    }
}
