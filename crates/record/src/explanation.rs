//! A build's failures, its pods' troubles and its use of time, gathered for a terminal or a program.

use std::fmt::{self, Write};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Failure, PodRun, Record, Result, Stage, StageId, StepRun, stage_path};

const SLOWEST_STEPS: usize = 10;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Explanation {
    pub failures: Vec<Failure>,
    pub pods: Vec<PodRun>,
    pub slowest_steps: Vec<StepRun>,
    pub stages: Vec<Stage>,
}

impl Record {
    pub fn explanation(&self) -> Result<Explanation> {
        Ok(Explanation {
            failures: self.failures()?,
            pods: self.pods()?,
            slowest_steps: self.slowest_steps(SLOWEST_STEPS)?,
            stages: self.stages()?,
        })
    }
}

impl Explanation {
    /// What went wrong, as paragraphs. The cause is last, since that is where a terminal's reader looks.
    pub fn causes(&self) -> String {
        let mut text = String::new();
        let _ = self.write_causes(&mut text);
        text
    }

    pub fn path(&self, stage: Option<StageId>) -> String {
        stage_path(&self.stages, stage).join(" > ")
    }

    fn write_causes(&self, out: &mut String) -> fmt::Result {
        for pod in &self.pods {
            for event in pod.events.iter().filter(|event| event.is_warning) {
                writeln!(out, "\nKubernetes warned of pod {}: {}", pod.name, event.message)?;
            }
            for death in &pod.deaths {
                writeln!(out, "\nIn pod {}, {}", pod.name, death.reason)?;
                death.last_lines.iter().try_for_each(|line| writeln!(out, "  | {line}"))?;
            }
        }
        for failure in self.failures.iter().rev() {
            let step = failure.step.iter().chain(&failure.label).join(": ");
            let verb = if failure.is_caught { "Caught" } else { "Cause" };
            writeln!(out, "\n{verb}: {}", failure.message.lines().next().unwrap_or_default())?;
            let places = failure.places.iter().map(|place| ("at", format!("{place}: {}", place.text)));
            for (name, text) in
                [("step", step), ("stage", self.path(failure.stage))].into_iter().chain(places)
            {
                if !text.is_empty() {
                    writeln!(out, "  {name:5} {text}")?;
                }
            }
            failure.output.iter().try_for_each(|line| writeln!(out, "  | {line}"))?;
        }
        Ok(())
    }
}
