//! When a build's steps ran, and what happened to its pods. Nothing depends on it, so no write waits for the disk.

use indexmap::IndexMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Record, Result, StageId, lines};

const STEPS: &str = "timeline/steps.jsonl";
const PODS: &str = "timeline/pods.jsonl";

/// A step that has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepRun {
    pub id: u64,
    pub name: String,
    pub label: Option<String>,
    /// Such as `Jenkinsfile:12`.
    pub place: Option<String>,
    pub stage: Option<StageId>,
    pub started: Timestamp,
    pub finished: Timestamp,
    pub has_failed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodRun {
    pub name: String,
    pub stage: Option<StageId>,
    pub start: Option<PodStart>,
    pub events: Vec<PodEvent>,
    /// The containers that ended before the build was done with them.
    pub deaths: Vec<Death>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PodStart {
    pub requested: Timestamp,
    pub created: Option<Timestamp>,
    pub scheduled: Option<Timestamp>,
    /// When it was ready, or was given up.
    pub ended: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PodEvent {
    pub time: Timestamp,
    pub is_warning: bool,
    pub reason: String,
    pub message: String,
    /// How long it says that an image took to pull.
    pub pull: Option<SignedDuration>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Death {
    pub container: String,
    pub exit_code: i32,
    /// A sentence that names the container.
    pub reason: String,
    pub last_lines: Vec<String>,
}

impl StepRun {
    pub fn took(&self) -> SignedDuration {
        self.finished.duration_since(self.started)
    }
}

impl PodRun {
    /// What its start was spent on, in order. Pulls count as if they came before the containers' starts.
    pub fn phases(&self) -> Vec<(&'static str, SignedDuration)> {
        let Some(PodStart { requested, created, scheduled, ended }) = self.start else { return Vec::new() };
        let (created, scheduled) = (created.unwrap_or(ended), scheduled.unwrap_or(ended));
        let on_node = ended.duration_since(scheduled);
        let pulls = self.events.iter().filter(|event| event.time <= ended).filter_map(|event| event.pull);
        let pulls = pulls.fold(SignedDuration::ZERO, SignedDuration::saturating_add).min(on_node);
        let phases = [
            ("Admission and quota", created.duration_since(requested)),
            ("Scheduling", scheduled.duration_since(created)),
            ("Pulling images", pulls),
            ("Starting containers", on_node - pulls),
        ];
        phases.into_iter().filter(|(_, time)| time.is_positive()).collect()
    }

    /// The first start stands, since a resumed build finds the pod running.
    fn add(&mut self, news: Self) {
        (self.stage, self.start) = (self.stage.or(news.stage), self.start.or(news.start));
        if !news.events.is_empty() {
            self.events = news.events;
        }
        for death in news.deaths {
            self.deaths.retain(|known| known.container != death.container);
            self.deaths.push(death);
        }
    }
}

impl Record {
    pub fn add_step(&self, step: &StepRun) -> Result<()> {
        Ok(lines::append(&self.dir.join(STEPS), step)?)
    }

    /// In the order of their ends. There may be very many.
    pub fn steps(&self) -> Result<impl Iterator<Item = Result<StepRun>> + use<>> {
        // A resumed build repeats its last write.
        let steps = lines::read::<StepRun>(&self.dir.join(STEPS))?;
        Ok(steps.dedup_by(|a, b| matches!((a, b), (Ok(a), Ok(b)) if a.id == b.id)).map(|step| Ok(step?)))
    }

    /// The `count` steps that took longest, the longest first.
    pub fn slowest_steps(&self, count: usize) -> Result<Vec<StepRun>> {
        self.steps()?.process_results(|steps| steps.k_largest_by_key(count, StepRun::took).collect())
    }

    /// Adds what is new about a pod.
    pub fn add_to_pod(&self, news: &PodRun) -> Result<()> {
        Ok(lines::append(&self.dir.join(PODS), news)?)
    }

    pub fn pods(&self) -> Result<Vec<PodRun>> {
        let mut pods = IndexMap::<String, PodRun>::new();
        for news in lines::read::<PodRun>(&self.dir.join(PODS))? {
            let news = news?;
            let name = news.name.clone();
            pods.entry(name.clone()).or_insert(PodRun { name, ..PodRun::default() }).add(news);
        }
        Ok(pods.into_values().collect())
    }
}
