//! Containers are left as their users made them, and still share a workspace.

use bailey_e2e::TestInstance;
use serde_json::json;

/// Runs a Jenkinsfile that checks itself, and gives its log.
async fn passes(team: &TestInstance, script: &str) -> String {
    let images = &team.cluster.images;
    let script = script.replace("BUSYBOX", &images.busybox).replace("DEBIAN", &images.debian);
    team.job_admin.build(script).await.succeeded().stdout.clone()
}

const USERS: &str = r#"
podTemplate(yaml: '''
spec:
  containers:
  - {name: jnlp, securityContext: {runAsUser: 65532}}
  - {name: root, image: "DEBIAN", command: [cat], tty: true}
  - {name: other, image: "DEBIAN", command: [cat], tty: true, securityContext: {runAsUser: 65534}}
''') { node(POD_LABEL) {
    def all = ['jnlp', 'root', 'other']
    sh 'git init -q .'
    for (name in all) container(name) {
        sh "test \$(umask) = 0022; mkdir -m 755 $name; touch $name/file; (umask 077; mkdir $name/own; touch $name/own/file)"
    }
    for (name in all) container(name) {
        sh 'for folder in *; do echo more >>$folder/file; touch $folder/by-$(id -u); done; git status --short'
        sh 'test -z "$(find . -perm -o+w)"'
        assert sh(script: "cd $name; stat -c %a . file own", returnStdout: true) == '755\n644\n700\n'
        sh "test \$(stat -c %u $name/file) = \$(id -u)"
    }
    container('other') { sh 'chmod +x root/file; test ! -r jnlp/own/file; test ! -r root/own/file' }
    for (writer in all) container(writer) {
        withCredentials([sshUserPrivateKey(credentialsId: 'key', keyFileVariable: 'KEY')]) {
            for (reader in all + writer) container(reader) { sh 'ssh-keygen -y -f "$KEY"' }
        }
    }
    def together = { name, partner, script -> container(name) {
        sh "touch $name/here; until [ -e $partner/here ]; do sleep 0.1; done; $script"
    } }
    withCredentials([file(credentialsId: 'file', variable: 'FILE')]) {
        parallel a: { together('other', 'jnlp', 'cat $FILE') }, b: { together('jnlp', 'other', 'cat $FILE') }
    }
    sh 'rm */here'
    container('root') { withCredentials([sshUserPrivateKey(credentialsId: 'key', keyFileVariable: 'KEY')]) {
        def use = 'ssh-keygen -y -f $KEY'
        parallel a: { together('other', 'root', use) }, b: { together('root', 'other', use) }
    } }
    sh 'test -z "$(find "$WORKSPACE_TMP" -name "secrets-*")"'
    container('root') { sh 'mkdir -m 555 unpacked; touch unpacked/file; chown -R 501 unpacked' }
    cleanWs()
    assert !fileExists('root')
} }"#;

const OWN_WORK: &str = r#"
podTemplate(yaml: '''
spec:
  volumes: [{name: tools, emptyDir: {}}, {name: nothing, emptyDir: {}}]
  initContainers:
  - name: copy
    image: "BUSYBOX"
    command: [sh, -c, 'cp /bin/busybox /busybox/ && /busybox/busybox --install -s /busybox']
    volumeMounts: [{name: tools, mountPath: /busybox}]
  containers:
  - name: jnlp
    env: [{name: VERSION, value: 1.20}, {name: ACCOUNT, value: 012345670123}, {name: REVISION, value: 03788745}]
  - {name: loop, image: "BUSYBOX", command: [sh, -c, 'env >/tmp/env; until [ -e /tmp/stop ]; do sleep 0.1; done']}
  - name: hooked
    image: "BUSYBOX"
    lifecycle: {postStart: {exec: {command: [touch, /tmp/hooked]}}}
  - {name: probed, image: "BUSYBOX", lifecycle: {postStart: {sleep: {seconds: 1}}}}
  - {name: brief, image: "BUSYBOX", args: ["true"]}
  - name: on-path
    image: "BUSYBOX"
    command: [/busybox/cat]
    env: [{name: PATH, value: /busybox}]
    volumeMounts: &elsewhere [{name: tools, mountPath: /busybox}, {name: nothing, mountPath: /bin}]
  - {name: off-path, image: "BUSYBOX", args: [/busybox/sleep, infinity], volumeMounts: *elsewhere}
''') { node(POD_LABEL) {
    assert sh(script: 'echo $VERSION $ACCOUNT $REVISION', returnStdout: true) == '1.20 012345670123 03788745\n'
    def within = { name, script -> container(name) { sh script } }
    within('hook' + 'ed', 'test -e /tmp/hooked; grep -q sleep /proc/1/comm')
    within('hooked', 'ignored() { grep SigIgn /proc/$1/status | tail -c 8; }; test $(ignored self) = $(ignored 1)')
    within('lo' + 'op', 'test "$(grep -c BAILEY /tmp/env)" = 0; test -z "${GIT_CONFIG_COUNT-}"')
    within('probed', 'grep -q sleep /proc/1/comm')
    try { within('brief', 'true') } catch (e) { echo "caught: $e.message" }
    within('on-path', 'test ! -e /bin/sh')
    container(name: 'off-path', shell: '/busybox/sh') { sh 'test ! -e /bin/sh' }
    try { within('loop', 'touch /tmp/stop; sleep 600') } catch (e) { echo "caught: $e.message" }
    try { docker.image('BUSYBOX').inside { sh 'kill 1; sleep 600' } } catch (e) { echo "caught: $e.message" }
    sh 'echo the node lives on'
} }"#;

