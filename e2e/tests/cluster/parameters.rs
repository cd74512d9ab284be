//! A build runs with the values that the person saw, and nobody reads a password back.

use bailey_api::Build;
use bailey_e2e::{Browser, TestInstance, manifest, until};
use reqwest::Method;
use serde_json::{Value, json};

use crate::cli::forward;
use crate::pages::log_in;
use crate::web_access::{answer, assert_says, build_count, request, token};

const PASSWORD: &str = "hunter2-typed";
/// Shows that it has a value of the right length, and that the value is masked.
const CHILD: &str = r#"properties([parameters([password(name: 'P'), string(name: 'NOTE', defaultValue: 'none')])])
    echo "got ${params.P.length()}: $params.P, $params.NOTE""#;

fn asks(build: &Build) -> bool {
    build.status.iter().any(|status| !status.inputs.is_empty())
}

#[tokio::test]
async fn a_password_is_readable_nowhere_however_it_is_submitted() {
    let team = TestInstance::ready("passwords").await;
    let spec =
        json!({"script": CHILD, "parameters": [{"name": "Q", "type": "Password", "default": PASSWORD}]});
    team.job_admin.apply(manifest("Pipeline", "child", spec)).await.succeeded();
    let got = "got 13: ****, none";
    team.developer.bailey(format!("build child -p P={PASSWORD}")).await.succeeded().printed(got);
    let order =
        |name, value: &str| manifest("Build", name, json!({"pipeline": "child", "parameters": {"P": value}}));
    team.developer.create(order("created", PASSWORD)).await.succeeded();
    for _ in 0..2 {
        team.developer.apply(order("applied", PASSWORD)).await.succeeded();
    }
    for name in ["created", "applied"] {
        assert!(team.log(name).await.contains(got));
    }
    let sealed = &team.finished("created").await.spec.parameters["P"];
    team.developer.create(order("pasted", sealed)).await.failed_with("is the sealed value of another Build");
    team.job_admin.build(CHILD).words(&format!("-p P={PASSWORD}")).await.succeeded().printed(got);

    team.add_credential("token", json!({"text": "hunter2-credential"})).await;
    let parent = r#"node { withCredentials([string(credentialsId: 'token', variable: 'T')]) {
        build job: 'child', parameters: [password(name: 'P', value: 'hunter2'), string(name: 'NOTE', value: "is $T")]
    } }"#;
    team.job_admin.build(parent).await.succeeded();
    assert!(team.log("child#4").await.contains("got 7: ****, ****"));

    // Nobody can tell that this is a password until it runs.
    let script = r#"def kind = 'Password'
        if (false) { properties([parameters([string(name: 'LATE')])]) }
        properties([parameters([[$class: kind + 'ParameterDefinition', name: 'LATE']])])
        def pin = input id: 'Go', message: 'PIN?', parameters: [password(name: 'PIN', defaultValue: 'hunter' + 2)]
        echo "got ${pin.length()} and ${params.LATE.length()}: $pin $params.LATE""#;
    team.define("ask", script).await;
    let asking = team.start(&format!("ask -p LATE={PASSWORD}")).await;
    let waiting =
        team.wait_for_build(&asking, "sealed", |it| asks(it) && it.exposed().next().is_none()).await;
    assert!(!json!(waiting).to_string().contains("hunter2"));
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    team.developer.bailey(format!("answer {asking} -p PIN={PASSWORD}!")).await.succeeded();
    team.finished(&asking).await;
    assert!(team.log(&asking).await.contains("got 14 and 13: **** ****"));

    let (token, (_forward, url)) = (token(&team.developer).await, forward(&team).await);
    let call = |method, path: &str| request(method, format!("{url}/{path}")).bearer_auth(&token);
    let post = |path, name, value: &str| answer(call(Method::POST, path).form(&[(name, value)]));
    assert_says(post("job/child/buildWithParameters", "P", PASSWORD).await, 201, "");
    assert_says(post("job/child/start", "parameter.P", PASSWORD).await, 303, "");
    assert_says(post("job/child/1/rebuild", "parameter.P", "").await, 303, "");
    for number in 5..=7 {
        assert!(team.log(&format!("child#{number}")).await.contains(got));
    }
    assert_says(post("job/child/buildWithParameters", "NOTE", sealed).await, 400, "sealed value of another");
    assert_says(post("job/child/build", "json", r#"{"parameter": [{"name": "NO"#).await, 400, "is cut off");

    let spec = json!({"spec": {"script": CHILD.replace("password(", "string(")}});
    team.job_admin.kubectl("patch pipeline child --type merge -p").args([spec.to_string()]).await.succeeded();
    let stored = team.developer.kubectl("get builds -o yaml").await;
    assert!(!stored.succeeded().stdout.replace("value: 'hunter2')", "").contains("hunter2"), "{stored}");
    for path in [
        "api/v1/builds?pipeline=child",
        "api/v1/builds?pipeline=ask",
        "job/child/api/json?depth=2",
        "job/child/config.xml",
        "job/child/start",
        "job/child/1/",
        "job/child/1/rebuild",
        "job/child/4/",
        "job/ask/1/",
    ] {
        let page = answer(call(Method::GET, path)).await;
        assert!(page.starts_with("200") && !page.contains("hunter2"), "{path}: {page}");
    }
}

const DEPLOY: &str = r#"def SAFE = true, targets = ['production'] + ['qa']
    properties([parameters([booleanParam(name: 'DRY_RUN', defaultValue: SAFE), choice(name: 'TO', choices: targets),
        string(name: 'TAG', defaultValue: 'v1')])])
    echo "deploying $params.TAG to $params.TO, dry: $params.DRY_RUN""#;

/// Sends the page's form twice at once, and gives the addresses that the two lead to.
const SEND_TWICE: &str = "const form = document.querySelector(arguments[0]);
    const body = new URLSearchParams(new FormData(form, form.querySelector('button')));
    const send = async () => {
        const response = await fetch(form.action, {method: 'POST', body});
        return `${response.status} ${new URL(response.url).pathname}`;
    };
    return Promise.all([send(), send()])";

#[tokio::test]
async fn a_form_runs_what_it_shows_and_runs_it_once() {
    let team = TestInstance::ready("values").await;
    team.define("deploy", DEPLOY).await;
    let browser = Browser::start().await;
    let _ui = log_in(&browser, &team.developer).await;

    browser.click("[aria-label='Build deploy with parameters']").await;
    browser.wait_for("select", "As the Jenkinsfile decides").await;
    browser.click("button.primary").await;
    browser.wait_for("#log", "deploying v1 to production, dry: true").await;
    browser.wait_for("#details", "DRY_RUN\ntrue\nTO\nproduction").await;

    until("the choices to reach the form", async || {
        browser.open("/job/deploy/start").await;
        browser.count("[type=checkbox]:checked, option[value=qa]").await == 2
    })
    .await;
    browser.click("option[value=qa]").await;
    assert_eq!(browser.run(SEND_TWICE, &["main form"]).await, json!(vec!["200 /job/deploy/2/"; 2]));
    assert!(team.log("deploy#2").await.contains("deploying v1 to qa, dry: true"));
    assert_eq!(build_count(&team).await, 2);

    team.define("deploy", &DEPLOY.replace("'v1'", "'v2'").replace("'qa'", "'staging'")).await;
    team.developer.bailey("build deploy").await.succeeded().printed("deploying v2 to production");
    browser.open("/job/deploy/2/rebuild").await;
    browser.wait_for("main form", "“qa” is no longer offered").await;
    assert_eq!(browser.count("main form:invalid").await, 1);
    browser.click("option[value=staging]").await;
    browser.click("button.primary").await;
    browser.wait_for("#log", "deploying v1 to staging, dry: true").await;

    a_live_page_keeps_typing_and_focus(&team, &browser).await;
    logging_out_holds(&browser).await;
}

async fn a_live_page_keeps_typing_and_focus(team: &TestInstance, browser: &Browser) {
    let script = r#"parallel(
        a: { input id: 'First', message: 'First?'; input id: 'Second', message: 'Second?'; input id: 'Third', message: 'Third?' },
        b: { echo 'to ' + input(id: 'Where', message: 'Where?', parameters: [string(name: 'TO', defaultValue: 'live')]) })"#;
    team.define("ask", script).await;
    let build = team.start("ask").await;
    team.wait_for_build(&build, "asking", asks).await;
    let focus = async || browser.run("return document.activeElement.name ?? null", &[]).await;
    browser.open("/job/ask/1/").await;
    browser.fill("[name='parameter.TO']", "half typed").await;
    team.developer.bailey(format!("answer {build} First")).await.succeeded();
    browser.wait_for("#waits", "Second?").await;
    assert_eq!(focus().await, "parameter.TO");
    assert_eq!(browser.run(SEND_TWICE, &["[data-input=Where]"]).await, json!(vec!["200 /job/ask/1/"; 2]));
    browser.wait_for("#log", "to half typed").await;

    browser.run("document.querySelector('[data-input=Second] button').focus()", &[]).await;
    team.developer.bailey(format!("answer {build} Second")).await.succeeded();
    browser.wait_for("#waits", "Third?").await;
    assert_eq!(focus().await, Value::Null);
}

async fn logging_out_holds(browser: &Browser) {
    browser.open("/job/deploy/").await;
    browser.click("[action='/logout'] button").await;
    browser.wait_for("body", "You are logged out").await;
    browser.run("history.back()", &[]).await;
    until("Back to show that", async || {
        browser.text("body").await.contains("You are logged out")
            && browser.run("return location.pathname", &[]).await == "/job/deploy/"
    })
    .await;
}
