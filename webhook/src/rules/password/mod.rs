//! A Build holds no readable password, and no sealed one that is not its own.

use bailey_api::Build;
use bailey_api::policy::{Rule, Violations};
use bailey_api::sealing::{PASTED, is_sealed};
use serde_json::Value;

use super::Case;
use crate::facts::Facts;
use crate::passwords;
use crate::request::{Change, Request};

/// What is wrong with a request as it was sent. Afterwards, a value that came sealed looks like one that we sealed.
pub fn check_as_sent(request: &Request, facts: &Facts) -> Violations {
    let mut found = Violations::default();
    let change = passwords::change(request).filter(|_| !facts.is_from_controller(request));
    for (slot, value) in change.iter().flat_map(passwords::new_values) {
        found.require(!is_sealed(value), Rule::BuildPassword, slot.field(), PASTED);
    }
    found
}

pub fn check(case: &mut Case, change: &Change<Build>) {
    // A dry run stores nothing, and may be the rehearsal for an instance that has yet to start.
    if case.request.dry_run {
        return;
    }
    for value in passwords::unsealed(change, case.facts) {
        let what = if value.is_password { "is a password" } else { "may be a password" };
        let reason = format_args!(
            "{what}, and could not be sealed; try again once the instance is Ready and upgraded"
        );
        case.found.add(Rule::BuildPassword, value.slot.field(), reason);
    }
}

/// The stored Build, with each readable value that the controller now seals as it will be.
pub fn stored_but_for_sealing(case: &Case, change: &Change<Build>) -> Value {
    let mut stored = case.request.old_object.clone();
    let old = change.old.iter().filter(|_| case.facts.is_from_controller(case.request));
    for (slot, _) in old.flat_map(Build::slots).filter(|(_, value)| !is_sealed(value)) {
        let sealed = change.new.value_in(&slot).filter(|value| is_sealed(value));
        if let Some((field, sealed)) = stored.pointer_mut(&slot.pointer()).zip(sealed) {
            *field = sealed.into();
        }
    }
    stored
}

#[cfg(test)]
mod tests;
