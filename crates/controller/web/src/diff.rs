//! How a replay's files differ from those that it replaces.

use std::time::Duration;

use bailey_api::Replay;
use bailey_jobs::reruns::Plan;
use bailey_record::Edit;
use similar::TextDiff;

/// After this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

/// In the unified format, without the two lines that name the file. Line ends make no difference, as to the interpreter.
pub fn unified(edit: &Edit) -> String {
    let [before, after] = [&edit.before, &edit.after]
        .map(|text| text.lines().map(|line| format!("{line}\n")).collect::<String>());
    TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after).unified_diff().to_string()
}

/// The edits of a replay that has yet to run. A library file that the earlier build did not run counts as new.
pub fn planned(plan: &Plan, replay: &Replay) -> bailey_record::Result<Vec<Edit>> {
    let (mut ran, earlier) = (plan.record.library_files()?, plan.record.edits()?);
    ran.extend(earlier.into_iter().map(|edit| (edit.file, edit.before)));
    let edits = replay.library_files.iter().map(|(file, after)| Edit {
        file: file.clone(),
        before: ran.remove(file).unwrap_or_default(),
        after: after.clone(),
    });
    Ok(plan.edit.clone().into_iter().chain(edits).collect())
}
