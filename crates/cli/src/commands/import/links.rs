//! The jobs that a job follows or builds, and that will not run here.

use std::collections::BTreeMap;

use super::job::{Job, Verdict};
use super::names::join;
use super::needs::Needs;

const ABSENT: &str = "is not imported";

/// For each job by its full name, why it will not run.
pub struct Obstacles(BTreeMap<String, Option<&'static str>>);

impl Obstacles {
    pub fn of(jobs: &[Job]) -> Self {
        let obstacle = |job: &Job| match job.verdict {
            _ if job.pipeline.is_none() => Some(ABSENT),
            Verdict::NeedsJenkins => Some("needs Jenkins"),
            _ => job.is_held.then_some("the import disabled"),
        };
        Self(jobs.iter().map(|job| (job.full_name.clone(), obstacle(job))).collect())
    }

    pub fn tell(&self, job: &mut Job, needs: Option<&Needs>) {
        let upstream = job.pipeline.as_ref().and_then(|it| it.spec.triggers.clone()?.upstream);
        let upstream = upstream.unwrap_or_default().pipelines;
        let followed = upstream.iter().chain(needs.into_iter().flat_map(|it| &it.upstream));
        let built = needs.into_iter().flat_map(|it| &it.downstream);
        for (verb, name) in followed.map(|it| ("follows", it)).chain(built.map(|it| ("builds", it))) {
            if let Some(obstacle) = self.to(name, &job.full_name) {
                job.add(Verdict::Review, format!("it {verb} {name}, which {obstacle}"));
            }
        }
    }

    /// A name is looked for beside the job that uses it, and then from the top.
    fn to(&self, name: &str, user: &str) -> Option<&'static str> {
        let nearby = (!name.starts_with('/')).then(|| beside(user, name));
        let mut paths = nearby.as_deref().into_iter().chain([name.trim_matches('/')]);
        // What follows a multibranch Pipeline's name is a branch.
        let found = paths.find_map(|path| self.0.get(path).or_else(|| self.0.get(parent(path))));
        found.copied().unwrap_or(Some(ABSENT))
    }
}

fn parent(full_name: &str) -> &str {
    full_name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The full name that a job means by a relative one.
fn beside(job: &str, name: &str) -> String {
    name.split('/').fold(parent(job).into(), |path, part| match part {
        "" | "." => path,
        ".." => parent(&path).into(),
        part => join(&path, part),
    })
}
