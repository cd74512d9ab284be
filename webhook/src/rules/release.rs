//! What a controller of the first release must not be given, while an instance is pinned to it or awaits its upgrade.

use bailey_api::ForgeKind;
use bailey_api::policy::{Rule, Violations};
use serde::Deserialize;

use crate::facts::Facts;
use crate::request::Request;

pub fn needs_current_controller(request: &Request) -> bool {
    let spec = &request.object["spec"];
    match request.plural() {
        // It could list no Pipeline at all if one had a choice that it does not know.
        "pipelines" => matches!(
            ForgeKind::deserialize(&spec["forge"]["type"]),
            Ok(ForgeKind::BitbucketCloud | ForgeKind::BitbucketDataCenter)
        ),
        // It would pass over these fields, and run the whole Pipeline at its latest commit.
        "builds" => request.is_create() && !(spec["restart"].is_null() && spec["replay"].is_null()),
        _ => false,
    }
}

pub fn require_current_controller(facts: &Facts, found: &mut Violations, field: &str) {
    // That release published no key.
    found.require(
        facts.key.is_some(),
        Rule::ValidResource,
        field,
        "needs a controller of this release; wait until it has started, or remove the Instance's pin",
    );
}
