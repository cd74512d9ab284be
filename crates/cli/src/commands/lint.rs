//! `bailey lint`: check Jenkinsfiles, and sum up which of them can move to the native engine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use bailey_pipeline::KnownLibraries;
use bailey_syntax::{Code, Diagnostic};
use itertools::Itertools;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::output::{Output, table};

/// Check Jenkinsfiles without running them, and sum up which can move to the native engine
#[derive(clap::Args)]
pub struct Args {
    /// Files, or folders to search for Jenkinsfiles and .groovy files
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The folder of a shared library that the files use, so that its names are checked too
    #[arg(long = "library", value_name = "NAME=FOLDER", value_parser = super::pairs::name_and_value)]
    libraries: Vec<(String, String)>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut libraries = KnownLibraries::default();
    for (name, folder) in args.libraries {
        let files = library_files(Path::new(&folder));
        ensure!(!files.is_empty(), "{folder} is not a shared library: it has nothing in vars/ or src/");
        libraries.names.insert(name);
        libraries.files.extend(files);
    }
    let paths: Vec<_> = args.paths.iter().map(|path| jenkinsfiles(path)).flatten_ok().try_collect()?;
    ensure!(!paths.is_empty(), "found no Jenkinsfile and no .groovy file; name the files to check");

    let report = Report::of(paths.iter().unique().map(|path| check(path, &libraries)).try_collect()?);
    args.output.print(&report, &report)?;
    let has_errors = report.files.iter().flat_map(|file| &file.diagnostics).any(Diagnostic::is_error);
    Ok(if has_errors { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// A file itself, whatever its name, or those in a folder that look like pipeline code.
fn jenkinsfiles(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_searched = |entry: &DirEntry| !matches!(entry.file_name().to_str(), Some(".git" | "node_modules"));
    let is_pipeline = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_about_one =
            [".md", ".txt", ".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending));
        path.is_file() && (name.contains("jenkinsfile") && !is_about_one || name.ends_with(".groovy"))
    };
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched);
    Ok(entries.map_ok(DirEntry::into_path).filter_ok(is_pipeline).try_collect()?)
}

fn library_files(root: &Path) -> BTreeSet<String> {
    let entries = ["vars", "src"].into_iter().flat_map(|folder| WalkDir::new(root.join(folder))).flatten();
    let paths = entries.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
    paths.filter(|path| path.ends_with(".groovy")).collect()
}

fn check(path: &Path, libraries: &KnownLibraries) -> Result<File> {
    let name = path.display().to_string();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;

    // A file of a library can use the rest of that library.
    let mut libraries = libraries.clone();
    let folder = path.ancestors().find(|folder| folder.ends_with("vars") || folder.ends_with("src"));
    libraries.files.extend(folder.and_then(Path::parent).map(library_files).unwrap_or_default());

    let diagnostics = bailey_pipeline::lint(&name, &String::from_utf8_lossy(&bytes), &libraries);
    let verdict = diagnostics.iter().map(Verdict::of).max().unwrap_or(Verdict::Ready);
    Ok(File { path: name, verdict, diagnostics })
}

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It runs as it is.
    Ready,
    /// It starts, and a warning says why it may not finish.
    Review,
    /// It needs a change, or the Jenkins engine.
    Blocked,
}

impl Verdict {
    pub fn of(diagnostic: &Diagnostic) -> Self {
        match diagnostic.code {
            _ if diagnostic.is_error() => Self::Blocked,
            Code::Ignored => Self::Ready,
            _ => Self::Review,
        }
    }
}

#[derive(Serialize)]
struct File {
    path: String,
    verdict: Verdict,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Report {
    files: Vec<File>,
    ready: usize,
    review: usize,
    blocked: usize,
}

impl Report {
    fn of(files: Vec<File>) -> Self {
        let count = |verdict| files.iter().filter(|file| file.verdict == verdict).count();
        Self {
            ready: count(Verdict::Ready),
            review: count(Verdict::Review),
            blocked: count(Verdict::Blocked),
            files,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { files, ready, review, blocked } = self;
        for diagnostic in files.iter().flat_map(|file| &file.diagnostics) {
            writeln!(f, "{diagnostic}\n")?;
        }
        let row = |file: &File| {
            let decisive =
                file.diagnostics.iter().filter(|diagnostic| Verdict::of(diagnostic) == file.verdict);
            [
                file.path.clone(),
                file.verdict.to_string(),
                decisive.map(|diagnostic| diagnostic.code).unique().join(", "),
            ]
        };
        writeln!(f, "{}\n", table(["FILE", "VERDICT", "BECAUSE OF"], files.iter().map(row)))?;
        write!(
            f,
            "{ready} of {} ready for the native engine, {review} to review, {blocked} blocked.",
            files.len()
        )
    }
}
