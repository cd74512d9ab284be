//! A JENKINS_HOME folder. Nothing in `secrets/` or `users/` is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bailey_config_xml::{Element, Kind};
use itertools::Itertools;

use super::super::global::OTHER_FILES;
use super::{Item, Jenkins, MAX_BYTES, Selection, decode, require_shallow};
use crate::commands::import::names::join;
use crate::output::explain;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

pub fn read(home: &Path, selection: &Selection) -> Result<Jenkins> {
    ensure!(
        home.join("jobs").is_dir(),
        "{} is not a Jenkins home: it has no folder jobs that can be read",
        home.display()
    );
    let mut walk = Walk { selection, seen: BTreeSet::new(), jenkins: Jenkins::default() };
    walk.folder(home, "")?;
    let mut jenkins = walk.jenkins;
    let read = |name: &str| {
        let path = home.join(name);
        if path.exists() { xml(&path).map_err(|error| explain(&error)) } else { Ok(Element::default()) }
    };
    match read("config.xml") {
        Ok(config) => jenkins.config = config,
        Err(error) => jenkins.unknown_access = Some(format!("the import {error}")),
    }
    let mut optional = |name: &str| read(name).map_err(|error| jenkins.gaps.push(error)).unwrap_or_default();
    jenkins.credentials.read_store(&optional("credentials.xml"), "");
    jenkins.other_files = OTHER_FILES.map(|file| optional(file.name)).into();
    jenkins.libraries = ["GlobalLibraries", "GlobalUntrustedLibraries"]
        .map(|class| optional(&format!("org.jenkinsci.plugins.workflow.libs.{class}.xml")))
        .into();
    let agents = entries(&home.join("nodes")).unwrap_or_default().into_iter().filter(|path| path.is_dir());
    jenkins.agents = agents
        .filter_map(|path| Some(optional(&format!("nodes/{}/config.xml", path.file_name()?.to_str()?))))
        .collect();
    jenkins.plugins =
        entries(&home.join("plugins")).iter().flatten().filter_map(|path| plugin(path)).collect();
    Ok(jenkins)
}

struct Walk<'a> {
    selection: &'a Selection,
    /// Links can lead in a circle.
    seen: BTreeSet<PathBuf>,
    jenkins: Jenkins,
}

impl Walk<'_> {
    fn folder(&mut self, path: &Path, folder: &str) -> Result<()> {
        require_shallow(folder)?;
        let jobs = path.join("jobs");
        ensure!(self.seen.insert(jobs.canonicalize()?), "it is a link to a folder that was already read");
        for path in entries(&jobs)?.iter().filter(|path| !path.is_file()) {
            let config = xml(&path.join("config.xml"));
            let own = config.as_ref().ok().and_then(|it| it.value("properties/ProjectNameProperty/name"));
            let full_name = join(folder, &own.map_or_else(|| name_on_disk(path), Into::into));
            if !self.selection.reaches(&full_name) {
                continue;
            }
            let within = if path.join("jobs").exists() { self.folder(path, &full_name) } else { Ok(()) };
            let is_multibranch = config.as_ref().is_ok_and(|config| Kind::of(config) == Kind::Multibranch);
            self.jenkins.items.push(Item {
                full_name,
                config: within.and(config),
                next_build_number: next_build_number(path),
                branches: if is_multibranch { branches(path) } else { BTreeMap::new() },
            });
        }
        Ok(())
    }
}

fn branches(project: &Path) -> BTreeMap<String, i32> {
    let branch = |path: &PathBuf| {
        let config = xml(&path.join("config.xml")).unwrap_or_default();
        let name = config.value("properties/BranchJobProperty/branch/head/name");
        Some((name.map_or_else(|| name_on_disk(path), Into::into), next_build_number(path)?))
    };
    entries(&project.join("branches")).iter().flatten().filter_map(branch).collect()
}

/// The folders of branches and repositories have mangled names, and some keep the true one in a file.
fn name_on_disk(path: &Path) -> String {
    let kept = text(&path.join("name-utf8.txt"));
    decode(kept.as_deref().unwrap_or(&path.file_name().unwrap_or_default().to_string_lossy()).trim())
}

/// Never the number of a build that is there, whatever became of the file.
fn next_build_number(job: &Path) -> Option<i32> {
    let builds = entries(&job.join("builds")).unwrap_or_default();
    let after =
        builds.iter().filter_map(|path| path.file_name()?.to_str()?.parse::<i32>().ok()?.checked_add(1));
    after.chain(text(&job.join("nextBuildNumber")).ok().and_then(|text| text.trim().parse().ok())).max()
}

/// The id and version of an enabled plugin, from its archive or its unpacked folder.
fn plugin(path: &Path) -> Option<(String, String)> {
    let manifest = match path.extension().and_then(|ending| ending.to_str()) {
        Some("jpi" | "hpi") if path.is_file() => {
            limited(zip::ZipArchive::new(File::open(path).ok()?).ok()?.by_name(MANIFEST).ok()?)
        }
        _ => text(&path.join(MANIFEST)),
    };
    let manifest = manifest.ok()?;
    let field = |name| manifest.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let (id, version) = field("Short-Name:").zip(field("Plugin-Version:"))?;
    let is_disabled =
        ["jpi", "hpi"].iter().any(|ending| path.with_file_name(format!("{id}.{ending}.disabled")).exists());
    (!is_disabled).then(|| (id.into(), version.into()))
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths: io::Result<Vec<_>> = fs::read_dir(folder).and_then(|all| all.map_ok(|it| it.path()).collect());
    Ok(paths.with_context(|| format!("cannot list {}", folder.display()))?.into_iter().sorted().collect())
}

fn xml(path: &Path) -> Result<Element> {
    let name = path.file_name().unwrap_or_default().display();
    text(path).and_then(|text| Ok(Element::parse(&text)?)).with_context(|| format!("cannot read {name}"))
}

fn text(path: &Path) -> Result<String> {
    ensure!(path.metadata()?.is_file(), "it is not a plain file");
    limited(File::open(path)?)
}

pub fn limited(source: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it is over the limit of {} MiB", MAX_BYTES >> 20);
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}
