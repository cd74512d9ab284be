//! The commits of a job's earlier builds, which a new build is compared with.

use bailey_api::BuildResult;
use itertools::Itertools;

use crate::store::Summary;

/// Each costs a few calls of `git`.
const MAX_SINCE: usize = 8;

#[derive(Debug, Default, PartialEq)]
pub struct Earlier {
    pub is_first_build: bool,
    /// Of the latest build that has finished. One that runs, or was superseded, may never act on its changes.
    pub previous: Option<String>,
    pub successful: Option<String>,
    /// Of the builds after `previous`.
    pub since: Vec<String>,
}

impl Earlier {
    /// `history` has the newest first.
    pub fn among(history: &[Summary], number: i64) -> Self {
        let earlier = history.iter().filter(|build| build.number < number);
        let built = earlier.filter_map(|build| Some((build.result, build.commit.clone()?)));
        let counts =
            |result: Option<BuildResult>| result.is_some_and(|result| result != BuildResult::NotBuilt);
        let latest = |is_wanted: fn(Option<BuildResult>) -> bool| {
            built.clone().find(|(result, _)| is_wanted(*result)).map(|(_, commit)| commit)
        };
        let since = built.clone().take_while(|(result, _)| !counts(*result)).map(|(_, commit)| commit);
        Self {
            is_first_build: number == 1,
            previous: latest(counts),
            successful: latest(|result| result == Some(BuildResult::Success)),
            since: since.unique().take(MAX_SINCE).collect(),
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
            (Some(Aborted), None),
            (Some(NotBuilt), Some("superseded")),
            (None, Some("running")),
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
            previous: Some("shaky".into()),
            successful: Some("good".into()),
            since: vec!["running".into(), "superseded".into()],
        };
        assert_eq!(Earlier::among(&history, 6), expected);
        assert_eq!(Earlier::among(&history, 1), Earlier { is_first_build: true, ..Earlier::default() });
    }
}
