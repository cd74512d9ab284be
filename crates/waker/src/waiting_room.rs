//! Keeps a request until its controller is awake.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{
    ACCEPT, CACHE_CONTROL, CONNECTION, CONTENT_SECURITY_POLICY, HOST, REFRESH, RETRY_AFTER, USER_AGENT,
};
use axum::http::{HeaderName, Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use bailey_api::hibernation::{Bell, Note};
use bailey_api::{FORGE_HOOK_PATHS, JOB_HOOK_PREFIX, NOTIFY_COMMIT_PATH};
use dashmap::DashMap;
use jiff::{SignedDuration, Timestamp};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::directory::Directory;
use crate::relay;

const PATIENCE: Duration = Duration::from_mins(3);
const RECHECK: Duration = Duration::from_millis(100);
const MAX_WAITING: usize = 1024;
const MAX_WAITING_FOR_ONE: usize = 64;
/// A body up to this size is read at once, so that it is delivered even if its sender gives up. Forges soon do.
const MAX_KEPT_BYTES: u64 = 1 << 20;
const MAX_KEPT_IN_ALL_BYTES: usize = 32 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// A watch shows a bell within this time, so a flood of requests rings it once.
const RING_INTERVAL: Duration = Duration::from_secs(1);

pub struct WaitingRoom {
    directory: Directory,
    seats: Semaphore,
    seats_by_namespace: DashMap<String, Arc<Semaphore>>,
    kept_bytes: Semaphore,
    rung: DashMap<(String, Bell), Instant>,
    deliveries: TaskTracker,
    closing: CancellationToken,
}

pub async fn receive(State(room): State<Arc<WaitingRoom>>, request: Request) -> Response {
    let host = request.uri().host().unwrap_or(header(&request, HOST));
    let Some(namespace) = room.directory.namespace_of(host) else {
        let reason =
            "this controller is asleep, and wakes only for its own host or for controller.NAMESPACE.svc\n";
        return (StatusCode::MISDIRECTED_REQUEST, reason).into_response();
    };
    let may_be_hook = is_for_hooks(request.method(), request.uri().path());
    // Java's clients accept HTML too.
    let is_browser = header(&request, USER_AGENT).starts_with("Mozilla/");
    if request.method() == Method::GET
        && !may_be_hook
        && is_browser
        && header(&request, ACCEPT).contains("text/html")
    {
        return match room.try_door(&namespace).await {
            Some(door) => relay::send(door, request).await.unwrap_or_else(|_| waiting_page(None)),
            None => waiting_page(deafness(&room.directory.note(&namespace))),
        };
    }
    // In a task of its own, which outlives the client's patience.
    let delivery = room.deliveries.clone().spawn(async move {
        let answer = room.closing.run_until_cancelled(room.deliver(&namespace, request)).await.flatten();
        if answer.is_none() && may_be_hook && !room.directory.note(&namespace).missed {
            room.ring(&namespace, Bell::Missed).await;
        }
        answer.unwrap_or_else(|| try_later(deafness(&room.directory.note(&namespace))))
    });
    delivery.await.unwrap_or_else(|_| try_later(None))
}

fn is_for_hooks(method: &Method, path: &str) -> bool {
    let is_for_forges =
        FORGE_HOOK_PATHS.contains(&path.trim_end_matches('/')) || path.starts_with(JOB_HOOK_PREFIX);
    path == NOTIFY_COMMIT_PATH || method == Method::POST && is_for_forges
}

fn header(request: &Request, name: HeaderName) -> &str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl WaitingRoom {
    pub fn new(directory: Directory) -> Self {
        let (seats, kept_bytes) = (Semaphore::new(MAX_WAITING), Semaphore::new(MAX_KEPT_IN_ALL_BYTES));
        Self {
            directory,
            seats,
            seats_by_namespace: DashMap::new(),
            kept_bytes,
            rung: DashMap::new(),
            deliveries: TaskTracker::new(),
            closing: CancellationToken::new(),
        }
    }

    /// Sends away the requests that still wait, and returns once their controllers have been told of any hooks.
    pub async fn close(&self) {
        self.closing.cancel();
        self.deliveries.close();
        self.deliveries.wait().await;
    }

    async fn deliver(&self, namespace: &str, request: Request) -> Option<Response> {
        self.knock(namespace).await;
        if deafness(&self.directory.note(namespace)).is_some_and(|left| left.unsigned_abs() > PATIENCE) {
            return None;
        }
        let new_seats = || Semaphore::new(MAX_WAITING_FOR_ONE).into();
        let own_seats = self.seats_by_namespace.entry(namespace.into()).or_insert_with(new_seats).clone();
        let _seats = (own_seats.try_acquire().ok()?, self.seats.try_acquire().ok()?);

        let (head, mut body) = request.into_parts();
        let size = body.size_hint().exact().filter(|size| *size <= MAX_KEPT_BYTES);
        let kept = size.and_then(|size| self.kept_bytes.try_acquire_many(size as u32).ok());
        if kept.is_some() {
            body = Body::from(timeout(READ_TIMEOUT, to_bytes(body, usize::MAX)).await.ok()?.ok()?);
        }
        let door = async {
            loop {
                match self.try_door(namespace).await {
                    Some(door) => return door,
                    None => sleep(RECHECK).await,
                }
            }
        };
        relay::send(timeout(PATIENCE, door).await.ok()?, Request::from_parts(head, body)).await.ok()
    }

    async fn try_door(&self, namespace: &str) -> Option<TcpStream> {
        self.knock(namespace).await;
        relay::connect(self.directory.addresses(namespace)).await
    }

    async fn knock(&self, namespace: &str) {
        let note = self.directory.note(namespace);
        if note.is_asleep(Timestamp::now()) && !note.knocked {
            self.ring(namespace, Bell::Knocked).await;
        }
    }

    async fn ring(&self, namespace: &str, bell: Bell) {
        self.rung.retain(|_, time| time.elapsed() < RING_INTERVAL);
        let now = Instant::now();
        if *self.rung.entry((namespace.into(), bell)).or_insert(now) == now {
            self.directory.ring(namespace, bell).await;
        }
    }
}

/// For how much longer no request wakes the controller.
fn deafness(note: &Note) -> Option<SignedDuration> {
    let now = Timestamp::now();
    let sleep = note.sleep.filter(|_| note.is_asleep(now))?;
    let end = sleep.until.unwrap_or(Timestamp::MAX).min(sleep.deaf_until());
    Some(end.duration_since(now)).filter(SignedDuration::is_positive)
}

fn explain(deafness: SignedDuration) -> String {
    format!(
        "Several requests without a login have woken this controller, so it now waits up to {} min before it wakes for \
         another. A build or a command such as `bailey builds` wakes it at once.",
        deafness.as_mins() + 1
    )
}

fn waiting_page(deafness: Option<SignedDuration>) -> Response {
    let text = deafness.map_or(
        "Nobody has needed this controller for a while. This page opens by itself in a moment.".into(),
        explain,
    );
    let headers = [
        (REFRESH, "2"),
        (CACHE_CONTROL, "no-store"),
        (CONNECTION, "close"),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'"),
    ];
    (StatusCode::SERVICE_UNAVAILABLE, headers, Html(include_str!("waiting.html").replace("{text}", &text)))
        .into_response()
}

fn try_later(deafness: Option<SignedDuration>) -> Response {
    let text =
        deafness.map_or("The controller is not awake yet; `bailey status` may say why.".into(), explain);
    let seconds = deafness.map_or(5, |left| left.as_secs() + 1);
    (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, seconds.to_string())], text + "\n").into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_controller_takes_as_a_hook_counts_as_one() {
        for path in ["/github-webhook", "/gitea-webhook/post/", "/project/shop/app", "/git/notifyCommit"] {
            assert!(is_for_hooks(&Method::POST, path), "{path}");
            assert_eq!(is_for_hooks(&Method::GET, path), path == "/git/notifyCommit");
        }
        assert!(!is_for_hooks(&Method::POST, "/anything") && !is_for_hooks(&Method::PUT, "/github-webhook"));
    }
}
