//! The local host, with the variables that the corpus expects of its agents, and other jobs that succeed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use async_trait::async_trait;
use bailey_agent::Agent;
use bailey_pipeline::*;
use bailey_record::Record;

use crate::fixtures;

pub struct CorpusHost {
    local: LocalHost,
    agent_env: BTreeMap<String, String>,
}

impl CorpusHost {
    pub fn new(
        root: PathBuf,
        record: &Record,
        settings: LocalSettings,
        agent_env: BTreeMap<String, String>,
    ) -> Self {
        Self { local: LocalHost::new(root, record.log().clone(), settings), agent_env }
    }
}

#[async_trait]
impl Host for CorpusHost {
    async fn allocate(&self, id: &str, request: NodeRequest, console: Console) -> HostResult<Node> {
        let mut node = self.local.allocate(id, request.clone(), console).await?;
        node.env
            .extend(fixtures::AGENT_ENV.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        node.env.extend(self.agent_env.clone());
        if let NodeRequest::Label(label) = request {
            node.env.insert("WHICH_AGENT".into(), fixtures::agent_name(&label));
        }
        Ok(node)
    }

    async fn build(&self, _: &str, request: BuildRequest, _: Console) -> HostResult<Downstream> {
        Ok(Downstream { number: 2, outcome: request.wait.then(Outcome::default), ..Downstream::default() })
    }

    async fn add_container(
        &self,
        node: &str,
        id: &str,
        request: ContainerRequest,
        console: Console,
    ) -> HostResult<Option<String>> {
        self.local.add_container(node, id, request, console).await
    }

    async fn agent(&self, node: &str, container: &str) -> HostResult<Agent> {
        self.local.agent(node, container).await
    }

    async fn lost(&self, node: &str) -> String {
        self.local.lost(node).await
    }

    async fn release(&self, node: &str) {
        self.local.release(node).await;
    }

    async fn credential(&self, id: &str) -> HostResult<FoundCredential> {
        self.local.credential(id).await
    }

    async fn library(&self, name: &str, version: Option<&str>) -> HostResult<Library> {
        self.local.library(name, version).await
    }

    async fn read_source(&self, path: &str) -> HostResult<String> {
        self.local.read_source(path).await
    }

    async fn input(&self, id: &str, request: InputRequest) -> HostResult<InputAnswer> {
        self.local.input(id, request).await
    }

    async fn lock(&self, id: &str, request: LockRequest, console: Console) -> HostResult<bool> {
        self.local.lock(id, request, console).await
    }

    async fn withdraw(&self, id: &str) {
        self.local.withdraw(id).await;
    }

    async fn milestone(&self, ordinal: i64) -> HostResult<Option<i64>> {
        self.local.milestone(ordinal).await
    }

    async fn set_properties(&self, properties: JobProperties, console: Console) -> HostResult<()> {
        self.local.set_properties(properties, console).await
    }

    async fn mail(&self, mail: Mail) -> HostResult<()> {
        self.local.mail(mail).await
    }

    async fn slack(&self, message: SlackMessage) -> HostResult<SlackReply> {
        self.local.slack(message).await
    }
}
