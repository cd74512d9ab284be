//! What `withMaven` keeps when its block ends.
//!
//! Jenkins's plugin has Maven tell it what was made. Here that is whatever has changed in Maven's usual folders.

use bailey_agent::{FileSet, Links, Request};

use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::workspace::artifacts::keep_artifacts;
use crate::steps::workspace::files::file_set;
use crate::steps::workspace::junit;
use crate::steps::{Arguments, Description};
use crate::value::{Map, Value};

const REPORTS: &str = "**/surefire-reports/*.xml, **/failsafe-reports/*.xml, **/target/*/TEST-*.xml";
const PACKAGES: &str = "**/target/*.jar, **/target/*.war, **/target/*.ear, **/target/*.hpi";
/// Test data, and projects that the tests build.
const NOT_RESULTS: &str = "**/target/*classes/, **/target/**/target/, **/src/test/resources/";
const SKIP_TESTS: &str = ".skip-publish-junit-results";
const SKIP_PACKAGES: &str = ".skip-archive-generated-artifacts";

#[derive(Default)]
pub struct Publishers {
    tests: bool,
    packages: bool,
}

impl Publishers {
    pub fn of(args: &Arguments) -> Result<Self> {
        let tests = match args.text("publisherStrategy").as_str() {
            "" | "IMPLICIT" => true,
            "EXPLICIT" => false,
            other => {
                return Err(Error::argument(format!(
                    "publisherStrategy is IMPLICIT or EXPLICIT, not '{other}'"
                )));
            }
        };
        let mut publishers = Self { tests, packages: false };
        for option in args.list("options") {
            let name = Description::of(&option, "a publisher, such as junitPublisher()")?.name;
            let settings = option.as_map().cloned().unwrap_or_default();
            let is_enabled = !is_on(&settings, "disabled");
            match name.as_str() {
                "junitPublisher" => publishers.tests = is_enabled,
                "artifactsPublisher" => {
                    publishers.packages = is_enabled && !is_on(&settings, "archiveFilesDisabled");
                }
                _ if is_enabled && let Some(setting) = threshold(&settings) => {
                    return Err(Error::argument(format!(
                        "withMaven does not run {name}, so its {setting} cannot decide the result. \
                         Have Maven check that, or use `engine: Jenkins`."
                    )));
                }
                _ => {}
            }
        }
        Ok(publishers)
    }

    /// `stamped` is a folder whose files were written just before the block, by the node's own clock.
    pub fn publish(&self, cx: &mut Context, stamped: &str) -> Result<()> {
        if !self.tests && !self.packages {
            return Ok(());
        }
        let (list, dir) = (Request::List { dir: stamped.into() }, cx.workspace()?.dir);
        let (began, skips_tests, skips_packages) = cx.on_agent("withMaven", async move |mut remote| {
            let began = remote.list(list).await?.first().map(|file| file.modified_millis);
            let skips_tests = remote.exists(&format!("{dir}/{SKIP_TESTS}")).await?;
            Ok((began, skips_tests, remote.exists(&format!("{dir}/{SKIP_PACKAGES}")).await?))
        })?;
        let made = |cx: &Context, pattern| {
            file_set(cx, pattern).map(|files| FileSet { excludes: NOT_RESULTS.into(), ..files })
        };
        if self.tests && !skips_tests {
            let (_, counts) = junit::record(cx, made(cx, REPORTS)?, began)?;
            if counts.total() > 0 {
                cx.log(&format!("[withMaven] Recorded the results of {} tests", counts.total()))?;
            }
            junit::mark(cx, counts, true, true)?;
        }
        if self.packages && !skips_packages {
            let count = keep_artifacts(cx, made(cx, PACKAGES)?, Links::Follow)?;
            cx.log(&format!("[withMaven] Archived {count} package(s)"))?;
        }
        Ok(())
    }
}

fn is_on(settings: &Map, name: &str) -> bool {
    settings.get(name).is_some_and(|value| value.to_string() == "true")
}

/// A setting with which a publisher would fail a build in Jenkins, or make it unstable.
fn threshold(settings: &Map) -> Option<Value> {
    let decides = |name: &str| {
        ["failed", "unstable", "changeBuildStatus", "qualityGate"].iter().any(|start| name.starts_with(start))
    };
    let mut given = settings.entries().into_iter().filter(|(_, value)| value.is_true());
    given.find(|(name, _)| name.as_str().is_some_and(decides)).map(|(name, _)| name)
}
