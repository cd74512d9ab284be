//! Who is calling, and what Kubernetes says that they may do.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::Response;
use axum_extra::headers::authorization::{Basic, Bearer};
use axum_extra::headers::{Authorization, HeaderMapExt};
use bailey_api::{AccessToken, Identity, names};
use bailey_cluster::{Cache, Cluster};
use bailey_core::{RunId, Visit};
use dashmap::DashMap;
use futures::{Stream, TryStreamExt};
use k8s_openapi::api::authorization::v1::{
    LocalSubjectAccessReview, ResourceAttributes, SubjectAccessReviewSpec,
};

use super::error::{Error, Result};
use crate::cookies;
use crate::passes::{Pass, Passes};
use crate::sessions::Sessions;

/// How long a yes is trusted, and so how long a removed member keeps access.
const GRANT_LIFETIME: Duration = Duration::from_secs(2);

/// Something that RBAC allows or not, on one of Bailey's resources in the controller namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    pub verb: &'static str,
    pub resource: &'static str,
}

impl Action {
    pub const READ_BUILDS: Self = Self { verb: "get", resource: "builds" };
}

/// Tells who is calling.
pub struct Gate {
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) sessions: Sessions,
    pub(crate) passes: Passes,
    tokens: Arc<Cache<AccessToken>>,
    /// Recent yeses, so that a burst of requests costs one review.
    grants: DashMap<(Identity, Action), Instant>,
}

/// A logged-in member: someone who may at least see builds.
#[derive(Clone)]
pub struct Caller {
    pub identity: Identity,
    gate: Arc<Gate>,
}

/// Lets only members through, and leaves the [`Caller`] with their request.
pub async fn admit(State(gate): State<Arc<Gate>>, mut request: Request, next: Next) -> Result<Response> {
    let caller = gate.caller(request.headers()).await?;
    request.extensions_mut().insert(caller);
    let visit = gate.cluster.vigil.visit().await;
    Ok(next.run(request).await.map(|body| lasting_to_its_end(visit, body)))
}

/// A download or a live log goes on long after its handler.
fn lasting_to_its_end(visit: Visit, body: Body) -> Body {
    match body.size_hint().exact() {
        Some(_) => body,
        None => Body::from_stream(body.into_data_stream().inspect_ok(move |_| _ = &visit)),
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        request.extensions.get().cloned().ok_or_else(|| Error::unauthenticated("no token was sent"))
    }
}

impl Gate {
    pub fn new(cluster: Arc<Cluster>, tokens: Arc<Cache<AccessToken>>, volume: &Path) -> Self {
        let sessions = Sessions::open(volume.join("sessions.json"));
        Self { cluster, sessions, passes: Passes::default(), tokens, grants: DashMap::new() }
    }

    pub(crate) async fn caller(self: &Arc<Self>, headers: &HeaderMap) -> Result<Caller> {
        let bearer = headers.typed_get::<Authorization<Bearer>>().map(|it| it.token().to_owned());
        let basic = || headers.typed_get::<Authorization<Basic>>().map(|it| it.password().to_owned());
        let session = || self.sessions.find(&cookies::session(headers)?, &self.cluster.settings().oidc?);
        let identity = match bearer.or_else(basic) {
            Some(token) => self.identify(&token).await?,
            None => session().ok_or_else(|| Error::unauthenticated("no token was sent"))?,
        };
        self.member(identity).await
    }

    pub(crate) async fn member(self: &Arc<Self>, identity: Identity) -> Result<Caller> {
        let caller = Caller { identity, gate: self.clone() };
        caller.require(Action::READ_BUILDS).await.map(|()| caller)
    }

    async fn identify(&self, token: &str) -> Result<Identity> {
        let token = self.tokens.find(&AccessToken::name_for(token)).await?;
        let token = token.ok_or_else(|| Error::unauthenticated("the token is unknown or has expired"))?;
        if token.spec.expires_at.0 <= jiff::Timestamp::now() {
            return Err(Error::unauthenticated("the token has expired"));
        }
        token.spec.identity.clone().ok_or_else(|| Error::unauthenticated("the token names nobody"))
    }
}

impl Caller {
    pub async fn require(&self, action: Action) -> Result<()> {
        if self.may(action).await? {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "{} may not {} {} in instance {}; ask one of its controller admins for the role",
            self.identity.user, action.verb, action.resource, self.gate.cluster.config.instance
        )))
    }

    /// The secret of a pass to a folder of a build's artifacts.
    pub fn pass_to(&self, build: RunId, folder: String) -> String {
        self.gate.passes.issue(Pass { owner: self.identity.clone(), build, folder })
    }

    /// Passes a long answer on, and cuts it off once the caller is no longer a member.
    pub fn while_member<T>(
        self,
        answer: impl Stream<Item = io::Result<T>>,
    ) -> impl Stream<Item = io::Result<T>> {
        let caller = Arc::new(self);
        answer.and_then(move |part| {
            let caller = caller.clone();
            async move {
                // Only a clear no ends it: a log should outlast a hiccup of the API server.
                match caller.may(Action::READ_BUILDS).await {
                    Ok(false) => Err(io::ErrorKind::PermissionDenied.into()),
                    _ => Ok(part),
                }
            }
        })
    }

    pub async fn may(&self, action: Action) -> kube::Result<bool> {
        let Gate { cluster, grants, .. } = &*self.gate;
        let key = (self.identity.clone(), action);
        if grants.get(&key).is_some_and(|granted| granted.elapsed() < GRANT_LIFETIME) {
            return Ok(true);
        }
        let asked = Instant::now();
        let question = review(&self.identity, action, &cluster.config.namespace);
        let review = cluster.api().create(&Default::default(), &question).await?;
        let allowed = review.status.is_some_and(|status| status.allowed);
        grants.retain(|_, granted| granted.elapsed() < GRANT_LIFETIME);
        if allowed {
            grants.insert(key, asked);
        }
        Ok(allowed)
    }
}

fn review(identity: &Identity, action: Action, namespace: &str) -> LocalSubjectAccessReview {
    LocalSubjectAccessReview {
        spec: SubjectAccessReviewSpec {
            user: Some(identity.user.clone()),
            groups: Some(identity.groups.clone()),
            resource_attributes: Some(ResourceAttributes {
                namespace: Some(namespace.into()),
                group: Some(names::GROUP.into()),
                resource: Some(action.resource.into()),
                verb: Some(action.verb.into()),
                ..Default::default()
            }),
            ..Default::default()
        },
        ..Default::default()
    }
}
