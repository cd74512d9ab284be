//! The objects that the operator makes and watches.

use std::fmt::{self, Display};

use bailey_api::Team;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::{apps, coordination, discovery, networking, rbac};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client};
use serde_json::Value;

/// The field manager of all of the operator's writes.
pub const MANAGER: &str = "bailey-operator";
/// The annotation that holds a hash of an object as it was last applied.
pub const APPLIED: &str = "bailey.ci/applied";

/// In the order in which they are applied: who may come in, the walls, and only then what runs inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumIter)]
pub enum Kind {
    Namespace,
    RoleBinding,
    NetworkPolicy,
    ResourceQuota,
    LimitRange,
    /// After the walls, since a waiting build gets its pod the moment that its account exists.
    ServiceAccount,
    PersistentVolumeClaim,
    Service,
    /// Leads the controller's Service to the waker. It is there before the controller stops.
    #[strum(to_string = "EndpointSlice")]
    Detour,
    StatefulSet,
    Ingress,
    #[strum(to_string = "HTTPRoute")]
    HttpRoute,
    /// Only read, for its members.
    Team,
    /// Only read, for the API server's addresses.
    EndpointSlice,
    /// Only read, for the waker's addresses.
    #[strum(to_string = "EndpointSlice")]
    WakerSlice,
    /// Only read, for whether a controller is asleep.
    Lease,
}

impl Kind {
    pub fn resource(self) -> ApiResource {
        match self {
            Self::Namespace => ApiResource::erase::<core::Namespace>(&()),
            Self::RoleBinding => ApiResource::erase::<rbac::v1::RoleBinding>(&()),
            Self::ServiceAccount => ApiResource::erase::<core::ServiceAccount>(&()),
            Self::NetworkPolicy => ApiResource::erase::<networking::v1::NetworkPolicy>(&()),
            Self::ResourceQuota => ApiResource::erase::<core::ResourceQuota>(&()),
            Self::LimitRange => ApiResource::erase::<core::LimitRange>(&()),
            Self::PersistentVolumeClaim => ApiResource::erase::<core::PersistentVolumeClaim>(&()),
            Self::Service => ApiResource::erase::<core::Service>(&()),
            Self::StatefulSet => ApiResource::erase::<apps::v1::StatefulSet>(&()),
            Self::Ingress => ApiResource::erase::<networking::v1::Ingress>(&()),
            Self::HttpRoute => {
                ApiResource::from_gvk(&GroupVersionKind::gvk("gateway.networking.k8s.io", "v1", "HTTPRoute"))
            }
            Self::Team => ApiResource::erase::<Team>(&()),
            Self::Detour | Self::EndpointSlice | Self::WakerSlice => {
                ApiResource::erase::<discovery::v1::EndpointSlice>(&())
            }
            Self::Lease => ApiResource::erase::<coordination::v1::Lease>(&()),
        }
    }

    /// The top-level field that is the operator's alone, so that whatever others add to it is drift.
    pub fn exclusive_field(self) -> Option<&'static str> {
        match self {
            // Kubernetes itself fills in parts of these.
            Self::Namespace | Self::ServiceAccount | Self::PersistentVolumeClaim => None,
            Self::RoleBinding => Some("subjects"),
            Self::Detour => Some("endpoints"),
            _ => Some("spec"),
        }
    }
}

/// Names an object. A Namespace counts as being in itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub namespace: String,
    pub kind: Kind,
    pub name: String,
}

impl Key {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), kind, name: name.into() }
    }

    pub fn namespace(name: &str) -> Self {
        Self::new(Kind::Namespace, name, name)
    }

    pub fn api(&self, client: &Client) -> Api<DynamicObject> {
        match self.kind {
            Kind::Namespace => Api::all_with(client.clone(), &self.kind.resource()),
            kind => Api::namespaced_with(client.clone(), &self.namespace, &kind.resource()),
        }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Namespace => write!(f, "namespace {}", self.name),
            kind => write!(f, "{kind} {}/{}", self.namespace, self.name),
        }
    }
}

/// An object as it should be.
#[derive(Clone, Debug)]
pub struct Object {
    pub key: Key,
    pub manifest: Value,
}
