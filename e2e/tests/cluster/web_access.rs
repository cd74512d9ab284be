//! Who gets an answer from the web pages, and who gets through `bailey ui`.

use bailey_api::{AccessToken, Build};
use bailey_e2e::{Actor, Browser, TestInstance, manifest, until};
use reqwest::{Method, RequestBuilder};
use serde_json::json;

use crate::cli::forward;
use crate::pages::log_in;

pub fn request(method: Method, url: String) -> RequestBuilder {
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    client.build().unwrap().request(method, url)
}

pub async fn answer(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    format!("{} {}", response.status().as_u16(), response.text().await.unwrap())
}

#[track_caller]
pub fn assert_says(answer: String, status: u16, text: &str) {
    assert!(
        answer.starts_with(&status.to_string()) && answer.contains(text),
        "not {status} {text}: {answer}"
    );
}

pub async fn token(actor: &Actor) -> String {
    actor.bailey("token").await.succeeded().stdout.trim().into()
}

pub async fn build_count(team: &TestInstance) -> usize {
    team.developer.api::<Build>().list(&Default::default()).await.unwrap().items.len()
}

#[tokio::test]
async fn nothing_but_health_and_a_public_badge_answers_without_a_login() {
    let team = TestInstance::ready("anonymous").await;
    team.define("private", "echo 'hello'").await;
    let public = manifest("Pipeline", "public", json!({"script": "echo 'hello'", "publicBadge": true}));
    team.job_admin.apply(public).await.succeeded();
    team.developer.bailey("build public").await.succeeded();
    let (_forward, url) = forward(&team).await;
    let get = |path: &str| request(Method::GET, format!("{url}{path}"));

    let of_build =
        ["", "console", "console/lines", "console/download", "testReport/", "artifact/x", "changes"];
    let others =
        ["/", "/static/bailey.js", "/job/public/", "/job/missing/", "/JOB/", "/api/v1/whoami", "/nowhere"];
    let badges = ["/job/private/badge/icon", "/job/missing/badge/icon", "/buildStatus/icon?job=private"];
    let of_build = of_build.map(|page| format!("/job/public/1/{page}"));
    for path in of_build.iter().map(String::as_str).chain(others).chain(badges) {
        assert_says(answer(get(path)).await, 401, "no token was sent");
    }
    for path in ["start", "1/rebuild", "1/abort", "1/answer"] {
        let post = request(Method::POST, format!("{url}/job/public/{path}"));
        assert_says(answer(post).await, 401, "no token was sent");
    }
    assert_says(
        answer(get("/").header("accept", "text/html")).await,
        401,
        &format!("bailey ui -i {}", team.name),
    );

    let link = "/job/public/1/console?line=2";
    assert_says(answer(get(link).header("accept", "text/html")).await, 401, link);

    assert_says(answer(get("/healthz")).await, 200, "ok");
    assert_says(answer(get("/job/public/badge/icon")).await, 200, "build: passing");
    assert_says(answer(get("/buildStatus/icon?job=public&subject=%3Cb%3E")).await, 200, "&lt;b&gt;: passing");
    let as_member = get("/job/private/badge/text").bearer_auth(token(&team.developer).await);
    assert_says(answer(as_member).await, 200, "not run");
}

