//! The Secrets that only the controller may use: with them a build could forge hooks, or its own commit status.

use std::collections::BTreeMap;
use std::sync::Arc;

use bailey_api::names::credential::id_of;
use bailey_api::{DEFAULT_HOOK_CREDENTIAL, Pipeline};
use kube::{Resource, ResourceExt};

use super::choice::best;

/// What each of them is for, by its name.
pub struct Reserved(BTreeMap<String, String>);

impl Reserved {
    pub fn among<S: Resource>(secrets: &[S], pipelines: &[Arc<Pipeline>]) -> Self {
        let for_hooks = secrets.iter().filter(|secret| id_of(*secret) == DEFAULT_HOOK_CREDENTIAL);
        let mut purposes: BTreeMap<_, _> = (for_hooks.map(S::name_any))
            .chain([DEFAULT_HOOK_CREDENTIAL.into()])
            .map(|name| (name, "the secret that hooks must prove".to_owned()))
            .collect();
        for pipeline in pipelines {
            let (name, spec) = (pipeline.name_any(), &pipeline.spec);
            let meant_by = |id: Option<&String>| {
                let Some(id) = id else { return Vec::new() };
                let names: Vec<_> = best(secrets, id, Some(&name)).into_iter().map(S::name_any).collect();
                // A pod can wait for a Secret that has not been made yet.
                if names.is_empty() { vec![id.clone()] } else { names }
            };
            for secret in meant_by(spec.triggers.as_ref().and_then(|it| it.hook_credentials_id.as_ref())) {
                purposes.insert(secret, format!("the secret that the hooks of Pipeline {name} must prove"));
            }
            let Some(forge) = spec.forge.as_ref().and_then(|it| it.credentials_id.as_ref()) else { continue };
            let checkout = meant_by(spec.git.as_ref().and_then(|it| it.credentials_id.as_ref()));
            for secret in meant_by(Some(forge)).into_iter().filter(|secret| !checkout.contains(secret)) {
                purposes.insert(secret, format!("the forge.credentialsId of Pipeline {name}"));
            }
        }
        Self(purposes)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Refuses a build the Secret of this name, if it is one of these.
    pub fn admit(&self, name: &str) -> Result<(), String> {
        self.0.get(name).map_or(Ok(()), |purpose| {
            Err(format!(
                "Secret {name} is {purpose}, which no build may have; \
                 a job admin can create another credential for builds"
            ))
        })
    }
}
