//! The stage tree, kept as a list of events so that a change costs one short write.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{BuildResult, Record, Result, lines};

const STAGES: &str = "stages.jsonl";

/// Chosen by the writer: the same after a restart, and rising in the order that stages start.
pub type StageId = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub id: StageId,
    pub parent: Option<StageId>,
    pub name: String,
    /// Whether it runs beside its siblings.
    pub parallel: bool,
    pub state: StageState,
    pub started: Timestamp,
    pub finished: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StageState {
    Running,
    Skipped,
    Finished(BuildResult),
}

#[derive(Serialize, Deserialize)]
enum Event {
    Started(Stage),
    Ended { id: StageId, state: StageState, at: Timestamp },
}

impl Record {
    /// Starting a stage again changes nothing.
    pub fn start_stage(
        &self,
        id: StageId,
        parent: Option<StageId>,
        name: &str,
        parallel: bool,
    ) -> Result<()> {
        let (state, started) = (StageState::Running, Timestamp::now());
        let stage = Stage { id, parent, name: name.into(), parallel, state, started, finished: None };
        self.add_event(&Event::Started(stage))
    }

    /// Ending a stage again changes its state, but not its time.
    pub fn end_stage(&self, id: StageId, state: StageState) -> Result<()> {
        self.add_event(&Event::Ended { id, state, at: Timestamp::now() })
    }

    /// Keeps a stage that ran elsewhere, with its own times.
    pub fn copy_stage(&self, stage: &Stage) -> Result<()> {
        self.add_event(&Event::Started(stage.clone()))?;
        stage
            .finished
            .map_or(Ok(()), |at| self.add_event(&Event::Ended { id: stage.id, state: stage.state, at }))
    }

    /// The stages that have started, by id.
    pub fn stages(&self) -> Result<Vec<Stage>> {
        let mut stages = BTreeMap::new();
        for event in lines::read(&self.dir.join(STAGES))? {
            match event? {
                Event::Started(stage) => {
                    stages.entry(stage.id).or_insert(stage);
                }
                Event::Ended { id, state, at } => {
                    stages.entry(id).and_modify(|stage| {
                        stage.state = state;
                        stage.finished.get_or_insert(at);
                    });
                }
            }
        }
        Ok(stages.into_values().collect())
    }

    fn add_event(&self, event: &Event) -> Result<()> {
        let path = self.dir.join(STAGES);
        lines::append(&path, event)?;
        self.unsynced.lock().insert(path);
        Ok(())
    }
}

impl Stage {
    /// Its name, or for a cell of a matrix only the values of its axes.
    pub fn short_name(&self) -> String {
        let Some(axes) = self.name.strip_prefix("Matrix - ").and_then(|axes| axes.strip_suffix('\'')) else {
            return self.name.clone();
        };
        axes.split("', ").map(|axis| axis.split_once(" = '").map_or(axis, |(_, value)| value)).join(", ")
    }
}

/// A stage, then the stages that it is in, outwards. `stages` is sorted by id.
pub fn ancestry(stages: &[Stage], id: Option<StageId>) -> impl Iterator<Item = &Stage> {
    let find = |id: Option<StageId>| Some(&stages[stages.binary_search_by_key(&id?, |stage| stage.id).ok()?]);
    std::iter::successors(find(id), move |stage| find(stage.parent.filter(|parent| *parent < stage.id)))
}

/// The names that lead to a stage. A branch and the stage of the same name in it count once.
pub fn stage_path(stages: &[Stage], id: Option<StageId>) -> Vec<String> {
    let inside_out = Vec::from_iter(ancestry(stages, id).map(|stage| stage.name.clone()).dedup());
    inside_out.into_iter().rev().collect()
}
