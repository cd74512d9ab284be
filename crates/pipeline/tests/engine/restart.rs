//! Restarting a declarative pipeline from a stage, and from which stages that is allowed.

use bailey_pipeline::{BuildResult, InputAnswer};
use bailey_record::{Recipe, Rerun};

use crate::Build;

const LIBRARY: [(&str, &str); 3] = [
    ("vars/gate.groovy", "def call() { new Desk(steps: this).consult() }"),
    ("vars/tools.groovy", "def plain() { def input = 1; echo \"$input\" }\ndef asks() { input 'Go?' }"),
    ("src/Desk.groovy", "class Desk { def steps; def consult() { steps.input 'Go?' } }"),
];

fn pipeline(options: &str, stages: &[(&str, &str)]) -> String {
    let stages = stages.iter().map(|(name, body)| format!("stage('{name}') {{ {body} }}"));
    let stages = Vec::from_iter(stages).join("\n");
    format!(
        "@Library('lib') _\ndef ask = {{ input 'Go?' }}\npipeline {{ agent none; options {{ {options} }}\nstages {{ {stages} }} }}"
    )
}

fn build(script: &str, proceeds: bool) -> Build {
    Build::with(script, |host| {
        LIBRARY.iter().for_each(|(path, text)| _ = host.file(path, text));
        *host.answer.lock() =
            Some(InputAnswer { proceed: proceeds, submitter: "ann".into(), ..<_>::default() });
    })
}

async fn recipe_of(build: &Build) -> Recipe {
    build.run().await;
    build.record.recipe().expect("the record is readable").expect("the recipe is kept")
}

fn restart(script: &str, earlier: Recipe, stage: &str) -> Build {
    let mut build = build(script, true);
    earlier.outset(stage).expect("the stage can be restarted");
    build.inputs.rerun =
        Some(Rerun { number: 1, stage: Some(stage.into()), earlier, ..Rerun::default() }.into());
    build
}

#[tokio::test]
async fn it_skips_the_earlier_stages_and_can_be_restarted_in_turn() {
    let script = pipeline(
        "timestamps()",
        &[
            ("Build", "input { message 'Go?' }; steps { echo '>build' }"),
            ("Test", "steps { echo '>test' }"),
            ("Again", "when { isRestartedRun() }; steps { echo '>again' }"),
        ],
    );
    let second = restart(&script, recipe_of(&build(&script, true)).await, "Test");
    let skipped = "Stage \"Build\" skipped due to this build restarting at stage \"Test\"";
    second.run().await.succeeded().said(&["test", "again"]).printed(skipped);
    assert_eq!(second.stages(), ["Build: Skipped", "Test: Finished(Success)", "Again: Finished(Success)"]);
    assert!(second.host.inputs.lock().is_empty());

    let recipe = recipe_of(&second).await;
    restart(&script, recipe.clone(), "Again").run().await.said(&["again"]);
    let whole = restart(&script, recipe, "Build");
    whole.run().await.said(&["build", "test", "again"]);
    assert_eq!(whole.host.inputs.lock().len(), 1);
}

#[tokio::test]
async fn it_never_gets_round_an_input() {
    let (never, caught) = ("when { expression { false } }", "catchError(buildResult: 'SUCCESS')");
    for (approval, proceeds, reason) in [
        ("input { message 'Go?' }; steps { echo 'a' }".to_owned(), false, "was not approved"),
        ("steps { script { try { gate() } catch (e) { echo 'no' } } }".into(), false, "was not approved"),
        ("steps { error 'early'; input 'Go?' }".into(), true, "was never asked"),
        (format!("steps {{ {caught} {{ error 'early'; gate() }} }}"), true, "was never asked"),
        (format!("{never}; input {{ message 'Go?' }}; steps {{ echo 'a' }}"), true, "was never asked"),
        (format!("{never}; steps {{ script {{ ask() }} }}"), true, "was never asked"),
        (format!("{never}; steps {{ script {{ tools.asks() }} }}"), true, "was never asked"),
        (
            format!(
                "parallel {{ stage('A') {{ steps {{ echo 'a' }} }}; stage('B') {{ {never}; steps {{ gate() }} }} }}"
            ),
            true,
            "was never asked",
        ),
    ] {
        let script = pipeline("timestamps()", &[("Approve", &approval), ("Deploy", "steps { echo 'b' }")]);
        let recipe = recipe_of(&build(&script, proceeds)).await;
        let expected = format!("an input in the earlier stage 'Approve' {reason}; restart from that stage");
        assert_eq!(recipe.outset("Deploy"), Err(expected), "{approval}");
        assert_eq!(recipe.outset("Approve"), Ok(0), "{approval}");
    }
}

