//! Lends each pod a copy of its Pipeline's caches. No two pods have the same one, so none can corrupt it, and none
//! waits for a volume that another node holds.

use std::collections::BTreeSet;
use std::sync::Arc;

use bailey_api::names::label;
use bailey_api::{CacheVolume, Pipeline};
use bailey_pipeline::Console;
use dashmap::DashSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::ResourceExt;
use kube::api::ListParams;

use super::host::ClusterHost;
use super::pod::caches;
use crate::{Controller, retry};

/// The claims of pods that are starting. Once a pod is in the watch, its spec says what it holds.
#[derive(Default)]
pub struct Loans(DashSet<String>);

/// Keeps a claim from other pods while it lives.
pub struct Loan<'a> {
    loans: &'a Loans,
    claim: String,
}

impl Loans {
    fn take(&self, claim: String) -> Option<Loan<'_>> {
        self.0.insert(claim.clone()).then(|| Loan { loans: self, claim })
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.loans.0.remove(&self.claim);
    }
}

impl ClusterHost {
    /// Keep the loans until the pod has started. A cache that cannot be had only makes the build slower.
    pub(super) async fn add_caches(&self, pod: &mut Pod, console: &Console) -> Result<Vec<Loan<'_>>, String> {
        caches::refuse_in_template(pod)?;
        let mut loans = Vec::new();
        let exists = self.controller.pods.get(&pod.name_any()).is_some();
        let Some(pipeline) = self.controller.pipeline_of(&self.run.id.job).filter(|_| !exists) else {
            return Ok(loans);
        };
        for cache in &pipeline.spec.caches {
            let loan = self.borrow(&pipeline, cache).await.inspect_err(|reason| {
                console.say(&format!("Cache {} starts empty, and is not kept: {reason}", cache.name));
            });
            caches::add(pod, cache, loan.as_ref().ok().map(|loan| &*loan.claim));
            loans.extend(loan);
        }
        Ok(loans)
    }

    async fn borrow(&self, pipeline: &Pipeline, cache: &CacheVolume) -> Result<Loan<'_>, String> {
        let controller = &self.controller;
        let request = self.source.checkout.as_ref().and_then(|checkout| checkout.head.pull_request.as_ref());
        if request.is_some_and(|request| request.fork.is_some()) {
            return Err("this is a fork's pull request".into());
        }
        let claims = controller.build_api::<PersistentVolumeClaim>();
        let is_idle = |loan: &Loan| !controller.pods.any(|pod| caches::is_held_by(pod, &loan.claim));
        for name in caches::claim_names(pipeline, cache) {
            let Some(loan) = controller.loans.take(name).filter(is_idle) else { continue };
            match retry::until_answered(|| claims.get_opt(&loan.claim))
                .await
                .map_err(|status| status.message)?
            {
                Some(claim) if claim.metadata.deletion_timestamp.is_some() => continue,
                Some(_) => {}
                None => {
                    let claim = caches::claim(&loan.claim, &controller.config.instance, pipeline, cache);
                    let params = Default::default();
                    retry::until_answered(|| claims.create(&params, &claim))
                        .await
                        .map_err(|status| status.message)?;
                }
            }
            return Ok(loan);
        }
        Err("other pods have all of its copies; a job admin can raise `copies`".into())
    }
}

/// Deletes the claims that no Pipeline lists any more. Kubernetes keeps one until its pod has gone.
pub async fn sweep_caches(controller: Arc<Controller>) {
    let claims = controller.build_api::<PersistentVolumeClaim>();
    let of_caches = ListParams::default().labels(label::CACHE);
    let (mut changes, mut swept_for) = (controller.pipelines.changes(), None);
    loop {
        changes.next().await;
        if swept_for.as_ref() == Some(&wanted(&controller)) {
            continue;
        }
        let found = retry::until_answered(|| claims.list_metadata(&of_caches)).await;
        let wanted = swept_for.insert(wanted(&controller));
        for name in found.iter().flatten().map(ResourceExt::name_any).filter(|name| !wanted.contains(name)) {
            let params = Default::default();
            if let Err(error) = retry::until_answered(|| claims.delete_opt(&name, &params)).await {
                tracing::warn!(claim = name, %error, "could not delete a cache");
            }
        }
    }
}

fn wanted(controller: &Controller) -> BTreeSet<String> {
    let pipelines = controller.pipelines.all();
    pipelines
        .iter()
        .flat_map(|it| it.spec.caches.iter().flat_map(|cache| caches::claim_names(it, cache)))
        .collect()
}
