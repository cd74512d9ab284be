//! Changes a resource only if it stays valid.

use std::fmt::Display;

use anyhow::Result;
use bailey_api::Validate;

/// Makes a change unless admission would refuse the outcome, so that one bad setting loses only itself.
pub fn try_change<R: Validate + Clone>(
    resource: &mut R,
    what: impl Display,
    change: impl FnOnce(&mut R),
) -> Result<(), String> {
    let mut changed = resource.clone();
    change(&mut changed);
    changed.validate().map_err(|problems| format!("{what} is left out: {problems}"))?;
    *resource = changed;
    Ok(())
}
