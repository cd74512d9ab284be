//! The check as a build makes it, once its libraries are loaded.

use std::collections::BTreeSet;

use bailey_syntax::ast::Script;
use bailey_syntax::{Code, Diagnostic, Diagnostics};

use super::{Checked, KnownLibraries, check, library_name};
use crate::error::{Error, Result};
use crate::runtime::Context;

const MAX_LOGGED_WARNINGS: usize = 20;

/// Fails the build, before any of it runs, if its Jenkinsfile has something that could not. Logs the warnings.
pub fn before_build(cx: &mut Context, script: &Script) -> Result<()> {
    let names = script.libraries.iter().map(|library| library_name(&library.value).to_owned()).collect();
    let libraries = KnownLibraries { files: cx.library_paths(), names, has_implicit: false };
    let Checked { diagnostics, used, ignored } = check(script, &libraries);
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(Diagnostic::is_error);
    if !errors.is_empty() {
        return Err(Error::failure(Diagnostics(errors).to_string()));
    }
    if !ignored.is_empty() {
        cx.log(&format!("Accepted, and without effect here: {}", ignored.join(", ")))?;
    }
    // Whether a library supplies a name will be known for sure in a moment.
    let own =
        warnings.into_iter().filter(|warning| !matches!(warning.code, Code::Ignored | Code::NeedsLibrary));
    for warning in own.chain(errors_in_libraries(cx, used, &libraries)).take(MAX_LOGGED_WARNINGS) {
        cx.log(&format!("Warning: {}:{}: {}", warning.file, warning.line, warning.message))?;
    }
    Ok(())
}

/// In the files that the Jenkinsfile can reach. They only warn, as a library has much that one job never runs.
fn errors_in_libraries(
    cx: &Context,
    mut waiting: BTreeSet<String>,
    libraries: &KnownLibraries,
) -> Vec<Diagnostic> {
    let (mut seen, mut errors) = (waiting.clone(), Vec::new());
    while errors.len() < MAX_LOGGED_WARNINGS
        && let Some(path) = waiting.pop_first()
        && let Some(file) = cx.library_file(&path)
    {
        let name = format!("{}/{path}", file.library);
        match bailey_syntax::parse(&name, &String::from_utf8_lossy(&file.content)) {
            Ok(script) => {
                let Checked { diagnostics, used, .. } = check(&script, libraries);
                errors.extend(diagnostics.into_iter().filter(Diagnostic::is_error));
                waiting.extend(used.into_iter().filter(|path| seen.insert(path.clone())));
            }
            Err(Diagnostics(syntax)) => errors.extend(syntax),
        }
    }
    errors
}
