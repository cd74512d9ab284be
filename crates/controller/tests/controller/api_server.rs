//! An API server in memory: objects, versions, watches, three kinds of patch and etcd's limit on size.
//!
//! It follows the Kubernetes API conventions, and has no admission. The cluster tests run against the real one.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use bailey_core::Clock;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

const MAX_OBJECT_BYTES: usize = 1536 * 1024;

/// Sees each request's method and path, and may refuse it with a code and a message.
pub type Fault = Box<dyn FnMut(&Method, &str) -> Option<(u16, &'static str)> + Send>;

#[derive(Clone, Default)]
pub struct ApiServer {
    state: Arc<Mutex<State>>,
    changed: Arc<watch::Sender<()>>,
    fault: Arc<Mutex<Option<Fault>>>,
}

#[derive(Default)]
struct State {
    /// By collection, such as `team-ci/builds`, and name.
    objects: BTreeMap<(String, String), Value>,
    /// Each with its collection. A resource version is a length of this.
    events: Vec<(String, Value)>,
}

type Answer = Result<Value, (u16, &'static str, String)>;

impl ApiServer {
    pub fn client(&self, clock: Clock) -> kube::Client {
        let server = self.clone();
        let handle = async move |method, uri, Query(query), headers, body| {
            server.answer(clock, method, uri, query, headers, body)
        };
        kube::Client::new(
            Router::new().fallback(handle).layer(axum::extract::DefaultBodyLimit::disable()),
            "default",
        )
    }

    pub fn set_fault(&self, fault: Option<Fault>) {
        *self.fault.lock() = fault;
    }

    /// Every version that the objects of a collection have had, the oldest first.
    pub fn versions(&self, collection: &str) -> Vec<Value> {
        let state = self.state.lock();
        state
            .events
            .iter()
            .filter(|(its, _)| its == collection)
            .map(|(_, event)| event["object"].clone())
            .collect()
    }

    fn answer(
        &self,
        clock: Clock,
        method: Method,
        uri: Uri,
        query: HashMap<String, String>,
        headers: HeaderMap,
        body: Bytes,
    ) -> Response {
        let refusal = self.fault.lock().as_mut().and_then(|fault| fault(&method, uri.path()));
        let parts: Vec<_> =
            uri.path().split('/').skip(if uri.path().starts_with("/apis") { 4 } else { 3 }).collect();
        let (collection, name) = match parts[..] {
            ["namespaces", namespace, plural, ref rest @ ..] => {
                (format!("{namespace}/{plural}"), rest.first().copied())
            }
            _ => (format!("/{}", parts[0]), parts.get(1).copied()),
        };
        let body = serde_json::from_slice(&body).unwrap_or_default();
        let answer = match (refusal, method, name) {
            (Some((code, message)), ..) => Err((code, "", message.into())),
            (_, Method::GET, None) if query.contains_key("watch") => {
                return self.watch(collection, query["resourceVersion"].parse().unwrap());
            }
            (_, Method::GET, None) => Ok(self.state.lock().list(&collection)),
            (_, Method::GET, Some(name)) => self.state.lock().get(&collection, name),
            (_, Method::POST, _) if collection.ends_with("accessreviews") => Ok(review(body)),
            (_, Method::POST, _) => self.state.lock().create(&collection, body, clock),
            (_, Method::PATCH, Some(name)) => self.state.lock().patch(
                &collection,
                name,
                headers["content-type"].to_str().unwrap(),
                body,
                clock,
            ),
            (_, Method::PUT, Some(name)) => self.state.lock().replace(&collection, name, body),
            (_, Method::DELETE, Some(name)) => self.state.lock().delete(&collection, name),
            (_, method, _) => panic!("{method} {uri} is not supported"),
        };
        self.changed.send_replace(());
        match answer {
            Ok(object) => Json(object).into_response(),
            Err((code, reason, message)) => {
                let status = json!({"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message});
                (StatusCode::from_u16(code).unwrap(), Json(status)).into_response()
            }
        }
    }

    fn watch(&self, collection: String, version: usize) -> Response {
        let (state, changed) = (self.state.clone(), self.changed.subscribe());
        let events = stream::unfold((version, changed), move |(seen, mut changed)| {
            let state = state.clone();
            async move {
                changed.wait_for(|()| state.lock().events.len() > seen).await.ok()?;
                let event = state.lock().events[seen].clone();
                Some((event, (seen + 1, changed)))
            }
        });
        let own = events.filter(move |(its, _)| std::future::ready(*its == collection));
        Body::from_stream(own.map(|(_, event)| Ok::<_, Infallible>(format!("{event}\n")))).into_response()
    }
}

/// An `admin` may do anything, a `viewer` may only look, and nobody else is a member.
fn review(mut review: Value) -> Value {
    let (user, verb) = (&review["spec"]["user"], &review["spec"]["resourceAttributes"]["verb"]);
    let is_about_builds = review["spec"]["resourceAttributes"]["resource"] == "builds";
    let allowed =
        user == "admin" || (user == "developer" && is_about_builds) || (user == "viewer" && verb == "get");
    review["status"] = json!({"allowed": allowed});
    review
}

impl State {
    fn list(&self, collection: &str) -> Value {
        let items = self.objects.iter().filter(|((its, _), _)| its == collection).map(|(_, object)| object);
        json!({"metadata": {"resourceVersion": self.events.len().to_string()}, "items": Vec::from_iter(items)})
    }

    fn get(&self, collection: &str, name: &str) -> Answer {
        let object = self.objects.get(&(collection.into(), name.into()));
        object.cloned().ok_or_else(|| (404, "NotFound", format!("{collection} {name} not found")))
    }

    fn create(&mut self, collection: &str, mut object: Value, clock: Clock) -> Answer {
        let (serial, metadata) = (self.events.len(), &mut object["metadata"]);
        if let Some(prefix) = metadata["generateName"].as_str() {
            metadata["name"] = json!(format!("{prefix}{serial}"));
        }
        if self.get(collection, metadata["name"].as_str().unwrap()).is_ok() {
            return Err((409, "AlreadyExists", format!("{} already exists", metadata["name"])));
        }
        let namespace = collection.split('/').next();
        let own = json!({"uid": format!("{serial:012x}"), "namespace": namespace, "generation": 1, "creationTimestamp": clock.stamp()});
        json_patch::merge(metadata, &own);
        self.store(collection, "ADDED", object)
    }

    fn patch(&mut self, collection: &str, name: &str, kind: &str, patch: Value, clock: Clock) -> Answer {
        let before = match self.get(collection, name) {
            Err(_) if kind.contains("apply") => return self.create(collection, patch, clock),
            before => before?,
        };
        let mut object = before.clone();
        if kind.contains("json-patch") {
            let patch: json_patch::Patch = serde_json::from_value(patch).unwrap();
            json_patch::patch(&mut object, &patch).map_err(|error| (422, "Invalid", error.to_string()))?;
        } else {
            json_patch::merge(&mut object, &patch);
        }
        self.update(collection, &before, object)
    }

    fn replace(&mut self, collection: &str, name: &str, object: Value) -> Answer {
        let before = self.get(collection, name)?;
        if object["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"] {
            return Err((409, "Conflict", "the object has been modified".into()));
        }
        self.update(collection, &before, object)
    }

    fn update(&mut self, collection: &str, before: &Value, mut object: Value) -> Answer {
        if object["spec"] != before["spec"] {
            object["metadata"]["generation"] = json!(before["metadata"]["generation"].as_i64().unwrap() + 1);
        }
        if object == *before { Ok(object) } else { self.store(collection, "MODIFIED", object) }
    }

    fn delete(&mut self, collection: &str, name: &str) -> Answer {
        let object = self.store(collection, "DELETED", self.get(collection, name)?);
        self.objects.remove(&(collection.into(), name.into()));
        object
    }

    fn store(&mut self, collection: &str, change: &str, mut object: Value) -> Answer {
        if object.to_string().len() > MAX_OBJECT_BYTES {
            return Err((500, "", "etcdserver: request is too large".into()));
        }
        object["metadata"]["resourceVersion"] = json!((self.events.len() + 1).to_string());
        self.objects
            .insert((collection.into(), object["metadata"]["name"].as_str().unwrap().into()), object.clone());
        self.events.push((collection.into(), json!({"type": change, "object": object})));
        Ok(object)
    }
}
