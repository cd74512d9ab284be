//! The limit on a team's queue. The controller notes on its Lease when it is reached, and the webhook reads that.

/// How many of an instance's builds may wait for their turn.
pub const LIMIT: usize = 1000;
/// It is `true` or `false`.
pub const FULL_ANNOTATION: &str = "bailey.ci/queue-full";

pub fn refusal() -> String {
    format!(
        "the instance's queue is at its limit of {LIMIT} builds; wait for some to start, abort some, or raise the \
         Team's maxConcurrentBuilds"
    )
}
