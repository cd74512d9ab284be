use bailey_reports::Severity::{Error, High, Low, Normal};
use bailey_reports::warnings::Format::{self, Checkstyle, Output, Pmd, Sarif, SpotBugs};
use bailey_reports::warnings::{Collector, Field, Filter, Program, compare};
use bailey_reports::{Cleaner, Issue, Result, SeverityCounts};
use itertools::Itertools;

use crate::{as_saved, assert_refused, fixture, mask};

fn filtered(format: Format, content: &[u8], filters: &[Filter]) -> Result<Vec<Issue>> {
    let (folders, mask) = (&["/workspace".into()], &mut mask);
    let mut collector = Collector::new(Cleaner { folders, mask }, filters);
    collector.read(format, encoding_rs::UTF_8, "report", content)?;
    Ok(collector.finish())
}

fn read(format: Format, content: impl AsRef<[u8]>) -> Result<Vec<Issue>> {
    filtered(format, content.as_ref(), &[])
}

fn in_short(issue: &Issue) -> String {
    format!("{}:{} {}/{}", issue.file, issue.line, issue.category, issue.rule)
}

#[test]
fn the_counts_are_those_of_each_tool() -> Result<()> {
    // Errors, then high, normal and low; and one of the warnings.
    for (format, name, counts, example) in [
        (Checkstyle, "checkstyle.xml", [15, 0, 0, 0], "shop/cart/Cart.java:3 Imports/AvoidStarImportCheck"),
        (Checkstyle, "eslint.xml", [1, 0, 1, 0], "price.js:1 Rules/eqeqeq"),
        (Pmd, "pmd.xml", [0, 0, 4, 0], "shop/cart/Cart.java:6 Best Practices/UnusedPrivateField"),
        (Sarif, "pmd.sarif", [0, 0, 4, 0], "shop/cart/Cart.java:6 /UnusedPrivateField"),
        (Sarif, "ruff.sarif", [0, 2, 0, 0], "price.py:11 /F841"),
        (
            SpotBugs { by_rank: false },
            "findbugs.xml",
            [0, 2, 2, 1],
            "shop/cart/Cart.java:19 CORRECTNESS/NP_ALWAYS_NULL",
        ),
        (
            SpotBugs { by_rank: true },
            "findbugs.xml",
            [0, 0, 1, 4],
            "shop/cart/Cart.java:19 CORRECTNESS/NP_ALWAYS_NULL",
        ),
        (Output(Program::Gcc), "gcc.log", [0, 0, 2, 0], "price.c:2 unused-variable/"),
        (Output(Program::Clang), "clang.log", [0, 0, 2, 0], "price.c:9 -Wsign-compare/"),
        (
            Output(Program::ClangTidy),
            "clang-tidy.log",
            [0, 0, 1, 0],
            "price.c:3 readability-braces-around-statements/",
        ),
        (Output(Program::Javac), "javac.log", [0, 0, 4, 0], "shop/cart/Cart.java:18 Deprecation/"),
        (
            Output(Program::Javac),
            "maven.log",
            [0, 0, 4, 0],
            "maven/src/main/java/shop/cart/Cart.java:18 Deprecation/maven-compiler-plugin:compile",
        ),
        (Output(Program::Maven), "maven.log", [0, 0, 2, 0], ":0 /maven-resources-plugin:resources"),
        (Output(Program::GoVet), "go-vet.log", [0, 0, 1, 0], "main.go:6 /"),
        (Output(Program::Flake8), "flake8.log", [0, 2, 0, 0], "price.py:1 /F401"),
        (Output(Program::Pylint), "pylint.log", [0, 0, 2, 3], "price.py:11 Warning/unused-variable"),
        (
            Output(Program::Pylint),
            "pylint-parseable.log",
            [0, 0, 2, 3],
            "price.py:11 Warning/unused-variable",
        ),
    ] {
        for content in as_saved(&fixture(name)) {
            let issues = read(format, content)?;
            let found: SeverityCounts = issues.iter().collect();
            assert_eq!([Error, High, Normal, Low].map(|it| found.of(it)), counts, "{name}: {issues:#?}");
            assert!(issues.iter().map(in_short).contains(example), "{name}: {issues:#?}");
        }
    }
    Ok(())
}

