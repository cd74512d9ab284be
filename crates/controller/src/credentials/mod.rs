//! Credentials: Secrets in the build namespace, for builds and for what the controller does on their behalf.

mod choice;
mod decode;
mod reserved;
mod scope;
#[cfg(test)]
mod tests;

use bailey_api::names::{annotation, credential};
use bailey_api::policy::secrets;
use bailey_pipeline::{Credential, FoundCredential};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use kube::api::{ListParams, PartialObjectMeta};

pub use self::choice::choose;
pub use self::decode::{decode, text};
pub use self::reserved::Reserved;
pub use self::scope::{Scope, glob_matches};
use crate::{Controller, retry};

/// A credential whose value a build gets.
pub async fn for_build(controller: &Controller, id: &str, scope: &Scope) -> Result<FoundCredential, String> {
    let secret = find(controller, id, scope).await?;
    Ok(FoundCredential { value: usable(id, &secret)?, masks_username: credential::masks_username(&secret) })
}

/// A credential for a call that the controller makes itself. No limit holds, so the value must stay here, and go
/// to no address that a build can choose.
pub async fn for_controller(
    controller: &Controller,
    id: &str,
    pipeline: Option<&str>,
) -> Result<Credential, String> {
    usable(id, &read(controller, &list(controller).await?, id, pipeline).await?)
}

/// The Secret that a build means by this id, if it may have it.
pub async fn find(controller: &Controller, id: &str, scope: &Scope) -> Result<Secret, String> {
    let all = list(controller).await?;
    let secret = read(controller, &all, id, scope.pipeline.as_deref()).await?;
    Reserved::among(&all, &controller.pipelines.all()).admit(&secret.name_any())?;
    scope.admit(&secret)?;
    Ok(secret)
}

/// Refuses a Secret that a build's pod may not mount, take variables from or pull with.
pub async fn admit_to_pod(controller: &Controller, name: &str, scope: &Scope) -> Result<(), String> {
    let secret = named(controller, name).await;
    let secret = secret.map_err(|reason| format!("cannot look up the pod's Secret '{name}': {reason}"))?;
    Reserved::among(&list(controller).await?, &controller.pipelines.all()).admit(name)?;
    // A pod may name a Secret that is not there yet, and gets it when it comes.
    secret.map_or_else(|| scope.require_trust("use credentials"), |secret| scope.admit(&secret))
}

/// The keys and values that a pod's variables take from Secrets, so that they can be masked.
pub async fn in_variables(controller: &Controller, pod: &Pod) -> Result<Vec<(String, String)>, String> {
    let mut taken = Vec::new();
    for (name, keys) in secrets::in_variables(pod) {
        for (key, value) in named(controller, name).await?.and_then(|secret| secret.data).unwrap_or_default()
        {
            if keys.contains(&None) || keys.contains(&Some(&key)) {
                taken.extend(String::from_utf8(value.0).map(|value| (key, value)));
            }
        }
    }
    Ok(taken)
}

/// A credential's text, or its password.
pub fn token(id: &str, credential: Credential) -> Result<String, String> {
    match credential {
        Credential::Text(token) | Credential::UsernamePassword { password: token, .. } => {
            Ok(token.trim().into())
        }
        _ => Err(format!("credential '{id}' must be a secret text, or a user and password")),
    }
}

fn usable(id: &str, secret: &Secret) -> Result<Credential, String> {
    decode(secret).map_err(|reason| format!("credential '{id}' is not usable: {reason}"))
}

async fn list(controller: &Controller) -> Result<Vec<PartialObjectMeta<Secret>>, String> {
    let (secrets, everything) = (controller.build_api::<Secret>(), ListParams::default());
    let listed = retry::until_answered(|| secrets.list_metadata(&everything)).await;
    listed.map(|all| all.items).map_err(|status| status.message)
}

async fn read(
    controller: &Controller,
    all: &[PartialObjectMeta<Secret>],
    id: &str,
    pipeline: Option<&str>,
) -> Result<Secret, String> {
    let found = match choose(all, id, pipeline)? {
        Some(secret) => named(controller, &secret.name_any()).await?,
        None => None,
    };
    found.ok_or_else(|| {
        format!(
            "no credential has the id '{id}'; a job admin can create a Secret in {} with that name, \
             or with the annotation {}: {id}",
            controller.config.build_namespace,
            annotation::CREDENTIAL_ID
        )
    })
}

async fn named(controller: &Controller, name: &str) -> Result<Option<Secret>, String> {
    if controller.config.registry.pull_secrets.iter().any(|reserved| reserved == name) {
        return Err(format!(
            "Secret {name} is one of the chart's registry.pullSecrets, which only pull images; \
             a job admin can create a credential of another name"
        ));
    }
    let secrets = controller.build_api::<Secret>();
    retry::until_answered(|| secrets.get_opt(name)).await.map_err(|status| status.message)
}
