//! What parameters are worth, as in the definitions of Jenkins core, and which of them are secret.

use bailey_pipeline::{Credential, Parameter};

use crate::{Build, run};

fn given(script: &str, values: &[(&str, &str)]) -> Build {
    let mut build = Build::new(script);
    build.inputs.parameters =
        values.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    build
}

#[tokio::test]
async fn only_a_string_is_trimmed_and_a_choices_default_is_its_first() {
    let script = r#"def show = { echo ">[$params.A] [$params.B] [$params.C] [$params.D] [$params.E]" }
        show()
        properties([parameters([
            string(name: 'A', defaultValue: ' a ', trim: true), string(name: 'B', trim: true),
            text(name: 'C', defaultValue: ' c ', trim: true), string(name: 'D', choices: ['d']),
            choice(name: 'E', choices: 'dev\r\nprod\n\n', defaultValue: 'prod')])])
        show()"#;
    let build = given(script, &[("B", "\t\u{a0}b\n")]);
    build.run().await.succeeded().said(&["[a] [\u{a0}b] [ c ] [] [dev]"; 2]);
    assert_eq!(build.host.properties.lock().as_ref().unwrap().parameters[4].choices, ["dev", "prod"]);
}

#[tokio::test]
async fn a_computed_default_is_not_made_up_before_it_is_known() {
    let script = r#"echo ">$params.DRY_RUN $params.TO"
        def SAFE = true, list = [null, 'qa', 'live']
        properties([parameters([booleanParam(name: 'DRY_RUN', defaultValue: SAFE), choice(name: 'TO', choices: list)])])
        echo ">$params.DRY_RUN $params.TO""#;
    run(script).await.succeeded().said(&["null null", "true qa"]);

    // The choices of the last run stand in, and do not bind.
    let mut later = given(script, &[("DRY_RUN", "false"), ("TO", "live")]);
    let last =
        Parameter { name: "TO".into(), choices: vec!["old".into()], computed: true, ..Default::default() };
    later.inputs.declared_parameters = vec![last];
    later.run().await.succeeded().said(&["false live"; 2]);
}

#[tokio::test]
async fn a_secret_value_is_masked_whatever_it_is_declared_as() {
    let script = r#"properties([parameters([string(name: 'URL')])])
        echo ">$params.URL ${params.URL.split('[:@]')[1]}""#;
    let mut build = given(script, &[("URL", "robot:hunter2@example.test")]);
    build.inputs.secret_parameters.insert("URL".into(), vec!["hunter2".into()]);
    build.run().await.succeeded().said(&["**** ****"]);
}

#[tokio::test]
async fn a_default_that_holds_a_credential_is_not_told_to_the_job() {
    let build = Build::new(
        r#"node { withCredentials([string(credentialsId: 'token', variable: 'T')]) {
            properties([parameters([string(name: 'A', defaultValue: "a$T", description: T), choice(name: 'B', choices: [T])])])
            echo ">${params.A.length()}"
        } }"#,
    );
    build.host.credentials.lock().insert("token".into(), Credential::Text("hunter2".into()));
    build.run().await.succeeded().said(&["8"]);
    let told = build.host.properties.lock().take().unwrap().parameters;
    assert!(told.iter().all(|it| it.computed) && !format!("{told:?}").contains("hunter2"), "{told:?}");
}
