//! The parts of the language that need a cluster: pod templates, many pods, credentials, inputs and mail.

use bailey_api::{Build, BuildResult};
use bailey_e2e::{Cluster, Server, TestInstance, jenkinsfile, unique_name};
use serde_json::json;

#[tokio::test]
async fn containers_of_different_users_share_a_workspace_beside_a_sidecar() {
    let team = TestInstance::ready("containers").await;
    let busybox = &team.cluster.images.busybox;
    let agent = format!(
        r#"{{ kubernetes {{
  defaultContainer 'tools'
  yaml '''
spec:
  containers:
  - {{name: tools, image: "{busybox}", command: [cat], tty: true, securityContext: {{runAsUser: 1000}}}}
  - name: web
    image: "{busybox}"
    command: [sh, -c, "echo served >/tmp/index.html; exec httpd -f -p 8000 -h /tmp"]
    readinessProbe: {{tcpSocket: {{port: 8000}}, periodSeconds: 1}}
'''
}} }}"#
    );
    let steps = r#"
        sh 'echo "user $(id -u) was $(wget -qO- localhost:8000)" >note'
        container('jnlp') { sh 'git --version; echo and root >>note' }
        container('web') { sh 'echo "the sidecar $(cat /tmp/index.html)" >>note' }
        sh 'cat note'"#;
    let build = team.job_admin.build(jenkinsfile(&agent, steps)).await;
    build.succeeded().printed("git version").printed("user 1000 was served\nand root\nthe sidecar served\n");

    let docker = format!("{{ docker {{ image '{busybox}' }} }}");
    team.job_admin
        .build(jenkinsfile(&docker, "sh 'busybox | head -1'"))
        .await
        .succeeded()
        .printed("BusyBox v");
}

#[tokio::test]
async fn a_matrix_runs_a_pod_per_cell_and_a_stash_travels_between_them() {
    let team = TestInstance::ready("matrix").await;
    let script = r#"pipeline {
      agent none
      stages {
        stage('Make') { agent any; steps { sh 'mkdir out; hostname >out/origin'; stash name: 'made', includes: 'out/**' } }
        stage('Try') { matrix {
          agent { label 'busybox' }
          axes { axis { name 'OS'; values 'a', 'b' }; axis { name 'ARCH'; values 'x', 'y' } }
          excludes { exclude { axis { name 'OS'; values 'b' }; axis { name 'ARCH'; values 'y' } } }
          stages { stage('Cell') { steps {
            unstash 'made'
            sh 'set +x; test "$(cat out/origin)" != "$(hostname)"; echo "cell $OS$ARCH on $(hostname)"'
          } } }
        } }
      }
    }"#;
    let build = team.job_admin.build(script).await;
    let log = &build.succeeded().stdout;
    let cells = log.lines().filter_map(|line| line.split_once("cell ")?.1.split_once(" on "));
    let (cells, pods): (std::collections::BTreeSet<_>, std::collections::BTreeSet<_>) = cells.unzip();
    assert_eq!((Vec::from_iter(cells), pods.len()), (vec!["ax", "ay", "bx"], 3), "{log}");
    assert_eq!(team.build_pods().await, []);
}

#[tokio::test]
async fn credentials_are_bound_masked_and_limited() {
    let team = TestInstance::ready("credentials").await;
    team.add_credential("registry", json!({"username": "robot", "password": "hunter2hunter2"})).await;
    let annotate =
        "annotate secret registry bailey.ci/credential-id=DOCKER_CRED bailey.ci/pipelines=deploy-*";
    team.job_admin.in_namespace(&team.build_namespace).kubectl(annotate).await.succeeded();
    let script = r#"pipeline {
      agent any
      environment { LOGIN = credentials('DOCKER_CRED') }
      stages { stage('Use') { steps {
        sh 'set +x; echo "length ${#LOGIN_PSW}"; printf hunter2h; sleep 0.3; echo unter2'
        echo "interpolated ${LOGIN_PSW}"
        script { input 'Go?' }
      } } }
    }"#;
    team.define("deploy-eu", script).await;
    team.define("test", script).await;

    let build = team.start("deploy-eu").await;
    team.wait_for_build(&build, "asking", is_asking).await;
    let search = "exec controller-0 -- sh -c 'grep -rl hunter2hunter2 /var/lib/bailey || echo nowhere'";
    team.controller_admin.kubectl(search).await.succeeded().printed("nowhere");
    team.developer.bailey(format!("logs {build}")).await.printed("length 14\n****\ninterpolated ****\n");

    let limit = "Secret registry is limited by bailey.ci/pipelines to 'deploy-*', and this build has 'test'";
    let refused = team.developer.bailey("build test").await;
    assert!(!refused.printed(limit).is_success());
    let agent = "{ kubernetes { yaml 'spec: {containers: [{name: jnlp, envFrom: [{secretRef: {name: registry}}]}]}' } }";
    team.define("test", &jenkinsfile(agent, "sh 'env'")).await;
    let refused = team.developer.bailey("build test").await;
    assert!(!refused.printed(limit).is_success());

    let nameless = jenkinsfile(&agent.replace("registry", "a/b"), "sh 'env'");
    assert!(
        !team
            .job_admin
            .build(nameless)
            .await
            .printed("Finished: FAILURE")
            .printed("cannot look up the pod's Secret 'a/b'")
            .is_success()
    );
}