const DOCKER_AGENT: &str = r#"
pipeline {
  agent { docker {
    image 'DEBIAN'
    label 'linux && docker'
    args '-e MODE=ci --add-host db.test:127.0.0.1 -v $HOME/.m2:/maven -v $WORKSPACE/out:/out'
    customWorkspace '/srv/app'
  } }
  stages {
    stage('Files') { steps {
      sh 'test $MODE = ci; getent hosts db.test; echo kept >/maven/jar; echo made >/out/result; test -s out/result'
      sh 'mkdir -p ~/.ssh && echo "BatchMode yes" >~/.ssh/config && ssh -T -G localhost >/dev/null'
      sh 'mkdir pkg && touch pkg/file && test -z "$(find pkg -perm /022)"'
    } }
    stage('Stop') { steps { script {
      def daemon = '(env -i setsid sh -c "echo \\$\\$ >pid; exec sleep 600" >/dev/null 2>&1 &); sleep 600'
      try { timeout(time: 3, unit: 'SECONDS') { sh daemon } } catch (e) { }
      sh 'test ! -e /proc/$(cat pid)'
    } } }
  }
}"#;

const VOLUMES: &str = r#"
node {
    docker.image('BUSYBOX').inside('-v cache:/cache -v /var/new:/etc/new') { sh 'echo kept | tee /cache/a /etc/new/b' }
    docker.image('BUSYBOX').inside('-v cache:/elsewhere') { sh 'test -s /elsewhere/a' }
    sh 'test -s /var/new/b'
    try { docker.image('BUSYBOX').inside('-v /etc/ssh:/ssh') { } } catch (e) { echo "caught: $e.message" }
}
try { podTemplate(namespace: 'other') { node(POD_LABEL) { } } } catch (e) { echo "caught: $e.message" }"#;

#[tokio::test]
async fn containers_keep_their_own_ways_and_share_the_workspace() {
    let team = TestInstance::ready("own-ways").await;
    let make_key = "node { sh 'ssh-keygen -q -t ed25519 -N \"\" -f key; cat key' }";
    let log = passes(&team, make_key).await;
    let key = &log[log.find("-----BEGIN").unwrap()..log.rfind("KEY-----").unwrap() + "KEY-----".len()];
    team.add_credential("key", json!({"username": "git", "privateKey": key})).await;
    team.add_credential("file", json!({"key.txt": "file-s3cret"})).await;

    let scripts = [USERS, OWN_WORK, DOCKER_AGENT, VOLUMES];
    let log = futures::future::join_all(scripts.map(|script| passes(&team, script))).await.concat();
    for line in [
        "caught: container brief exited with code 0",
        "caught: container loop exited with code 0",
        "caught: container bailey-inside-3 exited with code 0",
        "\nthe node lives on\n",
        "caught: /etc/ssh:/ssh cannot be mounted in the container. Only the executor's own container has it.",
        "caught: the pod template asks for the namespace 'other'",
    ] {
        assert!(log.contains(line), "no {line:?} in {log}");
    }
}
