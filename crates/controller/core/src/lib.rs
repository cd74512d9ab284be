//! What all parts of the controller speak of. Nothing here calls the cluster, Git or the volume.

mod blocking;
mod changes;
mod clock;
pub mod digest;
mod ending;
mod engine;
mod failure;
mod head;
mod health;
mod ids;
mod passwords;
mod queue;
mod readiness;
pub mod recorded;
mod run;
mod runs;
mod scope;
mod source;
mod vigil;

pub use blocking::blocking;
pub use changes::Changes;
pub use clock::Clock;
pub use ending::{Ending, log_extent};
pub use engine::Engine;
pub use failure::{Failure, Outlook};
pub use head::{BRANCHES, Head, KnownHead, PullRequest, request_number};
pub use health::Health;
pub use ids::{JobId, ONE_OFF, RunId, escape};
pub use passwords::{Passwords, Values, texts};
pub use queue::{Queue, Ticket, Turn};
pub use readiness::{Readiness, Reason, ready};
pub use run::{Run, is_supersession};
pub use runs::Runs;
pub use scope::{Scope, glob_matches, is_within};
pub use source::{Checkout, Merge, Source};
pub use vigil::{Phase, Vigil, Visit};
