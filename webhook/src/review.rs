//! Decides a review: gathers the facts, applies the rules and asks RBAC about the exceptions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use bailey_api::policy::{Rule, Violations};
use itertools::Itertools;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use crate::cluster::{Cluster, Read};
use crate::facts::Facts;
use crate::metrics::Metrics;
use crate::pace::Pace;
use crate::request::Request;
use crate::rules::{self, Permission};
use crate::{defaults, passwords};

/// Less than the API server waits, so that the caller learns the cause.
const DEADLINE: Duration = Duration::from_secs(8);

pub struct Reviewer {
    cluster: Cluster,
    pace: Pace,
    pub metrics: Metrics,
}

enum Decision {
    Allow {
        warnings: Vec<String>,
    },
    Patch(Vec<u8>),
    Refuse(Violations),
    /// Kubernetes's clients send the request again by themselves.
    Defer,
    QueueFull,
}

impl Reviewer {
    pub fn new(cluster: Cluster, pace: Pace) -> Self {
        Self { cluster, pace, metrics: Metrics::default() }
    }

    pub fn is_ready(&self) -> bool {
        self.cluster.is_ready()
    }

    pub async fn mutate(&self, request: Request) -> Value {
        let request = Arc::new(request);
        let decide = async {
            let facts = match passwords::change(&request) {
                Some(_) => self.cluster.facts_for_sealing(&request).await?,
                None => self.cluster.facts(&request, Read::Cached).await?,
            };
            let found = rules::check_as_sent(&request, &facts);
            if !found.is_empty() {
                return Ok(Decision::Refuse(found));
            }
            let patch = json_patch::diff(&request.object, &work_out(&request, facts, defaults::apply).await?);
            Ok(if patch.is_empty() {
                Decision::Allow { warnings: Vec::new() }
            } else {
                Decision::Patch(serde_json::to_vec(&patch)?)
            })
        };
        self.answer(&request, decide).await
    }

    pub async fn validate(&self, request: Request) -> Value {
        let request = Arc::new(request);
        let decide = async {
            if request.is_delete() {
                self.cluster.wake_for(&request).await;
                return Ok(Decision::Allow { warnings: Vec::new() });
            }
            if request.submits_build() && !self.pace.admits(&request.namespace, Instant::now()) {
                return Ok(Decision::Defer);
            }
            if request.submits_build() && self.cluster.has_no_room_for(&request).await {
                return Ok(Decision::QueueFull);
            }
            let decision = match self.judge(&request, Read::Cached).await? {
                // The caches may lag behind a write that the caller has just made.
                Decision::Refuse(_) => self.judge(&request, Read::Live).await?,
                decision => decision,
            };
            if let Decision::Allow { .. } = decision {
                self.cluster.wake_for(&request).await;
            }
            Ok(decision)
        };
        self.answer(&request, decide).await
    }

    async fn judge(&self, request: &Arc<Request>, read: Read) -> anyhow::Result<Decision> {
        let facts = self.cluster.facts(request, read).await?;
        let mut warnings = rules::warnings(request, &facts);
        let purpose = facts.purpose();
        let mut found = work_out(request, facts, rules::check).await?;

        let lifting = |rule| Permission::lifting(rule, request, purpose);
        let exceptions: Vec<_> = found.0.iter().flat_map(|it| lifting(it.rule)).unique().collect();
        for permission in exceptions {
            if !found.is_empty() && self.cluster.permits(request, permission).await? {
                let lifted = found.0.extract_if(.., |it| lifting(it.rule).contains(&permission));
                let undeclared = lifted.filter(|it| it.rule == Rule::BuildParameter);
                warnings.extend(undeclared.map(|it| format!("{} {}", it.field, it.reason)));
            }
        }
        Ok(if found.is_empty() { Decision::Allow { warnings } } else { Decision::Refuse(found) })
    }

    async fn answer(
        &self,
        request: &Request,
        decide: impl Future<Output = anyhow::Result<Decision>>,
    ) -> Value {
        let started = Instant::now();
        let decision =
            tokio::time::timeout(DEADLINE, decide).await.context("the API server is slow").flatten();
        let (outcome, mut response) = match decision {
            Ok(Decision::Allow { warnings }) => ("allowed", json!({"allowed": true, "warnings": warnings})),
            Ok(Decision::Patch(patch)) => {
                ("patched", json!({"allowed": true, "patchType": "JSONPatch", "patch": ByteString(patch)}))
            }
            Ok(Decision::Refuse(found)) => {
                self.record_refusal(request, &found);
                ("refused", refusal(403, "Forbidden", found.to_string()))
            }
            Ok(Decision::QueueFull) => ("refused", refusal(403, "Forbidden", bailey_api::queue::refusal())),
            Ok(Decision::Defer) => ("deferred", deferral(&request.namespace, &self.pace)),
            Err(error) => {
                let message = format!("Bailey's webhook could not decide; try again: {error:#}");
                tracing::warn!(resource = request.plural(), namespace = request.namespace, "{message}");
                ("failed", refusal(500, "InternalError", message))
            }
        };
        self.metrics.count_review(outcome, started.elapsed());
        response["uid"] = json!(request.uid);
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    }

    /// Logs no reasons, since they can quote a script or a parameter.
    fn record_refusal(&self, request: &Request, found: &Violations) {
        let rules: Vec<_> = found.0.iter().map(|violation| violation.rule).unique().collect();
        for rule in &rules {
            self.metrics.count_refusal(*rule);
        }
        tracing::info!(
            user = request.user(),
            resource = request.plural(),
            namespace = request.namespace,
            name = request.name,
            rules = rules.iter().join(","),
            "refused"
        );
    }
}

/// One team's large scripts must not hold up the admission of another's builds.
async fn work_out<T: Send + 'static>(
    request: &Arc<Request>,
    facts: Facts,
    answer: fn(&Request, &Facts) -> T,
) -> anyhow::Result<T> {
    if !request.holds_script() {
        return Ok(answer(request, &facts));
    }
    let request = request.clone();
    Ok(tokio::task::spawn_blocking(move || answer(&request, &facts)).await?)
}

fn deferral(namespace: &str, pace: &Pace) -> Value {
    let message = format!(
        "{namespace} gets more Builds than the limit of {} a second. Try again in a second, or ask a cluster admin \
         to raise the chart's webhook.buildsPerSecond.",
        pace.per_second
    );
    let mut response = refusal(429, "TooManyRequests", message);
    response["status"]["details"] = json!({"retryAfterSeconds": 1});
    response
}

fn refusal(code: u16, reason: &str, message: String) -> Value {
    json!({"allowed": false, "status": {"code": code, "reason": reason, "message": message}})
}
