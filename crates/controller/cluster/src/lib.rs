//! The controller's way to the API server: watches, retries, Secrets and executors.
//!
//! All of it goes through one `kube::Client`, so a test can put a cluster in memory behind that.

mod cache;
mod cluster;
mod credentials;
mod executors;
pub mod retry;
mod secrets;
mod status;

pub use cache::Cache;
pub use cluster::Cluster;
pub use credentials::{Credentials, Reserved, choose, token_of};
pub use executors::{Choice, ExecutorCatalog, Executors};
pub use secrets::{decode, secret_text};
pub use status::replace_status;
