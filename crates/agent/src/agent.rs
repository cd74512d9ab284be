//! The controller's handle on one agent.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::link::{Link, Outgoing, Pending, State};
use crate::wire::WINDOW_BYTES;
use crate::worker::{Options, Worker};
use crate::{Error, Reply, Request, RequestId, StepId, User};

/// A cloneable handle that exists before its agent connects and outlives each connection.
///
/// Requests wait for as long as the agent is away. Whoever knows that it is gone calls [`Agent::close`].
#[derive(Clone)]
pub struct Agent {
    link: Arc<Link>,
    /// An in-process worker lives as long as its handles do.
    _worker: Option<Arc<AbortOnDropHandle<()>>>,
}

#[derive(Debug, PartialEq)]
pub enum Event {
    /// Output that starts at `offset` of the request's whole output.
    Output {
        offset: u64,
        data: Bytes,
    },
    Done(Reply),
}

impl Agent {
    pub(crate) fn new(link: Arc<Link>) -> Self {
        Self { link, _worker: None }
    }

    /// An agent on this machine. Dropping its last handle kills what its steps left running.
    pub fn in_process() -> Self {
        Self::with_worker(Options::default())
    }

    /// Like [`Agent::in_process`], but it refuses to delete or check out anywhere but below `root`.
    pub fn confined_to(root: PathBuf) -> Self {
        Self::with_worker(Options { confined_to: Some(root), ..Options::default() })
    }

    /// Like [`Agent::in_process`], with another time between TERM and KILL.
    pub fn with_grace(grace: Duration) -> Self {
        Self::with_worker(Options { grace, ..Options::default() })
    }

    fn with_worker(options: Options) -> Self {
        let link = Arc::<Link>::default();
        let served = link.clone();
        let task = tokio::spawn(async move {
            let worker = Worker::new(options);
            // Even this connection times out, when the process is suspended.
            while served.state.lock().closed.is_none() {
                let (near, far) = tokio::io::duplex(WINDOW_BYTES);
                let _ = tokio::join!(served.serve(near), worker.serve(far));
            }
        });
        Self { link, _worker: Some(Arc::new(AbortOnDropHandle::new(task))) }
    }

    /// Waits until the agent is connected.
    pub async fn connected(&self) {
        // The sender is in `self`, so the wait cannot fail.
        let _ = self.link.connected.subscribe().wait_for(|connected| *connected).await;
    }

    /// Waits until the agent is connected or closed, and gives who it runs as, if it says.
    pub async fn user(&self) -> Option<User> {
        self.link.closing.run_until_cancelled(self.connected()).await?;
        self.link.state.lock().user
    }

    /// Waits until the agent has been away for `patience` on end.
    pub async fn away_for(&self, patience: Duration) {
        let mut connected = self.link.connected.subscribe();
        loop {
            let _ = connected.wait_for(|connected| !connected).await;
            if tokio::time::timeout(patience, connected.changed()).await.is_err() {
                return;
            }
        }
    }

    /// Waits until the handle is closed, and gives the reason.
    pub async fn closed(&self) -> String {
        self.link.closing.cancelled().await;
        self.link.state.lock().closed.clone().unwrap_or_default()
    }

    /// Starts a request, or rejoins it if the agent knows its id, and asks for its output from `offset`.
    pub fn start(&self, id: impl Into<RequestId>, request: Request, offset: u64) -> Call {
        let (id, changed) = (id.into(), Arc::<Notify>::default());
        let pending = Pending {
            request,
            inbox: BytesMut::new(),
            received: offset,
            stored: offset,
            acknowledged: offset,
            result: None,
            is_taken: false,
            changed: changed.clone(),
        };
        if let Some(replaced) = self.link.state.lock().calls.insert(id, pending) {
            replaced.changed.notify_one();
            self.link.has_room.notify_waiters();
        }
        self.link.send(Outgoing::Start(id));
        Call { agent: self.clone(), id, changed }
    }

    /// Makes a request whose output does not matter, and waits for the reply.
    pub async fn ask(&self, id: impl Into<RequestId>, request: Request) -> Result<Reply, Error> {
        let mut call = self.start(id, request, 0);
        loop {
            if let Event::Done(reply) = call.next().await? {
                return Ok(reply);
            }
        }
    }

    /// Ends the step's processes, with TERM and then KILL, and lets it start no more. Its calls end as usual.
    pub fn kill(&self, step: StepId) {
        self.link.state.lock().killed.insert(step);
        self.link.send(Outgoing::Kill(step));
    }

    /// Lets the agent drop the step's replies, once its result is safely stored. It still never runs again.
    pub fn forget(&self, step: StepId) {
        self.link.send(Outgoing::Forget(step));
    }

    /// Fails every call, now and later, with `reason`.
    pub fn close(&self, reason: &str) {
        let mut state = self.link.state.lock();
        state.closed.get_or_insert_with(|| reason.into());
        state.connection.cancel();
        self.link.closing.cancel();
        state.calls.values().for_each(|call| call.changed.notify_one());
    }
}

/// A request under way. Dropping it leaves the request running, to be rejoined or killed.
pub struct Call {
    agent: Agent,
    id: RequestId,
    changed: Arc<Notify>,
}

impl Call {
    /// Whether [`Self::next`] will let the agent drop the output so far, which must be durable by then.
    pub fn will_acknowledge(&self) -> bool {
        self.agent.link.state.lock().calls.get(&self.id).is_some_and(Pending::has_full_lot)
    }

    /// The next output, or the reply. Asking may acknowledge the output before, so store that first.
    ///
    /// It is safe to drop the future and ask again.
    pub async fn next(&mut self) -> Result<Event, Error> {
        loop {
            if let Some(event) = self.take() {
                return event;
            }
            self.changed.notified().await;
        }
    }

    fn take(&self) -> Option<Result<Event, Error>> {
        let link = &self.agent.link;
        let State { calls, closed, .. } = &mut *link.state.lock();
        let Some(call) = calls.get_mut(&self.id).filter(|call| self.owns(call)) else {
            return Some(Err(Error::Failed("the step was rejoined from elsewhere".into())));
        };
        let offset = call.taken();
        if call.has_full_lot() {
            call.stored = offset;
            link.has_commands.notify_waiters();
        }
        if !call.inbox.is_empty() {
            return Some(Ok(Event::Output { offset, data: std::mem::take(&mut call.inbox).freeze() }));
        }
        call.is_taken = call.result.is_some();
        link.has_room.notify_waiters();
        let result = call.result.clone().map(|result| result.map(Event::Done).map_err(Error::Failed));
        result.or_else(|| closed.clone().map(|reason| Err(Error::Closed(reason))))
    }

    fn owns(&self, call: &Pending) -> bool {
        Arc::ptr_eq(&call.changed, &self.changed)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let calls = &mut self.agent.link.state.lock().calls;
        if calls.get(&self.id).is_some_and(|call| self.owns(call)) {
            calls.remove(&self.id);
            self.agent.link.has_room.notify_waiters();
        }
    }
}
