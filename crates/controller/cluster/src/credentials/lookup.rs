//! Finds a credential, and decides whether a build may have it.

use std::collections::BTreeSet;
use std::sync::Arc;

use bailey_api::names::{annotation, credential};
use bailey_api::policy::secrets;
use bailey_api::{Organization, Pipeline};
use bailey_core::{Failure, Scope};
use bailey_model::{Credential, FoundCredential};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use kube::api::{ListParams, PartialObjectMeta};

use super::choice::choose;
use super::fields;
use super::reserved::Reserved;
use crate::cache::Cache;
use crate::cluster::Cluster;
use crate::retry;
use crate::secrets::decode;

pub struct Credentials {
    pub cluster: Arc<Cluster>,
    pub pipelines: Arc<Cache<Pipeline>>,
    pub organizations: Arc<Cache<Organization>>,
}

impl Credentials {
    /// A credential whose value a build gets.
    pub async fn for_build(&self, id: &str, scope: &Scope) -> Result<FoundCredential, Failure> {
        let secret = self.find(id, scope).await?;
        Ok(FoundCredential {
            value: usable(id, &secret)?,
            masks_username: credential::masks_username(&secret),
        })
    }

    /// A credential for a call that the controller makes itself. No limit holds, so the value must stay here, and go
    /// to no address that a build can choose.
    pub async fn for_controller(&self, id: &str, pipeline: Option<&str>) -> Result<Credential, Failure> {
        usable(id, &self.read(&self.list().await?, id, pipeline).await?)
    }

    /// The Secret that a build means by this id, if it may have it.
    pub async fn find(&self, id: &str, scope: &Scope) -> Result<Secret, Failure> {
        let is_own = scope.checks_out_with.as_deref() == Some(id);
        self.admitted(id, scope, |secret| is_own || scope.is_granted(secret)).await
    }

    /// A credential that the controller reads a repository with on a build's behalf. Its limits hold, and it needs no grant.
    pub async fn for_reading(&self, id: &str, scope: &Scope) -> Result<Credential, Failure> {
        usable(id, &self.admitted(id, scope, |_| true).await?)
    }

    /// The text of each Secret that has one of these ids, for whichever Pipeline.
    pub async fn tokens_of(&self, ids: &BTreeSet<String>) -> Result<Vec<String>, Failure> {
        let mut tokens = Vec::new();
        for listed in self.list().await? {
            let name = listed.name_any();
            if ids.contains(credential::id_of(&listed)) || ids.contains(&name) {
                let secret = self.named(&name).await.ok().flatten();
                tokens.extend(secret.and_then(|secret| token_of(&name, usable(&name, &secret).ok()?).ok()));
            }
        }
        Ok(tokens)
    }

    async fn admitted(
        &self,
        id: &str,
        scope: &Scope,
        is_granted: impl Fn(&Secret) -> bool,
    ) -> Result<Secret, Failure> {
        let all = self.list().await?;
        let secret = self.read(&all, id, scope.pipeline.as_deref()).await?;
        scope.require_trust("use credentials")?;
        self.reserved(&all).admit(&secret.name_any(), is_granted(&secret))?;
        scope.admit(&secret)?;
        Ok(secret)
    }

    fn reserved(&self, all: &[PartialObjectMeta<Secret>]) -> Reserved {
        // An Organization may have no Pipeline at the moment.
        let coming = self.organizations.all().into_iter().map(|organization| {
            Arc::new(Pipeline::new(
                &format!("{}/*", organization.name_any()),
                organization.pipeline("any").spec,
            ))
        });
        Reserved::among(
            all,
            &Vec::from_iter(self.pipelines.all().into_iter().chain(coming)),
            self.cluster.config.engine(),
        )
    }

    /// Refuses a Secret that a build's pod may not mount, take variables from or pull with. Gives its version.
    pub async fn admit_to_pod(&self, name: &str, scope: &Scope) -> Result<Option<String>, Failure> {
        let secret = self.named(name).await;
        let secret =
            secret.map_err(|failure| failure.context(format!("cannot look up the pod's Secret '{name}'")))?;
        self.reserved(&self.list().await?)
            .admit(name, secret.as_ref().is_some_and(|it| scope.is_granted(it)))?;
        // A pod may name a Secret that is not there yet, and gets it when it comes.
        secret
            .as_ref()
            .map_or_else(|| scope.require_trust("use credentials"), |secret| scope.admit(secret))?;
        Ok(secret.and_then(|secret| secret.metadata.resource_version))
    }

    /// The keys and values that a pod's variables take from Secrets, so that they can be masked.
    pub async fn in_variables(&self, pod: &Pod) -> Result<Vec<(String, String)>, Failure> {
        let mut taken = Vec::new();
        for (name, keys) in secrets::in_variables(pod) {
            for (key, value) in self.named(name).await?.and_then(|secret| secret.data).unwrap_or_default() {
                if keys.contains(&None) || keys.contains(&Some(&key)) {
                    taken.extend(String::from_utf8(value.0).map(|value| (key, value)));
                }
            }
        }
        Ok(taken)
    }

    async fn list(&self) -> Result<Vec<PartialObjectMeta<Secret>>, Failure> {
        let (secrets, everything) = (self.cluster.build_api::<Secret>(), ListParams::default());
        let listed = retry::until_answered(|| secrets.list_metadata(&everything)).await;
        listed.map(|all| all.items)
    }

    async fn read(
        &self,
        all: &[PartialObjectMeta<Secret>],
        id: &str,
        pipeline: Option<&str>,
    ) -> Result<Secret, Failure> {
        let found = match choose(all, id, pipeline)? {
            Some(secret) => self.named(&secret.name_any()).await?,
            None => None,
        };
        found.ok_or_else(|| {
            format!(
                "no credential has the id '{id}'; a job admin can create a Secret in {} with that name, \
             or with the annotation {}: {id}",
                self.cluster.config.build_namespace,
                annotation::CREDENTIAL_ID
            )
            .into()
        })
    }

    async fn named(&self, name: &str) -> Result<Option<Secret>, Failure> {
        if self.cluster.config.registry.pull_secrets.iter().any(|reserved| reserved == name) {
            return Err(format!(
                "Secret {name} is one of the chart's registry.pullSecrets, which only pull images; \
             a job admin can create a credential of another name"
            )
            .into());
        }
        let secrets = self.cluster.build_api::<Secret>();
        retry::until_answered(|| secrets.get_opt(name)).await
    }
}

/// A credential's text, or its password.
pub fn token_of(id: &str, credential: Credential) -> Result<String, String> {
    match credential {
        Credential::Text(token) | Credential::UsernamePassword { password: token, .. } => {
            Ok(token.trim().into())
        }
        _ => Err(format!("credential '{id}' must be a secret text, or a user and password")),
    }
}

fn usable(id: &str, secret: &Secret) -> Result<Credential, Failure> {
    let credential = fields::as_file(secret).unwrap_or_else(|| decode(secret));
    credential.map_err(|reason| format!("credential '{id}' is not usable: {reason}").into())
}
