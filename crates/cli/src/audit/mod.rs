//! Tests the role table on a live cluster.

mod actions;
mod attempt;
mod bindings;
mod finding;
mod grid;
mod probe;
mod report;
mod requests;
mod roles;
mod setup;
mod site;

use anyhow::Result;
use kube::{Client, Config, ResourceExt};

pub use self::report::Report;
use self::site::Site;

pub async fn run(config: Config, instance: &str, with_probe: bool) -> Result<Report> {
    let site = Site::survey(&Client::try_from(config.clone())?, instance).await?;
    let holders = roles::holders(&site);

    let mut findings = setup::check(&site);
    let bindings = bindings::list(&site, &holders, &mut findings);
    let actions = grid::fill(&config, &actions::table(&site), &holders, &mut findings).await?;
    let network = if with_probe { probe::run(&config, &site, &mut findings).await? } else { Vec::new() };

    let instance = site.instance.name_any();
    Ok(Report { instance, passed: findings.is_empty(), actions, bindings, network, findings })
}
