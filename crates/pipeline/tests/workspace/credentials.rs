//! `withCredentials`, `credentials()` and `sshagent`.

use bailey_pipeline::Credential;

use crate::{Job, ssh_key, temp};

fn job() -> Job {
    Job::default()
        .credential("token", Credential::Text("t0p'secret".into()))
        .credential(
            "login",
            Credential::UsernamePassword { username: "robot7".into(), password: "pa$$ w0rd".into() },
        )
        .credential(
            "config",
            Credential::File { name: "../app.conf".into(), content: b"file-secret\n".into() },
        )
}

#[tokio::test]
async fn bindings_reach_the_block_alone_and_stay_out_of_log_and_journal() {
    let steps = r#"
        def path
        withCredentials([
            string(credentialsId: 'token', variable: 'TOKEN'),
            usernamePassword(credentialsId: 'login', usernameVariable: 'U', passwordVariable: 'P'),
            [$class: 'UsernamePasswordBinding', credentialsId: 'login', variable: 'BOTH'],
            file(credentialsId: 'config', variable: 'CONFIG'),
        ]) {
            assert [TOKEN, U, P, BOTH] == ["t0p" + "'secret", 'robot7', 'pa$$ w0rd', 'robot7:pa$$ w0rd']
            assert CONFIG.endsWith('/app.conf') && !CONFIG.startsWith("$WORKSPACE/")
            assert readFile(CONFIG) == 'file' + '-secret\n'
            assert sh(script: 'printf %s "$TOKEN"', returnStdout: true) == TOKEN
            sh 'echo "$TOKEN $BOTH"; cat "$CONFIG"; ls -l "$CONFIG"'
            sh 'if grep -rqF -e "$TOKEN" -e "$(cat "$CONFIG")" ../../../record; then exit 1; fi'
            echo "said $P"
            path = CONFIG
        }
        assert env.TOKEN == null && !fileExists(path)
    "#;
    let build = job().on_node(steps).await.succeeded();
    build
        .printed("\n**** ****\n")
        .printed("app.conf\n****\n")
        .printed("said ****")
        .printed("-rw-------")
        .hid("w0rd")
        .hid("t0p");
}

#[tokio::test]
async fn a_file_is_removed_when_its_block_fails() {
    let steps = r#"
        def path
        try {
            withCredentials([file(credentialsId: 'config', variable: 'F')]) { path = F; error 'broken' }
        } catch (failure) {
            assert failure.message == 'broken' && !fileExists(path)
        }
    "#;
    job().on_node(steps).await.succeeded();
}

#[tokio::test]
async fn a_missing_or_wrong_credential_is_named() {
    let bind = |id| format!("withCredentials([string(credentialsId: '{id}', variable: 'X')]) {{ }}");
    job().run(&bind("none")).await.failed_with("Could not find credentials entry with ID 'none'");
    job()
        .run(&bind("login"))
        .await
        .failed_with("is of type 'Username with password' where 'Secret text' was expected");
}

#[tokio::test]
async fn a_declarative_environment_binds_by_kind() {
    let script = r#"pipeline {
        agent any
        environment {
            LOGIN = credentials('login')
            KEY = credentials('key')
            HEADER = "Basic ${LOGIN_PSW}"
        }
        stages { stage('Use') { steps {
            sh 'test "$LOGIN" = "$LOGIN_USR:$LOGIN_PSW"; echo "$HEADER"; ssh-keygen -y -P "$KEY_PSW" -f "$KEY"'
            sh 'cat "$KEY"'
        } } }
    }"#;
    let build = job().credential("key", ssh_key(temp().path(), "open sesame")).run(script).await.succeeded();
    build.printed("\nBasic ****\n").printed("ssh-ed25519 ").hid("sesame").hid("PRIVATE KEY");
}

#[tokio::test]
async fn sshagent_holds_keys_for_its_block() {
    let steps = r#"
        def socket
        sshagent(credentials: ['plain', 'locked', 'none', 'token'], ignoreMissing: true) {
            assert sh(script: 'ssh-add -l', returnStdout: true).count('test-key') == 2
            socket = env.SSH_AUTH_SOCK
        }
        assert !fileExists(socket)
    "#;
    let job = job().credential("plain", ssh_key(temp().path(), ""));
    job.credential("locked", ssh_key(temp().path(), "open sesame")).on_node(steps).await.succeeded();
}

