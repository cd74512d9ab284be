//! The URLs under `/job/`, which pages and the Jenkins API share.
//!
//! A router cannot match `/job/a/job/b/12/console`, since the job may be any number of names deep. So
//! [`rewrite`] first moves the job and the build into a [`Target`], and routes are written as `/JOB/start`
//! or `/BUILD/console`. Handlers then extract a [`Found`] or the bare `Target`.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use bailey_api::BuildResult::{Failure, Success, Unstable};
use bailey_core::{JobId, ONE_OFF, RunId};
use bailey_jobs::{Builds, Jobs};
use bailey_store::Summary;
use percent_encoding::percent_decode_str;

use super::error::Error;
use crate::desk::Desk;
use crate::found::Found;

/// What a URL names, whether or not it exists.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The name after each `job/`, decoded.
    pub names: Vec<String>,
    pub build: Option<Selector>,
}

/// A build by its number, or by one of Jenkins's permalinks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selector {
    Number(i64),
    First,
    Last,
    LastCompleted,
    LastStable,
    LastSuccessful,
    LastUnstable,
    LastFailed,
    LastUnsuccessful,
}

/// Routes a request under `/job/` to `/JOB/...` or `/BUILD/...`. `OriginalUri` keeps what was asked for.
pub async fn rewrite(mut request: Request) -> Request {
    if let Some((target, rest)) = Target::parse(request.uri().path()) {
        let kind = if target.build.is_some() { "BUILD" } else { "JOB" };
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        if let Ok(uri) = format!("/{kind}/{rest}{query}").parse() {
            *request.uri_mut() = uri;
            request.extensions_mut().insert(target);
        }
    }
    request
}

impl Target {
    /// Splits a path into its target and the rest, which has no leading slash.
    pub fn parse(path: &str) -> Option<(Self, &str)> {
        let mut rest = path.strip_prefix('/')?;
        let mut names = Vec::new();
        while let Some((name, after)) = rest.strip_prefix("job/").map(first_segment) {
            names.push(percent_decode_str(name).decode_utf8().ok()?.into_owned());
            rest = after;
        }
        let (segment, after) = first_segment(rest);
        let build = Selector::parse(segment);
        (!names.is_empty()).then_some((Self { names, build }, if build.is_some() { after } else { rest }))
    }

    pub fn full_name(&self) -> String {
        self.names.join("/")
    }

    /// The job, by a Pipeline's own name or its full name, if the cluster has it or it has some history.
    pub fn job(&self, jobs: &Jobs) -> Result<JobId, Error> {
        let job = match &self.names[..] {
            [name] if name == ONE_OFF => Some(JobId::OneOff),
            [name, rest @ ..] if rest.len() < 2 && jobs.pipelines.get(name).is_some() => {
                Some(JobId::parse(&self.full_name()))
            }
            _ => jobs.job_named(&self.full_name()).or_else(|| Some(JobId::parse(&self.full_name()))),
        };
        let exists = |job: &JobId| {
            let pipeline = jobs.pipeline_of(job);
            *job == JobId::OneOff
                || pipeline.is_some_and(|pipeline| job.branch().is_none_or(|name| pipeline.has_branch(name)))
                || !jobs.store.history(job).is_empty()
        };
        job.filter(exists)
            .ok_or_else(|| Error::not_found(format!("there is no pipeline {}", self.names.join("/"))))
    }

    pub fn find_build(&self, jobs: &Jobs, builds: &Builds) -> Result<Found, Error> {
        let job = self.job(jobs)?;
        let missing = Error::not_found(format!("{job} has no such build, or retention has removed it"));
        let number = self.build.and_then(|selector| selector.pick(&jobs.store.history(&job)));
        let found = number.map(|number| Found::by_id(builds, RunId { job, number })).transpose()?;
        found.flatten().ok_or(missing)
    }
}

fn first_segment(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

impl Selector {
    pub const PERMALINKS: [(&str, Self); 8] = [
        ("firstBuild", Self::First),
        ("lastBuild", Self::Last),
        ("lastCompletedBuild", Self::LastCompleted),
        ("lastStableBuild", Self::LastStable),
        ("lastSuccessfulBuild", Self::LastSuccessful),
        ("lastUnstableBuild", Self::LastUnstable),
        ("lastFailedBuild", Self::LastFailed),
        ("lastUnsuccessfulBuild", Self::LastUnsuccessful),
    ];

    pub fn parse(segment: &str) -> Option<Self> {
        let permalink = || Self::PERMALINKS.iter().find(|(name, _)| *name == segment).map(|(_, it)| *it);
        segment.parse().ok().map(Self::Number).or_else(permalink)
    }

    /// The number of the build that this selects in a `history`, which has the newest first.
    pub fn pick(self, history: &[Summary]) -> Option<i64> {
        let selects = |build: &&Summary| match self {
            Self::Number(number) => build.number == number,
            Self::First => history.last().is_some_and(|first| first.number == build.number),
            Self::Last => true,
            Self::LastCompleted => build.result.is_some(),
            Self::LastStable => build.result == Some(Success),
            Self::LastSuccessful => matches!(build.result, Some(Success | Unstable)),
            Self::LastUnstable => build.result == Some(Unstable),
            Self::LastFailed => build.result == Some(Failure),
            Self::LastUnsuccessful => build.result.is_some_and(|result| result != Success),
        };
        history.iter().find(selects).map(|build| build.number)
    }
}

impl<S: Sync> FromRequestParts<S> for Target {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Error> {
        request.extensions.get().cloned().ok_or_else(Error::no_such_page)
    }
}

impl FromRequestParts<Arc<Desk>> for Found {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, desk: &Arc<Desk>) -> Result<Self, Error> {
        Target::from_request_parts(request, desk).await?.find_build(&desk.jobs, &desk.builds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(path: &str) -> (String, Option<Selector>, &str) {
        let (target, rest) = Target::parse(path).unwrap();
        (target.names.join("|"), target.build, rest)
    }

    #[test]
    fn a_path_splits_into_job_build_and_rest() {
        assert_eq!(parse("/job/app"), ("app".into(), None, ""));
        assert_eq!(parse("/job/app/api/json"), ("app".into(), None, "api/json"));
        assert_eq!(parse("/job/12/12"), ("12".into(), Some(Selector::Number(12)), ""));
        assert_eq!(
            parse("/job/My%20App/job/fix%2Fit/lastBuild/artifact/job/a%20b"),
            ("My App|fix/it".into(), Some(Selector::Last), "artifact/job/a%20b")
        );
    }

    #[test]
    fn other_paths_have_no_target() {
        for path in ["/", "/jobs/app", "/api/json", "/12/", "/job/%ff/"] {
            assert_eq!(Target::parse(path), None, "{path}");
        }
    }

    #[test]
    fn permalinks_mean_what_they_do_in_jenkins() {
        let history = [(5, None), (4, Some(Failure)), (3, Some(Unstable)), (2, Some(Success))];
        let history = history.map(|(number, result)| Summary {
            number,
            result,
            name: String::new(),
            uid: String::new(),
            commit: None,
            started: None,
            finished: None,
        });
        let picked = Selector::PERMALINKS.map(|(_, selector)| selector.pick(&history).unwrap());
        assert_eq!(picked, [2, 5, 4, 2, 3, 3, 4, 4]);
        assert_eq!(Selector::Number(1).pick(&history), None);
    }
}
