//! What is allowed, but may not do what its sender expects.

use bailey_api::{SUSPENDED, Team};
use serde::Deserialize;

use crate::facts::Facts;
use crate::request::Request;

pub fn warnings(request: &Request, facts: &Facts) -> Vec<String> {
    let warning = match request.plural() {
        "instances" => unknown_operator(request, &facts.settings.operators),
        "teams" if !request.is_create() => facts
            .instance
            .as_ref()
            .and_then(|instance| Team::deserialize(&request.object).ok()?.why_members_are_held(instance)),
        _ => None,
    };
    let waits = facts.is_suspended() && matches!(request.plural(), "builds" | "pipelines" | "teams");
    warning.into_iter().chain(waits.then(|| SUSPENDED.into())).collect()
}

fn unknown_operator(request: &Request, operators: &[String]) -> Option<String> {
    let name = request.object["spec"]["operator"].as_str()?;
    (!operators.iter().any(|operator| operator == name)).then(|| {
        format!("spec.operator: nothing will run this, as {name} is not one of: {}", operators.join(", "))
    })
}
