//! The steps that work in a node's workspace, through its agent.

mod artifacts;
mod block_files;
mod charset;
mod cleanup;
mod copy_artifacts;
mod credential_primitives;
mod credentials;
mod data;
pub mod docker;
mod file_primitives;
mod files;
mod fingerprints;
mod git;
mod html_report;
mod junit;
mod mail_files;
mod network;
mod remote;
pub mod reports;
mod sh;
mod ssh_agent;
mod tee;
mod turns;
mod wrappers;

use std::sync::LazyLock;

use regex::Regex;

pub use self::copy_artifacts::{SELECTORS, UPSTREAM_BUILD};
pub use self::credential_primitives::PRIMITIVES as CREDENTIAL_PRIMITIVES;
pub use self::credentials::{own_binding, with_credential_variables};
pub use self::data::read_properties;
pub use self::file_primitives::PRIMITIVES as FILE_PRIMITIVES;
pub use self::files::{Charset, exists, read_text, read_with};
pub use self::git::{GIT_DESCRIPTIONS, checkout_scm, retrieve, scm};
pub use self::mail_files::{Enclosures, with_mail_files};
pub use self::network::PRIMITIVES as NETWORK_PRIMITIVES;
pub use self::sh::quoted;
pub use self::turns::Turns;
use super::Step;
use crate::error::Result;
use crate::runtime::Context;

pub const TABLES: &[&[Step]] = &[
    sh::STEPS,
    files::STEPS,
    cleanup::STEPS,
    data::STEPS,
    artifacts::STEPS,
    copy_artifacts::STEPS,
    fingerprints::STEPS,
    tee::STEPS,
    junit::STEPS,
    git::STEPS,
    credentials::STEPS,
    ssh_agent::STEPS,
    docker::STEPS,
    wrappers::STEPS,
    html_report::STEPS,
    reports::STEPS,
];

/// Fills in `$NAME` and `${NAME}`, as Jenkins's older steps do even between single quotes.
/// A name that `lookup` does not know stays as it is.
pub(super) fn expand_with(
    cx: &mut Context,
    text: &str,
    lookup: impl Fn(&mut Context, &str) -> Result<Option<String>>,
) -> Result<String> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$([A-Za-z0-9_]+|\{[A-Za-z0-9_.]+\})").expect("the pattern is valid"));
    let (mut expanded, mut rest) = (String::new(), 0);
    for reference in REFERENCE.find_iter(text) {
        let value = lookup(cx, reference.as_str().trim_matches(['$', '{', '}']))?;
        expanded.extend([&text[rest..reference.start()], value.as_deref().unwrap_or(reference.as_str())]);
        rest = reference.end();
        cx.spend(1)?;
        cx.check_memory(expanded.len())?;
    }
    Ok(expanded + &text[rest..])
}

fn expand(cx: &mut Context, text: &str) -> Result<String> {
    expand_with(cx, text, |cx, name| cx.env(name))
}
