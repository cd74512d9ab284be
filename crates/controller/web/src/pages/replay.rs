//! The editor in which a job admin changes a build's Jenkinsfile and libraries, and runs them again.

use std::collections::BTreeMap;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use bailey_api::{BuildSpec, Replay};
use bailey_core::{Source, blocking};
use bailey_jobs::reruns::Plan;
use bailey_record::Edit;
use bailey_syntax::Diagnostic;
use maud::{Markup, html};

use super::build::BuildPage;
use super::format::{build_url, count};
use super::layout::{Page, icon};
use super::parameters::once;
use super::{edits, state::State};
use crate::error::Result;
use crate::form::Form;
use crate::{actions, diff};

const SCRIPT: &str = "script";
const LIBRARY_FILE: &str = "file.";
const MAX_FINDINGS: usize = 100;

/// The texts in the editor.
struct Draft {
    /// A replay without edits.
    plain: Plan,
    /// What ran of the libraries, by `LIBRARY/PATH`.
    ran: BTreeMap<String, String>,
    replay: Replay,
}

pub async fn edit(page: BuildPage) -> Result<Response> {
    let draft = Draft::of(&page, &[]).await?;
    let findings = draft.lint(&page).await;
    draft.show(&page, &findings, None)
}

/// Runs the draft if that was asked for and lint has no objection, and else shows it again with what was found.
pub async fn send(page: BuildPage, headers: HeaderMap, body: Bytes) -> Result<Response> {
    let (desk, caller, form) = (&page.visit.desk, &page.visit.caller, Form::read(&headers, &body, "").await?);
    let draft = Draft::of(&page, form.intact()?).await?;
    let findings = draft.lint(&page).await;
    if form.get("run").is_none() {
        return draft.show(&page, &findings, None);
    }
    let started = async {
        let spec = BuildSpec { replay: Some(draft.replay.clone()), ..page.same_job() };
        let order = actions::order_rerun(desk, spec)?.0.once(caller, form.get("once"));
        actions::start(desk, caller, order, Default::default()).await
    };
    let (status, reason) = match findings.iter().any(Diagnostic::is_error) {
        true => (StatusCode::UNPROCESSABLE_ENTITY, "lint has found errors".into()),
        false => match started.await {
            Ok(found) => return Ok(Redirect::to(&build_url(&found.id.job, found.id.number)).into_response()),
            Err(error) => (error.status, error.message),
        },
    };
    Ok((status, draft.show(&page, &findings, Some(&reason))?).into_response())
}

impl Draft {
    async fn of(page: &BuildPage, fields: &[(String, String)]) -> Result<Self> {
        page.visit.caller.require_job_admin().await?;
        let mut replay = Replay { build: page.id.number, ..Replay::default() };
        let spec = BuildSpec { replay: Some(replay.clone()), ..page.same_job() };
        let (_, plain) = actions::order_rerun(&page.visit.desk, spec)?;
        let ran = blocking(|| plain.record.library_files())?;
        for (name, text) in fields {
            // A browser sends every line break as CRLF.
            let edited = |own: &str| (!own.lines().eq(text.lines())).then(|| text.replace("\r\n", "\n"));
            match name.strip_prefix(LIBRARY_FILE) {
                Some(file) => {
                    let own = ran.get(file).map_or("", String::as_str);
                    replay.library_files.extend(edited(own).map(|text| (file.into(), text)));
                }
                None if name == SCRIPT => replay.script = edited(&plain.source.script),
                None => {}
            }
        }
        Ok(Self { plain, ran, replay })
    }

    fn script(&self) -> &str {
        self.replay.script.as_ref().unwrap_or(&self.plain.source.script)
    }

    async fn lint(&self, page: &BuildPage) -> Vec<Diagnostic> {
        let (desk, mut source) =
            (&page.visit.desk, Source { script: self.script().into(), ..self.plain.source.clone() });
        source
            .rerun
            .iter_mut()
            .for_each(|rerun| rerun.library_edits.extend(self.replay.library_files.clone()));
        (desk.linter)(desk.jobs.pipeline_of(&page.id.job), source).await
    }

    fn edits(&self) -> Result<Vec<Edit>> {
        let Source { file_name, script, .. } = &self.plain.source;
        let own = self.replay.script.clone().map(|after| Edit {
            file: file_name.clone(),
            before: script.clone(),
            after,
        });
        let of_libraries =
            diff::planned(&self.plain, &self.replay)?.into_iter().filter(|edit| edit.file != *file_name);
        Ok(own.into_iter().chain(of_libraries).collect())
    }

    fn show(&self, page: &BuildPage, findings: &[Diagnostic], refusal: Option<&str>) -> Result<Response> {
        let title = format!("Replay {}", page.id);
        page.visit.show(|| {
            let body = html! {
                div.heading { h1 { (title) } }
                p.facts { "A new build runs your edits on the same commit, with the same parameters. It posts no commit status." }
                @if let Some(reason) = refusal { p.banner.failure.prose role="alert" { "No build was started: " (reason) } }
                form #replay .editing method="post" {
                    div {
                        (once())
                        div.card {
                            (editor(SCRIPT, &self.plain.source.file_name, self.script(), true))
                            @for (file, own) in &self.ran {
                                @let edited = self.replay.library_files.get(file);
                                (editor(&format!("{LIBRARY_FILE}{file}"), file, edited.unwrap_or(own), edited.is_some()))
                            }
                        }
                        div.buttons {
                            button.primary name="run" value="true" { (icon("play")) "Replay" }
                            button { "Check" }
                            a.button href=(page.url) { "Cancel" }
                        }
                    }
                    div #findings { (found(findings)) (edits::cards(&self.edits()?)) }
                }
            };
            Ok(Page { title: title.clone(), trail: page.trail(), refresh: None, body })
        })
    }
}

fn editor(field: &str, file: &str, text: &str, is_open: bool) -> Markup {
    let rows = (text.lines().count() + 2).clamp(6, 30);
    html! {
        details open[is_open] {
            summary { (icon("file")) strong.clip { (file) } }
            // Browsers drop a textarea's first line break.
            textarea name=(field) aria-label=(file) rows=(rows) wrap="off" spellcheck="false" autocapitalize="off" { "\n" (text) }
        }
    }
}

fn found(findings: &[Diagnostic]) -> Markup {
    html! {
        section.card.cause aria-label="Lint" {
            header aria-live="polite" {
                h2 { @if findings.is_empty() { "Lint finds nothing wrong" } @else { "Lint has " (count(findings.len(), "finding")) } }
            }
            @for finding in findings.iter().take(MAX_FINDINGS) {
                div.body {
                    p.finding {
                        (if finding.is_error() { State::Failure } else { State::Unstable })
                        span.prose {
                            strong data-file=(finding.file) data-line=(finding.line) { (finding.file) ":" (finding.line) }
                            " " (finding.message)
                        }
                    }
                    pre.output tabindex="0" { (finding.source_line.trim()) }
                    p.muted.prose { "Fix: " (finding.fix) }
                }
            }
        }
    }
}
