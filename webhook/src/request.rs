//! What the API server asks about.

use std::collections::{BTreeMap, HashSet};

use bailey_api::policy::{Rule, Violations};
use bailey_api::{Identity, names};
use k8s_openapi::api::authentication::v1::UserInfo;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A write. Objects stay JSON, so that a patch keeps fields newer than our types.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Request {
    pub uid: String,
    pub resource: Resource,
    pub sub_resource: String,
    pub name: String,
    /// Empty for a cluster-scoped kind, except that a Namespace gives its own name.
    pub namespace: String,
    pub user_info: UserInfo,
    pub operation: String,
    pub object: Value,
    /// Null on a create.
    pub old_object: Value,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resource {
    pub group: String,
    pub resource: String,
}

/// An object before and after a request.
pub struct Change<T> {
    pub old: Option<T>,
    pub new: T,
}

impl Request {
    /// The plural name of the resource, such as `pods`.
    pub fn plural(&self) -> &str {
        &self.resource.resource
    }

    pub fn is_delete(&self) -> bool {
        self.operation == "DELETE"
    }

    pub fn is_create(&self) -> bool {
        self.old_object.is_null()
    }

    /// Whether it would add a Build to a queue.
    pub fn submits_build(&self) -> bool {
        self.resource.group == names::GROUP && self.plural() == "builds" && self.is_create() && !self.dry_run
    }

    /// The namespace of the controller that has to hear of this write.
    pub fn concerns_controller(&self) -> Option<String> {
        let is_news = self.resource.group == names::GROUP && self.sub_resource.is_empty() && !self.dry_run;
        match self.plural() {
            _ if !is_news || self.operator().is_some() => None,
            "instances" if self.object["spec"] == self.old_object["spec"] => None,
            "instances" => {
                bailey_api::Instance::deserialize(&self.object).ok().map(|it| it.controller_namespace())
            }
            _ if self.namespace.is_empty() || self.is_from_account(&self.namespace, names::CONTROLLER) => {
                None
            }
            _ => Some(self.namespace.clone()),
        }
    }

    pub fn user(&self) -> &str {
        self.user_info.username.as_deref().unwrap_or_default()
    }

    pub fn identity(&self) -> Identity {
        Identity { user: self.user().into(), groups: self.user_info.groups.clone().unwrap_or_default() }
    }

    /// The name of the operator that makes the request, if one does.
    pub fn operator(&self) -> Option<&str> {
        service_account(self.user())
            .filter(|(_, name)| *name == bailey_api::names::OPERATOR)
            .map(|(namespace, _)| namespace)
    }

    pub fn is_from_account(&self, namespace: &str, name: &str) -> bool {
        service_account(self.user()) == Some((namespace, name))
    }

    /// Whether the caller is one of Kubernetes's own controllers.
    pub fn is_from_control_plane(&self) -> bool {
        self.user() == "system:kube-controller-manager"
            || service_account(self.user()).is_some_and(|(namespace, _)| namespace == "kube-system")
    }

    /// Whether the cluster's own admission set a field, such as `["spec", "priorityClassName"]`, and not the caller.
    ///
    /// The API server records the caller's fields before admission. A caller can keep it from recording any, but not
    /// from recording one.
    pub fn is_injected(&self, path: &[&str]) -> bool {
        let [new, old] = [&self.object, &self.old_object].map(|object| &object["metadata"]["managedFields"]);
        let names_it = |entry: &Value| {
            path.iter().try_fold(&entry["fieldsV1"], |fields, name| fields.get(format!("f:{name}"))).is_some()
        };
        new != old && new.as_array().is_some_and(|all| !all.is_empty() && !all.iter().any(names_it))
    }

    /// Whether the caller of an update has left a field such as `spec` alone, whatever admission then made of it.
    ///
    /// The API server takes each field that the caller changes or removes from its managers, before admission.
    pub fn leaves_alone(&self, field: &str) -> bool {
        let key = format!("f:{field}");
        let [new, old] = [&self.object, &self.old_object].map(|object| {
            let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
            Vec::from_iter(entries.filter_map(|entry| {
                Some([&entry["manager"], &entry["operation"], &entry["time"], entry["fieldsV1"].get(&key)?])
            }))
        });
        !old.is_empty() && new == old
    }

    /// The keys of the object's `labels` or `annotations`, less those that the cluster's admission has added.
    pub fn own_keys<'a>(
        &self,
        field: &str,
        map: &'a BTreeMap<String, String>,
    ) -> impl Iterator<Item = &'a String> {
        map.keys().filter(move |key| !self.is_injected(&["metadata", field, key]))
    }

    /// Whether deciding it means parsing a Jenkinsfile.
    pub fn holds_script(&self) -> bool {
        self.resource.group == names::GROUP && self.object["spec"]["script"].is_string()
    }

    /// The objects as `T`. If the new one is not a `T`, says why in `found`.
    pub fn change<T: DeserializeOwned>(&self, found: &mut Violations) -> Option<Change<T>> {
        match serde_path_to_error::deserialize(&self.object) {
            Ok(new) => {
                Some(Change { old: T::deserialize(&self.old_object).ok().filter(|_| !self.is_create()), new })
            }
            Err(error) => {
                found.add(Rule::ValidResource, error.path(), error.inner());
                None
            }
        }
    }
}

impl<T> Change<T> {
    /// Adds what `check` finds in the new object and did not find in the old. So a rule that has been
    /// tightened since does not block an edit of another field, nor does a field that Kubernetes filled in.
    pub fn check(&self, found: &mut Violations, check: impl Fn(&T, &mut Violations)) {
        let mut new = Violations::default();
        check(&self.new, &mut new);
        if let Some(object) = self.old.as_ref().filter(|_| !new.is_empty()) {
            let mut old = Violations::default();
            check(object, &mut old);
            let old: HashSet<_> = old.0.into_iter().collect();
            new.0.retain(|violation| !old.contains(violation));
        }
        found.0.append(&mut new.0);
    }
}

/// The namespace and name of the service account that `user` is, if it is one.
pub fn service_account(user: &str) -> Option<(&str, &str)> {
    user.strip_prefix("system:serviceaccount:")?.split_once(':')
}
