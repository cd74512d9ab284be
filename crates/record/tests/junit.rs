//! Test reports. What counts as a case, and as a failure, follows Jenkins's JUnit plugin.

use bailey_record::{Limits, Record, TestCase, TestCounts, TestStatus};
use tar::{Builder, Header};
use tempfile::TempDir;

const GOOD: &str = "<testsuite name='g'><testcase classname='G' name='a'/></testsuite>";

fn read(files: &[(&str, &[u8])]) -> bailey_record::Result<(TestCounts, Vec<TestCase>)> {
    let dir = TempDir::new()?;
    let record = Record::open(dir.path(), Limits::default())?;
    for _replay in 0..2 {
        let (mut archive, mut upload) = (Builder::new(Vec::new()), record.upload()?);
        for (path, content) in files {
            let mut header = Header::new_gnu();
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, path, *content)?;
        }
        upload.write(&archive.into_inner()?)?;
        record.set_tests(4, upload, |_| true, &mut |text| text.replace("s3<ret", "****"))?;
    }
    Ok((record.test_counts()?, record.tests()?.collect::<Result<_, _>>()?))
}

fn cases(xml: impl AsRef<[u8]>) -> Vec<TestCase> {
    read(&[("r.xml", xml.as_ref())]).expect("the report is read").1
}

#[test]
fn reports_are_read_in_their_usual_shapes() {
    let bare = "\u{feff}<?xml version='1.0'?>\r\n<testsuite name='s'><testcase name='ok' time='1,200.5'/></testsuite>";
    let nested = r#"<testsuites><testsuite name="outer"><testsuite name="inner">
        <testcase classname="C" name="a &lt; b">
          <failure message="no &amp; no">1 &lt; 2&#33;<![CDATA[ <x>]]></failure><system-out>said</system-out>
        </testcase>
        <testcase name="later"><skipped/></testcase>
        <testcase name="flaky"><flakyFailure>once</flakyFailure></testcase>
    </testsuite></testsuite></testsuites>"#;
    let (counts, cases) =
        read(&[("a.xml", bare.as_bytes()), ("b.xml", nested.as_bytes()), ("c.xml", b"")]).unwrap();
    assert_eq!(counts, TestCounts { passed: 2, failed: 2, skipped: 1 });
    assert_eq!((cases[0].class_name.as_str(), cases[0].seconds), ("s", 1200.5));
    let failed = &cases[1];
    assert_eq!(failed.status, TestStatus::Failed);
    let texts = [&failed.suite, &failed.name, &failed.message, &failed.details, &failed.output];
    assert_eq!(texts, ["inner", "a < b", "no & no", "1 < 2! <x>", "said"]);
    assert_eq!(cases[4].name, "[empty]");
}

#[test]
fn each_case_ends_as_it_does_in_jenkins() {
    for (xml, expected) in [
        ("<testsuite name='s'><error message='m'/><error/></testsuite>", "<init> s Failed m"),
        ("<testsuites name='s'><error/><testcase name='a'/></testsuites>", "s a Passed , <init> s Failed "),
        ("<testsuite name='s' failures='1'><failure/></testsuite>", ""),
        ("<s name='s'><testcase name='a'><failure/><skipped message='m'/></testcase></s>", "s a Skipped m"),
        ("<s name='s'><testcase name='a'><failure/><error message='m'/></testcase></s>", "s a Failed m"),
        ("<s name='s'><other><testcase name='a'/></other></s>", ""),
        ("<?xml version='1.1'?><s name='s'><testcase name='a'>&#27;</testcase></s>", "s a Passed "),
        ("<!DOCTYPE s [<!ENTITY e 'x'>]><s name='s'><testcase name='a'>&e;</testcase></s>", "s a Passed "),
    ] {
        let describe =
            |it: &TestCase| format!("{} {} {:?} {}", it.class_name, it.name, it.status, it.message);
        assert_eq!(Vec::from_iter(cases(xml).iter().map(describe)).join(", "), expected, "{xml}");
    }
}

