//! What an audit found, for a person and as JSON.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use itertools::Itertools;
use serde::Serialize;

use super::attempt::Outcome;
use super::bindings::Binding;
use super::finding::{Finding, Verdict};
use super::grid::{Cell, Row};
use super::probe::Flow;
use crate::output;

#[derive(Serialize)]
pub struct Report {
    pub instance: String,
    pub passed: bool,
    pub actions: Vec<Row>,
    pub bindings: Vec<Binding>,
    /// Empty without `--probe`.
    pub network: Vec<Flow>,
    pub findings: Vec<Finding>,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_grid(f)?;
        writeln!(f, "A layer's name means that it refused. A role that nobody holds is left out.\n")?;
        let bindings = self.bindings.iter().map(|binding| {
            let Binding { namespace, name, role, subjects, stray } = binding.clone();
            let name = if stray { format!("{name} (STRAY)") } else { name };
            [namespace.unwrap_or("(cluster)".into()), name, role, subjects.join(", ")]
        });
        writeln!(f, "{}\n", output::table(["NAMESPACE", "BINDING", "ROLE", "SUBJECTS"], bindings))?;
        self.write_network(f)?;
        self.write_findings(f)
    }
}

impl Report {
    fn write_grid(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles: BTreeSet<_> = self.actions.iter().flat_map(|row| row.roles.keys()).collect();
        let width = self.actions.iter().map(|row| row.action.len()).max().unwrap_or_default();
        let mut line = |first: &str, cells: Vec<String>| {
            let widths = roles.iter().map(|role| role.to_string().len().max("PodSecurity".len()));
            let cells = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).join("  ");
            writeln!(f, "{first:width$}  {}", cells.trim_end())
        };
        line("ACTION", roles.iter().map(|role| role.to_string().to_uppercase()).collect())?;
        for row in &self.actions {
            line(
                row.action,
                roles.iter().map(|role| row.roles.get(role).map_or("-".into(), cell_text)).collect(),
            )?;
        }
        Ok(())
    }

    fn write_network(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.network.is_empty() {
            return writeln!(
                f,
                "Whether the cluster enforces NetworkPolicy was not tested; --probe does that.\n"
            );
        }
        let state = |is_open| if is_open { "open".into() } else { "closed".into() };
        let flows = self
            .network
            .iter()
            .map(|flow| [flow.to.into(), state(flow.should_connect), state(flow.connected)]);
        writeln!(f, "{}\n", output::table(["FROM A BUILD POD TO", "POLICY", "FOUND"], flows))
    }

    fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.passed {
            return write!(f, "No breach: the roles of instance {} are kept apart.", self.instance);
        }
        let is_breach = |finding: &Finding| finding.verdict == Verdict::Breach;
        let label = |finding| if is_breach(finding) { "BREACH" } else { "UNPROVEN" };
        let lines = self.findings.iter().map(|finding| [label(finding).into(), finding.message.clone()]);
        let breaches = self.findings.iter().filter(|finding| is_breach(finding)).count();
        let unproven = self.findings.len() - breaches;
        write!(
            f,
            "{}\n\nInstance {} fails. Breaches: {breaches}, unproven: {unproven}.",
            output::columns(lines),
            self.instance
        )
    }
}

fn cell_text(cell: &Cell) -> String {
    match (&cell.outcome, cell.verdict) {
        (_, Verdict::Breach) => "BREACH".into(),
        (Outcome::Allowed, _) => "yes".into(),
        (Outcome::Refused { layer, .. }, Verdict::Holds) => layer.to_string(),
        (Outcome::Refused { .. } | Outcome::Unknown { .. }, _) => "UNPROVEN".into(),
    }
}
