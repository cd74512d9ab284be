//! The whole controller, on a cluster in memory. With the scripted engine, the clock is paused too.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod api_server;
mod checks;
mod engine;
mod failures;
mod forge;
mod forges;
mod hibernation;
mod http;
mod life;
mod linter;
mod merges;
mod native;
mod organizations;
mod pages;
mod releases;
mod reruns;
mod retention;
mod simulation;
mod skips;
mod stored_volumes;
mod triggers;
mod world;
