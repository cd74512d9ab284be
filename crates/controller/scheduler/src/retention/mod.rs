//! Keeps history within bounds: the latest Builds in etcd, and more of them on the volume.

mod fate;
mod prune;

pub use prune::enforce;
