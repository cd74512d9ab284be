//! Hides secrets in output, however the output is cut into chunks.

mod escapes;
mod fields;
mod patterns;
mod shell;
mod spellings;
mod wrapped;

use aho_corasick::BuildError;

use self::patterns::Patterns;
use self::wrapped::{LOOKBEHIND, Unwrapped};

const MASK: &[u8] = b"****";

/// Masks a whole text.
pub fn mask(text: &str, secrets: &[String]) -> Result<String, BuildError> {
    Ok(Masker::new(secrets)?.mask(text))
}

/// Masks a stream. It holds back only the bytes that may be the start of a secret.
#[derive(Clone)]
pub struct Masker {
    patterns: Patterns,
    /// The last few bytes that were released, and all that were not.
    pending: Vec<u8>,
    released: usize,
    /// Where what is written ends, which is after `released` if a mask reaches further.
    written: usize,
}

impl Masker {
    pub fn new(secrets: &[String]) -> Result<Self, BuildError> {
        let spellings = secrets.iter().flat_map(|secret| spellings::of(secret));
        let patterns = Patterns::new(spellings.map(Vec::from).collect())?;
        Ok(Self { patterns, pending: Vec::new(), released: 0, written: 0 })
    }

    /// Masks a text that stands alone.
    pub fn mask(&mut self, text: &str) -> String {
        let mut masked = Vec::new();
        self.pending.extend_from_slice(text.as_bytes());
        self.finish(&mut masked);
        String::from_utf8_lossy(&masked).into()
    }

    pub fn push(&mut self, chunk: &[u8], masked: &mut Vec<u8>) {
        if self.patterns.is_empty() {
            return masked.extend_from_slice(chunk);
        }
        self.pending.extend_from_slice(chunk);
        let unwrapped = Unwrapped::of(&self.pending);
        let across_lines =
            unwrapped.as_ref().and_then(|it| Some(it.place(self.patterns.undecided(&it.text)?)));
        let undecided = self.patterns.undecided(&self.pending).into_iter().chain(across_lines).min();
        let end = undecided.unwrap_or(self.pending.len()).max(self.released);
        self.release(end, unwrapped, masked);

        let forgotten = end.saturating_sub(LOOKBEHIND);
        self.pending.drain(..forgotten);
        (self.released, self.written) = (end - forgotten, self.written - forgotten);
    }

    /// Ends the stream. The next byte starts another.
    pub fn finish(&mut self, masked: &mut Vec<u8>) {
        self.release(self.pending.len(), Unwrapped::of(&self.pending), masked);
        (self.pending, self.released, self.written) = (Vec::new(), 0, 0);
    }

    /// Writes the pending bytes before `end`, with one mask for each run of overlapping secrets.
    fn release(&mut self, end: usize, unwrapped: Option<Unwrapped>, masked: &mut Vec<u8>) {
        let mut found: Vec<_> = self.patterns.find(&self.pending).collect();
        if let Some(it) = &unwrapped {
            found.extend(
                self.patterns.find(&it.text).map(|(start, end)| (it.place(start), it.place(end - 1) + 1)),
            );
        }
        found.retain(|(start, _)| (self.released..end).contains(start));
        found.sort_unstable();
        for (start, end) in found {
            if start >= self.written {
                masked.extend_from_slice(&self.pending[self.written..start]);
                masked.extend_from_slice(MASK);
            }
            self.written = self.written.max(end);
        }
        masked.extend_from_slice(&self.pending[self.written.min(end)..end]);
        self.written = self.written.max(end);
    }
}
