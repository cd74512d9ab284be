//! What people are told of an import.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use kube::ResourceExt;
use serde::Serialize;

use super::job::Verdict;
use super::plan::Plan;
use super::{places, secrets};
use crate::output::table;

const USERS_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Report {
    jobs: Vec<Job>,
    credentials: Vec<Credential>,
    labels: BTreeSet<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Job {
    full_name: String,
    verdict: Verdict,
    file: Option<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Credential {
    id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    folder: String,
    kind: Option<String>,
    used_by: BTreeSet<String>,
    command: Option<String>,
}

impl Report {
    pub fn of(plan: &Plan) -> Self {
        let jobs = plan.jobs.iter().map(|job| Job {
            full_name: job.full_name.clone(),
            verdict: job.verdict,
            file: places::path_of(job, plan),
            notes: fit_to_show(&job.notes),
        });
        let credentials = plan.wanted_credentials().into_iter().map(|wanted| Credential {
            id: wanted.id.into(),
            folder: wanted.folder.into(),
            kind: wanted.credential.kind.clone(),
            used_by: wanted.credential.used_by.clone(),
            command: wanted.command(&plan.instance.name_any()),
        });
        let (labels, notes) = (plan.labels.clone(), fit_to_show(&plan.notes));
        Self { jobs: jobs.collect(), credentials: credentials.collect(), labels, notes }
    }

    fn summary(&self) -> String {
        let count = |verdict| self.jobs.iter().filter(|job| job.verdict == verdict).count();
        format!(
            "{} of {} jobs are ready for the native engine; {} to review, {} unchecked, {} need Jenkins, {} failed.",
            count(Verdict::Ready),
            self.jobs.len(),
            count(Verdict::Review),
            count(Verdict::Unchecked),
            count(Verdict::NeedsJenkins),
            count(Verdict::Failed),
        )
    }

    fn credentials_table(&self) -> String {
        let row = |it: &Credential| {
            let mut users = it.used_by.iter().take(USERS_SHOWN).join(", ");
            if it.used_by.len() > USERS_SHOWN {
                users += &format!(" and {} more", it.used_by.len() - USERS_SHOWN);
            }
            let kind = match (&it.kind, &it.command) {
                (Some(kind), Some(_)) => kind.clone(),
                (Some(kind), None) => format!("{kind}, which Bailey lacks"),
                (None, _) => "unknown".into(),
            };
            [it.id.clone(), it.folder.clone(), kind, users]
        };
        table(["CREDENTIAL TO CREATE", "FOLDER", "KIND", "SEEN IN"], self.credentials.iter().map(row))
    }
}

impl Credential {
    /// Two folders' commands differ only in names that say little, and each needs its own value.
    fn labelled_command(&self) -> Option<String> {
        let label = if self.folder.is_empty() { String::new() } else { format!("  # of {}", self.folder) };
        Some(format!("{}{label}", self.command.as_ref()?))
    }
}

/// Notes quote Jenkins's files and Git's complaints.
fn fit_to_show(notes: &[String]) -> Vec<String> {
    notes.iter().map(|note| secrets::remove_from(note)).unique().collect()
}

fn section(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> fmt::Result {
    let plain = |text: &str| text.replace(char::is_control, " ");
    let lines = lines.into_iter().map(|line| format!("  {}\n", plain(line.as_ref()))).join("");
    if lines.is_empty() { Ok(()) } else { writeln!(f, "{}\n{lines}", plain(title)) }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |job: &Job| {
            [job.full_name.clone(), job.verdict.to_string(), job.file.clone().unwrap_or_default()]
        };
        writeln!(f, "{}\n", table(["JOB", "VERDICT", "FILE"], self.jobs.iter().map(row)))?;
        for job in &self.jobs {
            section(f, &format!("{} ({}):", job.full_name, job.verdict), &job.notes)?;
        }
        if !self.credentials.is_empty() {
            writeln!(f, "{}\n", self.credentials_table())?;
        }
        section(f, "To create them:", self.credentials.iter().flat_map(Credential::labelled_command))?;
        section(f, "Labels that need an Executor:", &self.labels)?;
        section(f, "Notes:", &self.notes)?;
        f.write_str(&self.summary())
    }
}
