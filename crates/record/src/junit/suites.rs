//! Which elements of a report are test cases, and how each one ended.

use std::io::Read;

use crate::xml::{Document, Node, Tag};
use crate::{TestCase, TestStatus};

const ROOTS: [&str; 2] = ["testsuite", "testsuites"];
const MAX_DEPTH: usize = 1024;
/// Each case gets a copy of its suite's name.
const MAX_SUITE_NAME_BYTES: usize = 16 * 1024;

/// Far more than is kept of a text, so that a secret which begins there is whole when it is masked.
const MAX_GATHERED_BYTES: usize = 2 << 20;

pub struct Suites<'a, R> {
    file: &'a str,
    document: Document<R>,
    open: Vec<Element>,
    is_strict: bool,
}

enum Element {
    /// The root, whatever its name, or a `testsuite` in a suite.
    Suite {
        name: Option<String>,
        own: Box<Findings>,
    },
    Case(Box<Findings>),
    /// A child of one of those that says how it ended.
    Verdict,
    /// The first try of a test that passed in a later one. Its trace is a child of it.
    FirstTry,
    Output,
    Other,
}

/// Of several in one case, the last of these counts.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Verdict {
    Failure,
    Error,
    Skipped,
}

struct Findings {
    case: TestCase,
    verdict: Option<Verdict>,
}

impl<'a, R: Read> Suites<'a, R> {
    pub fn new(file: &'a str, document: Document<R>) -> Self {
        Self { file, document, open: Vec::new(), is_strict: false }
    }

    /// Refuses a root of another name than JUnit's two.
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    pub fn next_case(&mut self) -> Result<Option<TestCase>, String> {
        while let Some(node) = self.document.next_node()? {
            match node {
                Node::Start(_) if self.open.len() == MAX_DEPTH => {
                    return Err("it is nested too deeply".into());
                }
                Node::Start(tag)
                    if self.is_strict && self.open.is_empty() && !ROOTS.contains(&&*tag.name) =>
                {
                    return Err("its root element is not <testsuite> or <testsuites>".into());
                }
                Node::Start(tag) => {
                    let element = self.enter(&tag);
                    self.open.push(element);
                }
                Node::Text(text) => self.add_text(&text),
                Node::End => match self.open.pop() {
                    Some(Element::Case(findings)) => return Ok(Some(findings.case)),
                    // Ant reports a class that did not load as an error of its suite.
                    Some(Element::Suite { own, .. }) if own.verdict.is_some() => return Ok(Some(own.case)),
                    _ => {}
                },
            }
        }
        Ok(None)
    }

    fn enter(&mut self, tag: &Tag) -> Element {
        match (self.open.last_mut(), tag.name.as_str()) {
            (None, _) | (Some(Element::Suite { .. }), "testsuite") => suite(tag, self.file),
            (Some(Element::Suite { name, own }), "testcase") => case(tag, &own.case.suite, name.as_deref()),
            (Some(Element::Suite { own: findings, .. } | Element::Case(findings)), "error") => {
                findings.judge(Verdict::Error, tag)
            }
            (Some(Element::Case(findings)), "failure") => findings.judge(Verdict::Failure, tag),
            (Some(Element::Case(findings)), "skipped") => findings.judge(Verdict::Skipped, tag),
            (Some(Element::Case(findings)), "flakyFailure" | "flakyError") => findings.count_flaky_try(tag),
            (Some(Element::Case(findings)), "rerunFailure" | "rerunError") => {
                findings.count_try();
                Element::Other
            }
            (Some(Element::FirstTry), "stackTrace") => Element::Verdict,
            (Some(Element::Suite { .. } | Element::Case(_)), "system-out" | "system-err") => Element::Output,
            _ => Element::Other,
        }
    }

    fn add_text(&mut self, text: &str) {
        match &mut self.open[..] {
            [.., Element::Case(findings), Element::FirstTry, Element::Verdict] => {
                extend(&mut findings.case.details, text);
            }
            [.., Element::Suite { own: findings, .. } | Element::Case(findings), inner] => match inner {
                Element::Verdict => extend(&mut findings.case.details, text),
                // Older versions of Surefire have no element for the trace.
                Element::FirstTry if !findings.case.details.is_empty() || !text.trim().is_empty() => {
                    extend(&mut findings.case.details, text);
                }
                Element::Output => extend(&mut findings.case.output, text),
                _ => {}
            },
            _ => {}
        }
    }
}

impl Findings {
    fn new(tag: &Tag, suite: &str, class_name: &str, name: &str) -> Box<Self> {
        let seconds = tag.attribute("time").and_then(|time| time.replace(',', "").parse::<f64>().ok());
        let case = TestCase {
            suite: suite.into(),
            class_name: class_name.into(),
            name: name.into(),
            seconds: seconds.filter(|seconds| seconds.is_finite()).unwrap_or_default().max(0.0),
            ..TestCase::default()
        };
        Box::new(Self { case, verdict: None })
    }

    fn judge(&mut self, verdict: Verdict, tag: &Tag) -> Element {
        if self.verdict.is_none() {
            self.case.details.clear();
        }
        if Some(verdict) > self.verdict {
            self.verdict = Some(verdict);
            self.case.status =
                if verdict == Verdict::Skipped { TestStatus::Skipped } else { TestStatus::Failed };
            self.case.message = tag.attribute("message").unwrap_or_default().into();
        }
        Element::Verdict
    }

    fn count_try(&mut self) {
        self.case.failed_tries = self.case.failed_tries.saturating_add(1);
    }

    /// As in Jenkins, it leaves the status alone.
    fn count_flaky_try(&mut self, tag: &Tag) -> Element {
        self.count_try();
        if self.case.failed_tries > 1 || self.verdict.is_some() {
            return Element::Other;
        }
        self.case.message = tag.attribute("message").unwrap_or_default().into();
        Element::FirstTry
    }
}

fn extend(gathered: &mut String, text: &str) {
    gathered.push_str(&text[..text.floor_char_boundary(MAX_GATHERED_BYTES.saturating_sub(gathered.len()))]);
}

fn suite(tag: &Tag, file: &str) -> Element {
    let short = |name| tag.attribute(name).filter(|text| text.len() <= MAX_SUITE_NAME_BYTES);
    let name = short("name");
    let title = match (short("package"), name) {
        (_, None) => format!("({file})"),
        (None | Some(""), Some(name)) => name.into(),
        (Some(package), Some(name)) => format!("{package}.{name}"),
    };
    let own = Findings::new(tag, &title, "<init>", name.unwrap_or_default());
    Element::Suite { name: name.map(String::from), own }
}

fn case(tag: &Tag, suite_title: &str, suite_name: Option<&str>) -> Element {
    let name = tag.attribute("name").unwrap_or_default();
    let class = tag.attribute("classname").or(suite_name);
    Element::Case(Findings::new(tag, suite_title, class.unwrap_or_default(), name))
}
