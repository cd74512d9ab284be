//! The part of a log that a page shows. What it costs does not depend on the size of the log's text.

use std::collections::HashSet;
use std::io;

use bailey_record::{Line, Log, Stage, StageId, ancestry};
use serde::Deserialize;

/// How many lines are shown above one that was linked to.
const CONTEXT_LINES: u64 = 100;
/// Room for what is written while the end of the log is being read.
const SLACK_LINES: usize = 100;
const MAX_TEXT_BYTES: usize = 2 << 20;

/// Where in a log to look. By default, at its end.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Only this stage, and those in it.
    pub stage: Option<StageId>,
    pub from: Option<u64>,
    pub before: Option<u64>,
    /// Around this line.
    pub line: Option<u64>,
    /// Wait until the log is longer than this many bytes.
    pub seen: Option<u64>,
    /// The script asks for the rest of the page, and follows the log by itself.
    pub refresh: bool,
}

#[derive(Default)]
pub struct Window {
    pub lines: Vec<Line>,
    pub has_earlier: bool,
    pub has_later: bool,
    /// The log's size before it was read.
    pub size: u64,
    pub is_complete: bool,
}

impl Window {
    pub fn read(log: &Log, stages: &[Stage], place: Place, count: usize) -> io::Result<Self> {
        let is_inside = |id| ancestry(stages, Some(id)).any(|outer| Some(outer.id) == place.stage);
        let chosen: HashSet<_> = stages.iter().map(|stage| stage.id).filter(|id| is_inside(*id)).collect();
        let wanted =
            |stage: Option<StageId>| place.stage.is_none() || stage.is_some_and(|id| chosen.contains(&id));
        let (is_complete, size) = (log.is_closed(), log.size());

        let (lines, has_later) = match place.from.or(place.line.map(|it| it.saturating_sub(CONTEXT_LINES))) {
            Some(first) => {
                let mut lines = log.lines_of(first, count + 1, wanted)?;
                let fitting = fitting(lines.iter().take(count));
                let has_later = lines.drain(fitting..).len() > 0;
                (lines, has_later)
            }
            None => {
                let before = place.before.unwrap_or(u64::MAX);
                let first = log.rewind(before, count as u64, wanted)?;
                let mut lines = log.lines_of(first, count + SLACK_LINES, wanted)?;
                // What a running build has added beyond these lines comes by following it.
                let has_later = place.before.is_some() || (is_complete && lines.len() == count + SLACK_LINES);
                lines.retain(|line| line.number < before);
                lines.drain(..lines.len() - fitting(lines.iter().rev()));
                (lines, has_later)
            }
        };
        let very_first = log.lines_of(1, 1, wanted)?;
        let has_earlier = very_first.first().zip(lines.first()).is_some_and(|(a, b)| a.number < b.number);
        Ok(Self { lines, has_earlier, has_later, size, is_complete })
    }
}

/// How many of the lines a page has room for.
fn fitting<'a>(lines: impl Iterator<Item = &'a Line>) -> usize {
    lines
        .scan(MAX_TEXT_BYTES, |room, line| room.checked_sub(line.text.len()).map(|left| *room = left))
        .count()
}

#[cfg(test)]
mod tests {
    use bailey_record::Record;

    use super::*;

    /// The first and last line shown of 1,000, and whether there are more on each side.
    fn shown(width: usize, place: Place, count: usize) -> (bool, u64, u64, bool) {
        let folder = tempfile::tempdir().unwrap();
        let record = Record::open(folder.path(), Default::default()).unwrap();
        record.log().append(1, 0, None, format!("{}\n", "x".repeat(width)).repeat(1000).as_bytes()).unwrap();
        let Window { lines, has_earlier, has_later, .. } =
            Window::read(record.log(), &[], place, count).unwrap();
        (has_earlier, lines[0].number, lines.last().unwrap().number, has_later)
    }

    #[test]
    fn windows_meet_without_gap_or_overlap() {
        let end = Place::default();
        assert_eq!(shown(9, end, 300), (true, 701, 1000, false));
        assert_eq!(shown(9, Place { before: Some(701), ..end }, 300), (true, 401, 700, true));
        assert_eq!(shown(9, Place { before: Some(101), ..end }, 300), (false, 1, 100, true));
        assert_eq!(shown(9, Place { from: Some(701), ..end }, 300), (true, 701, 1000, false));
        assert_eq!(shown(9, Place { line: Some(500), ..end }, 300), (true, 400, 699, true));
    }

    #[test]
    fn long_lines_make_a_window_shorter_at_its_far_end() {
        assert_eq!(shown(8192, Place::default(), 1000), (true, 745, 1000, false));
        assert_eq!(shown(8192, Place { from: Some(1), ..Place::default() }, 1000), (false, 1, 256, true));
    }
}
