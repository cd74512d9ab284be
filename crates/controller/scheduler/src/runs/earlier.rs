//! The commits of a job's earlier builds, which a new build is compared with.

use bailey_api::BuildResult;
use bailey_store::Summary;
use itertools::Itertools;

/// Each costs a few calls of `git`.
const MAX_SINCE: usize = 8;

#[derive(Debug, Default, PartialEq)]
pub struct Earlier {
    pub is_first_build: bool,
    /// Of the latest build that has had its chance to act on its changes. One that runs may yet be superseded.
    pub baseline: Option<String>,
    /// Of the builds after that one.
    pub since: Vec<String>,
    pub previous: Option<String>,
    pub successful: Option<String>,
}

impl Earlier {
    /// `history` has the newest first.
    pub fn among(history: &[Summary], number: i64, was_superseded: impl Fn(i64) -> bool) -> Self {
        let built =
            history.iter().filter(|build| build.number < number && build.commit.is_some() && !build.is_rerun);
        let is_baseline = |build: &Summary| match build.result {
            // It has no changes to lose.
            _ if build.number == 1 => true,
            Some(BuildResult::NotBuilt) => !was_superseded(build.number),
            result => result.is_some(),
        };
        let latest =
            |is_wanted: &dyn Fn(&Summary) -> bool| built.clone().find(|it| is_wanted(it))?.commit.clone();
        let since =
            built.clone().take_while(|build| !is_baseline(build)).filter_map(|build| build.commit.clone());
        Self {
            is_first_build: number == 1,
            baseline: latest(&is_baseline),
            since: since.unique().take(MAX_SINCE).collect(),
            previous: latest(&|build| build.result != Some(BuildResult::NotBuilt) && is_baseline(build)),
            successful: latest(&|build| build.result == Some(BuildResult::Success)),
        }
    }
}

#[cfg(test)]
mod tests {
    use BuildResult::{Aborted, NotBuilt, Success, Unstable};

    use super::*;

    #[test]
    fn a_build_is_compared_with_the_latest_that_ran_to_its_end() {
        let builds = [
            (Some(Success), Some("good")),
            (Some(Unstable), Some("shaky")),
            (Some(NotBuilt), Some("skipped")),
            (Some(NotBuilt), Some("superseded")),
            (None, Some("running")),
            (Some(Aborted), None),
            (None, None),
            (Some(Success), Some("later")),
        ];
        let summary = |(index, (result, commit)): (usize, (_, Option<&str>))| Summary {
            number: index as i64 + 1,
            result,
            commit: commit.map(Into::into),
            ..Summary::default()
        };
        let history: Vec<_> = builds.into_iter().enumerate().map(summary).rev().collect();
        let expected = Earlier {
            is_first_build: false,
            baseline: Some("skipped".into()),
            previous: Some("shaky".into()),
            successful: Some("good".into()),
            since: vec!["running".into(), "superseded".into()],
        };
        assert_eq!(Earlier::among(&history, 7, |number| number == 4), expected);
        assert_eq!(
            Earlier::among(&history, 1, |_| false),
            Earlier { is_first_build: true, ..Earlier::default() }
        );
    }
}
