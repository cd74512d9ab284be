//! What a build ran, which a restart or a replay of it starts from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{BuildResult, Record, Result};

const RECIPE: &str = "recipe";
const LIBRARY_FILES: &str = "library-files";
const EDITS: &str = "edits";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recipe {
    /// The top-level stages of a declarative pipeline.
    pub stages: Vec<Outset>,
    /// The commit of each library, by its name.
    pub libraries: BTreeMap<String, String>,
    pub checkouts: Vec<Revision>,
    /// How many of the job's latest builds keep their stashes, if the Jenkinsfile got as far as saying so.
    pub preserved_stashes: Option<usize>,
}

/// How things stood when a top-level stage began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outset {
    pub stage: String,
    pub result: Option<BuildResult>,
    /// Why no build may start from here.
    pub obstacle: Option<String>,
    /// Whether the stage then asked for input.
    #[serde(default)]
    pub has_asked: bool,
}

/// The commit that a step got when it asked a repository for a branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub url: String,
    pub asked: String,
    /// The names of the stages around the step.
    pub stages: Vec<String>,
    pub branch: String,
    pub commit: String,
}

/// What makes a build a repetition of an earlier one of its job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rerun {
    pub number: i64,
    /// The stage that a restart begins at. A replay has none.
    pub stage: Option<String>,
    pub earlier: Recipe,
    /// What a replay runs in place of library files, by `LIBRARY/PATH`.
    pub library_edits: BTreeMap<String, String>,
}

/// A file that a replay ran in place of the one in its commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub file: String,
    pub before: String,
    pub after: String,
}

impl Recipe {
    /// The place among the top-level stages to restart from, or why a build cannot start there.
    pub fn outset(&self, stage: &str) -> Result<usize, String> {
        if self.stages.is_empty() {
            return Err("it ran no stage of a declarative pipeline; use Rebuild or Replay".into());
        }
        let Some(place) = self.stages.iter().position(|outset| outset.stage == stage) else {
            let names = Vec::from_iter(self.stages.iter().map(|outset| format!("'{}'", outset.stage)));
            return Err(format!("it has no top-level stage '{stage}', only {}", names.join(", ")));
        };
        self.stages[place].obstacle.clone().map_or(Ok(place), Err)
    }

    /// What a step in these stages got, or else the last one that asked for the same.
    pub fn revision(&self, url: &str, asked: &str, stages: &[String]) -> Option<&Revision> {
        let mut alike = self.checkouts.iter().filter(|it| it.url == url && it.asked == asked);
        alike.clone().find(|it| it.stages == stages).or_else(|| alike.next_back())
    }
}

impl Record {
    pub fn set_recipe(&self, recipe: &Recipe) -> Result<()> {
        self.write_part(RECIPE, 0, recipe)
    }

    /// A build has one once its Jenkinsfile has ended on the native engine.
    pub fn recipe(&self) -> Result<Option<Recipe>> {
        Ok(self.read_parts(RECIPE)?.pop())
    }

    /// The text of those that ran, by `LIBRARY/PATH`.
    pub fn set_library_files(&self, files: &BTreeMap<String, String>) -> Result<()> {
        self.write_part(LIBRARY_FILES, 0, files)
    }

    pub fn library_files(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.read_parts(LIBRARY_FILES)?.pop().unwrap_or_default())
    }

    /// Keeps the edits of one `source`: the Jenkinsfile, or a library.
    pub fn set_edits(&self, source: u64, edits: &[Edit]) -> Result<()> {
        self.write_part(EDITS, source, &edits)
    }

    pub fn edits(&self) -> Result<Vec<Edit>> {
        Ok(self.read_parts::<Vec<Edit>>(EDITS)?.concat())
    }
}
