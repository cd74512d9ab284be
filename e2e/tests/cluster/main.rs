//! The cluster tests, in one binary because linking is slow. Slow tests are `#[ignore]`d for `make test-full`.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod backup;
mod builds;
mod caches;
mod cli;
mod conditions;
mod containers;
mod defaults;
mod demo;
mod doctor;
mod everyday;
mod faults;
mod firewall;
mod flow;
mod git;
mod git_history;
mod gitops;
mod images;
mod install;
mod instances;
mod jenkins;
mod jenkins_api;
mod jenkinsfiles;
mod lifecycle;
mod long_tail;
mod monitoring;
mod moving_in;
mod oidc;
mod operators;
mod organizations;
mod other_builds;
mod pages;
mod parameters;
mod platforms;
mod pods;
mod red_builds;
mod relay;
mod releases;
mod restart;
mod roles;
mod secrets;
mod triggers;
mod walls;
mod web_access;
mod wrappers;
