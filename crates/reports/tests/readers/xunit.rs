use bailey_record::BuildResult::{Failure, Unstable};
use bailey_record::TestStatus::{Failed, Passed, Skipped};
use bailey_record::{Record, TestCase, TestCounts};
use bailey_reports::Result;
use bailey_reports::xunit::{self, Format, Limits, Threshold};

use crate::{as_saved, assert_refused, fixture, mask};

// These three follow their makers' descriptions of the formats.
const NUNIT_3: &str = r#"<test-run><test-suite type="TestFixture" name="Cart">
  <test-case name="Adds" classname="Shop.Cart" result="Passed" duration="0.5"/>
  <test-case name="Rounds" classname="Shop.Cart" result="Failed"><failure><message>not 2</message></failure></test-case>
  <test-case name="Ships" classname="Shop.Cart" result="Skipped" label="Ignored"/>
</test-suite></test-run>"#;
const XUNIT: &str = r#"<assemblies><assembly><collection>
  <test name="Shop.Cart.Adds" type="Shop.Cart" result="Pass" time="0.5"/>
  <test name="Shop.Cart.Rounds" type="Shop.Cart" result="Fail"><failure><message>not 2</message></failure></test>
  <test name="Shop.Cart.Ships" type="Shop.Cart" result="Skip"><reason>no courier</reason></test>
</collection></assembly></assemblies>"#;
const TRX: &str = r#"<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
  <UnitTestResult testId="1" testName="Adds" outcome="Passed" resultType="DataDrivenTest"><InnerResults>
    <UnitTestResult testId="1" testName="Adds (1)" outcome="Passed" resultType="DataDrivenDataRow"/>
  </InnerResults></UnitTestResult>
  <UnitTestResult testId="2" testName="Rounds" outcome="Failed" duration="00:01:02.5">
    <Output><ErrorInfo><Message>not 2, s3cret</Message></ErrorInfo></Output>
  </UnitTestResult>
  <UnitTestResult testId="3" testName="Ships" outcome="NotExecuted"/>
</Results><TestDefinitions>
  <UnitTest id="2"><TestMethod className="Shop.Cart, Shop, Version=1.0" name="Rounds"/></UnitTest>
</TestDefinitions></TestRun>"#;

fn read(format: Format, content: impl AsRef<[u8]>) -> Result<(TestCounts, Vec<TestCase>)> {
    let dir = tempfile::tempdir()?;
    let record = Record::open(dir.path(), bailey_record::Limits::default())?;
    let counts = record.write_tests(1, None, &mut mask, |results| {
        xunit::read(format, "report", content.as_ref(), results)
    })?;
    Ok((counts, record.tests()?.collect::<Result<_, _>>()?))
}

#[test]
fn the_counts_are_those_of_each_tool() -> Result<()> {
    // Passed, failed and skipped; and one of the failures, with a part of what is kept of it.
    for (format, report, [passed, failed, skipped], name, why) in [
        (Format::GoogleTest, fixture("googletest.xml"), [1, 1, 2], "Cart Rounds", "Expected equality"),
        (Format::BoostTest, fixture("boost.xml"), [1, 2, 1], "Shop.Cart Throws", "no stock"),
        (Format::CppUnit, fixture("cppunit.xml"), [1, 1, 0], "Cart rounds", "equality assertion failed"),
        (Format::CTest, fixture("ctest.xml"), [1, 1, 1], "projectroot rounds", "1 is not 2"),
        (Format::QtTest, fixture("qtest.xml"), [3, 1, 1], "Cart rounds", "not the same"),
        (Format::PHPUnit, fixture("phpunit.xml"), [1, 1, 1], "CartTest testRounds", "identical to 1"),
        (Format::JUnit, fixture("surefire.xml"), [1, 1, 0], "CartTest broken", "always"),
        (Format::NUnit2, fixture("nunit2.xml"), [2, 2, 1], "Shop.Cart Throws", "no stock"),
        (Format::NUnit3, NUNIT_3.into(), [1, 1, 1], "Shop.Cart Rounds", "not 2"),
        (Format::XUnitDotNet, XUNIT.into(), [1, 1, 1], "Shop.Cart Rounds", "not 2"),
        (Format::MSTest, TRX.into(), [1, 1, 1], "Shop.Cart Rounds", "not 2, ****"),
    ] {
        for content in as_saved(&report) {
            let (counts, cases) = read(format, content)?;
            assert_eq!(counts, TestCounts { passed, failed, skipped }, "{format}");
            let case = cases
                .iter()
                .find(|it| it.status == Failed && format!("{} {}", it.class_name, it.name) == name);
            let kept = case.map(|it| [&*it.message, &it.details, &it.output].concat());
            assert!(kept.is_some_and(|kept| kept.contains(why)), "{format}: {cases:#?}");
        }
    }
    Ok(())
}

#[test]
fn surefires_further_tries_are_counted() -> Result<()> {
    let (_, cases) = read(Format::JUnit, fixture("surefire.xml"))?;
    let seen: Vec<_> = cases.iter().map(|it| (it.status, it.failed_tries, it.message.as_str())).collect();
    assert_eq!(seen, [(Failed, 2, "always"), (Passed, 2, "try 1")]);
    assert!(cases[1].details.starts_with("java.lang.AssertionError: try 1"));
    Ok(())
}

#[test]
fn another_tools_report_is_refused() {
    assert_refused(
        read(Format::NUnit3, fixture("nunit2.xml")),
        "as NUnit3: its root element is not <test-run>",
    );
    assert_refused(read(Format::JUnit, fixture("boost.xml")), "its root element is not <testsuite>");
    assert_refused(read(Format::MSTest, fixture("cppunit.xml")), "it has no <Results>");
    assert_refused(read(Format::CppUnit, TRX), "it has no <SuccessfulTests>");
    assert_refused(read(Format::CTest, "<Site><Build/></Site>"), "it is not Test.xml");
}

#[test]
fn the_first_threshold_that_is_missed_decides() {
    let (counts, previous) =
        (TestCounts { passed: 5, failed: 2, skipped: 1 }, TestCounts { failed: 1, ..<_>::default() });
    let judge = |thresholds: &[Threshold], in_percent| {
        xunit::judge(thresholds, in_percent, counts, previous).map(|it| it.0)
    };
    let (all, new) =
        (|limit| Limits { all: Some(limit), new: None }, |limit| Limits { all: None, new: Some(limit) });
    let unstable = |status, unstable| Threshold { status, unstable, failure: Limits::default() };
    let failure = |status, failure| Threshold { status, failure, unstable: all(0) };
    assert_eq!(
        judge(&[unstable(Failed, all(2)), unstable(Failed, new(1)), unstable(Passed, all(5))], false),
        None
    );
    assert_eq!(judge(&[unstable(Passed, all(6)), failure(Failed, all(0))], false), Some(Unstable));
    assert_eq!(judge(&[failure(Failed, new(0))], false), Some(Failure));
    assert_eq!(judge(&[unstable(Failed, all(25)), unstable(Skipped, all(12))], true), None);
    assert_eq!(judge(&[unstable(Failed, all(24))], true), Some(Unstable));
}
