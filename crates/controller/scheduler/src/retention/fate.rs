//! What becomes of each finished build of a job.

use bailey_api::{BuildResult, Retention};
use bailey_store::Summary;
use jiff::{SignedDuration, Timestamp};

/// Of each job.
pub const KEPT_IN_ETCD: usize = 20;
/// Of the whole instance.
const ALL_KEPT_IN_ETCD: usize = 500;
/// Whoever submitted a Build gets this long to read its result, however many have finished since.
const READING_TIME: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It stays on the volume, and perhaps in the cluster too.
    Keep {
        object: bool,
        artifacts: bool,
    },
    /// Its time has come, but its result may not have been read yet.
    KeepForNow,
    Delete,
}

const WHOLE: Fate = Fate::Keep { object: true, artifacts: true };

/// Is shown a job's builds, newest first.
pub struct Judge {
    retention: Retention,
    now: Timestamp,
    newer: usize,
    /// The best result among the newer builds.
    best: Option<BuildResult>,
}

impl Judge {
    pub fn new(retention: Retention, now: Timestamp) -> Self {
        Self { retention, now, newer: 0, best: None }
    }

    /// A build that has not finished has no fate yet.
    pub fn next(&mut self, build: &Summary) -> Option<Fate> {
        let result = build.result?;
        // To Jenkins, an unstable build is successful too, and only SUCCESS is stable.
        let is_last_good = result <= BuildResult::Unstable && self.best.is_none_or(|best| result < best);
        let is_spared = self.newer == 0 || (is_last_good && !self.retention.remove_last_build);
        let age = build.finished.map_or(SignedDuration::ZERO, |finished| self.now.duration_since(finished));
        let is_within = |builds: Option<i32>, days: Option<i32>| {
            builds.is_none_or(|builds| (self.newer as i64) < builds.into())
                && days.is_none_or(|days| age.as_hours() < i64::from(days) * 24)
        };
        let Retention { builds, days, artifact_builds, artifact_days, .. } = self.retention;
        let fate = match is_spared || is_within(builds, days) {
            true => Fate::Keep {
                object: self.newer < KEPT_IN_ETCD,
                artifacts: is_spared || is_within(artifact_builds, artifact_days),
            },
            false => Fate::Delete,
        };
        self.newer += 1;
        self.best = Some(self.best.map_or(result, |best| best.min(result)));
        Some(if fate != WHOLE && age < READING_TIME { Fate::KeepForNow } else { fate })
    }
}

/// The oldest of an instance's finished Builds, each with whether there has been time to read its result.
pub fn past_the_instances_limit(mut in_etcd: Vec<Summary>, now: Timestamp) -> Vec<(Summary, bool)> {
    in_etcd.sort_by_key(|build| std::cmp::Reverse((build.finished, build.number)));
    let is_read = |build: &Summary| build.finished.is_none_or(|end| now.duration_since(end) >= READING_TIME);
    in_etcd.into_iter().skip(ALL_KEPT_IN_ETCD).map(|build| (build.clone(), is_read(&build))).collect()
}

#[cfg(test)]
mod tests {
    use BuildResult::{Aborted, Failure, Success, Unstable};

    use super::*;

    const ON_VOLUME: Fate = Fate::Keep { object: false, artifacts: true };
    const BARE: Fate = Fate::Keep { object: true, artifacts: false };

    /// The fates of builds with these results, newest first, that all finished so many minutes ago.
    fn fates(retention: &str, minutes: i64, results: &[BuildResult]) -> Vec<Fate> {
        let finished = Timestamp::UNIX_EPOCH;
        let now = finished + SignedDuration::from_mins(minutes);
        let mut judge = Judge::new(serde_saphyr::from_str(retention).unwrap(), now);
        let build = |result| Summary { result: Some(result), finished: Some(finished), ..Default::default() };
        results.iter().filter_map(|result| judge.next(&build(*result))).collect()
    }

    #[test]
    fn builds_leave_etcd_first_and_the_volume_later() {
        let all = fates("builds: 100", 5, &[Success; 101]);
        assert_eq!([19, 20, 99, 100].map(|newer| all[newer]), [WHOLE, ON_VOLUME, ON_VOLUME, Fate::Delete]);
    }

    #[test]
    fn age_deletes_all_but_the_latest() {
        assert_eq!(fates("days: 1", 2000, &[Failure; 2]), [WHOLE, Fate::Delete]);
        assert_eq!(fates("days: 1", 1000, &[Failure; 2]), [WHOLE, WHOLE]);
    }

    #[test]
    fn the_last_successful_and_the_last_stable_build_outlive_every_limit() {
        let results = [Failure, Aborted, Unstable, Unstable, Success, Unstable, Success];
        let kept = |retention| fates(retention, 2000, &results).into_iter().map(|fate| fate == WHOLE);
        for retention in ["builds: 1", "days: 1", "artifactBuilds: 0", "artifactDays: 1"] {
            assert!(kept(retention).eq([true, false, true, false, true, false, false]), "{retention}");
        }
        assert_eq!(kept("{builds: 1, removeLastBuild: true}").filter(|is_kept| *is_kept).count(), 1);
    }

    #[test]
    fn a_good_build_that_is_far_back_stays_on_the_volume_only() {
        let results = [[Failure; 200].as_slice(), &[Success]].concat();
        assert_eq!(fates("builds: 100", 5, &results)[199..], [Fate::Delete, ON_VOLUME]);
    }

    #[test]
    fn artifacts_can_go_before_their_build() {
        let fates = fates("{builds: 3, artifactBuilds: 2}", 5, &[Success; 4]);
        assert_eq!(fates, [WHOLE, WHOLE, BARE, Fate::Delete]);
    }

    #[test]
    fn a_result_can_be_read_before_it_goes() {
        assert_eq!(fates("builds: 1", 0, &[Success; 2]), [WHOLE, Fate::KeepForNow]);
    }
}
