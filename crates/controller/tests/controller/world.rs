//! A cluster and a volume, on which controllers come and go.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{Request, StatusCode};
use bailey_api::{AccessToken, Build, BuildResult, BuildStatus, ControllerSettings, Pipeline};
use bailey_controller::Running;
use bailey_core::{Clock, Engine};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::Secret;
use kube::api::Patch;
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Builder;
use tokio::time::{Instant, sleep};
use tower::ServiceExt;

use crate::api_server::ApiServer;
use crate::engine::{Executions, Scripted};

const NAMESPACE: &str = "team-ci";

pub struct World {
    pub server: ApiServer,
    pub volume: TempDir,
    pub executions: Executions,
    /// When the next controller starts.
    pub now: Timestamp,
    pub settings: ControllerSettings,
}

/// What a test does while a controller runs.
pub struct Scene {
    pub server: ApiServer,
    client: Client,
    running: Running,
}

impl World {
    pub fn new() -> Self {
        let (volume, now) = (TempDir::new().unwrap(), "2030-01-07T09:00:30Z".parse().unwrap());
        Self {
            server: ApiServer::default(),
            volume,
            executions: Executions::default(),
            now,
            settings: settings(),
        }
    }

    /// Runs a controller with the scripted engine and a paused clock, and kills it when `test` returns.
    pub fn life<T>(&mut self, test: impl AsyncFnOnce(&Scene) -> T) -> T {
        self.life_if_it_starts(async |scene| test(scene.unwrap()).await)
    }

    pub fn life_if_it_starts<T>(&mut self, test: impl AsyncFnOnce(Option<&Scene>) -> T) -> T {
        Builder::new_current_thread().enable_all().start_paused(true).build().unwrap().block_on(async {
            let clock = Clock::Timers { start: self.now, at: Instant::now() };
            let engine: Arc<dyn Engine> = Arc::new(Scripted { clock, executions: self.executions.clone() });
            let client = self.server.client(clock);
            let start = bailey_controller::start_with(
                client.clone(),
                self.settings.clone(),
                self.volume.path(),
                clock,
                async |_, _| Ok(engine),
            );
            let running =
                tokio::time::timeout(Duration::from_secs(60), start).await.ok().and_then(Result::ok);
            let scene = running.map(|running| Scene { server: self.server.clone(), client, running });
            let outcome = test(scene.as_ref()).await;
            self.now = clock.now();
            outcome
        })
    }

    /// The same with the native engine, whose threads need the real clock. There are no pods.
    pub fn native_life<T>(&mut self, memory: usize, test: impl AsyncFnOnce(&Scene) -> T) -> T {
        Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap().block_on(async {
            let (client, agents) =
                (self.server.client(Clock::System), tokio::net::TcpListener::bind("127.0.0.1:0").await);
            let running = bailey_controller::start(
                client.clone(),
                self.settings.clone(),
                self.volume.path(),
                memory,
                agents.unwrap(),
            );
            let running = running.await.unwrap();
            test(&Scene { server: self.server.clone(), client, running }).await
        })
    }
}

fn settings() -> ControllerSettings {
    let (namespace, build_namespace) = (NAMESPACE.into(), "team-builds".into());
    ControllerSettings { instance: "team".into(), namespace, build_namespace, ..Default::default() }
}

/// A namespaced kind of Bailey's.
pub trait Kind:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned
{
}
impl<
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned,
> Kind for K
{
}

