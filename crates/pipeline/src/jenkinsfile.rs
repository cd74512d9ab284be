//! The main branch of a build: read the Jenkinsfile, set the scene, run it, and report what it threw.

use crate::error::{Error, Exception, Result};
use crate::runtime::Context;
use crate::steps::job;
use crate::{BuildResult, check};

pub fn run(cx: &mut Context) {
    if let Err(Error::Thrown(exception)) = run_script(cx) {
        cx.worsen_build_by(&exception, exception.result, &exception.summary());
        // If the log cannot be written, the build halts with that as its reason.
        cx.report(&exception).ok();
    }
}

fn run_script(cx: &mut Context) -> Result<()> {
    let inputs = cx.inputs();
    let script = cx.parse(&inputs.file_name, &inputs.script)?;
    // Code before `pipeline { }` or `properties` already sees the parameters that those declare.
    let written = bailey_syntax::declared(&script).parameters.into_iter();
    let written = written.map(|parameter| job::written(parameter, cx.build.version));
    cx.declare_parameters(&inputs.declared_parameters.iter().cloned().chain(written).collect::<Vec<_>>())?;
    for library in script
        .libraries
        .iter()
        .map(|library| &*library.value)
        .chain(inputs.implicit_libraries.iter().map(String::as_str))
    {
        cx.load_library(library)?;
    }
    script.libraries_with_changes.iter().try_for_each(|library| cx.add_library_changes(&library.value))?;
    check::before_build(cx, &script)?;
    cx.run_file(script).map(drop)
}

impl Context<'_> {
    /// Writes an exception to the log, with the place that it came from.
    pub fn report(&mut self, exception: &Exception) -> Result<()> {
        self.note_stumble();
        let label = if exception.result == BuildResult::Failure { "ERROR: " } else { "" };
        self.log(&format!("{label}{}", exception.summary()))?;
        exception.site.get().map_or(Ok(()), |site| self.log(&format!("  at {site}")))
    }
}
