//! Every member can reach the controller's HTTP port, so a route needs a login unless it is listed as open.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::middleware::{from_fn, from_fn_with_state, map_request, map_response};
use axum::routing::get;
use bailey_cluster::Credentials;
use bailey_core::{Engine, Health};

use crate::auth::{self, Gate};
use crate::desk::Desk;
use crate::error::Error;
use crate::{api, backup, badge, compat, guard, hooks, login, pages, target};

pub fn routes(
    desk: Arc<Desk>,
    gate: Arc<Gate>,
    credentials: Arc<Credentials>,
    engine: Arc<dyn Engine>,
) -> Router {
    let (cluster, jobs) = (desk.cluster.clone(), desk.jobs.clone());
    let health = cluster.health.clone();
    let open = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(async move || readiness(&health)))
        .merge(hooks::routes(jobs.clone(), desk.organizations.clone(), credentials))
        .merge(login::routes(gate.clone()))
        .merge(pages::report_routes(desk.builds.clone(), gate.clone()))
        .merge(badge::routes(jobs.clone(), gate.clone()));
    let for_members = Router::new()
        .nest("/api/v1", api::routes().merge(backup::routes(cluster.clone(), jobs, engine)))
        .merge(pages::routes())
        .merge(compat::routes())
        .fallback(async || Error::no_such_page())
        .method_not_allowed_fallback(async |method| Error::wrong_method(&method))
        .layer(from_fn_with_state(gate, auth::admit))
        .with_state(desk);
    // A second router, since a router's own layers run too late to change where a request goes.
    Router::new()
        .fallback_service(open.merge(for_members))
        .layer(map_request(target::rewrite))
        .layer(from_fn(guard::refuse_other_sites))
        .layer(map_response(compat::add_headers))
        .layer(from_fn_with_state(cluster, pages::explain_errors))
        .layer(map_response(guard::add_defaults))
}

/// The reasons go to the log, since anyone can ask.
fn readiness(health: &Health) -> (StatusCode, &'static str) {
    let problems = health.problems();
    if problems.is_empty() {
        return (StatusCode::OK, "ok\n");
    }
    tracing::error!(problems = problems.join("; "), "not ready");
    (StatusCode::SERVICE_UNAVAILABLE, "the controller cannot do its work; its log says why\n")
}
