//! The controller's end of the connection to one agent. Nothing that the agent sends is trusted.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::{Bytes, BytesMut};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use crate::wire::{self, Command, LOT_BYTES, MAX_FRAME_BYTES, Report, WINDOW_BYTES};
use crate::{Reply, Request, RequestId, StepId, User};

const LARGE_BYTES: usize = 64 << 10;

/// What the handles share with the connection.
#[derive(Default)]
pub struct Link {
    pub state: Mutex<State>,
    pub has_commands: Notify,
    /// Says that a result has been taken or dropped.
    pub has_room: Notify,
    pub connected: watch::Sender<bool>,
    pub closing: CancellationToken,
}

#[derive(Default)]
pub struct State {
    pub calls: BTreeMap<RequestId, Pending>,
    pub killed: BTreeSet<StepId>,
    /// What is still to be sent, apart from acknowledgements.
    outbox: VecDeque<Outgoing>,
    /// Ends the current connection.
    pub connection: CancellationToken,
    pub closed: Option<String>,
    /// When the first agent to connect had started. Only that one knows which steps have run.
    pub agent_started: Option<SystemTime>,
    pub user: Option<User>,
}

#[derive(PartialEq)]
pub enum Outgoing {
    Start(RequestId),
    Kill(StepId),
    Forget(StepId),
    Pong,
}

pub struct Pending {
    pub request: Request,
    /// Output that the caller has not taken yet. It ends at `received`.
    pub inbox: BytesMut,
    pub received: u64,
    /// How far the caller has stored the output, and how far the agent has been told so.
    pub stored: u64,
    pub acknowledged: u64,
    pub result: Option<Result<Reply, String>>,
    pub is_taken: bool,
    pub changed: Arc<Notify>,
}

impl Link {
    pub fn send(&self, outgoing: Outgoing) {
        let outbox = &mut self.state.lock().outbox;
        // An agent that pings and never reads must not make the outbox grow.
        if outbox.back() != Some(&outgoing) {
            outbox.push_back(outgoing);
        }
        self.has_commands.notify_waiters();
    }

    /// Talks to the agent until the connection fails or a newer one replaces it.
    pub async fn serve(&self, stream: impl AsyncRead + AsyncWrite) -> io::Result<()> {
        let connection = self.state.lock().reconnect()?;
        self.connected.send_replace(true);
        let (reader, writer) = tokio::io::split(stream);
        let result = tokio::select! {
            biased;
            () = connection.cancelled() => return Ok(()),
            result = self.write_commands(writer, &connection) => result,
            result = self.read_reports(reader) => result,
        };
        let _state = self.state.lock();
        if !connection.is_cancelled() {
            self.connected.send_replace(false);
        }
        result
    }

    async fn write_commands(
        &self,
        mut writer: impl AsyncWrite + Unpin,
        connection: &CancellationToken,
    ) -> io::Result<()> {
        loop {
            let has_commands = self.has_commands.notified();
            let frame = {
                let mut state = self.state.lock();
                if connection.is_cancelled() {
                    return Ok(());
                }
                state.next_frame()?
            };
            match frame {
                Some(frame) => wire::send(&mut writer, &frame).await?,
                None => has_commands.await,
            }
        }
    }

    async fn read_reports(&self, mut reader: impl AsyncRead + Unpin) -> io::Result<()> {
        loop {
            match wire::receive(&mut reader, MAX_FRAME_BYTES).await? {
                Report::Output { id, offset, data } => {
                    if let Some(call) = self.state.lock().calls.get_mut(&id) {
                        call.receive(offset, &data);
                    }
                }
                Report::Done { id, end, result } => {
                    if is_large(&result) {
                        self.await_room().await;
                    }
                    let mut state = self.state.lock();
                    if let Some(call) = state.calls.get_mut(&id).filter(|call| end <= call.received) {
                        call.finish(result);
                    }
                }
                Report::Ping => self.send(Outgoing::Pong),
            }
        }
    }

