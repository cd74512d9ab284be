//! A Build that runs an earlier one again: from one of its stages, or with edits.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BuildSpec, Cause, Problems, script};

const MAX_EDIT_BYTES: usize = 512 * 1024;
const MAX_STAGE_BYTES: usize = 1024;
/// Where a library has its files.
pub const LIBRARY_FOLDERS: [&str; 3] = ["vars", "src", "resources"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restart {
    /// The number of a finished build of the same Pipeline and branch.
    pub build: i64,
    /// The top-level stage to start at.
    pub stage: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// The number of a finished build of the same Pipeline and branch.
    pub build: i64,
    /// The Jenkinsfile to run in place of that build's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// Files to run in place of its libraries' own, by `LIBRARY/PATH`, such as `shared/vars/deploy.groovy`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub library_files: BTreeMap<String, String>,
}

/// The library and the path in it that `LIBRARY/PATH` names. A library's name may have slashes too.
pub fn library_and_path(file: &str) -> Option<(&str, &str)> {
    let is_in_folder = |path: &str| {
        path.split_once('/').is_some_and(|(top, rest)| LIBRARY_FOLDERS.contains(&top) && !rest.is_empty())
    };
    let mut splits = file.match_indices('/').map(|(at, _)| (&file[..at], &file[at + 1..]));
    splits.find(|(library, path)| !library.is_empty() && is_in_folder(path))
}

impl BuildSpec {
    /// The number of the build that this one runs again.
    pub fn repeats(&self) -> Option<i64> {
        self.restart.as_ref().map(|it| it.build).or(self.replay.as_ref().map(|it| it.build))
    }

    /// What Jenkins adds to the causes of such a build.
    pub fn rerun_cause(&self) -> Option<Cause> {
        let restart = self.restart.clone().map(|it| Cause::Restart { number: it.build, stage: it.stage });
        restart.or(self.replay.as_ref().map(|it| Cause::Replay { number: it.build }))
    }

    /// Whether it runs code that is not a Pipeline's own, which only job admins may ask for.
    pub fn brings_code(&self) -> bool {
        self.script.is_some() || self.replay.is_some() || self.restart.is_some() && self.pipeline.is_none()
    }
}

pub(crate) fn check(problems: &mut Problems, spec: &BuildSpec) {
    let Some(number) = spec.repeats() else { return };
    let field = if spec.restart.is_some() { "spec.restart" } else { "spec.replay" };
    problems.require(number > 0, format_args!("{field}.build"), "must be the number of an earlier build");
    problems.require(
        spec.restart.is_none() || spec.replay.is_none(),
        "spec",
        "cannot both restart and replay",
    );
    problems.require(
        spec.parameters.is_empty(),
        "spec.parameters",
        format_args!("must be left out, since {field} takes those of the earlier build"),
    );
    problems.require(
        spec.script.is_none(),
        "spec.script",
        "must be left out; an edit goes in spec.replay.script",
    );
    if let Some(Restart { stage, .. }) = &spec.restart {
        problems.require(
            (1..=MAX_STAGE_BYTES).contains(&stage.len()),
            "spec.restart.stage",
            "must name a stage",
        );
    }
    let Some(Replay { script, library_files, .. }) = &spec.replay else { return };
    script.iter().for_each(|text| script::check(problems, "spec.replay.script", text));
    for file in library_files.keys().filter(|file| library_and_path(file).is_none()) {
        let reason =
            format_args!("{file:?} must be a library's name and a path under its vars, src or resources");
        problems.add("spec.replay.libraryFiles", reason);
    }
    problems.require(
        library_files.iter().map(|(file, text)| file.len() + text.len()).sum::<usize>() <= MAX_EDIT_BYTES,
        "spec.replay.libraryFiles",
        format_args!("is over the limit of {} KiB; push the library to a branch", MAX_EDIT_BYTES / 1024),
    );
}
