//! The commit statuses that have yet to reach their forges. They wait on the volume, in `statuses.json`.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use bailey_api::BuildResult;
use bailey_core::{Clock, JobId, Outlook, request_number};
use bailey_store::Kept;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// How long a forge's "no" is put down to a token or an address that someone will mend.
const DENIAL_PATIENCE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Keeps the file from growing for ever where a forge is gone.
const OUTAGE_PATIENCE: SignedDuration = SignedDuration::from_hours(90 * 24);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub job: JobId,
    pub number: i64,
    pub commit: String,
    /// The branch, tag or pull request, for a forge that keeps a commit's statuses apart by those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// None while the build runs.
    pub result: Option<BuildResult>,
    /// Why the commit has no build. The number is then that of the build whose result it takes, or 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<String>,
}

impl Status {
    /// Branch protection names a check, so it must be the same for every pull request.
    pub fn context(&self, check_name: Option<&str>) -> String {
        let is_request = self.job.branch().and_then(request_number).is_some();
        let name = check_name.or(self.job.pipeline()).unwrap_or_default();
        format!("bailey/{name}{}", if is_request { "/pr" } else { "" })
    }

    pub fn description(&self) -> String {
        let build =
            format!("Build #{}: {}", self.number, self.result.map_or("running".into(), |it| it.to_string()));
        match &self.skipped {
            Some(reason) if self.number == 0 => format!("Skipped, as {reason}"),
            Some(reason) => format!("Skipped, as {reason}. {build}"),
            None => build,
        }
    }
}

/// A pause that grows with each failure.
#[derive(Clone, Copy, Debug, Default)]
struct Pause {
    failures: u32,
    until: Timestamp,
}