fn is_asking(build: &Build) -> bool {
    build.status.as_ref().is_some_and(|status| !status.inputs.is_empty())
}

#[tokio::test]
async fn an_input_is_answered_after_a_restart() {
    let team = TestInstance::ready("input").await;
    let script = r#"node {
      sh 'echo once >>marks'
      def answer = input id: 'Deploy', message: 'Where to?', submitter: 'dave', submitterParameter: 'BY',
        parameters: [choice(name: 'TARGET', choices: ['staging', 'production'])]
      sh "echo ${answer.BY} chose ${answer.TARGET} \$(cat marks)"
    }"#;
    team.define("deploy", script).await;
    let build = team.start("deploy").await;
    team.wait_for_build(&build, "asking", is_asking).await;
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    team.wait_for_log(&build, "Where to?").await;

    let answer = json!({"spec": {"answers": [{"input": "Deploy", "proceed": true, "parameters": {"TARGET": "production"}}]}});
    let patch = format!("patch build {build} --type merge -p '{answer}'");
    team.job_admin.kubectl(&patch).await.failed_with("jane is not one of: dave");
    team.developer.kubectl(&patch).await.succeeded();
    assert!(team.log(&build).await.contains("\ndave chose production once\n"));
    assert_eq!(team.finished(&build).await.result(), Some(BuildResult::Success));
}

#[tokio::test]
async fn mail_goes_through_the_teams_server() {
    let cluster = Cluster::shared().await;
    let start = "MP_SMTP_AUTH=ci:letmein exec mailpit --smtp-auth-allow-insecure --smtp-disable-rdns --disable-version-check";
    let server = Server::start(&cluster, "mail", start, &[1025]).await;
    let team =
        TestInstance::create(&cluster, &unique_name("mail"), json!({"network": server.network()})).await;
    team.wait_until_ready().await;
    let script = "mail to: 'a@example.test, b@example.test', subject: 'Grüße', body: 'All green'";
    assert!(!team.job_admin.build(script).await.printed("no mail server is set").is_success());

    let login = "create secret generic smtp --from-literal username=ci --from-literal password=letmein";
    team.controller_admin.kubectl(login).await.succeeded();
    let url = format!("smtp://{}:1025", server.host);
    team.configure(json!({"smtp": {"url": url, "from": "ci@example.test", "secretName": "smtp"}})).await;
    team.job_admin.build(script).await.succeeded();
    let inbox = server.sh("busybox wget -qO- localhost:8025/api/v1/messages", &[]).await;
    inbox.succeeded().printed("Grüße").printed("b@example.test").printed("All green");

    let script = r#"node {
        writeFile file: 'r.xml', text: "<testsuite name='S'><testcase name='t$BUILD_NUMBER'><error/></testcase><error/></testsuite>"
        junit 'r.xml'
        emailext to: 'a@example.test', subject: '$BUILD_STATUS', body: '${FAILED_TESTS, onlyRegressions=true}',
            attachLog: true, attachmentsPattern: '*.xml'
    }"#;
    team.define("tests", script).await;
    for _ in 0..2 {
        team.finished(&team.start("tests").await).await;
    }
    let mail = server.sh("busybox wget -qO- localhost:8025/api/v1/message/latest", &[]).await;
    mail.succeeded().printed("Still Unstable").printed("S.t2").printed("1 other failed tests");
    mail.printed(r#""FileName":"r.xml""#).printed(r#""FileName":"build.log""#);
}