#[tokio::test]
async fn a_form_does_only_what_rbac_and_the_pipeline_allow() {
    let team = TestInstance::ready("rights").await;
    team.job_admin.build("echo 'one-off'").await.succeeded();
    team.define("ship", "input id: 'Go', message: 'Ship it?', submitter: 'jane'").await;
    let asking = team.start("ship").await;
    team.wait_for_build(&asking, "asking", |build| build.status.iter().any(|it| !it.inputs.is_empty())).await;
    for line in [
        "create role viewer --verb=get,create --resource=accesstokens.bailey.ci",
        "create role reader --verb=get --resource=builds.bailey.ci",
        "create rolebinding viewer --role=viewer --user=vera",
        "create rolebinding reader --role=reader --user=vera",
    ] {
        team.cluster_admin.kubectl(line).await.succeeded();
    }
    let viewer = token(&team.cluster_admin.impersonate("vera", &[])).await;
    let (developer, job_admin) = (token(&team.developer).await, token(&team.job_admin).await);
    let (_forward, url) = forward(&team).await;
    let post = |token: &str, path: &str, form: &[(&str, &str)]| {
        request(Method::POST, format!("{url}/job/{path}")).bearer_auth(token).form(form)
    };
    let approval = [("input", "Go"), ("proceed", "true")];

    assert_says(answer(post(&viewer, "ship/start", &[])).await, 403, "vera may not create builds");
    assert_says(answer(post(&viewer, "ship/1/abort", &[])).await, 403, "vera may not patch builds");
    assert_says(answer(post(&viewer, "ship/1/answer", &approval)).await, 403, "vera may not patch builds");
    assert_says(
        answer(post(&developer, "_one-off/1/rebuild", &[])).await,
        403,
        "dave may not replay a build or run a script",
    );
    assert_says(answer(post(&developer, "ship/1/answer", &approval)).await, 403, "only jane may answer");
    let undeclared = post(&developer, "ship/start", &[("parameter.LD_PRELOAD", "x")]);
    assert_says(answer(undeclared).await, 400, "LD_PRELOAD: is not declared");
    for (name, value) in [("sec-fetch-site", "same-site"), ("origin", "https://other.ci.example.test")] {
        assert_says(
            answer(post(&developer, "ship/start", &[]).header(name, value)).await,
            403,
            "another site",
        );
    }
    assert_eq!(build_count(&team).await, 2);

    assert_says(answer(post(&job_admin, "_one-off/1/rebuild", &[])).await, 303, "");
    assert_says(answer(post(&job_admin, "ship/1/answer", &approval)).await, 303, "");
    assert_eq!(team.finished(&asking).await.spec.answers[0].by.as_ref().unwrap().user, "jane");
    assert_says(answer(post(&job_admin, "ship/1/answer", &approval)).await, 409, "answered already");
}

#[tokio::test]
async fn bailey_ui_serves_one_browser_and_renews_its_token() {
    let team = TestInstance::ready("proxy").await;
    team.define("app", "echo 'hello'").await;
    let browser = Browser::start().await;
    let ui = log_in(&browser, &team.developer).await;
    let host = browser.run("return location.host", &[]).await.as_str().unwrap().to_owned();

    // Another user of the machine, even one who has seen the address.
    let port = host.rsplit(':').next().unwrap();
    let stranger = request(Method::GET, format!("http://127.0.0.1:{port}/")).header("host", &host);
    assert_says(answer(stranger).await, 403, "open the link");

    // Another site, in the very browser that is logged in.
    browser.open(&format!("http://other.localhost:{port}/")).await;
    let form = format!("<form method=post action='http://{host}/job/app/start'><button>Win</button></form>");
    browser.run("document.body.innerHTML = arguments[0]", &[&form]).await;
    browser.click("button").await;
    browser.wait_for("body", "open the link").await;
    assert_eq!(build_count(&team).await, 0);

    // A colleague's link has the same port, and a host name of their own.
    let (_, shared) = host.split_once('.').unwrap();
    browser.open(&format!("http://colleague.{shared}/job/app/?result=FAILURE#main")).await;
    browser.wait_for("h1", "app").await;
    assert_eq!(
        browser.run("return location.href", &[]).await,
        format!("http://{host}/job/app/?result=FAILURE#main")
    );

    let tokens = team.cluster_admin.api::<AccessToken>();
    let token_count = async || tokens.list(&Default::default()).await.unwrap().items.len();
    team.cluster_admin.kubectl("delete accesstokens --all").await.succeeded();
    until("a new token", async || {
        browser.open(&format!("http://{host}/")).await;
        assert_eq!(browser.text(".user").await, "dave");
        token_count().await == 1
    })
    .await;
    ui.interrupt();
    ui.finish().await.succeeded();
    assert_eq!(token_count().await, 0);

    // A bookmark outlasts the run that it was made in.
    let _ui = log_in(&browser, &team.developer).await;
    browser.open(&format!("http://{host}/job/app/")).await;
    browser.wait_for("h1", "app").await;
}
