//! `bailey explain`: why a build failed, what happened to its pods, and where its time went.

use std::process::ExitCode;

use anyhow::Result;
use bailey_api::Build;
use bailey_record::Explanation;
use itertools::Itertools;
use jiff::SignedDuration;
use kube::ResourceExt;

use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};
use crate::output::{Output, table, without_escapes};

/// Say where a build's time went, what happened to its pods, and why it failed
#[derive(clap::Args)]
pub struct Args {
    /// A Build's name, or JOB#NUMBER, such as 'Prod/deploy#7'
    build: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let reference = super::job_name::reference(&client, &args.build).await?;
    let (build, explanation) = Controller::session(&client, &args.route, async |controller| {
        Ok((controller.build(&reference).await?, controller.explanation(&reference).await?))
    })
    .await?;
    let status = build.status.clone().unwrap_or_default();
    let state = status.result.map_or(status.phase.to_string(), |result| result.to_string());
    let message = status.message.iter().flat_map(|message| message.lines().next());
    let verdict = [&*format!("Build {}", build.name_any()), &state].into_iter().chain(message).join(": ");
    let text = format!(
        "{}\n{}{}\n{verdict}",
        times(&build, &explanation),
        events(&explanation),
        explanation.causes()
    );
    args.output.print(&explanation, without_escapes(&text))?;
    Ok(ExitCode::SUCCESS)
}

fn times(build: &Build, explanation: &Explanation) -> String {
    let row = |took: SignedDuration, what: String, stage| {
        [format!("{:.1}s", took.as_secs_f64()), what, explanation.path(stage)]
    };
    let queue = build.creation_timestamp().zip(build.start_time());
    let queue =
        queue.map(|(asked, started)| row(started.duration_since(asked.0), "In the queue".into(), None));
    let pods = explanation
        .pods
        .iter()
        .flat_map(|pod| pod.phases().into_iter().map(|(phase, took)| row(took, phase.into(), pod.stage)));
    let steps = explanation.slowest_steps.iter().sorted_by_key(|step| step.started);
    let steps = steps
        .map(|step| row(step.took(), [&step.name].into_iter().chain(&step.label).join(": "), step.stage));
    table(["TOOK", "WHAT", "STAGE"], queue.into_iter().chain(pods).chain(steps))
}

fn events(explanation: &Explanation) -> String {
    let all = explanation.pods.iter().flat_map(|pod| pod.events.iter().map(move |event| (&pod.name, event)));
    let rows = all
        .map(|(pod, it)| [it.time.to_string(), pod.clone(), it.reason.clone(), it.message.clone()])
        .collect_vec();
    if rows.is_empty() {
        String::new()
    } else {
        format!("\n{}\n", table(["TIME", "POD", "EVENT", "MESSAGE"], rows))
    }
}
