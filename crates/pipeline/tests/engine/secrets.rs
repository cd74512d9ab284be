//! Where a secret may not turn up, and what it stays after a restart.

use bailey_pipeline::{Credential, InputAnswer};

use crate::{Build, until};

fn with_secrets(script: &str) -> Build {
    let bindings = "[string(credentialsId: 'a', variable: 'A'), string(credentialsId: 'b', variable: 'B')]";
    Build::with(&format!("node {{ withCredentials({bindings}) {{ {script} }} }}"), |host| {
        let secrets = [("a", "first-secret"), ("b", "other-secret")];
        host.credentials.lock().extend(secrets.map(|(id, text)| (id.into(), Credential::Text(text.into()))));
    })
}

fn answer(build: &Build, values: &[(&str, &str)]) {
    let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    *build.host.answer.lock() = Some(InputAnswer { proceed: true, submitter: "ops".into(), values });
}

#[tokio::test]
async fn a_resumed_build_keeps_its_credentials_and_masks_them() {
    let build = with_secrets(
        r#"def upper = sh(script: 'set +x; echo $A $B > saved; echo $A | tr a-z A-Z', returnStdout: true)
        input 'Go?'
        assert [A, B, upper] == ['first-' + 'secret', 'other-' + 'secret', 'FIRST-' + 'SECRET\n']
        sh 'echo ">$(cat saved)"'
        echo ">${readFile('saved').trim()}""#,
    );
    build.put_aside_at(until(|| !build.host.inputs.lock().is_empty())).await;
    assert!(!build.journal().to_lowercase().contains("-secret"), "{}", build.journal());

    *build.host.credentials.lock() = [("a".into(), Credential::Text("replaced".into()))].into();
    answer(&build, &[]);
    build.run().await.succeeded().said(&["**** ****", "**** ****"]);
}

#[tokio::test]
async fn an_input_shows_no_secret_and_gives_the_real_values() {
    let build = with_secrets(
        r#"def given = input id: "id-$A", message: "$A?", ok: "Use $A", parameters: [
            string(name: 'KEPT', defaultValue: "to $A", description: B),
            string(name: 'TYPED', defaultValue: A),
            string(name: 'LEFT_OUT', defaultValue: B),
            text(name: 'LINES', defaultValue: "one\n$A"),
            choice(name: 'PICKED', choices: [A, B, 'plain']),
        ]
        assert given.KEPT == 'to ' + A && given.TYPED == 'mine' && given.LEFT_OUT == B
        assert given.LINES == 'one\n' + A && given.PICKED == B"#,
    );
    answer(
        &build,
        &[("KEPT", "to ****"), ("TYPED", "mine"), ("LINES", "one\r\n****"), ("PICKED", "**** (2)")],
    );
    build.run().await.succeeded();
    let asked = build.host.inputs.lock()[0].clone();
    assert!(!format!("{asked:?}").contains("-secret"), "{asked:?}");
    assert_eq!(asked.parameters[4].choices, ["****", "**** (2)", "plain"]);
}
