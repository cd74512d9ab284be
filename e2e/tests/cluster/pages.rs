//! The web pages, in Chromium, through `bailey ui`.

use bailey_api::{Build, BuildResult};
use bailey_e2e::{Actor, Browser, GATE, Gitea, Running, TestInstance, eventually, jenkinsfile, manifest};
use serde_json::json;

/// Logs `browser` in as `actor`, for as long as the command runs.
pub async fn log_in(browser: &Browser, actor: &Actor) -> Running {
    let mut ui = actor.bailey("ui --no-browser").spawn();
    browser.open(ui.wait_for("\n").await.trim()).await;
    browser.wait_for(".user", actor.user()).await;
    ui
}

async fn numbered(team: &TestInstance, number: i64) -> Build {
    let builds = team.developer.api::<Build>();
    eventually(&format!("a Build with number {number}"), async || {
        builds
            .list(&Default::default())
            .await
            .unwrap()
            .into_iter()
            .find(|build| build.number() == Some(number))
    })
    .await
}

#[tokio::test]
async fn a_developer_starts_a_build_and_sees_its_log_grow() {
    let team = TestInstance::ready("pages").await;
    let script = format!(
        r#"pipeline {{
            agent any
            parameters {{ string(name: 'WHO', defaultValue: 'world'); booleanParam(name: 'LOUD', defaultValue: true) }}
            stages {{
                stage('Greet') {{ steps {{ echo "hello ${{params.WHO}}, ${{params.LOUD}}"; {GATE} }} }}
                stage('Leave') {{ steps {{ sh 'set +x; printf "\\033[32mgood\\033[0mbye\\n"' }} }}
            }}
        }}"#
    );
    team.define("greet", &script).await;
    let browser = Browser::start().await;
    let _ui = log_in(&browser, &team.developer).await;

    browser.click("[aria-label='Build greet with parameters']").await;
    browser.fill("[name='parameter.WHO']", "Dave").await;
    browser.click("[type=checkbox]").await;
    browser.click("button.primary").await;
    browser.wait_for("#log", "at the gate").await;
    browser.run("window.isSamePage = true", &[]).await;
    assert!(!browser.text("#log").await.contains("goodbye"));

    // The page outlasts the controller, and carries on from where it was.
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    team.open_gate().await;
    browser.wait_for("#log", "Finished: SUCCESS").await;
    browser.wait_for("#facts", "Passed").await;
    assert_eq!(browser.run("return window.isSamePage", &[]).await, true);
    let log = browser.text("#log").await;
    for line in ["Started by dave", "hello Dave, false", "at the gate", "goodbye"] {
        assert_eq!(log.matches(line).count(), 1, "{line:?} in {log}");
    }
    assert_eq!(browser.text("#log .fg2").await, "good");
    assert_eq!(browser.count("#stages .stage.success").await, 2);
    assert_eq!(numbered(&team, 1).await.submitted_by(), Some("dave"));

    browser.click("#fold").await;
    assert!(!browser.text("#log").await.contains("goodbye"));
    browser.click("#stages [title=Leave]").await;
    browser.wait_for(".console h2", "Log of Leave").await;
    let log = browser.text("#log").await;
    assert!(log.contains("goodbye") && !log.contains("hello"), "{log}");
}

#[tokio::test]
async fn answering_rebuilding_and_aborting_need_no_script_and_are_recorded() {
    let team = TestInstance::ready("forms").await;
    let script = "def target = input(id: 'Go', message: 'Ship it?', parameters: [string(name: 'TO')]); echo \"to $target\"";
    team.define("ship", script).await;
    let browser = Browser::without_script().await;
    let _ui = log_in(&browser, &team.developer).await;

    browser.click("[aria-label='Build ship']").await;
    browser.wait_for("h1", "ship #1").await;
    let first = numbered(&team, 1).await.metadata.name.unwrap();
    team.wait_for_build(&first, "asking", |build| !build.status.as_ref().unwrap().inputs.is_empty()).await;
    browser.open("").await;
    browser.fill("[name='parameter.TO']", "staging\n").await;
    let finished = team.finished(&first).await;
    assert_eq!(finished.spec.answers[0].by.as_ref().unwrap().user, "dave");
    browser.open("").await;
    browser.wait_for("#log", "to staging").await;
    assert_eq!(browser.text("#fold:not([hidden])").await, "", "the page's script ran");

    browser.click("[action$=rebuild] button").await;
    browser.wait_for("h1", "ship #2").await;
    browser.click("[action$=abort] button").await;
    let second = team.finished(&numbered(&team, 2).await.metadata.name.unwrap()).await;
    assert_eq!((second.result(), second.aborted_by()), (Some(BuildResult::Aborted), Some("dave")));
}

