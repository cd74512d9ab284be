//! Tells a controller that starts after a suspension from one that has only been restarted.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use bailey_record::files;
use serde::{Deserialize, Serialize};

pub const REASON: &str = "The instance was suspended or deleted while this build ran; start it again";
const RETRY: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct Note {
    last_stop: String,
    /// Kept until the next stop, in case the controller restarts before these builds have ended.
    interrupted: BTreeSet<String>,
}

/// The UIDs of the builds that a stop has interrupted, given those that are `running` by the volume.
pub fn interrupted(
    volume: &Path,
    last_stop: Option<String>,
    running: BTreeSet<String>,
) -> io::Result<BTreeSet<String>> {
    let path = volume.join("suspension.json");
    let (last_stop, interrupted) = match (files::read::<Note>(&path)?, last_stop) {
        (Some(note), Some(now)) if note.last_stop != now => (now, running),
        (Some(note), _) => return Ok(note.interrupted),
        (None, Some(now)) => (now, BTreeSet::new()),
        (None, None) => return Ok(BTreeSet::new()),
    };
    let note = Note { last_stop, interrupted };
    let interrupted = note.interrupted.clone();
    if let Err(error) = files::write(&path, &note) {
        // A controller has to start on a full volume too. Without the note, its next start would fail new builds.
        tracing::warn!(%error, "cannot note the instance's last stop yet");
        std::thread::spawn(move || {
            while files::write(&path, &note).is_err() {
                std::thread::sleep(RETRY);
            }
        });
    }
    Ok(interrupted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_builds_from_before_a_stop_are_interrupted_however_often_the_controller_restarts() {
        let volume = tempfile::tempdir().unwrap();
        let start = |stop: &str, running: &[&str]| {
            let running = running.iter().map(|uid| uid.to_string()).collect();
            Vec::from_iter(interrupted(volume.path(), Some(stop.into()), running).unwrap())
        };
        assert!(start("first", &["a"]).is_empty());
        assert!(start("first", &["a"]).is_empty());
        assert_eq!(start("second", &["a"]), ["a"]);
        assert_eq!(start("second", &["a", "b"]), ["a"]);
        assert_eq!(start("third", &["b"]), ["b"]);
    }
}
