//! What a restart or a replay runs, or why it cannot. The pages and the CLI ask beforehand, and the build itself again.

use bailey_api::rerun::library_and_path;
use bailey_api::sealing::Place;
use bailey_api::{Build, BuildSpec, Pipeline, Replay};
use bailey_core::{Checkout, JobId, Passwords, RunId, Source, Values, recorded};
use bailey_record::{Edit, Record, Rerun};
use bailey_store::{Store, in_words};
use itertools::Itertools;
use kube::ResourceExt;

pub struct Plan {
    pub source: Source,
    pub values: Values,
    /// The earlier build's.
    pub record: Record,
    /// How the Jenkinsfile differs from the one that the Pipeline had then.
    pub edit: Option<Edit>,
}

/// `pipeline` is the job's, as it is now.
pub fn plan(
    store: &Store,
    passwords: &Passwords,
    pipeline: Option<&Pipeline>,
    id: &RunId,
    spec: &BuildSpec,
) -> Result<Plan, String> {
    let verb = if spec.restart.is_some() { "restarted" } else { "replayed" };
    try_plan(store, passwords, pipeline, id, spec)
        .map_err(|reason| format!("{id} cannot be {verb}: {reason}"))
}

/// The build that `spec` runs again.
pub fn earlier(spec: &BuildSpec) -> Option<RunId> {
    let job = spec.pipeline.as_ref().map_or(JobId::OneOff, |name| JobId::new(name, spec.branch.as_deref()));
    Some(RunId { job, number: spec.repeats()? })
}

fn try_plan(
    store: &Store,
    passwords: &Passwords,
    pipeline: Option<&Pipeline>,
    id: &RunId,
    spec: &BuildSpec,
) -> Result<Plan, String> {
    let build = if store.contains(id) { store.read(id).map_err(in_words)? } else { None };
    let build = build.ok_or("there is no such build, or retention has removed it")?;
    build.result().ok_or("it has not finished; wait for that, or abort it")?;
    let record = Record::read(&store.folder(id)).map_err(in_words)?;
    let (recipe, source) = (record.recipe().map_err(in_words)?, store.source(id).map_err(in_words)?);
    let (earlier, mut source) = recipe.zip(source).ok_or(
        "it has not kept what it ran, which a build does only if its Jenkinsfile ran on the native engine of this \
         release; start a new build",
    )?;
    if id.job != JobId::OneOff {
        let pipeline = pipeline.ok_or("its Pipeline has been deleted")?;
        source.checkout = with_present_access(source.checkout, pipeline)?;
    }

    let mut rerun = Rerun { number: id.number, earlier, ..Rerun::default() };
    if let Some(restart) = &spec.restart {
        if build.spec.replay.is_some() {
            return Err("it is a replay, whose edits only a job admin may run; replay it again".into());
        }
        rerun.earlier.outset(&restart.stage)?;
        rerun.stage = Some(restart.stage.clone());
    }
    let mut edit = None;
    if let Some(replay) = &spec.replay {
        rerun.library_edits = source.rerun.take().map(|it| it.library_edits).unwrap_or_default();
        edit = apply(replay, &mut source, &mut rerun, &record)?;
    }
    source.rerun = Some(rerun.into());
    Ok(Plan { source, values: values_of(&build, passwords)?, record, edit })
}

/// The earlier checkout, if the Pipeline would still allow it, with the login that it has now.
fn with_present_access(checkout: Option<Checkout>, pipeline: &Pipeline) -> Result<Option<Checkout>, String> {
    if pipeline.spec.disabled {
        return Err(format!(
            "Pipeline {} is disabled; a job admin can unset spec.disabled",
            pipeline.name_any()
        ));
    }
    let git = pipeline.spec.git.as_ref();
    if checkout.as_ref().map(|checkout| &checkout.url) != git.map(|git| &git.url) {
        return Err("its Pipeline has since been given another repository; start a new build".into());
    }
    let Some((checkout, git)) = checkout.zip(git) else { return Ok(None) };
    if !checkout.is_untrusted && checkout.head.trusted_stand_in(pipeline).is_some() {
        return Err("it ran a fork's Jenkinsfile, and its Pipeline no longer trusts forks".into());
    }
    Ok(Some(Checkout { credentials_id: git.credentials_id.clone(), is_relayed: true, ..checkout }))
}

/// Lays a replay's edits over those that the earlier build had, if it was a replay too.
fn apply(
    replay: &Replay,
    source: &mut Source,
    rerun: &mut Rerun,
    record: &Record,
) -> Result<Option<Edit>, String> {
    let known = &rerun.earlier.libraries;
    let mut libraries = replay.library_files.keys().filter_map(|file| library_and_path(file));
    if let Some((library, _)) = libraries.find(|(library, _)| !known.contains_key(*library)) {
        let loaded = if known.is_empty() { "none".into() } else { known.keys().join(", ") };
        return Err(format!("it loaded no library '{library}'; it loaded: {loaded}"));
    }
    rerun.library_edits.extend(replay.library_files.clone());

    let earlier_edit =
        record.edits().map_err(in_words)?.into_iter().find(|edit| edit.file == source.file_name);
    let before = earlier_edit.map_or_else(|| source.script.clone(), |edit| edit.before);
    replay.script.iter().for_each(|script| source.script.clone_from(script));
    let edit = Edit { file: source.file_name.clone(), before, after: source.script.clone() };
    Ok(Some(edit).filter(|edit| edit.before != edit.after))
}

fn values_of(build: &Build, passwords: &Passwords) -> Result<Values, String> {
    let opened = recorded::of(build, &[]).into_iter().map(|it| {
        let value =
            it.value.and_then(|value| passwords.open(&Place::of_parameter(&build.spec, &it.name), &value));
        let missing =
            || format!("the value of its parameter {} was not kept; use Rebuild, which asks for it", it.name);
        Ok((it.name.clone(), value.ok_or_else(missing)?))
    });
    opened.collect()
}
