//! Shared libraries and `load`.

use crate::{Build, run};

fn with_library(script: &str) -> Build {
    Build::with(script, |host| {
        host.file("vars/greet.groovy", "@groovy.transform.Field def count = 0\ndef call(name) { echo \">hi $name ${++count}\" }\ndef loud() { echo '>HI' }")
            .file("vars/broken.groovy", "def call() {\n  null.foo()\n}")
            .file("vars/error.groovy", "def call(message) { steps.error(\"wrapped $message\") }")
            .file(
                "vars/standard.groovy",
                "def call(body) {
                    def config = [:]
                    body.resolveStrategy = Closure.DELEGATE_FIRST
                    body.delegate = config
                    body()
                    pipeline { agent none; stages { stage('Only') { steps { echo \">${config.name}\" } } } }
                }",
            )
            .file(
                "src/org/acme/Tool.groovy",
                "package org.acme
                class Tool implements Serializable {
                    static final String NAME = 'tool'
                    def script
                    Tool(script) { this.script = script }
                    def run() { script.echo \">${Helper.twice(NAME)} ${script.env.JOB_NAME}\" }
                }",
            )
            .file("src/org/acme/Helper.groovy", "package org.acme\nclass Helper { static twice(x) { x * 2 } }")
            .file("src/org/acme/Loose.groovy", "package org.acme\ndef hello() { echo '>loose' }")
            .file("resources/org/acme/note.txt", ">noted");
    })
    .env("JOB_NAME", "app")
}

#[tokio::test]
async fn vars_classes_and_resources_come_from_the_library() {
    let build = with_library(
        "@Library('lib@v2') import org.acme.Tool
        import static org.acme.Helper.twice
        greet 'a'; greet 'b'; greet.loud()
        new Tool(this).run()
        new org.acme.Loose().hello()
        echo twice('>')
        echo libraryResource('org/acme/note.txt')",
    );
    build.run().await.succeeded().said(&["hi a 1", "hi b 2", "HI", "tooltool app", "loose", ">", "noted"]);
    assert_eq!(build.host.calls(), ["library lib Some(\"v2\")"]);
}

#[tokio::test]
async fn the_library_step_loads_on_the_spot() {
    let script = "def lib = library 'lib'\ngreet 'x'\nlib.org.acme.Tool.new(this).run()";
    with_library(script).run().await.succeeded().said(&["hi x 1", "tooltool app"]);
}

#[tokio::test]
async fn a_class_that_was_missing_is_found_once_its_library_is_loaded() {
    let script =
        "try { echo org.acme.Helper.twice('>') } catch (MissingPropertyException e) { echo '>missing' }
        library 'lib'
        echo org.acme.Helper.twice('>')";
    with_library(script).run().await.succeeded().said(&["missing", ">"]);
}

#[tokio::test]
async fn an_implicit_library_may_hold_the_whole_pipeline() {
    let mut build = with_library("standard { name = \"made for ${env.JOB_NAME}\" }");
    build.inputs.implicit_libraries = vec!["lib".into()];
    build.run().await.succeeded().said(&["made for app"]);
}

#[tokio::test]
async fn a_library_may_override_a_step() {
    with_library("@Library('lib') _\nerror 'x'").run().await.failed_with("wrapped x");
}

#[tokio::test]
async fn an_error_in_a_library_names_its_file() {
    let finished = with_library("@Library('lib') _\nbroken()").run().await;
    finished.failed_with("on null object").printed("at lib/vars/broken.groovy:2:8");
}

#[tokio::test]
async fn an_unknown_library_fails_the_build() {
    run("@Library('other') _\necho '>ran'").await.failed_with("no library other").said(&[]);
}

#[tokio::test]
async fn load_runs_a_file_that_shares_the_binding() {
    let script = r#"
        shared = 'outer'
        node {
            writeFile file: 'tools.groovy', text: 'def show() { echo ">$shared" }\nadded = 1\nreturn this'
            load('tools.groovy').show()
        }
        echo ">$added"
    "#;
    run(script).await.succeeded().said(&["outer", "1"]);
}
