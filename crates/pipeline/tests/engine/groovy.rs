//! Statements and operators, against what Groovy 2.4 gives for the same scripts.

use crate::{Build, run};

/// Prints the value of a script, or the class of what it throws.
const WRAPPER: &str = r#"
    try { echo "${evaluate(readTrusted('case'))}" } catch (Throwable e) { echo e.toString().split(':')[0] }
"#;

#[tokio::test]
async fn scripts_mean_what_they_mean_in_groovy() {
    let cases = include_str!("groovy.txt").lines().filter_map(|line| line.split_once(" ==> "));
    let mut differences = Vec::new();
    for (script, expected) in cases {
        let log = Build::with(WRAPPER, |host| _ = host.file("case", script)).run().await.log;
        let is_thrown = expected.ends_with("Exception") || expected.ends_with("Error");
        if log.trim() != expected && !(is_thrown && log.trim().ends_with(expected)) {
            differences.push(format!("{script}\n  gave {}\n  not  {expected}", log.trim()));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[tokio::test]
async fn an_error_names_its_file_line_and_column() {
    run("def config = null\n\n  echo config.name")
        .await
        .failed_with("Cannot get property 'name' on null object")
        .printed("at Jenkinsfile:3:8");
}

#[tokio::test]
async fn a_syntax_error_fails_the_build_before_anything_runs() {
    run("echo '>early'\nif (").await.failed_with("Jenkinsfile:2:").said(&[]);
}

#[tokio::test]
async fn a_file_as_people_save_it_runs_like_a_clean_one() {
    let script = "\u{feff}#!groovy\r\nnode {\r\n\tsh '''\r\n\t\techo \">grüße\"\r\n\t'''\r\n}\r\n";
    run(script).await.succeeded().said(&["grüße"]);
}

#[tokio::test]
async fn what_groovy_has_and_the_interpreter_lacks_is_refused_past_a_plain_catch() {
    for (code, reason) in [
        ("def l = [1]; l.withDefault { 0 }", "ArrayList.withDefault(Closure) is not supported"),
        ("def l = [[1]]; l.flatten { it }", "ArrayList.flatten(Closure) is not supported"),
        ("'a😀'.take(2)", "Cutting '😀' into the two halves"),
        ("2 ** 64", "A whole number of over 64 bits is not supported"),
        ("1.5..3", "A range from '1.5' to '3' is not supported"),
        ("'a'.getBytes('UTF-16')", "The charset 'UTF-16' is not supported"),
        ("'a' ==~ /(?U)\\w/", "(?U) or (?c) in the pattern"),
    ] {
        let script = format!("try {{ {code} }} catch (e) {{ echo '>hidden' }} finally {{ echo '>finally' }}");
        run(&script).await.failed_with(reason).said(&["finally"]);
    }
}

#[tokio::test]
async fn params_cannot_be_changed() {
    run("params.TARGET = 'live'").await.failed_with("This map cannot be changed");
}

/// Plain Groovy throws for each of these. Jenkins does not, since its `IteratorHack` replaces Java's iterators.
#[tokio::test]
async fn loops_and_the_values_of_a_map_are_as_in_jenkins() {
    let script = r#"
        def map = [a: 1, b: 2, c: 2]
        List values = map.values()
        echo ">${values.reverse()} ${values.get(0)} ${values == [1, 2, 2]} ${map.values().unique()} $map"
        for (key in map.keySet()) { if (key != 'c') map.remove(key) }
        map.each { key, value -> map[key * 2] = value }
        def queue = [1]
        queue.each { if (it < 3) queue << it + 1 }
        echo ">$map $queue"
    "#;
    run(script).await.succeeded().said(&["[2, 2, 1] 1 true [1, 2] [a:1, b:2, c:2]", "[c:2, cc:2] [1, 2, 3]"]);
}

#[tokio::test]
async fn a_null_from_read_json_is_an_object_as_in_jenkins() {
    let script = r#"
        def json = readJSON text: '{"a": null}'
        echo ">${json.a} ${json.a == null} ${json.a.equals(null)} ${json.a ? 'true' : 'false'} ${json.toString()}"
    "#;
    run(script).await.succeeded().said(&[r#"null false true true {"a":null}"#]);
}
