//! Pipelines.

use bailey_api::Pipeline;

use super::release::{needs_current_controller, require_current_controller};
use super::{Case, resource};
use crate::request::Change;

pub fn check(case: &mut Case, change: &Change<Pipeline>) {
    resource::check_namespaced(case, change);
    let forge = |pipeline: &Pipeline| pipeline.spec.forge.as_ref().map(|forge| forge.kind);
    if change.old.as_ref().and_then(forge) != forge(&change.new) && needs_current_controller(case.request) {
        require_current_controller(case.facts, &mut case.found, "spec.forge.type");
    }
}
