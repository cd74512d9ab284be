//! The wrappers whose results a real client can judge: kubectl, and a browser.

use bailey_api::Build;
use bailey_e2e::{Browser, Cluster, TestInstance, until};
use serde_json::json;

use crate::pages::log_in;

#[tokio::test]
async fn a_published_report_runs_its_scripts_out_of_reach_of_the_login() {
    let team = TestInstance::ready("report").await;
    let script = r#"node {
        writeFile file: 'out/a #1.html', text: """<link rel=stylesheet href=css/a.css><p>covered</p>
            <a href="sub/">in</a> <a href="sub/" target=_top>out</a>
            <script>document.querySelector('p').append(' 100 % of Größe')</script><script type=module src=a.js></script>"""
        writeFile file: 'out/a.js', text: "document.querySelector('p').append(', twice')"
        writeFile file: 'out/sub/index.html', text: '<p>below</p><iframe src="../a%20%231.html"></iframe>'
        writeFile file: 'secret.txt', text: 'not of the report'
        archiveArtifacts 'secret.txt'
        writeFile file: 'out/css/a.css', text: 'p { color: rgb(1, 2, 3) }'
        publishHTML target: [reportDir: 'out', reportFiles: '*.html', reportName: '<i id=evil>']
    }"#;
    team.define("app", script).await;
    team.developer.bailey("build app").await.succeeded();
    let browser = Browser::start().await;
    let _ui = log_in(&browser, &team.developer).await;

    browser.open("/job/app/1/").await;
    browser.wait_for("#reports a", "<i id=evil>").await;
    assert_eq!(browser.count("#evil").await, 0);
    let download = "return fetch(document.querySelector('#reports [download]').href).then((it) => it.text())";
    assert!(browser.run(download, &[]).await.as_str().unwrap().contains("/css/a.css"));

    browser.click("#reports a").await;
    browser.wait_for("h1", "<i id=evil>").await;
    browser.review("report").await;
    assert_eq!(browser.count("#evil").await, 0);
    let (address, origin) =
        (browser.run("return location.href", &[]).await, browser.run("return origin", &[]).await);
    browser.enter_frame().await;
    browser.wait_for("p", "covered 100 % of Größe, twice").await;
    let colour = "return getComputedStyle(document.querySelector('p')).color";
    until("the report's style", async || browser.run(colour, &[]).await == "rgb(1, 2, 3)").await;

    // Its scripts reach its own files, and nothing of the member's.
    let reach = "const tries = [
        () => fetch('css/a.css').then((it) => it.text()),
        () => fetch(arguments[0] + '/api/v1/whoami', {credentials: 'include'}).then((it) => it.text()),
        () => fetch('../../job/app/1/consoleText', {credentials: 'include'}).then((it) => it.text()),
        () => fetch('..%2F..%2Fsecret.txt').then((it) => it.text()),
        () => parent.document.title,
        () => document.cookie,
        () => fetch(arguments[0] + '/job/app/start', {method: 'POST', mode: 'no-cors', credentials: 'include'}).then(() => { throw 0 }),
    ]; return Promise.all(tries.map(async (it) => { try { return await it() } catch { return null } }))";
    let reached = browser.run(reach, &[origin.as_str().unwrap()]).await;
    assert_eq!(reached, json!(["p { color: rgb(1, 2, 3) }", null, null, null, null, null, null]));
    assert_eq!(team.developer.api::<Build>().list(&Default::default()).await.unwrap().items.len(), 1);

    browser.click("a[href='sub/']").await;
    browser.wait_for("p", "below").await;
    browser.enter_frame().await;
    browser.wait_for("p", "covered").await;

    // A link that leaves the frame ends at an address that needs a login, and holds no pass.
    browser.open("/").await;
    browser.open(address.as_str().unwrap()).await;
    browser.enter_frame().await;
    browser.click("a[target=_top]").await;
    until("the other page", async || browser.run("return self == top", &[]).await == true).await;
    assert!(
        browser.run("return location.pathname", &[]).await.as_str().unwrap().ends_with("/sub/index.html")
    );
}

#[tokio::test]
async fn kubectl_takes_the_kubeconfig_that_is_made_from_a_token_or_a_file() {
    let admin = Cluster::shared().await.admin.in_namespace("default");
    let field = async |name: &str| {
        let view =
            format!("config view --raw --minify --flatten -o jsonpath={{.clusters[0].cluster.{name}}}");
        admin.kubectl(view).await.succeeded().stdout.clone()
    };
    let (server, authority) = (field("server").await, field("certificate-authority-data").await);
    let token = admin.kubectl("create token default").await.succeeded().stdout.clone();
    let file = admin.kubectl("config view --raw --minify --flatten").await.succeeded().stdout.clone();
    let script = format!(
        r#"node {{
            def authority = new String('{authority}'.decodeBase64())
            withKubeConfig(credentialsId: 'token', serverUrl: '{server}', caCertificate: authority) {{
                sh 'kubectl auth whoami'
            }}
            withKubeConfig(credentialsId: 'file', namespace: 'kube-public') {{
                sh 'kubectl get serviceaccount default -o "jsonpath=in {{.metadata.namespace}}"'
            }}
        }}"#
    );
    let dir = tempfile::tempdir().unwrap();
    let credentials = json!({"token": {"text": token}, "file": {"file": "kubeconfig"}}).to_string();
    for (name, content) in [("Jenkinsfile", script), ("kubeconfig", file), ("credentials", credentials)] {
        std::fs::write(dir.path().join(name), content).unwrap();
    }
    let run = admin.tool("bailey").words("run --credentials");
    let build = run.args(["credentials", "Jenkinsfile"].map(|name| dir.path().join(name))).await;
    build.succeeded().printed("system:serviceaccount:default:default").printed("\nin kube-public");
}