impl Pause {
    fn lengthen(&mut self, now: Timestamp) {
        self.until = now + LONGEST_PAUSE.min(FIRST_PAUSE * 2u32.pow(self.failures.min(16)));
        self.failures += 1;
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Letter {
    status: Status,
    written: Timestamp,
    /// It gets one try at once, in case the fault is only with other statuses.
    #[serde(skip)]
    is_new: bool,
    #[serde(skip)]
    pause: Pause,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Letters {
    /// At most one for each check of a commit, so that none can overtake another.
    all: Vec<Letter>,
    /// By Pipeline. What keeps one status from its forge mostly keeps all, so they take turns to find out.
    #[serde(skip)]
    lanes: HashMap<String, Pause>,
}

impl Letters {
    fn add(&mut self, status: Status, now: Timestamp) {
        let is_same_check = |other: &Status| {
            other.commit == status.commit
                && other.context(None) == status.context(None)
                && (other.job == status.job || other.branch == status.branch)
        };
        let is_later = |other: &Status| other.job == status.job && other.number > status.number;
        if !self.all.iter().any(|letter| is_same_check(&letter.status) && is_later(&letter.status)) {
            self.all.retain(|letter| !is_same_check(&letter.status));
            self.all.push(Letter { status, written: now, is_new: true, pause: Pause::default() });
        }
    }

    fn next(&self, pipeline: &str) -> Option<(Status, Timestamp)> {
        let own = self.all.iter().filter(|letter| letter.status.job.pipeline() == Some(pipeline));
        let letter = own.min_by_key(|letter| (!letter.is_new, letter.pause.until))?;
        let lane = self.lanes.get(pipeline).filter(|_| !letter.is_new).copied().unwrap_or_default();
        Some((letter.status.clone(), letter.pause.until.max(lane.until)))
    }

    /// Says whether the status is worth another try.
    fn put_off(&mut self, status: &Status, outlook: Outlook, now: Timestamp) -> bool {
        let Some(letter) = self.all.iter_mut().find(|letter| letter.status == *status) else { return true };
        letter.is_new = false;
        letter.pause.lengthen(now);
        if outlook != Outlook::Final {
            self.lanes.entry(status.job.pipeline().unwrap_or_default().into()).or_default().lengthen(now);
        }
        let age = now.duration_since(letter.written);
        match outlook {
            Outlook::Passing | Outlook::RateLimited(_) => age < OUTAGE_PATIENCE,
            Outlook::Denied | Outlook::NotFound => age < DENIAL_PATIENCE,
            Outlook::Final => false,
        }
    }
}

pub struct Outbox {
    letters: Kept<Letters>,
    added: watch::Sender<()>,
    pub(crate) clock: Clock,
}

impl Outbox {
    pub fn open(path: PathBuf, clock: Clock) -> io::Result<Self> {
        Ok(Self { letters: Kept::open(path)?, added: watch::Sender::default(), clock })
    }

    /// It is sent even if the volume does not take it.
    pub(super) fn add(&self, status: Status) -> io::Result<()> {
        let saved = self.letters.change(|letters| letters.add(status, self.clock.now()));
        self.added.send_replace(());
        saved
    }

    /// Leaves a newer status that has taken its place.
    pub(super) fn remove(&self, status: &Status) -> io::Result<()> {
        self.letters.change(|letters| letters.all.retain(|letter| letter.status != *status))
    }

    pub(super) fn put_off(&self, status: &Status, outlook: Outlook) -> bool {
        self.letters.lock().put_off(status, outlook, self.clock.now())
    }

    /// Ends the pause that a Pipeline's statuses share.
    pub(super) fn resume(&self, pipeline: &str) {
        self.letters.lock().lanes.remove(pipeline);
    }

    /// A Pipeline's next status, and when it is due.
    pub(super) fn next(&self, pipeline: &str) -> Option<(Status, Timestamp)> {
        self.letters.lock().next(pipeline)
    }

    /// When the next status is to be sent.
    pub fn next_due(&self) -> Option<Timestamp> {
        self.pipelines().iter().filter_map(|pipeline| Some(self.next(pipeline)?.1)).min()
    }

    pub(super) fn has_failed_for(&self, job: &JobId) -> bool {
        self.letters.lock().all.iter().any(|letter| letter.status.job == *job && letter.pause.failures > 0)
    }

    pub(super) fn pipelines(&self) -> BTreeSet<String> {
        let letters = self.letters.lock();
        letters.all.iter().filter_map(|letter| letter.status.job.pipeline().map(Into::into)).collect()
    }

    pub(super) fn additions(&self) -> watch::Receiver<()> {
        self.added.subscribe()
    }
}

#[cfg(test)]
mod tests {
    use BuildResult::{Failure, Success};

    use super::*;

    const START: Timestamp = Timestamp::constant(1000, 0);

    fn status(branch: &str, number: i64, result: Option<BuildResult>) -> Status {
        Status {
            job: JobId::new("app", Some(branch)),
            number,
            commit: "ab".into(),
            branch: None,
            result,
            skipped: None,
        }
    }

    #[test]
    fn a_check_keeps_only_its_newest_status() {
        let mut letters = Letters::default();
        let (request, latest) = (status("PR-1", 1, None), status("main", 2, Some(Success)));
        for status in
            [request.clone(), status("main", 2, None), latest.clone(), status("main", 1, Some(Failure))]
        {
            letters.add(status, START);
        }
        assert_eq!(
            letters.all.into_iter().map(|letter| letter.status).collect::<Vec<_>>(),
            [request, latest]
        );
    }

    #[test]
    fn two_branches_at_one_commit_share_a_check_unless_the_forge_keeps_them_apart() {
        for (is_apart, count) in [(false, 1), (true, 2)] {
            let mut letters = Letters::default();
            for name in ["main", "release"] {
                letters.add(Status { branch: is_apart.then(|| name.into()), ..status(name, 1, None) }, START);
            }
            assert_eq!(letters.all.len(), count);
        }
    }

    #[test]
    fn a_status_that_fails_waits_longer_each_time_and_holds_up_no_other() {
        let (mut letters, failing) = (Letters::default(), status("main", 1, None));
        letters.add(failing.clone(), START);
        let pauses = [(); 100].map(|()| {
            assert!(letters.put_off(&failing, Outlook::Passing, START));
            letters.next("app").unwrap().1.duration_since(START).as_secs()
        });
        assert_eq!((&pauses[..3], pauses[99]), (&[2, 4, 8][..], 300));
        letters.add(status("PR-1", 1, None), START);
        assert_eq!(letters.next("app").unwrap().0.context(None), "bailey/app/pr");

        let mut is_kept = |outlook, days: i64| {
            letters.put_off(&failing, outlook, START + SignedDuration::from_hours(24 * days))
        };
        assert!(is_kept(Outlook::Passing, 60) && is_kept(Outlook::Denied, 6));
        assert!(!is_kept(Outlook::Denied, 8) && !is_kept(Outlook::Final, 0));
    }

    #[test]
    fn the_statuses_of_a_pipeline_that_is_denied_share_one_pause_and_take_turns() {
        let of_commit = |number: i64| Status { commit: number.to_string(), ..status("main", number, None) };
        let mut letters = Letters::default();
        (0..100).for_each(|number| letters.add(of_commit(number), START));
        let restarted = serde_json::to_value(&letters).unwrap();
        let (mut letters, mut now) = (Letters::deserialize(restarted).unwrap(), START);
        for number in (0..100).chain(0..100) {
            let (status, due) = letters.next("app").unwrap();
            assert_eq!(status.number, number);
            now = now.max(due);
            assert!(letters.put_off(&status, Outlook::Denied, now));
        }
        assert_eq!(letters.next("app").unwrap().1, now + LONGEST_PAUSE);

        letters.add(of_commit(100), now);
        assert_eq!(letters.next("app"), Some((of_commit(100), Timestamp::UNIX_EPOCH)));
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_status_outlives_a_restart_and_the_delivery_of_the_one_that_it_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Outbox::open(folder.path().join("statuses.json"), Clock::System).unwrap();
        let (outbox, pending, done) = (open(), status("main", 1, None), status("main", 1, Some(Success)));
        outbox.add(pending.clone()).unwrap();
        outbox.add(done.clone()).unwrap();
        outbox.remove(&pending).unwrap();
        assert_eq!(open().next("app").unwrap().0, done);
        outbox.remove(&done).unwrap();
        assert_eq!(open().next("app"), None);
    }
}
