//! The cluster, as the interpreter sees it.

use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use bailey_agent::Agent;
use bailey_pipeline::{
    BuildRequest, Console, ContainerRequest, Downstream, FoundCredential, Host, HostResult, InputAnswer,
    InputRequest, JobProperties, JournalKey, KeptBuild, Library, LibraryChanges, LockRequest, Mail, Node,
    NodeRequest, SlackMessage, SlackReply, Sought,
};
use dashmap::DashMap;

use super::{milestones, notify, other_builds};
use crate::Controller;
use crate::credentials::{self, Scope};
use crate::runs::Run;
use crate::source::{self, Source};

pub struct ClusterHost {
    pub controller: Arc<Controller>,
    pub run: Arc<Run>,
    pub source: Source,
    pub scope: Scope,
    /// The id of the input that each step waits for.
    pub inputs: DashMap<String, String>,
    /// Why each lost node is lost.
    pub losses: DashMap<String, String>,
}

#[async_trait]
impl Host for ClusterHost {
    fn journal_key(&self) -> JournalKey {
        self.controller.agents.journal_key()
    }

    async fn allocate(&self, node: &str, request: NodeRequest, console: Console) -> HostResult<Node> {
        self.start_node(node, &request, &console).await
    }

    async fn add_container(
        &self,
        node: &str,
        id: &str,
        request: ContainerRequest,
        _: Console,
    ) -> HostResult<Option<String>> {
        self.start_container(node, id, request).await.map(Some)
    }

    async fn agent(&self, node: &str, container: &str) -> HostResult<Agent> {
        self.agent_in(node, container)
    }

    async fn lost(&self, node: &str) -> String {
        self.node_lost(node).await
    }

    async fn release(&self, node: &str) {
        self.evict_full_caches(node).await;
        self.remove_node(node).await;
    }

    async fn credential(&self, id: &str) -> HostResult<FoundCredential> {
        credentials::for_build(&self.controller, id, &self.scope).await
    }

    async fn library(&self, name: &str, version: Option<&str>) -> HostResult<Library> {
        let library = source::library(&self.controller, &self.run.id.job, name, version).await;
        in_words(library.with_context(|| format!("cannot load library '{name}'")))
    }

    async fn library_changes(
        &self,
        name: &str,
        version: &str,
        commit: &str,
    ) -> HostResult<Option<LibraryChanges>> {
        let found = source::library_changes(&self.controller, &self.run.id.job, name, version, commit).await;
        in_words(found.map(Some).with_context(|| format!("cannot list the changes of library '{name}'")))
    }

    async fn read_source(&self, path: &str) -> HostResult<String> {
        let text = self.source.read_beside(&self.controller, path, &self.run.id.job).await;
        in_words(text.with_context(|| format!("cannot read {path}")))
    }

    async fn input(&self, id: &str, request: InputRequest) -> HostResult<InputAnswer> {
        self.ask(id, request).await
    }

    async fn build(&self, id: &str, request: BuildRequest, console: Console) -> HostResult<Downstream> {
        self.start_downstream(id, request, &console).await
    }

    async fn find_build(&self, job: &str, sought: Sought) -> HostResult<Option<Downstream>> {
        other_builds::find(&self.controller, &self.run.id.job, job, sought)
    }

    async fn lock(&self, id: &str, request: LockRequest, console: Console) -> HostResult<bool> {
        self.acquire(id, request, &console).await
    }

    async fn withdraw(&self, id: &str) {
        self.stop_asking(id);
        self.controller.locks.release_step(&self.run.uid, id);
        self.abort_downstream(id).await;
    }

    async fn milestone(&self, ordinal: i64) -> HostResult<Option<i64>> {
        milestones::pass(&self.controller, &self.run.id, ordinal).map_err(crate::store::in_words)
    }

    async fn set_properties(&self, properties: JobProperties, console: Console) -> HostResult<()> {
        self.declare(properties, &console).await
    }

    fn note_parameters(&self, values: Vec<bailey_pipeline::ParameterValue>) {
        super::parameters::note(&self.controller.passwords, &self.run, values);
    }

    async fn open_build(&self, job: &str, sought: Sought) -> HostResult<Option<KeptBuild>> {
        other_builds::open(&self.controller, &self.run.id.job, job, sought)
    }

    async fn mail(&self, mail: Mail) -> HostResult<()> {
        in_words(notify::mail(&self.controller, mail).await.context("cannot send mail"))
    }

    async fn slack(&self, message: SlackMessage) -> HostResult<SlackReply> {
        let token = match &message.token_credential_id {
            None => None,
            Some(id) => Some(credentials::token(
                id,
                credentials::for_build(&self.controller, id, &self.scope).await?.value,
            )?),
        };
        in_words(notify::slack(&self.controller, message, token).await.context("cannot post to Slack"))
    }
}

fn in_words<T>(result: anyhow::Result<T>) -> HostResult<T> {
    result.map_err(|error| format!("{error:#}"))
}
