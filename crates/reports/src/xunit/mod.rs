//! The reports of test tools other than JUnit, whose cases become a build's ordinary test results.

mod cpp;
mod dotnet;
mod thresholds;

use std::io::Read;

use bailey_record::{TestCase, TestResults, TestStatus};

pub use self::thresholds::{Limits, Threshold, judge};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Format {
    BoostTest,
    CppUnit,
    CTest,
    GoogleTest,
    JUnit,
    MSTest,
    NUnit2,
    NUnit3,
    PHPUnit,
    QtTest,
    #[strum(to_string = "xUnit.net")]
    XUnitDotNet,
}

/// Where a reader puts what it finds.
type Sink<'a> = &'a mut dyn FnMut(TestCase) -> Result<()>;

/// A report that cannot be read adds nothing.
pub fn read(format: Format, name: &str, content: impl Read, results: &mut TestResults) -> Result<()> {
    let outcome = results.all_or_none(|results| {
        let sink = &mut |case| Ok(results.keep(case)?);
        match format {
            Format::BoostTest => cpp::boost(content, sink),
            Format::CppUnit => cpp::cppunit(content, sink),
            Format::CTest => cpp::ctest(content, sink),
            Format::GoogleTest => cpp::googletest(content, sink),
            Format::QtTest => cpp::qt(content, sink),
            Format::MSTest => dotnet::mstest(content, sink),
            Format::NUnit2 => dotnet::nunit(content, "test-results", sink),
            Format::NUnit3 => dotnet::nunit(content, "test-run", sink),
            Format::XUnitDotNet => dotnet::xunit(content, sink),
            Format::JUnit | Format::PHPUnit => {
                results.add_strict_junit(name, content)?.map(Error::Malformed).map_or(Ok(()), Err)
            }
        }
    });
    outcome.map_err(|error| error.in_file(name, format))
}

fn case(class: &str, name: &str, status: TestStatus, seconds: Option<f64>) -> TestCase {
    TestCase {
        suite: class.into(),
        class_name: class.into(),
        name: name.into(),
        seconds: seconds.filter(|seconds| seconds.is_finite()).unwrap_or_default().max(0.0),
        status,
        ..TestCase::default()
    }
}

/// The class and the test in a name such as `Shop.Cart.Weighs(1.5)`.
fn split<'a>(full_name: &'a str, separator: &str) -> (&'a str, &'a str) {
    let before_arguments = full_name.split('(').next().unwrap_or_default();
    match before_arguments.rfind(separator) {
        Some(at) => (&full_name[..at], &full_name[at + separator.len()..]),
        None => ("", full_name),
    }
}
