//! What the counts of tests make of a build, by the rules of Jenkins's xUnit plugin.

use bailey_record::{BuildResult, TestCounts, TestStatus};

/// For passed tests the limits are the least that is allowed, and for the others the most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    pub status: TestStatus,
    pub failure: Limits,
    pub unstable: Limits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub all: Option<i64>,
    /// For how many more there are than in the previous build.
    pub new: Option<i64>,
}

/// The result, and the reason for it, if a threshold is missed. The first one that is decides.
pub fn judge(
    thresholds: &[Threshold],
    in_percent: bool,
    counts: TestCounts,
    previous: TestCounts,
) -> Option<(BuildResult, String)> {
    thresholds.iter().find_map(|threshold| threshold.judge(in_percent, counts, previous))
}

impl Threshold {
    fn judge(
        &self,
        in_percent: bool,
        counts: TestCounts,
        previous: TestCounts,
    ) -> Option<(BuildResult, String)> {
        let (word, now, before) = match self.status {
            TestStatus::Passed => ("passed", counts.passed, previous.passed),
            TestStatus::Failed => ("failed", counts.failed, previous.failed),
            TestStatus::Skipped => ("skipped", counts.skipped, previous.skipped),
        };
        let unit = if in_percent { "%" } else { "" };
        let missed = |limit: Option<i64>, count: f64, kind: &str| {
            let (limit, mut value) = (limit? as f64, count);
            if in_percent {
                value = count * 100.0 / counts.total().max(1) as f64;
                // Jenkins divides whole numbers for these alone.
                value = if self.status == TestStatus::Skipped { value.trunc() } else { value };
            }
            let (is_missed, side) = match self.status {
                TestStatus::Passed => (value < limit, "under"),
                _ => (value > limit, "over"),
            };
            let shown = (value * 100.0).round() / 100.0;
            is_missed.then(|| {
                format!(
                    "The {kind}{word} tests are {shown}{unit}, which is {side} the threshold of {limit}{unit}"
                )
            })
        };
        [(BuildResult::Failure, self.failure), (BuildResult::Unstable, self.unstable)].into_iter().find_map(
            |(result, limits)| {
                let reason = missed(limits.all, now as f64, "")
                    .or_else(|| missed(limits.new, now as f64 - before as f64, "newly "));
                Some((result, reason?))
            },
        )
    }
}
