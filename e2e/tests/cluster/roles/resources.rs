//! Bailey's own resources: what is well formed, who may ask for what, and in whose name.

use bailey_api::names::annotation::{ABORTED_BY, SUBMITTED_BY};
use bailey_api::policy::Rule;
use bailey_e2e::TestInstance;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::write::{create, patch, yaml};
use super::{account, controller};

const SCRIPT: &str = "pipeline {
    agent none
    parameters { choice(name: 'TARGET', choices: ['test', 'live']) }
    stages { stage('a') { steps { echo 'a' } } }
}";

fn annotation(key: &str, value: &str) -> String {
    format!("metadata: {{annotations: {{{key}: {value}}}}}")
}

/// A suspended instance, so that no controller writes a status, with the Pipeline `deploy`.
async fn with_pipeline(topic: &str, spec: serde_json::Value) -> TestInstance {
    let team = TestInstance::suspended(topic, spec).await;
    let pipeline =
        json!({"metadata": {"name": "deploy"}, "spec": {"script": SCRIPT, "parameters": [{"name": "NOTE"}]}});
    create(&team.job_admin, "Pipeline", &pipeline.to_string()).stored().await;
    team
}

#[tokio::test]
async fn a_malformed_resource_is_refused_with_the_field_and_the_reason() {
    let team = with_pipeline("malformed", json!({})).await;
    let invalid = |change, reason| (Rule::ValidResource, change, reason);
    #[rustfmt::skip]
    create(&team.operator_admin, "Instance", "spec: {}").is_the_limit_of(&[
        invalid("spec: {size: {storage: 10GB}}", "spec.size.storage: must be an amount"),
        invalid("spec: {members: {developers: [{kind: Group, name: 'system:authenticated'}]}}", "spec.members.developers[0].name"),
        invalid("spec: {podPolicy: {serviceAccounts: [build]}}", "spec.podPolicy.serviceAccounts[0]: never has a token"),
    ]).await;

    let pipeline = create(&team.job_admin, "Pipeline", "spec: {script: \"echo 'a'\"}");
    #[rustfmt::skip]
    pipeline.is_the_limit_of(&[
        invalid("spec: {script: null}", "spec: needs exactly one of script and git"),
        invalid("spec: {script: null, git: {url: 'file:///etc'}}", "spec.git.url"),
        invalid("spec: {parameters: [{name: A, type: Choice}]}", "spec.parameters[0].choices"),
        invalid("spec: {script: \"node {\\n  sh 'open\\n}\"}", "spec.script"),
    ]).await;
    pipeline.with("spec: {script: \"node {\\n  sh 'open\\n}\"}").failed_with("Jenkinsfile:2:6").await;
    let bottomless = json!({"spec": {"script": "(".repeat(100_000)}}).to_string();
    pipeline.with(&bottomless).refused(Rule::ValidResource, "spec.script").await;

    #[rustfmt::skip]
    create(&team.job_admin, "Build", "spec: {pipeline: deploy}").is_the_limit_of(&[
        invalid("spec: {script: a}", "spec: needs exactly one of pipeline and script"),
        invalid("spec: {pipeline: deplyo}", "spec.pipeline: there is no Pipeline deplyo"),
        invalid("spec: {parameters: {TARGET: moon}}", "spec.parameters.TARGET: must be one of: test, live"),
    ]).await;
    let executor = create(&team.controller_admin, "Executor", "spec: {image: a}");
    executor.is_the_limit_of(&[invalid("spec: {image: null}", "spec: needs an image")]).await;
    let own_team =
        create(&team.controller_admin, "Team", &format!("{{metadata: {{name: {}}}, spec: {{}}}}", team.name));
    own_team.is_the_limit_of(&[invalid("metadata: {name: other}", "metadata.name: must be")]).await;

    for astray in ["default", &team.build_namespace] {
        pipeline
            .by(&team.cluster_admin.in_namespace(astray))
            .refused(Rule::ControllerNamespace, "metadata.namespace")
            .await;
    }
}

