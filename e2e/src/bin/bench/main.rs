//! Measures Bailey against its targets on the cluster of `make up`. docs/performance.md has the method.

mod admission;
mod builds;
mod clones;
mod controller;
mod fleet;
mod heavy;
mod interpreter;
mod logs;
mod probes;
mod report;
mod sleep;
mod timeline;

use bailey_e2e::Cluster;
use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// What to measure. The default is all, in this order.
    #[arg(value_enum)]
    topics: Vec<Topic>,
}

/// Ordered so that those which crowd the cluster come last.
#[derive(Clone, Copy, ValueEnum)]
enum Topic {
    Interpreter,
    Idle,
    Latency,
    Burst,
    Logs,
    Clones,
    Admission,
    History,
    Heavy,
    Waiting,
    Waking,
    Instances,
    Suspended,
    Sleeping,
}

#[tokio::main]
async fn main() {
    let Arguments { topics } = Arguments::parse();
    report::header();
    // Alone, it needs no cluster.
    if matches!(topics.as_slice(), [Topic::Interpreter]) {
        return interpreter::against_groovy().await;
    }
    let cluster = Cluster::exclusive().await;
    for topic in if topics.is_empty() { Topic::value_variants() } else { &topics } {
        probes::wait_until_quiet(&cluster).await;
        match topic {
            Topic::Interpreter => interpreter::against_groovy().await,
            Topic::Idle => controller::idle(&cluster).await,
            Topic::Latency => builds::latency(&cluster).await,
            Topic::Burst => builds::burst(&cluster).await,
            Topic::Logs => logs::throughput(&cluster).await,
            Topic::Clones => clones::relayed(&cluster).await,
            Topic::Admission => admission::under_load(&cluster).await,
            Topic::History => controller::long_history(&cluster).await,
            Topic::Heavy => heavy::greedy_builds(&cluster).await,
            Topic::Waiting => heavy::waiting_builds(&cluster).await,
            Topic::Waking => sleep::one_team(&cluster).await,
            Topic::Sleeping => sleep::fleet(&cluster).await,
            Topic::Instances => fleet::running(&cluster).await,
            Topic::Suspended => fleet::suspended(&cluster).await,
        }
    }
}