#[tokio::test]
async fn what_a_build_writes_stays_text_and_its_artifacts_run_no_script_in_the_pages() {
    const MARKUP: &str = "<i id=evil>";
    let team = TestInstance::ready("markup").await;
    let script = r#"
        properties([parameters([string(name: 'TEXT', description: '<i id=evil>')])])
        def markup = '<i id=evil>'
        currentBuild.displayName = markup
        currentBuild.description = markup
        node { stage(markup) {
            echo markup
            def escaped = markup.replace('<', '&lt;')
            writeFile file: 'report.xml', text: """<testsuite><testcase name="ok"/><testcase classname="$escaped" name="$escaped">
                <failure message="$escaped">$escaped</failure></testcase></testsuite>"""
            junit 'report.xml'
            def code = '<script>document.documentElement.id = "evil"</script>'
            writeFile file: "out/${markup}.html", text: "<p>report</p>$code<script src=run.js></script>"
            writeFile file: 'out/run.js', text: 'document.documentElement.id = "evil"'
            writeFile file: 'out/image.svg', text: "<svg xmlns='http://www.w3.org/2000/svg'>$code</svg>"
            archiveArtifacts 'out/*'
        } }"#;
    let spec = json!({"script": script, "description": MARKUP});
    team.job_admin.apply(manifest("Pipeline", "markup", spec)).await.succeeded();
    team.developer.bailey(format!("build markup -p 'TEXT=\">{MARKUP}'")).await.failed_with("UNSTABLE");
    let browser = Browser::start().await;
    let _ui = log_in(&browser, &team.developer).await;

    for page in ["../..", "", "start", "1/", "1/console", "1/testReport/", "1/rebuild", "1/artifact/"] {
        browser.open(&format!("/job/markup/{page}")).await;
        assert!(browser.text("main").await.contains(MARKUP), "{page} shows the text");
        assert_eq!(browser.count("#evil").await, 0, "{page}");
    }
    browser.click("tbody a[href$='.html']").await;
    browser.wait_for("h1", MARKUP).await;
    assert_eq!((browser.count("#report").await, browser.count("#evil").await), (1, 0));
    browser.open("image.svg").await;
    assert_eq!((browser.count("svg script").await, browser.count("#evil").await), (1, 0));

    // Even a page with a flaw could not load an artifact as its script.
    browser.open("/job/markup/1/").await;
    let load = "const script = Object.assign(document.createElement('script'), {src: 'artifact/out/run.js'});
        document.head.append(script);
        return new Promise((resolve) => script.onload = script.onerror = (event) => resolve(event.type))";
    assert_eq!(browser.run(load, &[]).await, "error");
    assert!(browser.text("#failures").await.starts_with("1 failed test"));
}

#[tokio::test]
async fn a_100_mb_log_opens_anywhere_without_being_read_whole() {
    let team = TestInstance::ready("large").await;
    team.define("flood", &jenkinsfile("any", "sh 'set +x; seq -f %099.0f 1 1000000'")).await;
    team.finished(&team.start("flood").await).await;
    let browser = Browser::start().await;
    let _ui = log_in(&browser, &team.developer).await;
    let bytes_read = async || {
        let io = team.controller_admin.kubectl("exec controller-0 -- cat /proc/1/io").await;
        io.succeeded().stdout.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    let before = bytes_read().await;

    browser.open("/job/flood/1/console").await;
    browser.wait_for("#log", "0001000000\n").await;
    assert_eq!(browser.count(".line").await, 1000);
    browser.fill("[name=line]", "500000\n").await;
    browser.wait_for(".chosen a", "500000").await;
    browser.click(".more.earlier").await;
    browser.wait_for(".line a", "498900").await;
    browser.click(".more.later").await;
    browser.wait_for(".line:last-child a", "501899").await;
    assert_eq!(browser.count(".line").await, 3000);

    let read = bytes_read().await - before;
    assert!((400_000..10_000_000).contains(&read), "the controller read {read} bytes");
}

#[tokio::test]
async fn a_multibranch_pipeline_shows_its_branches_pull_requests_tags_and_changes() {
    let (gitea, team) = Gitea::with_team("branches").await;
    gitea.create_repository("app", false).await;
    gitea.push("owner", "app", "main", "Start", &[("Jenkinsfile", "echo env.BRANCH_NAME")]).await;
    gitea.push("owner", "app", "feature/x", "Try", &[]).await;
    let request = json!({"title": "Try it", "head": "feature/x", "base": "main"});
    gitea.api("owner", "repos/owner/app/pulls", Some(request)).await;
    gitea.api("owner", "repos/owner/app/tags", Some(json!({"tag_name": "v1", "target": "main"}))).await;
    let spec = json!({"git": {"url": gitea.url("app")}, "forge": {"type": "Gitea"}, "multibranch": {"tags": ["v*"]}});
    team.job_admin.apply(manifest("Pipeline", "app", spec)).await.succeeded();
    let browser = Browser::start().await;
    let _ui = log_in(&browser, &team.developer).await;

    browser.click("a[href='/job/app/']").await;
    for (table, title, name) in
        [(1, "Branches", "feature/x"), (2, "Pull requests", "Try it"), (3, "Tags", "v1")]
    {
        browser.wait_for(&format!("#history .card:nth-child({table}) tbody"), name).await;
        assert_eq!(browser.text(&format!("#history .card:nth-child({table}) th")).await, title);
    }
    browser.click("a[href='/job/app/job/feature%2Fx/1/']").await;
    browser.wait_for("#facts", "Passed").await;

    gitea.push("owner", "app", "feature/x", "Close the <b> tag", &[]).await;
    browser.click("[action$=rebuild] button").await;
    browser.wait_for("h1", "app/feature/x #2").await;
    browser.wait_for("#details", "Close the <b> tag").await;
    browser.click("#tabs a[href$=changes]").await;
    browser.wait_for("#changes", "Close the <b> tag").await;
}
