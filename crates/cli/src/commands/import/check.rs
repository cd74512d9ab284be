//! Lints each job's Jenkinsfile, and holds what it asks for against what was imported.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use bailey_api::{Library, PipelineSpec, library};
use bailey_pipeline::KnownLibraries;
use bailey_syntax::{DeclaredTrigger, Diagnostic};
use futures::{StreamExt, stream};

use super::fetch::Commit;
use super::job::{Job, UNPOLLED, Verdict};
use super::needs::Needs;
use super::plan::Plan;
use crate::commands::lint;
use crate::output::explain;

const FETCHES_AT_ONCE: usize = 4;

/// The Team's libraries, with the files of those that could be fetched.
struct Libraries {
    all: BTreeMap<String, Library>,
    fetched: Vec<(Library, Vec<String>)>,
}

pub async fn check(plan: &mut Plan, may_fetch: bool) {
    let libraries = libraries(plan, may_fetch).await;
    let checks = stream::iter(&mut plan.jobs).map(|job| check_job(job, &libraries, may_fetch));
    let needs: Vec<_> = checks.buffered(FETCHES_AT_ONCE).collect().await;
    for (job, needs) in plan.jobs.iter_mut().zip(needs) {
        let git = job.pipeline.iter().flat_map(|pipeline| &pipeline.spec.git);
        let of_script = needs.iter().flat_map(|needs| needs.credentials.clone());
        let ids: Vec<_> = git.filter_map(|git| git.credentials_id.clone()).chain(of_script).collect();
        for id in ids {
            if let Err(objection) = plan.credentials.use_in(&job.full_name, &id, &job.full_name) {
                job.add(Verdict::Review, objection);
            }
        }
        plan.losses.iter().for_each(|loss| loss.tell(job, needs.as_ref()));
        plan.labels.extend(needs.into_iter().flat_map(|needs| needs.labels));
    }
}

async fn libraries(plan: &mut Plan, may_fetch: bool) -> Libraries {
    let (all, mut fetched) = (plan.team.spec.settings.libraries.clone(), Vec::new());
    for (name, library) in all.iter().filter(|_| may_fetch) {
        let commit = Commit::fetch(&library.url, library.default_version.as_deref());
        match async { commit.await?.library_files(library.path.as_deref()).await }.await {
            Ok(files) => fetched.push((library.clone(), files)),
            Err(error) => plan.note(format_args!("cannot fetch the library {name}: {}", explain(&error))),
        }
    }
    Libraries { all, fetched }
}

impl Libraries {
    fn known_to(&self, full_name: &str) -> KnownLibraries {
        let mut known = KnownLibraries::default();
        for (name, library) in library::of_job(&self.all, full_name) {
            match self.fetched.iter().find(|(other, _)| other == library) {
                Some((_, files)) => {
                    known.files.extend(files.iter().cloned());
                    known.names.insert(name.into());
                }
                None => known.has_implicit |= library.implicit,
            }
        }
        known
    }
}

async fn check_job(job: &mut Job, libraries: &Libraries, may_fetch: bool) -> Option<Needs> {
    let spec = job.pipeline.as_ref()?.spec.clone();
    let found = jenkinsfile(&spec, may_fetch).await;
    let (path, text) = found.map_err(|error| job.add(Verdict::Unchecked, explain(&error))).ok()?;
    if spec.multibranch.is_some() {
        job.add(Verdict::Ready, "only the default branch's Jenkinsfile was checked");
    }
    let known = libraries.known_to(&job.full_name);
    for diagnostic in bailey_pipeline::lint(path, &text, &known) {
        let Diagnostic { file, line, message, code, .. } = &diagnostic;
        let verdict = match lint::Verdict::of(&diagnostic) {
            lint::Verdict::Ready => continue,
            lint::Verdict::Review => Verdict::Review,
            lint::Verdict::Blocked => Verdict::NeedsJenkins,
        };
        job.add(verdict, format!("{file}:{line}: {message} [{code}]"));
    }
    let script = bailey_syntax::parse(path, &text).ok()?;
    let triggers = bailey_syntax::declared(&script).triggers;
    let follows_commits =
        triggers.iter().any(|it| matches!(it, DeclaredTrigger::PollScm(_) | DeclaredTrigger::Push));
    // Jenkins also watches what a script checks out.
    if follows_commits && spec.git.is_none() && job.verdict != Verdict::NeedsJenkins {
        job.add(Verdict::Review, UNPOLLED);
    }
    let mut needs = Needs::of(&script);
    // A multibranch Pipeline's trigger looks for branches, and never polled a library.
    needs.follows_changes |=
        spec.multibranch.is_none() && spec.triggers.is_some_and(|it| it.follows_commits());
    let own = library::of_job(&libraries.all, &job.full_name);
    needs.libraries.extend(own.iter().filter(|(_, it)| it.implicit).map(|(name, _)| name.to_string()));
    for name in needs.libraries.difference(&known.names) {
        if own.contains_key(name.as_str()) {
            job.add(Verdict::Unchecked, format!("its library {name} was not read; add --fetch"));
        } else {
            job.add(Verdict::Review, format!("its library {name} is not in team.yaml"));
        }
    }
    Some(needs)
}

/// Its path and its text.
async fn jenkinsfile(spec: &PipelineSpec, may_fetch: bool) -> Result<(&str, String)> {
    let Some(git) = &spec.git else { return Ok(("script", spec.script.clone().unwrap_or_default())) };
    ensure!(may_fetch, "its Jenkinsfile is in Git and was not read; add --fetch");
    let text = async { Commit::fetch(&git.url, git.branch.as_deref()).await?.file(git.path()).await };
    Ok((git.path(), text.await.with_context(|| format!("cannot fetch {} from {}", git.path(), git.url))?))
}
