//! Short, stable names for things.

use ring::digest::{SHA256, digest};

/// 16 hex digits that stand for `parts`.
pub fn short(parts: &[&str]) -> String {
    hex::encode(&digest(&SHA256, parts.join("\0").as_bytes()).as_ref()[..8])
}
