//! Jobs and builds as the scheduler, the engines and the pages all see them: the cluster's objects joined with the
//! volume's history.

mod builds;
mod cause;
mod chain;
mod jobs;
mod names;
mod repositories;
pub mod reruns;
mod scans;
mod signals;
mod status;

pub use builds::Builds;
pub use chain::{MAX_CHAIN, downstream_of, next_link};
pub use jobs::Jobs;
pub use repositories::Repositories;
pub use scans::DEFAULT_SCAN_INTERVAL;
pub use signals::{ScanRequests, Subject};
pub use status::MAX_PARAMETER_BYTES;
