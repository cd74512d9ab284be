//! How much of the code the tests ran.

mod cobertura;
mod gates;
mod jacoco;
mod lcov;
mod model;
mod report;

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use itertools::Itertools;

pub use self::gates::{Measure, Rule};
pub use self::model::{CoverageSummary, Covered, FileCoverage, Metric, Totals};
use self::report::{Report, SourceFile};
use crate::{Cleaner, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Format {
    #[strum(to_string = "JaCoCo XML")]
    Jacoco,
    #[strum(to_string = "Cobertura XML")]
    Cobertura,
    #[strum(to_string = "LCOV")]
    Lcov,
}

/// Adds up the reports of one step.
pub struct Collector<'a> {
    cleaner: Cleaner<'a>,
    is_wanted_class: &'a dyn Fn(&str) -> bool,
    /// By path and by shape, since two modules may each have their own `src/index.js`.
    files: BTreeMap<(String, u64), SourceFile>,
    size: usize,
}

impl<'a> Collector<'a> {
    pub fn new(cleaner: Cleaner<'a>) -> Self {
        Self { cleaner, is_wanted_class: &|_| true, files: BTreeMap::new(), size: 0 }
    }

    /// Takes only some of JaCoCo's classes, each of which is named as in `shop/Cart.class`.
    pub fn with_classes(self, is_wanted_class: &'a dyn Fn(&str) -> bool) -> Self {
        Self { is_wanted_class, ..self }
    }

    /// A report that cannot be read adds nothing.
    pub fn read(&mut self, format: Format, name: &str, content: impl Read) -> Result<()> {
        let mut report = Report::after(self.size);
        let outcome = match format {
            Format::Jacoco => jacoco::read(content, &mut report, self.is_wanted_class),
            Format::Cobertura => cobertura::read(content, &mut report),
            Format::Lcov => lcov::read(content, &mut report),
        };
        outcome.map_err(|error| error.in_file(name, format))?;
        for mut file in report.into_files() {
            (file.path, file.package) = (self.cleaner.path(&file.path), self.cleaner.path(&file.package));
            let key = (file.path.clone(), file.shape());
            if let Some(earlier) = self.files.remove(&key) {
                self.size -= earlier.size();
                file.merge(earlier);
            }
            self.size += file.size();
            self.files.insert(key, file);
        }
        Ok(())
    }

    /// The files, sorted by path.
    pub fn finish(self) -> Vec<FileCoverage> {
        self.files.into_values().map(SourceFile::finish).collect()
    }
}

pub fn totals(files: &[FileCoverage]) -> Totals {
    let (mut totals, mut packages) = (Totals::new(), HashMap::<&str, bool>::new());
    let mut add = |metric, covered, total| {
        let sum = totals.entry(metric).or_default();
        *sum = Covered { covered: sum.covered + covered, total: sum.total + total };
    };
    for file in files {
        file.totals.iter().for_each(|(metric, count)| add(*metric, count.covered, count.total));
        let has_run = file.totals.values().any(|count| count.covered > 0);
        add(Metric::File, has_run.into(), 1);
        *packages.entry(&file.package).or_default() |= has_run;
    }
    packages.into_values().for_each(|has_run| add(Metric::Package, has_run.into(), 1));
    totals
}

/// Notes on each file what it had in the reference build, unless several there have its path.
pub fn compare(files: &mut [FileCoverage], reference: Vec<FileCoverage>) {
    let earlier = reference.into_iter().map(|file| (file.path, file.totals)).into_group_map();
    for file in files {
        file.reference = earlier.get(&file.path).and_then(|all| all.iter().exactly_one().ok()).cloned();
    }
}
