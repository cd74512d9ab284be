//! How containers of different users share a workspace.
//!
//! Before a step runs as another user than the last, the other containers lend that user their files. Its own
//! container takes back what it had lent, unless another user's processes are still running. While all steps run
//! as one user, nothing happens.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use bailey_agent::{Agent, Reply, Request, RequestId, User};
use futures::future::join_all;
use parking_lot::Mutex;

use crate::runtime::{Effect, Workspace};

/// No step has so many requests of its own.
const PART: u32 = u32::MAX;

/// One for each node.
#[derive(Default)]
pub struct Turns {
    /// Those that have been given a step. A replay finds the same.
    containers: Mutex<BTreeSet<String>>,
    state: tokio::sync::Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The user who has been lent all that there is.
    ready_for: Option<User>,
    running: Vec<Weak<User>>,
}

/// Held for as long as a step runs.
pub type Turn = Arc<User>;

impl Turns {
    pub fn join(&self, container: &str) {
        self.containers.lock().insert(container.into());
    }

    pub fn leave(&self, container: &str) {
        self.containers.lock().remove(container);
    }

    /// Makes the workspace ready for the step that `agent` is about to run.
    pub async fn take(&self, effect: &Effect, workspace: &Workspace, agent: &Agent) -> Option<Turn> {
        let user = agent.user().await?;
        let mut state = self.state.lock().await;
        state.running.retain(|turn| turn.strong_count() > 0);
        if state.ready_for != Some(user) {
            state.ready_for = None;
            let is_contested = state.running.iter().filter_map(Weak::upgrade).any(|it| it.id != user.id);
            let owners = self.other_users(effect, &workspace.node_id, user).await;
            let id = RequestId { step: effect.id, part: PART };
            hand_over(id, workspace.node.root.clone().into(), &owners, (agent, user), is_contested).await;
            state.ready_for = (!is_contested).then_some(user);
        }
        let turn = Arc::new(user);
        state.running.push(Arc::downgrade(&turn));
        Some(turn)
    }

    async fn other_users(&self, effect: &Effect, node: &str, user: User) -> Vec<Agent> {
        let (containers, mut agents) = (self.containers.lock().clone(), Vec::new());
        for container in containers {
            if let Ok(agent) = effect.host.agent(node, &container).await
                && agent.user().await.is_some_and(|other| other.id != user.id)
            {
                agents.push(agent);
            }
        }
        agents
    }
}

/// A container that has ended lends nothing, which fails only a step that needs its files.
async fn hand_over(id: RequestId, dir: PathBuf, owners: &[Agent], to: (&Agent, User), is_contested: bool) {
    if owners.is_empty() {
        return;
    }
    let (agent, user) = to;
    let lend = Request::Lend { dir: dir.clone(), to: (!user.is_privileged).then_some(user.id) };
    let replies = join_all(owners.iter().map(|owner| owner.ask(id, lend.clone()))).await;
    let secrets_only = is_contested || replies.contains(&Ok(Reply::Lent { is_busy: true }));
    agent.ask(id, Request::Reclaim { dir, secrets_only }).await.ok();
}
