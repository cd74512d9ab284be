//! What a build gets from its host and must give back: nodes, locks, and its place in a queue.

use std::sync::Arc;

use super::Context;
use crate::error::{Result, catch};
use crate::host::Host;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Held {
    Node(String),
    Input(String),
    Downstream(String),
    Lock(String),
}

impl Held {
    pub(super) async fn give_back(self, host: Arc<Host>) {
        match self {
            Self::Node(id) => host.nodes.release(&id).await,
            Self::Input(id) => host.people.withdraw(&id),
            Self::Downstream(id) => host.builds.abort(&id).await,
            Self::Lock(id) => host.locks.unlock(&id),
        }
    }
}

impl Context<'_> {
    /// A new id for something to ask of the host.
    pub fn host_id(&mut self) -> String {
        let status = &mut *self.build.status.borrow_mut();
        status.host_ids += 1;
        status.host_ids.to_string()
    }

    /// Runs `body`, which asks for `held` and uses it, and then gives it back.
    pub fn holding<T>(&mut self, held: Held, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.hold(held, true, body)
    }

    /// Runs `body`, which waits for a request, and withdraws that if the wait is cut short.
    pub fn awaiting<T>(&mut self, held: Held, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.hold(held, false, body)
    }

    fn hold<T>(&mut self, held: Held, always: bool, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.build.held.borrow_mut().insert(held.clone());
        let outcome = catch(body(self))?;
        if always || outcome.is_err() {
            let held = held.clone();
            self.cleanup("release", |effect| async move {
                held.give_back(effect.host).await;
                Ok(())
            })?;
        }
        self.build.held.borrow_mut().remove(&held);
        Ok(outcome?)
    }
}
