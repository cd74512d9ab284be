//! What the rules need to know besides the request.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bailey_api::names::{self, Purpose, label};
use bailey_api::policy::{Ceilings, PodLimits, PodPolicy, PodSecurity};
use bailey_api::sealing::PublicKey;
use bailey_api::{Engine, Inherited, Instance, Parameter, Starter};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Namespace;
use kube::ResourceExt;

use crate::request::Request;

/// What the cluster admin chose in the chart.
#[derive(Debug, Default)]
pub struct Settings {
    pub ceilings: Ceilings,
    /// Each operator's name, which is also its namespace.
    pub operators: Vec<String>,
}

/// One of Bailey's namespaces, as its metadata describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Territory {
    pub operator: String,
    pub instance: Option<String>,
    pub purpose: Purpose,
    pub pod_security: PodSecurity,
    pub inherited: Arc<Inherited>,
}

impl Territory {
    pub fn of(namespace: &Namespace) -> Option<Self> {
        let labels = namespace.labels();
        let instance = labels.get(label::INSTANCE).cloned();
        let purpose = match (&instance, labels.get(label::PURPOSE).map(|purpose| purpose.parse())) {
            (None, _) => Purpose::Operator,
            (Some(_), Some(Ok(Purpose::Controller))) => Purpose::Controller,
            (Some(_), _) => Purpose::Builds,
        };
        let operator = labels.get(label::OPERATOR)?.clone();
        let (pod_security, inherited) = (PodSecurity::enforced_by(labels), Inherited::of(namespace).into());
        Some(Self { operator, instance, purpose, pod_security, inherited })
    }

    /// `instance` with the pod policy that is in force here.
    pub fn with_defaults(&self, instance: Arc<Instance>) -> Arc<Instance> {
        let mut instance = Arc::unwrap_or_clone(instance);
        instance.spec.pod_policy = self.inherited.pod_policy(instance.spec.pod_policy);
        instance.into()
    }

    /// Whether `instance` and these labels agree that `namespace` is the instance's.
    pub fn belongs_to(&self, instance: &Instance, namespace: &str) -> bool {
        let expected = match self.purpose {
            Purpose::Controller => instance.controller_namespace(),
            Purpose::Builds => instance.build_namespace(),
            Purpose::Operator => return false,
        };
        self.instance == instance.metadata.name
            && self.operator == instance.spec.operator
            && namespace == expected
    }
}

/// What a Pipeline asks of its Builds.
#[derive(Debug, Default)]
pub struct Job {
    pub parameters: Vec<Parameter>,
    pub starters: Option<Vec<Starter>>,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub settings: Arc<Settings>,
    pub now: Timestamp,
    /// The request's namespace, if it is one of Bailey's.
    pub territory: Option<Territory>,
    /// The Instance of that namespace. A retained namespace has none.
    pub instance: Option<Arc<Instance>>,
    /// For a new Build: its Pipeline, if that exists.
    pub pipeline: Option<Arc<Job>>,
    /// For a Build with new values, or a Pipeline on Bitbucket: what its controller has passwords sealed to, once it has said so.
    pub key: Option<PublicKey>,
    /// For a new pod of Jenkins's: the Secrets that no build may have.
    pub reserved_secrets: Vec<String>,
    /// For a new pod of Jenkins's: the image with which it can wait for its network policy.
    pub wall_image: Option<String>,
    /// For an operator's EndpointSlice: the waker's addresses.
    pub wakers: Vec<String>,
    /// Those of Bailey's namespaces whose accounts the object names as subjects or members.
    pub mentioned: HashMap<String, Arc<Territory>>,
}

impl Facts {
    pub fn ceilings(&self) -> &Ceilings {
        &self.settings.ceilings
    }

    pub fn purpose(&self) -> Option<Purpose> {
        self.territory.as_ref().map(|territory| territory.purpose)
    }

    /// Whether the request comes from the operator of its namespace.
    pub fn is_from_operator(&self, request: &Request) -> bool {
        self.territory.as_ref().is_some_and(|own| request.is_from_account(&own.operator, names::OPERATOR))
    }

    pub fn is_from_controller(&self, request: &Request) -> bool {
        self.is_from_instance_account(request, names::CONTROLLER)
    }

    pub fn is_from_jenkins(&self, request: &Request) -> bool {
        self.runs_jenkins() && self.is_from_instance_account(request, names::JENKINS)
    }

    fn is_from_instance_account(&self, request: &Request, name: &str) -> bool {
        self.instance.as_ref().is_some_and(|own| request.is_from_account(&own.controller_namespace(), name))
    }

    pub fn is_suspended(&self) -> bool {
        self.instance.as_ref().is_some_and(|instance| instance.spec.suspended)
    }

    fn runs_jenkins(&self) -> bool {
        self.instance.as_ref().is_some_and(|instance| instance.spec.engine == Engine::Jenkins)
    }

    pub fn pod_policy(&self) -> Option<&PodPolicy> {
        self.instance.as_ref().map(|instance| &instance.spec.pod_policy)
    }

    /// A digest of all that decides what a build pod may do and is given.
    pub fn pod_terms(&self) -> String {
        let inherited = self.territory.as_ref().map(|own| (&own.inherited, own.pod_security));
        let mut hasher = DefaultHasher::new();
        serde_json::json!([self.ceilings(), self.pod_policy(), inherited]).to_string().hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// What pods in the request's namespace may do.
    pub fn pod_limits(&self) -> PodLimits<'_> {
        let accounts: &[&str] = match (self.purpose(), self.pod_policy()) {
            (Some(Purpose::Builds), Some(policy)) => return PodLimits::for_builds(self.ceilings(), policy),
            (Some(Purpose::Builds), None) => &[names::BUILD_ACCOUNT],
            (Some(Purpose::Controller), _) if self.runs_jenkins() => &[names::CONTROLLER, names::JENKINS],
            (Some(Purpose::Controller), _) => &[names::CONTROLLER],
            (Some(Purpose::Operator) | None, _) => &[names::OPERATOR],
        };
        PodLimits::for_servers(self.ceilings(), accounts)
    }
}
