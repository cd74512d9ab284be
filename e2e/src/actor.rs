//! Someone who uses the cluster, through a client or the command line.

use std::path::PathBuf;

use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope};
use kube::config::AuthInfo;
use kube::{Api, Client, Config, Resource};

use crate::{Command, repository};

/// A user, and the namespace that they work in.
#[derive(Clone)]
pub struct Actor {
    pub client: Client,
    kubeconfig: PathBuf,
    config: Config,
}

impl Actor {
    pub(crate) fn new(kubeconfig: PathBuf, config: Config) -> Self {
        let client = Client::try_from(config.clone()).expect("the kubeconfig makes a client");
        Self { client, kubeconfig, config }
    }

    /// Someone else, such as an outsider or `system:serviceaccount:NAMESPACE:NAME`.
    pub fn impersonate(&self, user: &str, groups: &[&str]) -> Self {
        let mut config = self.config.clone();
        config.auth_info.impersonate = Some(user.into());
        config.auth_info.impersonate_groups = Some(groups.iter().map(|group| group.to_string()).collect());
        Self::new(self.kubeconfig.clone(), config)
    }

    /// Whoever holds `token`. Only their client uses it, and not the command line.
    pub fn with_token(&self, token: &str) -> Self {
        let mut config = self.config.clone();
        config.auth_info = AuthInfo::default();
        config.auth_info.token = Some(token.to_owned().into());
        Self::new(self.kubeconfig.clone(), config)
    }

    /// The same user in another namespace.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        let mut config = self.config.clone();
        config.default_namespace = namespace.into();
        Self::new(self.kubeconfig.clone(), config)
    }

    /// The same user, whose client does not try again when it is told to.
    pub fn without_retries(&self) -> Self {
        let mut config = self.config.clone();
        config.default_retry = false;
        Self::new(self.kubeconfig.clone(), config)
    }

    /// The name of an impersonated user.
    pub fn user(&self) -> &str {
        self.config.auth_info.impersonate.as_deref().expect("the user is impersonated")
    }

    /// A kind in this actor's namespace.
    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::default_namespaced(self.client.clone())
    }

    pub fn cluster_api<K: Resource<Scope = ClusterResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::all(self.client.clone())
    }

    /// `kubectl`, in this actor's namespace unless `line` names another.
    pub fn kubectl(&self, line: impl AsRef<str>) -> Command {
        let namespace = ["--namespace", &self.config.default_namespace];
        self.tool("kubectl").args(self.identity("--as", "--as-group")).args(namespace).words(line.as_ref())
    }

    /// The metrics page of `pods/NAME:PORT` or `services/NAME:PORT`, in this actor's namespace.
    pub fn scrape(&self, target: &str) -> Command {
        let namespace = &self.config.default_namespace;
        self.kubectl(format!("get --raw /api/v1/namespaces/{namespace}/{target}/proxy/metrics"))
    }

    /// `kubectl apply` of a manifest in YAML or JSON.
    pub fn apply(&self, manifest: impl ToString) -> Command {
        self.kubectl("apply -f -").stdin(manifest.to_string())
    }

    /// `kubectl create` of a manifest in YAML or JSON.
    pub fn create(&self, manifest: impl ToString) -> Command {
        self.kubectl("create -f -").stdin(manifest.to_string())
    }

    pub fn helm(&self, line: impl AsRef<str>) -> Command {
        self.tool("helm").args(self.identity("--kube-as-user", "--kube-as-group")).words(line.as_ref())
    }

    /// `bailey`, for the instance of this actor's namespace unless `line` names another.
    pub fn bailey(&self, line: impl AsRef<str>) -> Command {
        let instance = self.config.default_namespace.strip_suffix("-ci").unwrap_or_default();
        self.tool("bailey")
            .env("BAILEY_INSTANCE", instance)
            .words(line.as_ref())
            .args(self.identity("--as", "--as-group"))
    }

    /// `bailey build` of a one-off Jenkinsfile.
    pub fn build(&self, jenkinsfile: impl AsRef<str>) -> Command {
        self.bailey("build -f -").stdin(jenkinsfile.as_ref())
    }

    /// A program from `.local/bin`, or else from the PATH, with the kubeconfig and no impersonation.
    pub fn tool(&self, name: &str) -> Command {
        let mut path = repository().join(".local/bin:").into_os_string();
        path.extend(std::env::var_os("PATH"));
        Command::new(name).env("PATH", path).env("KUBECONFIG", &self.kubeconfig)
    }

    fn identity(&self, user_flag: &str, group_flag: &str) -> Vec<String> {
        let auth = &self.config.auth_info;
        let user = auth.impersonate.iter().map(|user| format!("{user_flag}={user}"));
        let groups = auth.impersonate_groups.iter().flatten().map(|group| format!("{group_flag}={group}"));
        user.chain(groups).collect()
    }
}