impl Scene {
    pub fn api<K: Kind>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), NAMESPACE)
    }

    pub async fn try_create<K: Kind>(&self, name: &str, spec: Value) -> kube::Result<K> {
        let object = serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap();
        self.api().create(&Default::default(), &object).await
    }

    pub async fn create<K: Kind>(&self, name: &str, spec: Value) {
        self.try_create::<K>(name, spec).await.unwrap();
    }

    pub async fn change<K: Kind>(&self, name: &str, spec: Value) {
        self.api::<K>().patch(name, &Default::default(), &Patch::Merge(json!({"spec": spec}))).await.unwrap();
    }

    pub async fn pipeline(&self, name: &str, spec: Value) {
        self.create::<Pipeline>(name, spec).await;
    }

    /// A secret text.
    pub async fn add_credential(&self, id: &str, text: &str) {
        let mut secret = Secret::default();
        secret.metadata.name = Some(id.into());
        secret.data = Some([("text".into(), k8s_openapi::ByteString(text.into()))].into());
        let secrets = Api::namespaced(self.client.clone(), &settings().build_namespace);
        secrets.create(&Default::default(), &secret).await.unwrap();
    }

    /// Has a Pipeline's repository looked at, as in `pipelines/app`, or an Organization's.
    pub async fn scan(&self, what: &str) {
        while self.call("admin", &format!("POST /api/v1/{what}/scan")).await.0 == StatusCode::ACCEPTED {}
    }

    pub async fn submit(&self, name: &str, pipeline: &str) {
        self.create::<Build>(name, json!({"pipeline": pipeline})).await;
    }

    pub async fn status(&self, build: &str) -> BuildStatus {
        self.api::<Build>().get(build).await.unwrap().status.unwrap_or_default()
    }

    /// A Pipeline's Builds in the cluster, by number.
    pub async fn builds_of(&self, pipeline: &str) -> Vec<Build> {
        let mut builds = self.api::<Build>().list(&Default::default()).await.unwrap().items;
        builds.retain(|build| build.spec.pipeline.as_deref() == Some(pipeline));
        builds.sort_by_key(|build| (build.number(), build.name_any()));
        builds
    }

    /// Waits until a Build's status is `wanted`.
    pub async fn until(&self, build: &str, wanted: impl Fn(&BuildStatus) -> bool) -> BuildStatus {
        let probe = async || {
            let status = self.status(build).await;
            if wanted(&status) { Ok(status) } else { Err(status) }
        };
        eventually(build, probe).await
    }

    pub async fn result(&self, build: &str) -> (BuildResult, String) {
        let status = self.until(build, |status| status.result.is_some()).await;
        (status.result.unwrap(), status.message.unwrap_or_default())
    }

    /// Makes a request such as `GET /job/app/`, with a token of `user`. An empty one sends none.
    pub async fn call(&self, user: &str, request: &str) -> (StatusCode, String) {
        self.send(user, request, &[], String::new()).await
    }

    /// Sends a form, as a browser does. A redirect gives its address.
    pub async fn browse(&self, user: &str, request: &str, fields: &[(&str, &str)]) -> (StatusCode, String) {
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let headers = [
            ("accept", "text/html"),
            ("sec-fetch-dest", "document"),
            ("content-type", "application/x-www-form-urlencoded"),
        ];
        self.send(user, request, &headers, form).await
    }

    async fn send(
        &self,
        user: &str,
        request: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> (StatusCode, String) {
        let (method, path) = request.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(path);
        let mut request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        if !user.is_empty() {
            let spec = json!({"expiresAt": "2999-01-01T00:00:00Z", "identity": {"user": user, "groups": []}});
            self.try_create::<AccessToken>(&AccessToken::name_for(user), spec).await.ok();
            request = request.header("authorization", format!("Bearer {user}"));
        }
        let response =
            self.running.pages.clone().oneshot(request.body(Body::from(body)).unwrap()).await.unwrap();
        let status = response.status();
        if let Some(address) = response.headers().get("location").filter(|_| !headers.is_empty()) {
            return (status, address.to_str().unwrap().into());
        }
        let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
        (status, String::from_utf8_lossy(&body).into())
    }

    pub async fn page(&self, path: &str) -> String {
        let (status, body) = self.call("viewer", &format!("GET {path}")).await;
        assert_eq!(status, StatusCode::OK, "{path}: {body}");
        body
    }

    pub async fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.page(path).await).unwrap()
    }
}

pub async fn pass(seconds: u64) {
    sleep(Duration::from_secs(seconds)).await;
}

/// Waits until `probe` succeeds. Its failure says how things are.
pub async fn eventually<T, E: Debug>(what: &str, probe: impl AsyncFn() -> Result<T, E>) -> T {
    let deadline = Instant::now() + Duration::from_secs(200);
    loop {
        match probe().await {
            Ok(found) => return found,
            Err(seen) => assert!(Instant::now() < deadline, "waited for {what}, which stays at {seen:?}"),
        }
        sleep(Duration::from_millis(20)).await;
    }
}
