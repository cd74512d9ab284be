//! Seals the passwords on a volume whose builds hold them as they were typed. It is done once.

use std::io;

use bailey_api::sealing::{Given, is_sealed};
use bailey_api::{Build, Parameter, parameter, script};
use bailey_core::{JobId, Passwords, RunId, Source, recorded};
use bailey_record::files;
use itertools::Itertools;

use crate::store::Store;

const DONE: &str = "sealed.json";

/// `declared` gives the parameters that a job has today.
pub fn seal_history(
    store: &Store,
    passwords: &Passwords,
    declared: impl Fn(&JobId) -> Vec<Parameter>,
) -> io::Result<()> {
    let done = store.root().join(DONE);
    if done.try_exists()? {
        return Ok(());
    }
    // What a full volume does not take stays sealed in memory, and is done again at the next start.
    let mut saved = Ok(());
    for job in store.jobs() {
        let today = declared(&job);
        for number in store.select(&job, |build| Some(build.number)) {
            let id = RunId { job: job.clone(), number };
            let Some(mut build) = store.read(&id)?.filter(|it| it.slots().next().is_some()) else { continue };
            let source = files::read::<Source>(&store.folder(&id).join(Source::FILE)).unwrap_or_default();
            let text = source.map(|source| source.script).or(build.spec.script.clone());
            seal(&mut build, passwords, text.as_deref().map(script::parameters).unwrap_or_default(), &today);
            saved = saved.and(store.save(&id, &build));
        }
    }
    saved.and_then(|()| files::write(&done, &true))
}

/// Leaves plain only what the build's `own` Jenkinsfile or its job declares, and neither as a password.
/// The declarations of an input are gone once it is answered.
fn seal(build: &mut Build, passwords: &Passwords, own: Vec<Parameter>, today: &[Parameter]) {
    let declared = parameter::with_spec(own, today);
    let declaration = |name: &str| declared.iter().find(|parameter| parameter.name == name);
    let sealed = build.slots().filter(|(_, value)| !is_sealed(value)).filter_map(|(slot, value)| {
        let is_password =
            declaration(&slot.name).filter(|_| slot.answer.is_none()).map(Parameter::is_password);
        // A build that is still running must meet its secrets in the same order when it is replayed.
        let given = Given::new(value, is_password == Some(true) && build.result().is_some());
        let sealed = || passwords.key().seal(&build.place_of(&slot), &given);
        (is_password != Some(false)).then(sealed).map(|sealed| (slot, sealed))
    });
    build.put_sealed(sealed.collect_vec());
    if build.result().is_some() {
        let kinds = recorded::of(build, &declared);
        build.status.get_or_insert_default().parameters = kinds;
    }
}

#[cfg(test)]
mod tests {
    use bailey_api::ParameterKind;
    use bailey_core::texts;
    use serde_json::json;

    use super::*;

    #[test]
    fn an_earlier_releases_passwords_are_sealed_and_still_open() {
        let volume = tempfile::tempdir().unwrap();
        let (store, passwords) = (Store::open(volume.path()).unwrap(), Passwords::new([7; 32]));
        let job = JobId::Pipeline("app".into());
        let id = RunId { number: store.take_number(&job, 1), job };
        let values =
            json!({"WAS": "hunter2", "IS": "hunter2", "GONE": "hunter2", "OWN": "a", "SPEC": "true"});
        let answers = json!([{"input": "Go", "proceed": true, "parameters": {"OWN": "hunter2"}}]);
        let spec = json!({"pipeline": "app", "parameters": values, "answers": answers});
        let metadata = json!({"uid": "1", "annotations": {"applied": json!({"spec": spec}).to_string()}});
        let old = json!({"metadata": metadata, "spec": spec, "status": {"result": "SUCCESS"}});
        store.save(&id, &serde_json::from_value(old).unwrap()).unwrap();
        let script =
            "properties([parameters([password(name: 'WAS'), string(name: 'IS'), text(name: 'OWN')])])";
        files::write(&store.folder(&id).join(Source::FILE), &Source::inline(Some(script))).unwrap();
        let today =
            json!([{"name": "WAS"}, {"name": "IS", "type": "Password"}, {"name": "SPEC", "type": "Boolean"}]);

        seal_history(&store, &passwords, |_| serde_json::from_value(today.clone()).unwrap()).unwrap();
        seal_history(&store, &passwords, |_| panic!("it is done twice")).unwrap();

        let build = store.read(&id).unwrap().unwrap();
        assert!(!json!(build).to_string().contains("hunter2"));
        assert_eq!(json!(texts(passwords.open_parameters(&build).unwrap())), values);
        assert_eq!(passwords.open_answer(&build, &build.spec.answers[0]).unwrap()["OWN"].text, "hunter2");
        let shown = recorded::of(&build, &[]).into_iter().filter(|it| it.plain().is_some());
        let shown = shown.map(|it| (it.name, it.kind)).collect_vec();
        assert_eq!(shown, [("OWN".into(), ParameterKind::Text), ("SPEC".into(), ParameterKind::Boolean)]);
    }
}
