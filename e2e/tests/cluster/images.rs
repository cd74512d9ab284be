//! Building, pushing and running images, with the example Executor, real Buildah and a real registry.

use bailey_e2e::{Running, Server, TestInstance, repository, until};
use serde_json::json;

const PASSWORD: &str = "correct-horse-battery";

const REGISTRY: &str = r#"
perl -e 'print "robot:", crypt("PASSWORD", q($2b$05$abcdefghijklmnopqrstuu)), "\n"' >/tmp/users
cat >/tmp/config.yml <<YAML
version: 0.1
log: {level: warn, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: /tmp/registry}}
http: {addr: ":5000"}
auth: {htpasswd: {realm: test, path: /tmp/users}}
YAML
exec docker-registry serve /tmp/config.yml
"#;

/// It ends when [`restart_at_the_gate`] makes a file that every container of the pod sees.
const GATE: &str = "sh 'set +x; echo at the gate; until [ -e $WORKSPACE@tmp/gate ]; do sleep 0.2; done'";

async fn start_registry(team: &TestInstance) -> Server {
    let (cluster, script) = (&team.cluster, REGISTRY.replace("PASSWORD", PASSWORD));
    let registry = Server::start_from(cluster, &cluster.images.builder, "registry", &script, &[5000]).await;
    let ask = "timeout 5 busybox wget -qO- http://$HOST:5000/";
    until("the registry's Service", async || registry.sh(ask, &[]).await.is_success()).await;
    team.patch(json!({"network": registry.network()})).await;
    team.wait_until_ready().await;
    registry
}

/// Applies the example with the two changes that the manual describes: the image, and a registry without TLS.
async fn add_executor(team: &TestInstance, registry: &str) {
    let example = std::fs::read_to_string(repository().join("examples/executors/buildah.yaml")).unwrap();
    let indent = "\n          ";
    let insecure = format!(
        "[\"docker.io\"]{indent}[[registry]]{indent}location = \"{registry}\"{indent}insecure = true"
    );
    let executor = example
        .replace("registry.example.com/buildah:1", &team.cluster.images.builder)
        .replace("[\"docker.io\"]", &insecure);
    team.controller_admin.apply(executor).await.succeeded();
    until("the controller to know the executor", async || {
        team.job_admin.build("node('docker') { }").await.is_success()
    })
    .await;
}

/// Starts a build, and replaces the controller while that waits at [`GATE`].
async fn restart_at_the_gate(team: &TestInstance, script: &str) -> Running {
    team.define("app", &script.replace("GATE", GATE)).await;
    let mut build = team.developer.bailey("build app").spawn();
    build.wait_for("at the gate\n").await;
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    let pods = team.build_pods().await;
    let pod = pods.iter().find(|pod| pod.metadata.deletion_timestamp.is_none()).unwrap();
    let exec =
        format!("exec -n {} {} -c build --", team.build_namespace, pod.metadata.name.as_ref().unwrap());
    let open = ["touch", "/home/jenkins/agent/workspace/app@tmp/gate"];
    team.controller_admin.kubectl(exec).args(open).await.succeeded();
    build
}

const BUILD_AND_PUSH: &str = r#"
node('docker') {
    sh 'cp /bin/busybox .'
    writeFile file: 'Dockerfile', text: '''FROM scratch
        COPY busybox /bin/
        RUN ["/bin/busybox", "--install", "-s", "/bin"]
        ARG WORD
        RUN echo "$WORD" >/word && chown 1234 /word
        ENV FROM_IMAGE=yes
        USER 1234'''
    def base = docker.build("team/base:$BUILD_NUMBER", '--build-arg "WORD=made by RUN" .')
    withCredentials([file(credentialsId: 'file', variable: 'FILE')]) { dir('sub') {
        base.inside('-e "GREETING=it\'s $here" -v $WORKSPACE/sub:/mounted') {
            sh 'echo "$(cat /word) as $(stat -c %u /word), $FROM_IMAGE, $GREETING, $(cat $FILE)" | tee result; touch /state; test -s /mounted/result'
            GATE
            assert sh(script: 'echo out; echo error >&2', returnStdout: true) == 'out\n'
            assert sh(script: 'rm /state ../Dockerfile && exit 7', returnStatus: true) == 7
        }
    } }
    assert readFile('sub/result').startsWith('made by RUN') && !fileExists('Dockerfile')
    assert sh(script: 'buildah containers --quiet', returnStdout: true) == ''
    docker.withRegistry('http://REGISTRY', 'registry') { base.push(); base.push('latest') }
}
node('docker') {
    writeFile file: 'Dockerfile', text: 'FROM REGISTRY/team/base\nLABEL by=sh'
    withCredentials([usernamePassword(credentialsId: 'registry', usernameVariable: 'U', passwordVariable: 'P')]) {
        sh 'echo "$P" | docker login -u "$U" --password-stdin REGISTRY'
    }
    sh '''docker build --progress plain -t app . && docker tag app REGISTRY/team/app:1 && docker push REGISTRY/team/app:1
        docker buildx build --push --tag=REGISTRY/team/app:2 .
        docker image rm app && docker image prune -f && docker logout REGISTRY
        docker push REGISTRY/team/app:1 || true
        docker run app || true'''
}
node('docker') {
    docker.withRegistry('http://REGISTRY', 'registry') {
        docker.image('team/app:2').inside { sh 'echo "pulled: $(cat /word)"' }
    }
}"#;