#[tokio::test]
async fn a_developer_starts_what_job_admins_declared_and_nothing_else() {
    let gitops = json!([{"kind": "ServiceAccount", "name": "sync", "namespace": "gitops"}]);
    let team = with_pipeline("start", json!({"members": {"controllerAdmins": gitops}})).await;
    let start =
        create(&team.developer, "Build", "spec: {pipeline: deploy, parameters: {TARGET: live, NOTE: a}}");
    let (script, undeclared) = ("spec: {pipeline: null, script: a}", "spec: {parameters: {PATH: /tmp}}");
    let guarded = "{metadata: {name: live}, spec: {script: a, starters: [{kind: Group, name: release}]}}";
    create(&team.job_admin, "Pipeline", guarded).stored().await;
    #[rustfmt::skip]
    start.is_the_limit_of(&[
        (Rule::BuildStarter, "spec: {pipeline: live, parameters: null}", "spec.pipeline: dave is not among its spec.starters"),
        (Rule::BuildScript, script, "spec.script: dave may not supply a script"),
        (Rule::BuildScript, "spec: {parameters: null, replay: {build: 1}}", "spec.replay: dave may not replay a build"),
        (Rule::BuildScript, "spec: {parameters: null, pipeline: null, restart: {build: 1, stage: A}}", "spec.restart: dave may not restart a one-off script"),
        (Rule::BuildParameter, undeclared, "spec.parameters.PATH: is not declared; use one of: TARGET, NOTE"),
        (Rule::BuildPassword, "spec: {parameters: {NOTE: 'bailey.ci/sealed:a'}}", "spec.parameters.NOTE: is the sealed value"),
        (Rule::BuildAnswer, "spec: {answers: [{input: a, proceed: true}]}", "spec.answers[0]: the build is not waiting"),
        (Rule::ReservedMetadata, &annotation("bailey.ci/cause", "a"), "metadata.annotations[bailey.ci/cause]"),
        (Rule::ReservedMetadata, "metadata: {labels: {bailey.ci/branch: main}}", "metadata.labels[bailey.ci/branch]"),
        (Rule::Lifecycle, "metadata: {finalizers: [example.test/hold]}", "metadata.finalizers"),
    ]).await;
    for holder in [team.job_admin.clone(), account(&team, "gitops", "sync")] {
        start.by(&holder).with(script).admitted().await;
        start.by(&holder).with(undeclared).admitted().await;
    }

    // A parameter counts the moment it is declared, whatever the webhook has cached.
    patch(&team.job_admin, "Pipeline", "deploy", "spec: {parameters: [{name: NOTE}, {name: PATH}]}")
        .stored()
        .await;
    start.with(undeclared).admitted().await;

    patch(&team.developer, "Pipeline", "deploy", "spec: {script: a}").forbidden().await;
    create(&team.job_admin, "Team", "spec: {}").forbidden().await;
    patch(&account(&team, "gitops", "sync"), "Instance", &team.name, "spec: {suspended: false}")
        .forbidden()
        .await;
}

#[tokio::test]
async fn nobody_but_the_controller_acts_in_anothers_name() {
    let team = with_pipeline("stamps", json!({})).await;
    let forged =
        create(&team.developer, "Build", "spec: {pipeline: deploy}").with(&annotation(SUBMITTED_BY, "ceo"));
    for (actor, expected) in
        [(&team.developer, "dave"), (&team.job_admin, "jane"), (&controller(&team), "ceo")]
    {
        assert_eq!(forged.by(actor).admitted().await["metadata"]["annotations"][SUBMITTED_BY], expected);
    }
    let stored = forged.with("status: {result: SUCCESS}").stored().await;
    assert_eq!(stored.get("status"), None);

    let owner = "metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: gone, uid: gone}]}";
    let edit = patch(&team.job_admin, "Build", "case", &annotation("note", "a"));
    #[rustfmt::skip]
    edit.is_the_limit_of(&[
        (Rule::Identity, &annotation(SUBMITTED_BY, "ceo"), "metadata.annotations[bailey.ci/submitted-by]"),
        (Rule::Identity, &annotation(ABORTED_BY, "ceo"), "metadata.annotations[bailey.ci/aborted-by]"),
        (Rule::ImmutableField, "spec: {pipeline: other}", "spec.pipeline"),
        (Rule::ImmutableField, "spec: {script: a}", "spec.script"),
        (Rule::ImmutableField, "spec: {parameters: {NOTE: a}}", "spec.parameters"),
    ]).await;
    patch(&team.job_admin, "Build", "case", owner).admitted().await;
    // Some API servers refuse this themselves, before the webhook does.
    patch(&team.developer, "Build", "case", owner).failed_with("ownerRef").await;
    let wiped = patch(&team.developer, "Build", "case", "metadata: {annotations: null}").admitted().await;
    assert_eq!(wiped["metadata"]["annotations"][SUBMITTED_BY], "dave");
    for member in [&team.developer, &team.job_admin, &team.controller_admin] {
        patch(member, "Build", "case/status", "status: {result: SUCCESS}").forbidden().await;
    }

    let abort =
        patch(&team.developer, "Build", "case", "spec: {abort: true}").with(&annotation(ABORTED_BY, "ceo"));
    assert_eq!(abort.stored().await["metadata"]["annotations"][ABORTED_BY], "dave");
    patch(&team.developer, "Build", "case", "spec: {abort: false}")
        .refused(Rule::ImmutableField, "spec.abort")
        .await;
}

