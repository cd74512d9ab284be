//! The buttons and forms that start and rebuild, and what happens when they are sent.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use bailey_api::sealing::Place;
use bailey_api::{Parameter, parameter, script};
use maud::{Markup, html};

use super::build::BuildPage;
use super::format::{build_url, job_url};
use super::job;
use super::layout::{Page, Visit, icon};
use super::parameters::{Earlier, Fields, Posted, controls, once};
use crate::http::actions::{self, Order};
use crate::http::error::Error;
use crate::parameters::{self, record};
use crate::store::JobId;

pub fn start_button(job: &JobId, order: &Order, class: &str) -> Markup {
    let url = format!("{}start", job_url(job));
    html! {
        @if order.declared.is_empty() {
            form method="post" action=(url) {
                (once())
                button class=(class) aria-label={ "Build " (job) } { (icon("play")) span { "Build" } }
            }
        } @else {
            a class={ "button " (class) } href=(url) aria-label={ "Build " (job) " with parameters" } {
                (icon("play")) span { "Build with parameters" }
            }
        }
    }
}

pub fn rebuild_button(page: &BuildPage) -> Markup {
    let (url, caption) = (format!("{}rebuild", page.url), html! { (icon("again")) "Rebuild" });
    html! {
        @if fields_to_repeat(page).is_empty() {
            form method="post" action=(url) { (once()) button { (caption) } }
        } @else {
            a.button href=(url) { (caption) }
        }
    }
}

pub async fn ask_to_start(visit: Visit, job: JobId) -> Result<Response, Error> {
    Launch::of_job(&visit, &job)?.ask(&visit, None)
}

pub async fn ask_to_rebuild(page: BuildPage) -> Result<Response, Error> {
    Launch::of_build(&page)?.ask(&page.visit, None)
}

pub async fn start(visit: Visit, job: JobId, posted: Posted) -> Result<Response, Error> {
    Launch::of_job(&visit, &job)?.go(&visit, posted).await
}

pub async fn rebuild(page: BuildPage, posted: Posted) -> Result<Response, Error> {
    Launch::of_build(&page)?.go(&page.visit, posted).await
}

/// A build that a person is about to start.
struct Launch {
    title: String,
    trail: Vec<(String, String)>,
    order: Order,
    fields: Fields,
}

impl Launch {
    fn of_job(visit: &Visit, job: &JobId) -> Result<Self, Error> {
        let order = actions::order(&visit.controller, job)?;
        let fields = Fields::with_defaults(order.declared.clone());
        Ok(Self { title: format!("Build {job}"), trail: job::trail(job), order, fields })
    }

    fn of_build(page: &BuildPage) -> Result<Self, Error> {
        let order = match &page.build.spec.script {
            Some(script) => Order::of_script(script.clone(), declared(page)),
            None => actions::order(&page.visit.controller, &page.id.job)?,
        };
        let title = format!("Rebuild {}", page.id);
        Ok(Self { title, trail: page.trail(), order, fields: fields_to_repeat(page) })
    }

    fn ask(self, visit: &Visit, warning: Option<&str>) -> Result<Response, Error> {
        let Self { title, trail, fields, .. } = self;
        let body = html! {
            div.narrow {
                div.heading { h1 { (title) } }
                @if let Some(warning) = warning { p.banner.unstable role="alert" { (warning) } }
                form.card.padded method="post" {
                    (once())
                    (controls(&fields))
                    div.buttons {
                        button.primary { (icon("play")) "Build" }
                        @if let Some((_, back)) = trail.last() { a.button href=(back) { "Cancel" } }
                    }
                }
            }
        };
        visit.show(|| Ok(Page { title, trail, refresh: None, body }))
    }

    async fn go(self, visit: &Visit, posted: Posted) -> Result<Response, Error> {
        let Visit { controller, caller, .. } = visit;
        let order = self.order.clone().once(caller, posted.once.as_deref());
        // The first click's build may already have changed what the job declares.
        let found = match (order.placed(controller).await?, self.fields.values(&posted)) {
            (Some(found), _) => found,
            (None, Some(values)) => actions::start(controller, caller, order, values).await?,
            (None, None) => {
                let warning =
                    "No build was started, since the parameters have changed. Check them, and build again.";
                let again = Self { fields: self.fields.filled_in(&posted), ..self };
                return Ok((StatusCode::CONFLICT, again.ask(visit, Some(warning))?).into_response());
            }
        };
        Ok(Redirect::to(&build_url(&found.id.job, found.id.number)).into_response())
    }
}

fn fields_to_repeat(page: &BuildPage) -> Fields {
    let (passwords, spec) = (&page.visit.controller.passwords, &page.build.spec);
    let earlier = record::of(&page.build, &[]).into_iter().map(|it| Earlier {
        value: it.value.and_then(|value| passwords.open(&Place::of_parameter(spec, &it.name), &value)),
        name: it.name,
        kind: it.kind,
    });
    Fields::repeating(declared(page), earlier.collect())
}

/// The parameters of a build's job as it is today. A one-off script has those that it had.
fn declared(page: &BuildPage) -> Vec<Parameter> {
    let Some(text) = &page.build.spec.script else {
        return parameters::declared(&page.visit.controller, &page.id.job);
    };
    let had = record::of(&page.build, &[]).into_iter();
    let had = had.map(|it| Parameter { name: it.name, kind: it.kind, computed: true, ..Default::default() });
    parameter::combine(script::parameters(text), &had.collect::<Vec<_>>())
}
