//! The forms that start and rebuild, and what happens when they are sent.

use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::build::BuildPage;
use super::format::{build_url, job_url, trail};
use super::layout::{Page, Visit, icon};
use super::notice::wants_page;
use super::parameters::{Fields, Posted, controls, once};
use super::repeat;
use crate::actions::{self, Order};
use crate::error::{Error, Result};
use crate::target::Target;

pub async fn ask_to_start(visit: Visit, target: Target) -> Result<Response> {
    Launch::of_job(&visit, &target)?.ask(&visit, None)
}

/// A link to Jenkins's `build` leads a browser to the form. A script must not take that for a build.
pub async fn on_to_start(visit: Visit, target: Target, headers: HeaderMap) -> Result<Redirect> {
    let job = target.job(&visit.desk.jobs)?;
    if !wants_page(&headers) {
        return Err(Error::wrong_method(&Method::GET));
    }
    let has_form = actions::order(&visit.desk.jobs, &job).is_ok();
    Ok(Redirect::to(&format!("{}{}", job_url(&job), if has_form { "start" } else { "" })))
}

pub async fn ask_to_rebuild(page: BuildPage) -> Result<Response> {
    Launch::of_build(&page)?.ask(&page.visit, None)
}

pub async fn start(visit: Visit, target: Target, posted: Posted) -> Result<Response> {
    Launch::of_job(&visit, &target)?.go(&visit, posted).await
}

pub async fn rebuild(page: BuildPage, posted: Posted) -> Result<Response> {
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
    fn of_job(visit: &Visit, target: &Target) -> Result<Self> {
        let job = &target.job(&visit.desk.jobs)?;
        let order = actions::order(&visit.desk.jobs, job)?;
        let fields = Fields::with_defaults(order.declared.clone());
        Ok(Self { title: format!("Build {job}"), trail: trail(job), order, fields })
    }

    fn of_build(page: &BuildPage) -> Result<Self> {
        let (desk, build) = (&page.visit.desk, &page.build);
        let order = match repeat::script(&desk.jobs, build) {
            Some(script) => Order::of_script(script, repeat::declared(&desk.jobs, build)),
            None => actions::order(&desk.jobs, &page.id.job)?,
        };
        let title = format!("Rebuild {}", page.id);
        Ok(Self { title, trail: page.trail(), order, fields: repeat::fields(desk, build) })
    }

    fn ask(self, visit: &Visit, warning: Option<&str>) -> Result<Response> {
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

    async fn go(self, visit: &Visit, posted: Posted) -> Result<Response> {
        let Visit { desk, caller, .. } = visit;
        let order = self.order.clone().once(caller, posted.once.as_deref());
        // The first click's build may already have changed what the job declares.
        let found = match (order.placed(&desk.builds).await?, self.fields.values(&posted)) {
            (Some(found), _) => found,
            (None, Some(values)) => actions::start(desk, caller, order, values).await?,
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
