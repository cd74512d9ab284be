//! The controller's HTTP port: the pages, Bailey's API, Jenkins's API, hooks and logins.

mod actions;
mod api;
mod archive;
mod auth;
mod backup;
mod badge;
mod compat;
mod cookies;
mod desk;
mod diff;
mod error;
mod form;
mod found;
mod guard;
mod hooks;
mod login;
mod pages;
mod passes;
mod query;
mod routes;
mod sessions;
mod streamed;
mod target;
mod tokens;

pub use auth::Gate;
pub use desk::Desk;
pub use routes::routes;
pub use tokens::delete_expired;