#[tokio::test]
async fn a_wrong_passphrase_fails_at_once() {
    let Credential::SshKey { username, private_key, .. } = ssh_key(temp().path(), "right one") else {
        unreachable!()
    };
    let key = Credential::SshKey { username, private_key, passphrase: Some("wrong one".into()) };
    job()
        .credential("key", key)
        .on_node("sshagent(['key']) { }")
        .await
        .failed_with("Check its key and passphrase");
}

#[tokio::test]
async fn a_user_name_is_masked_only_in_the_log_of_its_block() {
    let steps = r#"
        def say = { where -> echo "$where: robot7"; sh "set +x; echo $where, robot7" }
        withCredentials([usernamePassword(credentialsId: 'login', usernameVariable: 'U', passwordVariable: 'P')]) {
            stage('robot7') { say 'inside' }
        }
        say 'after'
    "#;
    let build = job().on_node(steps).await.succeeded();
    assert_eq!(build.record.stages().unwrap()[0].name, "robot7");
    build
        .printed("inside: ****\n")
        .printed("\ninside, ****\n")
        .printed("after: robot7\n")
        .printed("\nafter, robot7\n");

    let mut opted_out = job();
    opted_out.settings.shown_usernames.insert("login".into());
    opted_out.on_node(steps).await.succeeded().printed("inside: robot7\n").printed("\ninside, robot7\n");
}

#[tokio::test]
async fn the_common_spellings_are_masked() {
    let steps = r#"withCredentials([
        string(credentialsId: 'pw', variable: 'P'),
        string(credentialsId: 'long', variable: 'L'),
        string(credentialsId: 'doc', variable: 'D'),
        file(credentialsId: 'keystore', variable: 'K'),
    ]) {
        echo java.net.URLEncoder.encode(env.P, 'UTF-8')
        echo groovy.json.JsonOutput.toJson([p: env.P])
        sh 'printf %s "$L" | base64; echo $(printf %s "$L" | base64); base64 "$K"'
        sh "echo \"${env.D}\""
    }"#;
    let keystore = Credential::File { name: "k".into(), content: (0..=255).collect() };
    let build = Job::default()
        .credential("pw", Credential::Text("p@ss \"w/rd!&9".into()))
        .credential(
            "long",
            Credential::Text(format!("tok_{}", "0123456789abcdefghijklmnopqrstuvwxyz".repeat(2))),
        )
        .credential("doc", Credential::Text("{\n  \"key\": \"k3y-0123456789abcdef\"\n}".into()))
        .credential("keystore", keystore)
        .on_node(steps)
        .await
        .succeeded();
    build
        .printed("****\n{\"p\":\"****\"}\n")
        .hid("dG9rXz")
        .hid("cXJzdHV2")
        .hid("AAECAw")
        .hid("8PHy8/")
        .hid("k3y");
}

#[tokio::test]
async fn a_failed_script_is_kept_with_its_label_and_only_its_own_last_lines_masked() {
    let steps = r#"withCredentials([string(credentialsId: 'key', variable: 'KEY')]) {
        try {
            parallel noise: { sh 'seq 500' }, work: { sh label: "Unit tests $KEY", script: 'set +x; seq 30; echo $KEY; exit 3' }
        } catch (e) { currentBuild.result = 'FAILURE' }
    }"#;
    let job = Job::default().credential("key", Credential::Text("hunter2-long".into()));
    let build = job.on_node(steps).await.printed("[Pipeline] sh (Unit tests ****)");
    let [failure] = &build.record.failures().unwrap()[..] else { panic!("{}", build.log) };
    assert_eq!((failure.step.as_deref(), failure.label.as_deref()), (Some("sh"), Some("Unit tests ****")));
    assert!(
        failure.is_caught && failure.message == "script returned exit code 3" && failure.places[0].line == 4
    );
    let expected = (12..=30).map(|number| number.to_string()).chain(["****".into()]);
    assert_eq!(failure.output, Vec::from_iter(expected));
    assert_eq!(build.log.lines().nth(failure.log_line.unwrap() as usize - 1), Some("****"));
    let mut labels = Vec::from_iter(build.record.steps().unwrap().filter_map(|step| step.unwrap().label));
    labels.sort();
    assert_eq!(labels, ["Unit tests ****", "seq 500"]);
}
