//! Brings the cluster in line with an instance's objects, writing only what differs.

use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, DynamicObject, ListParams, Patch, PatchParams, Preconditions};
use kube::{Api, ResourceExt};
use serde_json::json;

use crate::cache::Live;
use crate::drift;
use crate::object::{Key, Kind, MANAGER, Object};
use crate::outcome::{Outcome, Reason, Step};
use crate::plan::Plan;
use crate::reconcile::Context;

/// Does all that can be done, and ends with the first failure if there was one.
pub async fn converge(plan: &Plan<'_>, objects: &[Object], context: &Context) -> Step {
    let mut result = Ok(());
    for namespace in plan.namespaces() {
        let is_wanted = |key: &Key| objects.iter().any(|object| object.key == *key);
        result = result.and(prune(namespace, is_wanted, context).await);
    }
    for object in objects {
        let live = context.cache.get(&object.key);
        // Nothing starts before the walls around it stand.
        let lets_pods_start = matches!(object.key.kind, Kind::ServiceAccount | Kind::StatefulSet);
        let must_wait = lets_pods_start && live.is_none() && result.is_err();
        if !must_wait && !live.as_ref().is_some_and(|live| context.admitted.is_settled(object, live)) {
            result = result.and(write(object, live.as_deref(), context).await);
        }
    }
    result
}

/// Deletes what the operator made in a namespace and no longer wants. It never deletes data.
pub async fn prune(namespace: &str, is_wanted: impl Fn(&Key) -> bool, context: &Context) -> Step {
    for (key, live) in context.cache.in_namespace(namespace) {
        let holds_data = matches!(key.kind, Kind::Namespace | Kind::PersistentVolumeClaim);
        if live.is_applied
            && !live.is_terminating
            && !holds_data
            && !matches!(key.kind, Kind::Team | Kind::Lease)
            && !is_wanted(&key)
        {
            delete(&key, Some(&live), context).await?;
        }
    }
    Ok(())
}

/// Deletes an object, provided that it is still as `seen`.
pub async fn delete(key: &Key, seen: Option<&Live>, context: &Context) -> Step {
    let unchanged =
        seen.map(|live| Preconditions { resource_version: Some(live.version.clone()), uid: None });
    let parameters = DeleteParams { preconditions: unchanged, ..DeleteParams::background() };
    let deleted = key.api(&context.client).delete_opt(&key.name, &parameters).await;
    deleted.map_err(|error| Outcome::failed("delete", key, &error))?;
    tracing::info!(object = %key, "deleted");
    Ok(())
}

pub async fn delete_pods(namespace: &str, context: &Context) -> Step {
    let pods = Api::<Pod>::namespaced(context.client.clone(), namespace);
    let deleted = pods.delete_collection(&DeleteParams::default(), &ListParams::default()).await;
    deleted
        .map(drop)
        .map_err(|error| Outcome::failed("delete the pods of", &Key::namespace(namespace), &error))
}

async fn write(object: &Object, live: Option<&Live>, context: &Context) -> Step {
    let key = &object.key;
    match apply(object, &key.api(&context.client)).await {
        Ok(stored) => {
            context.admitted.note(object, &Live::new(key.kind, stored).1);
            tracing::info!(object = %key, "applied");
            Ok(())
        }
        Err(kube::Error::Api(status))
            if status.is_invalid() && is_replaceable(key, live, &status.message) =>
        {
            delete(key, live, context).await?;
            Err(Reason::Progressing.because(format!("Replacing {key}.")))
        }
        Err(kube::Error::Api(status)) if status.code == 404 && key.kind == Kind::HttpRoute => {
            Err(Reason::NoGatewayApi.because(
                "This cluster has no HTTPRoute resource. Install the Gateway API, or use an Ingress.",
            ))
        }
        Err(error) => Err(Outcome::failed("apply", key, &error)),
    }
}

/// Whether an object that cannot be changed in place can be made anew with nothing lost.
fn is_replaceable(key: &Key, live: Option<&Live>, refusal: &str) -> bool {
    match key.kind {
        Kind::RoleBinding => refusal.contains("cannot change roleRef"),
        Kind::PersistentVolumeClaim => {
            live.is_some_and(|live| live.content()["spec"]["volumeName"].is_null())
        }
        _ => false,
    }
}

async fn apply(object: &Object, api: &Api<DynamicObject>) -> kube::Result<DynamicObject> {
    let Object { key, manifest } = object;
    let applied = api.patch(&key.name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(manifest)).await?;
    let (foreign, others): (Vec<_>, Vec<_>) =
        applied.managed_fields().iter().partition(|entry| drift::is_foreign(key.kind, entry));
    let Some(field) = key.kind.exclusive_field().filter(|_| !foreign.is_empty()) else { return Ok(applied) };

    // An apply leaves what others added, such as one more container, so overwrite the whole field.
    let overwrite = json!([
        {"op": "replace", "path": format!("/{field}"), "value": manifest[field]},
        {"op": "replace", "path": "/metadata/managedFields", "value": others},
    ]);
    let overwrite = Patch::<()>::Json(serde_json::from_value(overwrite).map_err(kube::Error::SerdeError)?);
    let parameters = PatchParams { field_manager: Some(MANAGER.into()), ..Default::default() };
    api.patch(&key.name, &parameters, &overwrite).await
}
