use bailey_reports::Metric::{self, Branch, Class, Complexity, File, Instruction, Line, Method, Package};
use bailey_reports::coverage::Format::{self, Cobertura, Jacoco, Lcov};
use bailey_reports::coverage::{Collector, Measure, Rule, totals};
use bailey_reports::{Cleaner, Covered, FileCoverage, Result, Totals, Verdict};

use crate::{as_saved, assert_refused, fixture, mask};

fn read_classes(reports: &[(Format, &[u8])], is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<FileCoverage>> {
    let (folders, mask) = (&["/workspace".into()], &mut mask);
    let mut collector = Collector::new(Cleaner { folders, mask }).with_classes(is_wanted);
    reports.iter().try_for_each(|(format, content)| collector.read(*format, "report", *content))?;
    Ok(collector.finish())
}

fn read(format: Format, content: impl AsRef<[u8]>) -> Result<Vec<FileCoverage>> {
    read_classes(&[(format, content.as_ref())], &|_| true)
}

#[track_caller]
fn assert_totals(files: &[FileCoverage], expected: &[(Metric, u64, u64)]) {
    let totals = totals(files);
    for &(metric, covered, total) in expected {
        assert_eq!(totals.get(&metric), Some(&Covered { covered, total }), "{metric}");
    }
}

#[test]
fn the_totals_are_those_of_each_tool() -> Result<()> {
    let of_jacoco = [
        (Instruction, 7, 47),
        (Branch, 1, 4),
        (Line, 2, 12),
        (Complexity, 1, 9),
        (Method, 1, 7),
        (Class, 1, 3),
    ];
    for (format, name, expected) in [
        (Jacoco, "jacoco.xml", &of_jacoco[..]),
        (Cobertura, "gcovr.xml", &[(Line, 4, 7), (Branch, 1, 2)]),
        (Cobertura, "coverage-py.xml", &[(Line, 6, 9), (Branch, 1, 2)]),
        (Lcov, "lcov.info", &[(Line, 4, 7), (Branch, 1, 2), (Method, 2, 3)]),
    ] {
        for content in as_saved(&fixture(name)) {
            assert_totals(&read(format, content)?, expected);
        }
    }
    Ok(())
}

#[test]
fn each_file_has_its_path_and_its_missed_lines() -> Result<()> {
    let java = read(Jacoco, fixture("jacoco.xml"))?;
    assert_eq!((&*java[0].path, &*java[0].package), ("shop/cart/Cart.java", "shop.cart"));
    assert_totals(&java, &[(File, 1, 2), (Package, 1, 2)]);
    let c = read(Lcov, fixture("lcov.info"))?;
    assert_eq!((&*c[0].path, &c[0].missed_lines[..]), ("price.c", &[(4, 4), (8, 9)][..]));
    assert_eq!(read(Lcov, "SF:s3cret/a.c\nDA:1,1\nend_of_record")?[0].path, "****/a.c");
    Ok(())
}

#[test]
fn two_reports_of_one_source_are_merged_and_two_sources_of_one_name_are_not() -> Result<()> {
    let (more, less) = (fixture("jacoco-more.xml"), fixture("jacoco.xml"));
    let merged = read_classes(&[(Jacoco, &more), (Jacoco, &less)], &|_| true)?;
    assert_totals(&merged, &[(Instruction, 11, 47), (Branch, 2, 4), (Line, 3, 12)]);
    let modules: [(_, &[u8]); 2] = [
        (Lcov, b"SF:index.js\nDA:1,1\nend_of_record"),
        (Lcov, b"SF:index.js\nDA:1,0\nDA:2,0\nend_of_record"),
    ];
    assert_totals(&read_classes(&modules, &|_| true)?, &[(Line, 1, 3), (File, 1, 2)]);
    Ok(())
}

#[test]
fn classes_are_left_out_with_their_whole_source() -> Result<()> {
    let report = fixture("jacoco.xml");
    let without = |class: &'static str| read_classes(&[(Jacoco, &report)], &|path| path != class);
    assert_totals(&without("shop/tax/Tax.class")?, &[(Line, 2, 10), (Class, 1, 2), (File, 1, 1)]);
    assert_refused(without("shop/cart/Cart.class"), "only some of the classes in shop/cart/Cart.java");
    Ok(())
}

#[test]
fn newer_tracefiles_name_their_functions_in_other_ways() -> Result<()> {
    let trace =
        "SF:a\nFN:1,3,f<a,b>\nFNDA:2,f<a,b>\nFNL:0,5,6\nFNA:0,0,g\nFNA:0,1,h\nBRDA:1,0,x, y,-\nend_of_record";
    assert_totals(&read(Lcov, trace)?, &[(Method, 2, 2), (Branch, 0, 1)]);
    Ok(())
}

#[test]
fn what_is_no_such_report_is_refused() {
    assert_refused(read(Jacoco, fixture("gcovr.xml")), "as JaCoCo XML: its root element is not <report>");
    assert_refused(read(Jacoco, &fixture("jacoco.xml")[..2000]), "near byte");
    assert_refused(read(Cobertura, "<coverage clover='4'><project/></coverage>"), "it has no <packages>");
    assert_refused(read(Cobertura, ""), "it ends before its first element");
    assert_refused(read(Lcov, fixture("gcovr.xml")), "its line 1 is not what a tracefile has there");
    assert_refused(read(Lcov, ""), "it names no source file");
    assert_refused(read(Lcov, "SF:a\nDA:1,1\n"), "it ends in the middle of a record");
    assert_refused(read(Jacoco, "<report>".repeat(200)), "nested too deeply");
    let files: String = (0..200_000).map(|index| format!("SF:{index}\n")).collect();
    assert_refused(read(Lcov, files), "over the limit of 3 million");
}

#[test]
fn a_gate_is_missed_below_its_threshold() {
    let lines = |covered| Totals::from([(Line, Covered { covered, total: 3000 })]);
    let verdict = |metric, measure, threshold, before: Option<u64>| {
        let rule = Rule { metric, measure, threshold, if_missed: Verdict::Failure };
        rule.judge(&lines(2000), before.map(lines).as_ref()).verdict
    };
    assert_eq!(verdict(Line, Measure::Percent, 66.67, None), Verdict::Failure);
    assert_eq!(verdict(Line, Measure::RoundedPercent, 66.67, None), Verdict::Passed);
    assert_eq!(verdict(Line, Measure::Change, -0.1, Some(2003)), Verdict::Passed);
    assert_eq!(verdict(Line, Measure::Change, -0.1, Some(2004)), Verdict::Failure);
    assert_eq!(verdict(Line, Measure::Change, 0.0, None), Verdict::Inactive);
    assert_eq!(verdict(Branch, Measure::Percent, 50.0, None), Verdict::Inactive);
}
