//! A way for the host and for effects to speak in the build's log.

use bailey_record::{PodRun, Record, StageId};

use super::journal::EffectId;
use super::secrets::Secrets;

/// Writes one effect's lines to the log, with secrets masked.
#[derive(Clone)]
pub struct Console {
    record: Record,
    effect: EffectId,
    stage: Option<StageId>,
    secrets: Secrets,
}

impl Console {
    pub(super) fn new(record: Record, effect: EffectId, stage: Option<StageId>, secrets: Secrets) -> Self {
        Self { record, effect, stage, secrets }
    }

    /// For a text of the build's that is kept or shown elsewhere, such as in its status.
    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text)
    }

    /// Keeps what is new about a pod with the build. Its texts are masked already.
    pub fn note_pod(&self, news: PodRun) {
        if let Err(error) = self.record.add_to_pod(&PodRun { stage: self.stage, ..news }) {
            tracing::warn!(%error, "cannot write to a build's timeline");
        }
    }

    /// Each line is written once, so that an effect which is resumed does not repeat itself.
    pub fn say(&self, line: &str) {
        if let Err(error) = self.record.log().note_once(self.effect, self.stage, &self.mask(line)) {
            tracing::warn!(%error, "cannot write to a build's log");
        }
    }
}