#[test]
fn a_report_is_read_in_the_encoding_that_it_declares() {
    let xml =
        |encoding| format!("<?xml version='1.0' encoding='{encoding}'?><s><testcase name='größe'/></s>");
    let utf16 = || Vec::from_iter(format!("\u{feff}{}", xml("UTF-16")).encode_utf16());
    for bytes in [
        xml("ISO-8859-1").chars().map(|character| character as u8).collect::<Vec<_>>(),
        utf16().into_iter().flat_map(u16::to_le_bytes).collect(),
        utf16().into_iter().flat_map(u16::to_be_bytes).collect(),
    ] {
        assert_eq!(cases(bytes)[0].name, "größe");
    }
}

#[test]
fn an_unreadable_report_is_one_failed_test_and_drops_no_other() {
    let long_declaration = format!("<?xml version='1.0' encoding='latin1' a='>{}'?><s/>", " ".repeat(300));
    let broken: [(&[u8], &str); 12] = [
        (b"<?xml version='1.0' encoding='UTF-8'?>\n", "ends before its first element"),
        (b"\n", "ends before its first element"),
        (b"<s><testcase name='a'/><testcase>", "ends in the middle"),
        (b"<s><testcase name='b'", "not well-formed"),
        (b"<s><testcase/></t>", "not well-formed"),
        (b"<s><testcase name='a & b'/></s>", "not well-formed"),
        (b"<s>&nbsp;</s>", "not well-formed"),
        (b"<s/><s/>", "outside its root"),
        (b"Segmentation fault", "outside its root"),
        (b"<s><testcase>caf\xe9</testcase></s>", "a byte that its encoding lacks"),
        (b"<s><testcase>\x1b[0m</testcase></s>", "control character"),
        (long_declaration.as_bytes(), "encoding is not known"),
    ];
    for (xml, reason) in broken {
        let (counts, cases) = read(&[("t/bad.xml", xml), ("t/good.xml", GOOD.as_bytes())]).unwrap();
        assert_eq!(counts, TestCounts { passed: 1, failed: 1, skipped: 0 }, "{reason}");
        assert_eq!([&cases[0].class_name, &cases[0].name], ["bad.xml", "[failed-to-read]"]);
        assert!(cases[0].message.contains(reason), "{}", cases[0].message);
    }
}

#[test]
fn a_file_that_is_no_report_at_all_is_named() {
    let error = read(&[("notes.txt", b"Tests run: 3")]).unwrap_err().to_string();
    assert!(error.contains("notes.txt") && error.ends_with("matches too many files"), "{error}");
}

#[test]
fn every_text_is_masked_before_it_is_cut() {
    let (secret, filler) = ("s3&lt;ret", "x".repeat(16 * 1024 - 4));
    let cases = cases(format!(
        "<s name='{secret}'><testcase classname='{secret}' name='{secret}'><error message='{secret}'>{filler}{secret}\
         </error><system-err>s3<![CDATA[<r]]>et</system-err></testcase></s>"
    ));
    let case = &cases[0];
    assert_eq!([&case.suite, &case.class_name, &case.name, &case.message, &case.output], ["****"; 5]);
    assert_eq!(case.details, filler + "****");
}

#[test]
fn the_tries_before_the_last_are_counted_and_leave_the_status_alone() {
    let cases = cases(
        r#"<testsuite name="s">
             <testcase name="flaky">
               <flakyFailure message="first s3&lt;ret">
                 <stackTrace>at one</stackTrace><system-out>noise</system-out>
               </flakyFailure>
               <flakyError message="second"><stackTrace>at two</stackTrace></flakyError>
             </testcase>
             <testcase name="old"><flakyFailure message="first">at one</flakyFailure></testcase>
             <testcase name="broken">
               <failure message="first">at one</failure>
               <rerunFailure message="second"><stackTrace>at two</stackTrace></rerunFailure>
               <rerunError message="third"/>
             </testcase>
           </testsuite>"#,
    );
    let seen: Vec<_> =
        cases.iter().map(|it| (it.status, it.failed_tries, it.message.as_str(), it.details.trim())).collect();
    assert_eq!(
        seen,
        [
            (TestStatus::Passed, 2, "first ****", "at one"),
            (TestStatus::Passed, 1, "first", "at one"),
            (TestStatus::Failed, 2, "first", "at one"),
        ]
    );
}