#[tokio::test]
async fn the_example_executor_builds_runs_and_pushes_an_image_under_baseline() {
    let team = TestInstance::ready("images").await;
    let registry = start_registry(&team).await;
    let address = format!("{}:5000", registry.host);
    add_executor(&team, &address).await;
    team.add_credential("registry", json!({"username": "robot", "password": PASSWORD})).await;
    team.add_credential("file", json!({"key.txt": "file-s3cret"})).await;
    let level = format!("get namespace {} --show-labels", team.build_namespace);
    team.cluster_admin.kubectl(level).await.printed("pod-security.kubernetes.io/enforce=baseline");

    let build = restart_at_the_gate(&team, &BUILD_AND_PUSH.replace("REGISTRY", &address)).await;
    let log = build.finish().await.succeeded().stdout.clone();
    for line in [
        "\nmade by RUN as 1234, yes, it's $here, ****\n",
        ": authentication required\n",
        "\ndocker run: there is no daemon here",
        "\npulled: made by RUN\n",
    ] {
        assert_eq!(log.matches(line).count(), 1, "{line:?} in {log}");
    }
    assert!(!log.contains(PASSWORD) && !log.contains("s3cret"), "{log}");
    let tags = "cd /tmp/registry/docker/registry/v2/repositories/team; echo */_manifests/tags/* | sed 's|/_manifests/tags/|:|g'";
    assert_eq!(registry.sh(tags, &[]).await.succeeded().stdout, "app:1 app:2 base:1 base:latest\n");
}

const INSIDE: &str = r#"
node {
    sh 'mkdir empty; touch stale'
    withCredentials([file(credentialsId: 'file', variable: 'FILE')]) { dir('empty') {
        docker.image('BUSYBOX').inside {
            sh 'echo "$(busybox | head -c 7) in ${PWD#$WORKSPACE} has $(cat $FILE)"; rm ../stale; touch /state'
            GATE
            sh 'mv /state made'
        }
    } }
    assert fileExists('empty/made') && !fileExists('stale')
    def waiting = { mine, other -> docker.image('BUSYBOX').inside('-u 1000:1000') {
        sh "id -u >$mine; until [ -e $other ]; do sleep 0.2; done"
    } }
    parallel a: { waiting('a', 'b') }, b: { waiting('b', 'a') }
    assert readFile('a') == '1000\n'
    try { docker.image('localhost/missing:1').inside { } } catch (e) { echo "caught: $e.message" }
    sh 'echo the node lives on'
    input 'Stopped?'
}"#;

#[tokio::test]
async fn inside_adds_a_container_that_shares_the_workspace_and_stops_it() {
    let team = TestInstance::ready("inside").await;
    team.add_credential("file", json!({"key.txt": "file-s3cret"})).await;
    let script = INSIDE.replace("BUSYBOX", &team.cluster.images.busybox);
    let mut build = restart_at_the_gate(&team, &script).await;
    build.wait_for("\nthe node lives on\n").await;
    let codes = "-o jsonpath={.items[*].status.ephemeralContainerStatuses[*].state.terminated.exitCode}";
    let codes = format!("get pods -n {} {codes}", team.build_namespace);
    until("three containers to stop", async || team.cluster_admin.kubectl(&codes).await.stdout == "0 0 0")
        .await;
    until("the input", async || team.developer.bailey("answer app#1").await.is_success()).await;

    let log = build.finish().await.succeeded().stdout.clone();
    assert_eq!(log.matches("\nBusyBox in /empty has ****\n").count(), 1, "{log}");
    assert!(log.contains("caught: a container of localhost/missing:1 cannot start: image"), "{log}");
}
