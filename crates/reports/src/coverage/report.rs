//! What the readers count, in one form for all formats.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;

use super::{FileCoverage, Metric, Totals};
use crate::{Error, Result};

/// Each takes about 40 bytes.
const MAX_COUNTS: usize = 3_000_000;
/// What a file takes besides its counts and its names, as a number of counts.
const FILE_SIZE: usize = 20;

pub struct Report {
    files: Vec<SourceFile>,
    by_path: HashMap<String, FileId>,
    size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(usize);

pub struct SourceFile {
    pub path: String,
    pub package: String,
    /// Covered and total, by a line's number or by the [`key`] of something else.
    counts: BTreeMap<(Metric, u64), (u32, u32)>,
}

/// Stands for a class, a method or a branch, whose names are not kept.
pub fn key(name: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

impl Report {
    /// `size` is what the step's earlier reports take.
    pub fn after(size: usize) -> Self {
        Self { files: Vec::new(), by_path: HashMap::new(), size }
    }

    pub fn file(&mut self, path: &str, package: &str) -> Result<FileId> {
        if let Some(id) = self.by_path.get(path) {
            return Ok(*id);
        }
        let file = SourceFile { path: path.into(), package: package.into(), counts: BTreeMap::new() };
        self.grow(file.size())?;
        let id = FileId(self.files.len());
        self.files.push(file);
        self.by_path.insert(path.into(), id);
        Ok(id)
    }

    /// From here on, a path that has been seen is another file.
    pub fn start_module(&mut self) {
        self.by_path = HashMap::new();
    }

    pub fn count(&mut self, file: FileId, metric: Metric, key: u64, covered: u32, total: u32) -> Result<()> {
        if covered > total {
            return Err(Error::malformed("it has more covered than there is to cover"));
        }
        let is_new = total > 0 && self.files[file.0].count((metric, key), (covered, total));
        self.grow(is_new.into())
    }

    /// Counts one thing, which has run or has not.
    pub fn mark(&mut self, file: FileId, metric: Metric, key: u64, has_run: bool) -> Result<()> {
        self.count(file, metric, key, has_run.into(), 1)
    }

    /// Those that have any code.
    pub fn into_files(self) -> impl Iterator<Item = SourceFile> {
        self.files.into_iter().filter(|file| !file.counts.is_empty())
    }

    fn grow(&mut self, size: usize) -> Result<()> {
        self.size += size;
        if self.size > MAX_COUNTS {
            return Err(Error::TooLarge("3 million lines, branches and methods"));
        }
        Ok(())
    }
}

impl SourceFile {
    pub fn size(&self) -> usize {
        FILE_SIZE + (self.path.len() + self.package.len()) / 16 + self.counts.len()
    }

    /// The same for two reports of one source.
    pub fn shape(&self) -> u64 {
        self.lines().fold(0, |shape, (number, _)| key((shape, number)))
    }

    pub fn merge(&mut self, other: Self) {
        for (what, count) in other.counts {
            self.count(what, count);
        }
    }

    pub fn finish(self) -> FileCoverage {
        let mut totals = Totals::new();
        for ((metric, _), (covered, total)) in &self.counts {
            let sum = totals.entry(*metric).or_default();
            sum.covered += u64::from(*covered);
            sum.total += u64::from(*total);
        }
        let missed_lines = (self.lines().chunk_by(|(_, has_run)| *has_run).into_iter())
            .filter(|(has_run, _)| !has_run)
            .filter_map(|(_, stretch)| stretch.map(|(number, _)| number).minmax().into_option())
            .collect();
        FileCoverage { path: self.path, package: self.package, totals, reference: None, missed_lines }
    }

    /// Of two counts of one thing the better is kept, since a report does not say which parts ran. True if it is new.
    fn count(&mut self, what: (Metric, u64), (covered, total): (u32, u32)) -> bool {
        let kept = self.counts.entry(what).or_default();
        let is_new = kept.1 == 0;
        *kept = (kept.0.max(covered), kept.1.max(total));
        is_new
    }

    fn lines(&self) -> impl Iterator<Item = (u32, bool)> {
        let lines = self.counts.range((Metric::Line, 0)..=(Metric::Line, u32::MAX.into()));
        lines.map(|((_, number), (covered, _))| (*number as u32, *covered > 0))
    }
}