    /// Leaves further large replies with the agent until the callers have taken those that came before.
    async fn await_room(&self) {
        loop {
            let has_room = self.has_room.notified();
            let is_waiting = |call: &Pending| !call.is_taken && call.result.as_ref().is_some_and(is_large);
            if !self.state.lock().calls.values().any(is_waiting) {
                return;
            }
            has_room.await;
        }
    }
}

fn is_large(result: &Result<Reply, String>) -> bool {
    match result {
        Ok(Reply::Data(data) | Reply::Exited { stdout: data, .. }) => data.len() > LARGE_BYTES,
        Ok(Reply::Files(files)) => files.len() > LARGE_BYTES / 100,
        Ok(Reply::Environment(all)) => {
            all.iter().map(|(name, it)| name.len() + it.len()).sum::<usize>() > LARGE_BYTES
        }
        Ok(_) => false,
        Err(message) => message.len() > LARGE_BYTES,
    }
}

impl State {
    /// Ends the previous connection, and queues again whatever may have been lost with it.
    fn reconnect(&mut self) -> io::Result<CancellationToken> {
        if let Some(reason) = &self.closed {
            return Err(io::Error::other(reason.clone()));
        }
        std::mem::take(&mut self.connection).cancel();
        self.outbox.retain(|outgoing| matches!(outgoing, Outgoing::Forget(_)));
        self.outbox.extend(self.killed.iter().copied().map(Outgoing::Kill));
        self.outbox.extend(self.calls.keys().copied().map(Outgoing::Start));
        Ok(self.connection.clone())
    }

    fn next_frame(&mut self) -> io::Result<Option<Bytes>> {
        while let Some(outgoing) = self.outbox.pop_front() {
            let command = match outgoing {
                Outgoing::Start(id) => match self.calls.get_mut(&id).and_then(|call| call.start_frame(id)) {
                    Some(frame) => return Ok(Some(frame)),
                    None => continue,
                },
                Outgoing::Kill(step) => Command::Kill { step },
                Outgoing::Forget(step) => Command::Forget { step },
                Outgoing::Pong => Command::Pong,
            };
            return wire::encode(command).map(Some);
        }
        let Some((&id, call)) = self.calls.iter_mut().find(|(_, call)| call.stored > call.acknowledged)
        else {
            return Ok(None);
        };
        call.acknowledged = call.stored;
        wire::encode(Command::Acknowledge { id, offset: call.stored }).map(Some)
    }
}

impl Pending {
    /// How far the caller has taken the output.
    pub fn taken(&self) -> u64 {
        self.received - self.inbox.len() as u64
    }

    pub fn has_full_lot(&self) -> bool {
        self.taken() - self.stored >= LOT_BYTES
    }

    fn start_frame(&mut self, id: RequestId) -> Option<Bytes> {
        self.acknowledged = self.stored;
        let command = Command::Start { id, request: self.request.clone(), offset: self.stored };
        wire::encode(command)
            .inspect_err(|error| self.finish(Err(format!("the step is too large: {error}"))))
            .ok()
    }

    /// Keeps the part of `data` that is new. Data past a gap was meant for an earlier call, and comes again.
    fn receive(&mut self, offset: u64, data: &[u8]) {
        let known = self.received.checked_sub(offset).and_then(|known| usize::try_from(known).ok());
        let Some(new) = known.and_then(|known| data.get(known..)).filter(|_| self.result.is_none()) else {
            return;
        };
        if self.inbox.len() + new.len() > WINDOW_BYTES {
            return self.finish(Err("the agent sent more output than it was asked for".into()));
        }
        self.inbox.extend_from_slice(new);
        self.received += new.len() as u64;
        self.changed.notify_one();
    }

    fn finish(&mut self, result: Result<Reply, String>) {
        self.result.get_or_insert(result);
        self.changed.notify_one();
    }
}
