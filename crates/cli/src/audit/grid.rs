//! Tries every action as every holder of a role, and compares the outcomes with the table.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::StreamExt;
use kube::Config;
use serde::Serialize;

use super::actions::Action;
use super::attempt::Outcome;
use super::finding::{Finding, Verdict};
use super::roles::{Holder, Holders, Role};

const CONCURRENT_ATTEMPTS: usize = 8;

#[derive(Serialize)]
pub struct Row {
    pub action: &'static str,
    /// For each role that someone holds, the worst outcome among its holders.
    pub roles: BTreeMap<Role, Cell>,
}

#[derive(Serialize)]
pub struct Cell {
    #[serde(flatten)]
    pub outcome: Outcome,
    pub verdict: Verdict,
}

pub async fn fill(
    config: &Config,
    actions: &[Action],
    holders: &Holders,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Row>> {
    let mut rows: Vec<_> =
        actions.iter().map(|action| Row { action: action.name, roles: BTreeMap::new() }).collect();
    for (holder, roles) in holders {
        let client = holder.impersonate(config)?;
        let attempts = futures::stream::iter(actions).map(|action| action.attempt.make(&client));
        let outcomes: Vec<_> = attempts.buffered(CONCURRENT_ATTEMPTS).collect().await;
        for ((action, row), outcome) in actions.iter().zip(&mut rows).zip(outcomes) {
            let verdict = judge(action, roles, &outcome);
            findings.extend(finding(action, holder, &outcome, verdict));
            for role in speaks_for(action, roles) {
                if row.roles.get(&role).is_none_or(|cell| cell.verdict < verdict) {
                    row.roles.insert(role, Cell { outcome: outcome.clone(), verdict });
                }
            }
        }
    }
    Ok(rows)
}

/// Someone with several roles may do what any of them may.
fn judge(action: &Action, roles: &BTreeSet<Role>, outcome: &Outcome) -> Verdict {
    let holds_one_of = |listed: &[Role]| listed.iter().any(|role| roles.contains(role));
    match outcome {
        Outcome::Allowed if !holds_one_of(action.granted) && !holds_one_of(action.open) => Verdict::Breach,
        Outcome::Refused { .. } if holds_one_of(action.granted) => Verdict::Unproven,
        Outcome::Unknown { .. } => Verdict::Unproven,
        Outcome::Allowed | Outcome::Refused { .. } => Verdict::Holds,
    }
}

/// What one of a holder's roles permits says nothing about their other roles.
fn speaks_for(action: &Action, roles: &BTreeSet<Role>) -> Vec<Role> {
    let permits = |role: &Role| action.granted.contains(role) || action.open.contains(role);
    let has_permission = roles.iter().any(permits);
    roles.iter().copied().filter(|role| permits(role) || !has_permission).collect()
}

fn finding(action: &Action, holder: &Holder, outcome: &Outcome, verdict: Verdict) -> Option<Finding> {
    let action = action.name;
    let message = match outcome {
        Outcome::Allowed => format!("{holder} may: {action}"),
        Outcome::Refused { layer, .. } => {
            format!("{holder} is refused by {layer}, but should be able to: {action}")
        }
        Outcome::Unknown { error } => format!("{holder} could not try to {action}: {error}"),
    };
    (verdict != Verdict::Holds).then_some(Finding { verdict, message })
}