#[tokio::test]
async fn an_approved_input_and_a_stage_without_one_are_no_obstacle() {
    for earlier in [
        "steps { gate() }",
        "when { expression { false } }; steps { script { tools.plain(); echo 'input' } }",
        "steps { script { if (false) input 'Go?' } }",
    ] {
        let script = pipeline("timestamps()", &[("First", earlier), ("Deploy", "steps { error 'no' }")]);
        assert_eq!(recipe_of(&build(&script, true)).await.outset("Deploy"), Ok(1), "{earlier}");
    }
}

#[tokio::test]
async fn what_cannot_be_restarted_says_why() {
    let (passes, fails) = ("steps { echo 'a' }", "steps { error 'no' }");
    for (script, stage, reason) in [
        (
            pipeline("timestamps()", &[("A", fails), ("B", passes)]),
            "B",
            "'B' was skipped due to earlier failure(s)",
        ),
        (
            pipeline("disableRestartFromStage()", &[("A", passes)]),
            "A",
            "its Jenkinsfile has the option disableRestartFromStage",
        ),
        (
            pipeline("timestamps()", &[("A", "options { disableRestartFromStage() }; steps { echo 'a' }")]),
            "A",
            "the stage 'A' has the option",
        ),
        (
            pipeline("timestamps()", &[("A", passes), ("B", passes)]),
            "a",
            "no top-level stage 'a', only 'A', 'B'",
        ),
        ("stage('A') { echo 'a' }".into(), "A", "it ran no stage of a declarative pipeline"),
    ] {
        let refusal = recipe_of(&build(&script, true)).await.outset(stage).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[tokio::test]
async fn it_hides_no_failure_of_a_stage_that_it_skips() {
    let script = pipeline(
        "timestamps()",
        &[("Test", "steps { unstable 'two failed' }"), ("Ship", "steps { echo '>ship' }")],
    );
    let again = restart(&script, recipe_of(&build(&script, true)).await, "Ship");
    again
        .run()
        .await
        .ended(BuildResult::Unstable, "Build #1 was UNSTABLE before stage 'Ship'")
        .said(&["ship"]);
}

#[tokio::test]
async fn a_replay_runs_its_edit_of_a_library_and_keeps_both_texts() {
    let mut replay = build("@Library('lib') _\ngate()", true);
    let library_edits = [("lib/vars/gate.groovy".into(), "def call() { echo '>edited' }".into())].into();
    replay.inputs.rerun = Some(Rerun { number: 1, library_edits, ..Rerun::default() }.into());
    replay.run().await.succeeded().said(&["edited"]);
    assert_eq!(replay.record.edits().unwrap()[0].before, LIBRARY[0].1);
    assert_eq!(Vec::from_iter(replay.record.library_files().unwrap().into_keys()), ["lib/vars/gate.groovy"]);
}

#[tokio::test]
async fn it_does_not_skip_a_stage_whose_variables_an_approval_may_depend_on() {
    let gate = "when { environment name: 'RISKY', value: 'yes' }; steps { input 'Go?' }";
    for (first, later, variable) in [
        ("env.RISKY = 'yes'", gate, Some("env.RISKY")),
        ("target = input('Where?') ?: 'staging'", "steps { echo target }", Some("target")),
        ("if (false) input 'Go?' else plan.blocked = true", "steps { echo \"$plan\" }", Some("plan")),
        ("input 'Go?'; scratch = 1; env.SCRATCH = 2", "steps { echo 'scratchpad' }", None),
        ("target = 'staging'", "steps { echo target }", None),
    ] {
        let first = format!("steps {{ script {{ {first} }} }}");
        let script = pipeline("timestamps()", &[("First", &first), ("Later", later)]);
        let script = script.replace("pipeline {", "def target = 'production', plan = [:]\npipeline {");
        let refusal = recipe_of(&build(&script, true)).await.outset("Later").err();
        let named = refusal
            .as_ref()
            .and_then(|it| it.strip_prefix("the earlier stage 'First' set ")?.split(',').next());
        assert_eq!(named, variable, "{first}: {refusal:?}");
    }
}

#[tokio::test]
async fn it_stops_where_the_earlier_build_was_asked_and_it_is_not() {
    let stages = [
        ("Plan", "steps { echo 'a' }"),
        ("Approve", "when { not { isRestartedRun() } }; steps { input 'Go?' }"),
        ("Apply", "steps { echo '>applied' }"),
    ];
    let script = pipeline("timestamps()", &stages);
    let again = restart(&script, recipe_of(&build(&script, false)).await, "Approve");
    again.run().await.failed_with("asked for input in stage 'Approve', and this restart did not").said(&[]);
}

#[tokio::test]
async fn an_input_in_code_that_was_evaluated_counts_too() {
    let gate = "steps { script { def code = evaluate('def go() { error \"early\"; input \"Go?\" }; this'); catchError { code.go() } } }";
    let script = pipeline("timestamps()", &[("Approve", gate), ("Deploy", "steps { echo 'b' }")]);
    assert!(recipe_of(&build(&script, true)).await.outset("Deploy").unwrap_err().contains("was never asked"));
}
