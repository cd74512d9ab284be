//! The rules of a rollout, as a pure function from a controller's record to its next.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Pace, Tally};

/// A restarted controller that is not ready by then has failed, even if nothing says why.
const START_LIMIT: SignedDuration = SignedDuration::from_mins(10);

/// A later crash is more likely its own team's doing than the update's, and should not hold up everyone.
const WATCH: SignedDuration = SignedDuration::from_mins(10);

/// Where one controller stands. Operators of other versions read it, so it may only grow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// What the controller's pod has been allowed to run.
    pub released: Revision,
    pub stage: Stage,
    /// When it began to wait, to restart or to be watched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub image: String,
    /// A hash of the pod template.
    pub template: String,
    /// A hash of the Instance's own say in the template, which tells its edits from the chart's.
    pub spec: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Current,
    /// Joins the queue once its StatefulSet has taken the new template, so a refusal holds up no other.
    Announced,
    WaitingForIdle,
    WaitingForTurn,
    Halted,
    Restarting,
    /// Came back ready, but halts the rollout if it soon fails while others still wait.
    Watched,
    Failed,
    /// Keeps its old template until it wakes, so that a rollout that has halted by then spares it.
    Asleep,
}

/// What is known of one controller at present.
pub struct Facts {
    pub wanted: Revision,
    pub is_pinned: bool,
    /// Whether it has a StatefulSet, and is not suspended.
    pub should_run: bool,
    pub is_asleep: bool,
    /// Whether the StatefulSet has the wanted template.
    pub is_applied: bool,
    /// Whether its pod is ready, with whichever template.
    pub is_ready: bool,
    /// Whether its pod is ready with the wanted template.
    pub is_updated: bool,
    /// Whether its pod meets an obstacle that time alone will not remove.
    pub is_failing: bool,
    pub is_busy: bool,
    pub now: Timestamp,
}

impl Stage {
    pub fn is_queued(self) -> bool {
        matches!(self, Self::Announced | Self::WaitingForIdle | Self::WaitingForTurn)
    }

    /// Whether the pod is kept on its old template.
    pub fn is_held(self) -> bool {
        self.is_queued() || matches!(self, Self::Halted | Self::Asleep)
    }

    /// Whether the rollout has restarted a controller that was ready, and answers for it.
    pub fn is_on_trial(self) -> bool {
        matches!(self, Self::Restarting | Self::Watched | Self::Failed)
    }
}

impl Record {
    pub fn next(old: Option<&Self>, facts: &Facts, others: &Tally, pace: Pace) -> Self {
        let old = old.filter(|_| facts.should_run);
        let stage = match old {
            None => Stage::Current,
            Some(old) if facts.is_pinned && old.is_edited(facts) => Stage::Current,
            Some(old) if old.released.template == facts.wanted.template => old.once_released(facts, others),
            Some(old) => old.while_outdated(facts, others, pace),
        };
        let released = old.filter(|_| stage.is_held()).map_or(&facts.wanted, |old| &old.released).clone();
        let goes_on = |old: &&Self| {
            old.released == released && (old.stage == stage || old.stage.is_queued() && stage.is_queued())
        };
        let since = old.filter(goes_on).and_then(|old| old.since).unwrap_or(facts.now);
        let is_timed = stage.is_queued() || matches!(stage, Stage::Restarting | Stage::Watched);
        Self { released, stage, since: is_timed.then_some(since) }
    }

    fn while_outdated(&self, facts: &Facts, others: &Tally, pace: Pace) -> Stage {
        let is_edited = self.is_edited(facts);
        let is_only_edited = is_edited && !self.stage.is_held() && self.released.image == facts.wanted.image;
        match self.stage {
            _ if facts.is_asleep => Stage::Asleep,
            // It cannot wait for a turn, but its failure is the update's.
            Stage::Asleep if others.failed.is_none() && !is_edited => Stage::Restarting,
            // Whether an edit cures it remains to be seen. To the chart's next change it is broken already.
            Stage::Restarting | Stage::Failed if !facts.is_ready && is_edited => Stage::Restarting,
            Stage::Restarting | Stage::Failed if !facts.is_ready => Stage::Current,
            _ if is_only_edited => Stage::Current,
            _ if others.failed.is_some() => Stage::Halted,
            // One that is down has nothing to wait for, and its failure would say nothing of the update.
            _ if is_edited || !facts.is_ready => Stage::Current,
            stage if !stage.is_held() || !facts.is_applied => Stage::Announced,
            _ if facts.is_busy && !self.has_lasted(pace.deadline(), facts) => Stage::WaitingForIdle,
            _ if others.restarting >= pace.batch.get() => Stage::WaitingForTurn,
            _ => Stage::Restarting,
        }
    }

    fn once_released(&self, facts: &Facts, others: &Tally) -> Stage {
        match self.stage {
            stage if !stage.is_on_trial() => Stage::Current,
            stage if others.waiting == 0 && (facts.is_updated || stage == Stage::Watched) => Stage::Current,
            Stage::Watched if self.has_lasted(WATCH, facts) => Stage::Current,
            _ if facts.is_updated => Stage::Watched,
            _ if facts.is_failing || self.has_lasted(START_LIMIT, facts) => Stage::Failed,
            stage => stage,
        }
    }

    fn is_edited(&self, facts: &Facts) -> bool {
        self.released.spec != facts.wanted.spec
    }

    fn has_lasted(&self, limit: SignedDuration, facts: &Facts) -> bool {
        self.since.is_some_and(|since| facts.now.duration_since(since) >= limit)
    }
}