#[tokio::test]
async fn an_input_is_answered_once_by_someone_it_names() {
    let team = with_pipeline("answers", json!({})).await;
    create(&team.developer, "Build", "spec: {pipeline: deploy}").stored().await;
    let inputs = format!(
        "status: {{inputs: [{{id: open, message: a, parameters: [{{name: WHY}}]}},
                            {{id: guarded, message: a, submitters: [{}-job-admins]}}]}}",
        team.name
    );
    patch(&controller(&team), "Build", "case/status", &inputs).stored().await;

    // Resumed, but still without a controller.
    team.patch(json!({"suspended": false, "image": "localhost/missing:1"})).await;
    let answer = |fields: &str| format!("spec: {{answers: [{{proceed: true, {fields}}}]}}");
    let open = patch(
        &team.developer,
        "Build",
        "case",
        &answer("input: open, parameters: {WHY: a}, by: {user: jane}"),
    );
    #[rustfmt::skip]
    open.is_the_limit_of(&[
        (Rule::BuildAnswer, &answer("input: guarded, by: {user: jane}"), "spec.answers[0]: dave is not one of"),
        (Rule::BuildAnswer, &answer("input: later"), "spec.answers[0]: the build is not waiting for input later"),
        (Rule::BuildAnswer, &answer("input: open, parameters: {PATH: a}"), "spec.answers[0].parameters.PATH"),
    ]).await;
    open.with(&answer("input: guarded")).by(&team.job_admin).admitted().await;
    let relayed = open.by(&controller(&team));
    assert_eq!(relayed.admitted().await["spec"]["answers"][0]["by"]["user"], "jane");
    relayed
        .with(&answer("input: guarded, by: {user: dave}"))
        .refused(Rule::BuildAnswer, "spec.answers[0]: dave")
        .await;

    let first = open.stored().await["spec"]["answers"][0].clone();
    assert_eq!(first["by"]["user"], "dave");
    let again = json!({"spec": {"answers": [first, {"input": "open", "proceed": false}]}}).to_string();
    open.with(&again).refused(Rule::BuildAnswer, "spec.answers[1]: input open already has an answer").await;
    open.refused(Rule::ImmutableField, "spec.answers").await;
}

#[tokio::test]
async fn a_token_stands_for_whoever_made_it_and_a_persons_is_short_lived() {
    let gitops = json!([{"kind": "ServiceAccount", "name": "sync", "namespace": "gitops"}]);
    let team = TestInstance::suspended("identity", json!({"members": {"jobAdmins": gitops}})).await;
    let lasting =
        |hours| format!("spec: {{expiresAt: '{:.0}'}}", Timestamp::now() + SignedDuration::from_hours(hours));
    let name = "a".repeat(64);
    let token = create(&team.developer, "AccessToken", &lasting(24)).with(&format!(
        "{{metadata: {{name: {name}}}, spec: {{identity: {{user: ceo, groups: [admins]}}}}}}"
    ));
    #[rustfmt::skip]
    token.is_the_limit_of(&[
        (Rule::TokenLifetime, &lasting(25), "spec.expiresAt: a person's token lasts at most 24 hours"),
        (Rule::ValidResource, "metadata: {name: plain}", "metadata.name"),
    ]).await;
    token.with(&lasting(9000)).by(&account(&team, "gitops", "sync")).admitted().await;
    let controller = controller(&team);
    assert_eq!(token.by(&controller).admitted().await["spec"]["identity"]["user"], controller.user());

    let expected = format!("{{user: dave, groups: [{}-developers, 'system:authenticated']}}", team.name);
    assert_eq!(token.stored().await["spec"]["identity"], yaml(&expected));
    let steal = patch(&team.cluster_admin, "AccessToken", &name, "spec: {identity: {user: ceo}}");
    steal.refused(Rule::ImmutableField, "spec").await;
    steal.by(&controller).refused(Rule::ImmutableField, "spec").await;
    team.controller_admin.kubectl("get accesstokens").await.failed_with("cannot list resource");
}
