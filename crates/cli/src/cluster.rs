//! The flags that choose a cluster and an instance in it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bailey_api::{Instance, names};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};

use crate::standing::Standing;

/// kubectl's flags for reaching a cluster.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub struct ClusterFlags {
    /// The kubeconfig file, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// A user to impersonate
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long, value_name = "GROUP", requires = "as_user")]
    as_group: Vec<String>,
}

impl ClusterFlags {
    pub async fn client(&self) -> Result<Client> {
        Ok(Client::try_from(self.config().await?)?)
    }

    pub async fn config(&self) -> Result<Config> {
        let mut config =
            self.load().await.context("cannot find a cluster; give --kubeconfig or set KUBECONFIG")?;
        if self.as_user.is_some() {
            config.auth_info.impersonate = self.as_user.clone();
            config.auth_info.impersonate_groups = Some(self.as_group.clone());
        }
        Ok(config)
    }

    async fn load(&self) -> Result<Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        Ok(match &self.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None if self.context.is_some() => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await?,
        })
    }
}

/// The flags of a command that works in one instance.
#[derive(clap::Args)]
pub struct InstanceFlags {
    /// The instance to work in
    #[arg(short, long, env = "BAILEY_INSTANCE", value_name = "NAME")]
    pub instance: Option<String>,
    /// The instance's controller namespace, if that is not NAME-ci
    #[arg(short, long)]
    pub namespace: Option<String>,
    #[command(flatten)]
    pub cluster: ClusterFlags,
}

impl InstanceFlags {
    /// The instance's name. A variable that is set but empty names none.
    pub fn instance(&self) -> Option<&str> {
        self.instance.as_deref().filter(|name| !name.is_empty())
    }

    /// A client whose default namespace is the instance's controller namespace.
    pub async fn client(&self) -> Result<Client> {
        let mut config = self.cluster.config().await?;
        config.default_namespace = match (&self.namespace, self.instance()) {
            (Some(namespace), _) => namespace.clone(),
            (None, Some(name)) => controller_namespace(Client::try_from(config.clone())?, name).await?,
            (None, None) => bail!("name an instance with -i, or set BAILEY_INSTANCE"),
        };
        let client = Client::try_from(config)?;
        // If this fails, so will the command's own request, which knows better what to say.
        let standing = Standing::fetch(&client).await.unwrap_or_default();
        standing.notices().for_each(|notice| eprintln!("warning: {notice}"));
        Ok(client)
    }
}

async fn controller_namespace(client: Client, name: &str) -> Result<String> {
    let instance = if_allowed(Api::<Instance>::all(client).get_opt(name).await);
    match instance.with_context(|| format!("cannot look up instance {name}"))? {
        Some(Some(instance)) => Ok(instance.controller_namespace()),
        Some(None) => bail!("there is no instance {name}; `bailey status -A` lists them"),
        // An Instance is cluster-scoped, so its own members usually may not read it.
        None => Ok(names::controller_namespace(name)),
    }
}

/// The answer to a request, or nothing if the caller has no right to make it.
pub fn if_allowed<T>(answer: kube::Result<T>) -> kube::Result<Option<T>> {
    match answer {
        Err(kube::Error::Api(status)) if status.is_forbidden() => Ok(None),
        answer => answer.map(Some),
    }
}
