//! Tokens for the build's status, variables and files.

use itertools::Itertools;

use super::syntax::Token;
use super::{Macro, Source};
use crate::BuildResult::{Aborted, Failure, NotBuilt, Success, Unstable};
use crate::Cause;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::notify::history::{Found, History};
use crate::steps::workspace::{Charset, exists, read_with};

pub const MACROS: &[Macro] = &[
    Macro { names: &["BUILD_STATUS"], params: &[], source: Source::History(status) },
    Macro { names: &["BUILD_CAUSE", "CAUSE"], params: &[], source: Source::Build(causes) },
    Macro { names: &["BUILD_USER"], params: &[], source: Source::Build(user) },
    Macro { names: &["ENV"], params: &["var", "default"], source: Source::Build(variable) },
    Macro { names: &["GIT_REVISION"], params: &["length"], source: Source::Build(revision) },
    Macro {
        names: &["BUILD_NUMBER", "BUILD_URL", "JENKINS_URL", "PROJECT_DISPLAY_NAME", "JOB_DESCRIPTION"],
        params: &[],
        source: Source::Build(|cx, token| {
            let name = if token.name == "PROJECT_DISPLAY_NAME" { "JOB_BASE_NAME" } else { &token.name };
            Ok(cx.build.inputs.env.get(name).cloned().unwrap_or_default())
        }),
    },
    Macro { names: &["TRIGGER_NAME"], params: &[], source: Source::Build(|_, _| Ok("Always".into())) },
    Macro {
        names: &["FILE"],
        params: &["path", "fileNotFoundMessage", "maxLines", "charSet"],
        source: Source::Template(file),
    },
];

fn status(history: &History, _: &Token) -> Found<String> {
    let mut earlier = history.earlier().filter_map(|build| build.result);
    let status = match (history.own.result, earlier.next()) {
        (None, _) => "SUCCESS",
        (Some(Success), Some(Unstable | Failure)) => "Fixed",
        (Some(Success), _) => "Successful",
        (Some(Unstable), Some(Unstable)) => "Still Unstable",
        (Some(Unstable), Some(Failure | NotBuilt | Aborted))
            if earlier.find(|result| *result <= Unstable) == Some(Unstable) =>
        {
            "Still unstable"
        }
        (Some(Unstable), _) => "Unstable",
        (Some(Failure), Some(Failure)) => "Still Failing",
        (Some(Failure), _) => "Failure",
        (Some(NotBuilt), _) => "Not Built",
        (Some(Aborted), _) => "Aborted",
    };
    Ok(status.into())
}

fn causes(cx: &mut Context, _: &Token) -> Result<String> {
    let causes = &cx.build.inputs.causes;
    Ok(if causes.is_empty() { "N/A".into() } else { causes.iter().map(Cause::description).join(", ") })
}

fn user(cx: &mut Context, _: &Token) -> Result<String> {
    let name = |cause: &Cause| if let Cause::User(name) = cause { Some(name.clone()) } else { None };
    Ok(cx.build.inputs.causes.iter().find_map(name).unwrap_or_else(|| "Unknown".into()))
}

fn variable(cx: &mut Context, token: &Token) -> Result<String> {
    let value = cx.env(required(token, "var")?)?;
    Ok(value.unwrap_or_else(|| token.text("default").unwrap_or_default().into()))
}

fn revision(cx: &mut Context, token: &Token) -> Result<String> {
    let commit = cx.env("GIT_COMMIT")?.or(cx.build.inputs.scm.as_ref().map(|scm| scm.commit.clone()));
    Ok(commit.unwrap_or_default().chars().take(token.count("length").unwrap_or(usize::MAX)).collect())
}

fn file(cx: &mut Context, token: &Token) -> Result<String> {
    let path = required(token, "path")?;
    if !exists(cx, path)? {
        return Ok(token
            .text("fileNotFoundMessage")
            .unwrap_or("ERROR: File '%s' does not exist")
            .replace("%s", path));
    }
    let charset = Charset::named(token.text("charSet").unwrap_or_default())?;
    let text = read_with(cx, path, move |bytes| charset.decode_document(bytes))?;
    cx.reserve(text.len())?;
    Ok(text.lines().take(token.count("maxLines").filter(|count| *count > 0).unwrap_or(usize::MAX)).join("\n"))
}

fn required<'a>(token: &'a Token, name: &str) -> Result<&'a str> {
    token.required(name).map_err(Error::failure)
}
