//! Searches for many texts at once.

use std::collections::BTreeSet;
use std::ops::Bound;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError, Input, MatchKind};

/// Beyond this, the automaton that is chosen by default takes megabytes.
const SMALL_BYTES: usize = 2048;

#[derive(Clone)]
pub struct Patterns {
    sorted: BTreeSet<Vec<u8>>,
    /// Finds overlapping patterns too, which keeps it from using SIMD.
    searcher: AhoCorasick,
    /// Skips quickly to the first pattern, and most output has none.
    scout: AhoCorasick,
    /// For each first byte, a bit for each second byte that a pattern has after it, modulo 128.
    openings: Box<[u128; 256]>,
}

impl Patterns {
    pub fn new(sorted: BTreeSet<Vec<u8>>) -> Result<Self, BuildError> {
        let is_large = sorted.iter().map(Vec::len).sum::<usize>() > SMALL_BYTES;
        let mut builder = AhoCorasick::builder();
        let searcher = builder.kind(is_large.then_some(AhoCorasickKind::ContiguousNFA)).build(&sorted)?;
        let scout = builder.match_kind(MatchKind::LeftmostFirst).build(&sorted)?;
        let mut openings = Box::new([0; 256]);
        for pattern in &sorted {
            if let [first, second, ..] = pattern[..] {
                openings[usize::from(first)] |= 1 << (second % 128);
            }
        }
        Ok(Self { sorted, searcher, scout, openings })
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// The start and end of every match.
    pub fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (usize, usize)> + 'a {
        let first = self.scout.find(text).map_or(text.len(), |found| found.start());
        let found = self.searcher.find_overlapping_iter(Input::new(text).range(first..));
        found.map(|found| (found.start(), found.end()))
    }

    /// The first place from which the rest of `text` may still grow into a pattern.
    pub fn undecided(&self, text: &[u8]) -> Option<usize> {
        let earliest = text.len().saturating_sub(self.searcher.max_pattern_len());
        (earliest..text.len()).find(|&start| self.may_grow(&text[start..]))
    }

    fn may_grow(&self, tail: &[u8]) -> bool {
        if let [first, second, ..] = *tail
            && self.openings[usize::from(first)] & 1 << (second % 128) == 0
        {
            return false;
        }
        let next = self.sorted.range::<[u8], _>((Bound::Excluded(tail), Bound::Unbounded)).next();
        next.is_some_and(|pattern| pattern.starts_with(tail))
    }
}
