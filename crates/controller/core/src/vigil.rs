//! Whether anyone has a use for the controller, which decides when it may go to sleep.

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Vigil(watch::Sender<Activity>);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    pub phase: Phase,
    /// How many visits have begun, and how many have yet to end.
    pub visits: u64,
    pub visitors: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Awake,
    /// It has been idle for long enough, and keeps no warm pods.
    Drowsy,
    /// It has told the operator, and may be stopped at any moment.
    Asleep,
}

/// Keeps the controller awake while it lives.
pub struct Visit(Vigil);

impl Vigil {
    /// For a member or a hook. If the controller is about to be stopped, this waits until it has called that off.
    pub async fn visit(&self) -> Visit {
        self.0.send_if_modified(|it| {
            (it.visits, it.visitors) = (it.visits + 1, it.visitors + 1);
            it.phase != Phase::Awake
        });
        let visit = Visit(self.clone());
        let _ = self.watch().wait_for(|it| it.phase != Phase::Asleep).await;
        visit
    }

    pub fn activity(&self) -> Activity {
        *self.0.borrow()
    }

    /// Tells of each new phase, and of each visit unless it is awake.
    pub fn watch(&self) -> watch::Receiver<Activity> {
        self.0.subscribe()
    }

    pub fn enter(&self, phase: Phase) {
        self.0.send_if_modified(|it| std::mem::replace(&mut it.phase, phase) != phase);
    }

    /// Says whether it did, which it does only if nobody has come since `seen`.
    pub fn fall_asleep(&self, seen: Activity) -> bool {
        self.0.send_if_modified(|it| {
            let is_alone = it.visits == seen.visits && it.visitors == 0;
            if is_alone {
                it.phase = Phase::Asleep;
            }
            is_alone
        })
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.0.0.send_if_modified(|it| {
            it.visitors -= 1;
            false
        });
    }
}
