//! Passes to the files of an HTML report. Its scripts run in an origin of their own, whose requests carry no login.

use std::time::{Duration, Instant};

use bailey_api::Identity;
use bailey_core::RunId;
use indexmap::IndexMap;
use parking_lot::Mutex;

const LIFETIME: Duration = Duration::from_hours(2);
const MAX_PASSES: usize = 2000;

/// It lets whoever has it read one folder of one build, for as long as its owner is a member.
#[derive(Clone, PartialEq)]
pub struct Pass {
    pub owner: Identity,
    pub build: RunId,
    /// Empty, or with a final slash.
    pub folder: String,
}

/// By their secrets, the oldest first.
#[derive(Default)]
pub struct Passes(Mutex<IndexMap<String, (Pass, Instant)>>);

impl Passes {
    /// Gives its secret. A member who comes back soon gets the same one.
    pub fn issue(&self, pass: Pass) -> String {
        let all = &mut *self.0.lock();
        all.retain(|_, (_, issued)| issued.elapsed() < LIFETIME);
        let fresh = all.iter().find(|(_, (known, issued))| *known == pass && issued.elapsed() < LIFETIME / 2);
        if let Some((secret, _)) = fresh {
            return secret.clone();
        }
        all.drain(..all.len().saturating_sub(MAX_PASSES));
        let secret = hex::encode(rand::random::<[u8; 16]>());
        all.insert(secret.clone(), (pass, Instant::now()));
        secret
    }

    pub fn find(&self, secret: &str) -> Option<Pass> {
        let all = self.0.lock();
        all.get(secret).filter(|(_, issued)| issued.elapsed() < LIFETIME).map(|(pass, _)| pass.clone())
    }
}
