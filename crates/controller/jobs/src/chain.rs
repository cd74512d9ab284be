//! How long a chain of builds that start each other may be.

use bailey_api::Origin;
use bailey_core::{Run, RunId};

/// Ends a job that starts itself without end, and a loop whose earlier builds are no longer kept.
pub const MAX_CHAIN: u32 = 100;

/// The cause of a build that `run` starts.
pub fn downstream_of(run: &Run) -> Result<Origin, String> {
    next_link(&run.id, run.build().origin())
}

/// The same, from the build's own cause.
pub fn next_link(id: &RunId, own: Option<Origin>) -> Result<Origin, String> {
    let depth = match own {
        Some(Origin::Upstream { depth, .. }) => depth + 1,
        _ => 0,
    };
    if depth >= MAX_CHAIN {
        return Err(format!(
            "a chain of builds may be {MAX_CHAIN} long; do these pipelines start each other?"
        ));
    }
    Ok(Origin::Upstream { pipeline: id.job.to_string(), number: id.number, depth })
}
