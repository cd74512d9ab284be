//! The build that a report is compared with.

use bailey_record::{Record, TestCounts};
use bailey_reports::{Reference, Summary};

use crate::error::{Error, Result};
use crate::host::{Host, HostResult};
use crate::runtime::Context;
use crate::steps::Kind::Text;
use crate::steps::{Arguments, Block, Step, ignored, optional};
use crate::value::{Map, Value};
use crate::{BuildResult, Selector};

pub const DISCOVER: Step = Step {
    name: "discoverReferenceBuild",
    summary: "Chooses the job whose latest build the coverage and warnings are compared with. It is this job unless one is named.",
    params: &[optional("referenceJob", Text), optional("requiredResult", Text)],
    block: Block::None,
    run: |cx, args| discover(cx, args, Search::own(cx).job),
};

pub const DISCOVER_IN_GIT: Step = Step {
    name: "discoverGitReferenceBuild",
    summary: "Chooses the branch whose latest build the coverage and warnings are compared with. It looks for no common commit.",
    params: &[
        optional("referenceJob", Text),
        optional("targetBranch", Text),
        optional("defaultBranch", Text),
        optional("requiredResult", Text),
        ignored("latestBuildIfNotFound"),
        ignored("maxCommits"),
    ],
    block: Block::None,
    run: |cx, args| {
        let branch = args.filled_text("targetBranch").or_else(|| args.filled_text("defaultBranch"));
        discover(cx, args, job_of_branch(cx, branch))
    },
};

/// Where the build keeps what those steps chose.
const CHOICE: &str = "referenceBuild";
/// How far back a search goes.
const MAX_BUILDS: usize = 200;

fn discover(cx: &mut Context, args: &Arguments, usual_job: String) -> Result<Value> {
    let job = args.filled_text("referenceJob").unwrap_or(usual_job);
    let required = args.filled_text("requiredResult").map_or(Ok(BuildResult::Unstable), |name| {
        name.parse().map_err(|_| {
            Error::argument(format!("requiredResult is SUCCESS, UNSTABLE or FAILURE, not '{name}'"))
        })
    })?;
    cx.log(&format!(
        "Reports will be compared with the latest build of '{job}' that is {required} or better"
    ))?;
    cx.build
        .shared
        .insert(CHOICE, [("job", job), ("result", required.to_string())].into_iter().collect::<Map>());
    Ok(Value::Null)
}

/// The job of this branch, or else of a pull request's target, or else the build's own.
fn job_of_branch(cx: &Context, branch: Option<String>) -> String {
    let (own, env) = (Search::own(cx).job, &cx.inputs().env);
    let branch =
        branch.or_else(|| env.get("CHANGE_TARGET").cloned()).filter(|_| env.contains_key("BRANCH_NAME"));
    match (own.rsplit_once('/'), branch) {
        (Some((pipeline, _)), Some(branch)) => format!("{pipeline}/{}", branch.replace('/', "%2F")),
        _ => own,
    }
}

/// Where to look for the reference build.
#[derive(Clone)]
pub struct Search {
    job: String,
    before: i64,
    at_worst: BuildResult,
}

pub struct Found<S> {
    pub job: String,
    pub number: i64,
    pub record: Record,
    pub summary: S,
}

impl Search {
    /// Among the job's own earlier builds.
    pub fn own(cx: &Context) -> Self {
        let env = &cx.inputs().env;
        Self {
            job: env.get("JOB_NAME").cloned().unwrap_or_default(),
            before: env.get("BUILD_NUMBER").and_then(|number| number.parse().ok()).unwrap_or(i64::MAX),
            at_worst: BuildResult::Unstable,
        }
    }

    /// Where the Jenkinsfile has said, or else in the usual place.
    pub fn chosen(cx: &Context) -> Self {
        let choice = cx.build.shared.get(CHOICE);
        let chosen = |key: &str| Some(choice.as_ref()?.as_map()?.get(key)?.to_string());
        let (own, job) = (Self::own(cx), chosen("job").unwrap_or_else(|| job_of_branch(cx, None)));
        Self {
            before: if job == own.job { own.before } else { i64::MAX },
            at_worst: chosen("result").map_or(own.at_worst, |name| BuildResult::from_name(&name)),
            job,
        }
    }

    /// The latest build that has a report with this id which `is_fit`.
    pub async fn find<S: Summary + Send + 'static>(
        self,
        host: &Host,
        id: &str,
        is_fit: impl Fn(&S) -> bool,
    ) -> HostResult<Option<Found<S>>> {
        let Self { job, mut before, at_worst } = self;
        for _ in 0..MAX_BUILDS {
            let finished = Selector::Before(before, |result| result.is_some());
            let Some(build) = host.builds.open_build(&job, finished).await? else { break };
            before = build.number;
            if build.result > Some(at_worst) || is_replay(&build) {
                continue;
            }
            let (record, id) = (build.record.clone(), id.to_owned());
            if let Some(summary) = off_thread(move || S::find(&record, &id)).await?.filter(&is_fit) {
                return Ok(Some(Found { job, number: before, record: build.record, summary }));
            }
        }
        Ok(None)
    }

    /// The test counts of the latest finished build, whatever its result.
    pub async fn test_counts(self, host: &Host) -> HostResult<TestCounts> {
        let mut before = self.before;
        for _ in 0..MAX_BUILDS {
            match host
                .builds
                .open_build(&self.job, Selector::Before(before, |result| result.is_some()))
                .await?
            {
                Some(build) if is_replay(&build) => before = build.number,
                Some(build) => return off_thread(move || build.record.test_counts()).await,
                None => break,
            }
        }
        Ok(TestCounts::default())
    }

    /// Tells the log what the search has found.
    pub fn tell<T>(&self, cx: &mut Context, reference: Option<&Reference<T>>) -> Result<()> {
        cx.log(&match reference {
            Some(Reference { job, number, .. }) => format!("Compared with {job} #{number}"),
            None => format!("There is no build of '{}' to compare with", self.job),
        })
    }
}

/// It ran other code than its commit's.
fn is_replay(build: &crate::KeptBuild) -> bool {
    build.causes.iter().any(|cause| matches!(cause, bailey_model::Cause::Replay { .. }))
}

async fn off_thread<T: Send + 'static>(
    read: impl FnOnce() -> bailey_record::Result<T> + Send + 'static,
) -> HostResult<T> {
    let outcome = tokio::task::spawn_blocking(read).await.map_err(|error| error.to_string())?;
    outcome.map_err(|error| error.to_string())
}
