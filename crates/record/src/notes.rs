//! What a build's steps keep besides files: their questions, the checksums of files, and notes for later builds.

use std::collections::BTreeMap;

use crate::{Record, Result};

const FINGERPRINTS: &str = "fingerprints";
const QUESTIONS: &str = "questions";
const NOTES: &str = "notes";

/// What an `input` step has asked.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Question {
    pub id: String,
    pub message: String,
}

impl Record {
    pub fn set_question(&self, step: u64, question: &Question) -> Result<()> {
        self.write_part(QUESTIONS, step, question)
    }

    pub fn questions(&self) -> Result<Vec<Question>> {
        self.read_parts(QUESTIONS)
    }

    /// Each file's path, and its MD5.
    pub fn set_fingerprints(&self, step: u64, fingerprints: &BTreeMap<String, String>) -> Result<()> {
        self.write_part(FINGERPRINTS, step, fingerprints)
    }

    /// The latest of each path.
    pub fn fingerprints(&self) -> Result<BTreeMap<String, String>> {
        Ok(self.read_parts::<BTreeMap<_, _>>(FINGERPRINTS)?.into_iter().flatten().collect())
    }

    pub fn set_note(&self, step: u64, name: &str, text: &str) -> Result<()> {
        self.write_part(NOTES, step, &(name, text))
    }

    /// The first of this name.
    pub fn note(&self, name: &str) -> Result<Option<String>> {
        let notes: Vec<(String, String)> = self.read_parts(NOTES)?;
        Ok(notes.into_iter().find(|(known, _)| known == name).map(|(_, text)| text))
    }
}
