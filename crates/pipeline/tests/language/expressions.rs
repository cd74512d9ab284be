//! Random small expressions give the same here as in real Groovy, or are refused.

use std::sync::LazyLock;

use bailey_pipeline::{Limits, LocalSettings};
use itertools::Itertools;
use regex::Regex;

use crate::grammar::Grammar;
use crate::oracle;

/// The JVM limits the size of a method.
const CASES_PER_SCRIPT: usize = 300;
const REFUSAL: &str = "throws NotSupportedError";

/// Which of these a call on a value of the wrong type throws depends on how Groovy happens to be written.
const MISUSES: &[&str] = &[
    "ArrayStoreException",
    "ClassCastException",
    "GroovyCastException",
    "GroovyRuntimeException",
    "IllegalArgumentException",
    "IncompatibleClassChangeError",
    "MethodSelectionException",
    "MissingMethodException",
    "MissingPropertyException",
    "NullPointerException",
];

/// What Java prints for an object that has no text of its own, such as `[I@1b6d3586`.
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("@[0-9a-f]{5,8}").expect("the pattern is valid"));

pub struct Cases(Vec<String>);

pub fn quick() -> Cases {
    Cases::new(1, 1200)
}

impl Cases {
    fn new(seed: u64, count: usize) -> Self {
        let mut grammar = Grammar::new(seed);
        Self((0..count).map(|_| grammar.case()).collect())
    }

    /// Each gives a line for each of its cases. They are `@NonCPS`, which is where Jenkins runs plain Groovy.
    pub fn scripts(&self) -> Vec<String> {
        let prelude = crate::read("prelude.groovy");
        let script = |cases: &[String]| {
            let lines = cases.iter().map(|case| format!("show {{ -> {case} }},\n")).join("");
            format!("{prelude}\n@NonCPS def cases() {{ [\n{lines}] }}\nreturn cases().join('\\n')")
        };
        self.0.chunks(CASES_PER_SCRIPT).map(script).collect()
    }

    async fn assert_like(&self, groovys: &[String]) {
        let mut ours = Vec::new();
        for script in self.scripts() {
            ours.push(evaluate(&script).await);
        }
        let lines =
            |answers: &[String]| answers.iter().flat_map(|all| all.lines()).map(String::from).collect_vec();
        let (groovys, ours) = (lines(groovys), lines(&ours));
        let differences = (self.0.iter().zip_eq(&groovys).zip_eq(&ours))
            .filter(|((_, groovys), ours)| !agree(groovys, ours))
            .map(|((case, groovys), ours)| format!("{case}\n  Groovy {groovys}\n  Bailey {ours}"))
            .collect_vec();
        assert!(differences.is_empty(), "{}\n{} differ", differences.join("\n"), differences.len());

        // The comparison means little if most cases throw.
        let values = ours.iter().filter(|answer| !answer.starts_with("throws ")).count();
        let refusals = ours.iter().filter(|answer| *answer == REFUSAL).count();
        assert!(
            values > ours.len() / 2 && refusals < ours.len() / 20,
            "{values} values and {refusals} refusals"
        );
    }
}

fn agree(groovys: &str, ours: &str) -> bool {
    let is_misuse =
        |answer: &str| answer.strip_prefix("throws ").is_some_and(|class| MISUSES.contains(&class));
    // The oracle writes `?` for half of an emoji.
    groovys == ours.replace('\u{fffd}', "?")
        || groovys == ours
        || ours == REFUSAL
        || is_misuse(groovys) && is_misuse(ours)
        || ADDRESS.is_match(groovys)
}

/// By way of `evaluate`, so that one case that the pre-flight check refuses does not stop the others.
async fn evaluate(script: &str) -> String {
    let source = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(source.path().join("cases"), script).expect("the script is written");
    let settings = LocalSettings { source: source.path().into(), ..LocalSettings::default() };
    let (outcome, log) =
        crate::run_within("echo evaluate(readTrusted('cases'))", settings, Limits::default()).await;
    assert_eq!(outcome.reason, None, "{log}");
    log
}

#[tokio::test]
async fn random_expressions_give_what_groovy_gives() {
    quick().assert_like(&oracle::ANSWERS.expressions).await;
}

#[tokio::test]
#[ignore = "takes a minute or two"]
async fn many_more_random_expressions_give_what_groovy_gives() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect("a number"));
    let cases = Cases::new(setting("SEED", 2) as u64, setting("CASES", 15_000));
    cases.assert_like(&oracle::ask(&cases.scripts())).await;
}