#[test]
fn errors_and_the_lines_of_other_programs_are_told_apart() -> Result<()> {
    let log = "a.c:1:2: fatal error: b.h: No such file\n\
               + echo a.c:1:2: warning: only the shell's trace\n\
               a.c:3:1: warning: braces [readability-braces]\n\
               /usr/bin/ld: a.o: in function `main':\n\
               a.c:(.text+0x5): undefined reference to `f'\n\
               e: file:///workspace/A.kt:4:5 Unresolved reference\n\
               w: /workspace/B.kt: (6, 7): Unused";
    let found = |program| -> Result<Vec<_>> {
        Ok(read(Output(program), log)?
            .iter()
            .map(|it| (format!("{}:{}", it.file, it.line), it.severity))
            .collect())
    };
    assert_eq!(found(Program::Gcc)?, [("a.c:0".into(), High), ("a.c:1".into(), Error)]);
    assert_eq!(found(Program::Kotlin)?, [("A.kt:4".into(), Error), ("B.kt:6".into(), Normal)]);
    Ok(())
}

#[test]
fn sarif_may_refer_to_its_rules_and_files_and_suppress_a_result() -> Result<()> {
    let sarif = r#"{"version": "2.1.0", "runs": [{
        "tool": {"driver": {"rules": [{"id": "R1", "defaultConfiguration": {"level": "error"}}]}},
        "artifacts": [{"location": {"uri": "my%20code/a.c"}}],
        "results": [
          {"ruleIndex": 0, "message": {"text": "s3cret"}, "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}]},
          {"ruleId": "R1", "message": {"text": "fine"}, "kind": "pass"},
          {"ruleId": "R1", "message": {"text": "hidden"}, "suppressions": [{"kind": "inSource"}]}
        ]}]}"#;
    let (file, rule, message) = ("my code/a.c".into(), "R1".into(), "****".into());
    assert_eq!(read(Sarif, sarif)?, [Issue { file, rule, message, severity: High, ..Issue::default() }]);
    Ok(())
}

#[test]
fn what_is_no_such_report_is_refused() {
    assert_refused(
        read(Checkstyle, fixture("pmd.xml")),
        "as Checkstyle XML: its root element is not <checkstyle>",
    );
    assert_refused(read(Pmd, ""), "it ends before its first element");
    assert_refused(read(Sarif, fixture("pmd.xml")), "it is not valid JSON, at line 1");
    assert_refused(read(Sarif, r#"{"version": "2.1.0"}"#), "it does not follow the schema");
    let many = format!(r#"{{"runs": [{{"results": [{}"#, "{},".repeat(600_000));
    assert_refused(read(Sarif, many), "500,000 results");
    let errors: String = (0..=100_000).map(|line| format!("<error line='{line}'/>")).collect();
    assert_refused(read(Checkstyle, format!("<checkstyle>{errors}")), "100,000 warnings");
}

#[test]
fn a_warning_counts_if_any_filter_includes_it_and_none_excludes_it() -> Result<()> {
    let filters = [
        (true, Field::Category, "Design"),
        (true, Field::File, "^shop/cart/"),
        (false, Field::Rule, "Private"),
    ]
    .map(|(includes, field, pattern)| Filter::new(includes, field, pattern).expect("the pattern is valid"));
    let issues = filtered(Pmd, &fixture("pmd.xml"), &filters)?;
    assert_eq!(issues.iter().map(in_short).collect_vec(), ["shop/tax/Tax.java:3 Design/UseUtilityClass"]);
    Ok(())
}

#[test]
fn a_warning_that_has_only_moved_is_not_new() {
    let at = |line, message: &str| Issue { line, message: message.into(), ..Issue::default() };
    let issues = compare(
        vec![at(1, "twice"), at(5, "twice"), at(9, "moved")],
        vec![at(5, "twice"), at(7, "moved"), Issue { is_new: true, ..at(8, "gone") }],
    );
    assert_eq!(issues.current.iter().map(|issue| issue.is_new).collect_vec(), [true, false, false]);
    assert_eq!(issues.fixed, [at(8, "gone")]);
}
