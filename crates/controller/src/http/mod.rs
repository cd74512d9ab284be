//! The controller's HTTP port. Every member can reach it, so a route needs a login unless it is listed as open.

mod actions;
mod api;
mod archive;
mod auth;
mod backup;
mod badge;
mod builds;
mod compat;
mod error;
mod form;
mod guard;
mod hooks;
mod login;
mod pages;
mod target;

use std::sync::Arc;

use auth::Caller;
pub use auth::Grants;
use axum::Router;
use axum::middleware::{from_extractor_with_state, from_fn, from_fn_with_state, map_request, map_response};
use axum::routing::get;
use axum::serve::ListenerExt;
pub use compat::Folders;
use error::Error;
pub use login::Sessions;
use tokio::net::TcpListener;

use crate::Controller;

pub async fn serve(controller: Arc<Controller>, listener: TcpListener) {
    // Log lines are small, and should not wait for more.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    if let Err(error) = axum::serve(listener, router(controller)).await {
        tracing::error!(%error, "the HTTP server failed");
    }
}

fn router(controller: Arc<Controller>) -> Router {
    let open = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get("ok\n"))
        .merge(hooks::routes())
        .merge(login::routes())
        .merge(badge::routes());
    let for_members = Router::new()
        .nest("/api/v1", api::routes().merge(backup::routes()))
        .merge(pages::routes())
        .merge(compat::routes())
        .fallback(async || Error::no_such_page())
        .layer(from_extractor_with_state::<Caller, _>(controller.clone()));
    // A second router, since a router's own layers run too late to change where a request goes.
    Router::new()
        .fallback_service(open.merge(for_members).with_state(controller.clone()))
        .layer(map_request(target::rewrite))
        .layer(from_fn(guard::refuse_other_sites))
        .layer(map_response(compat::add_headers))
        .layer(from_fn_with_state(controller, pages::explain_errors))
        .layer(map_response(guard::add_defaults))
}
