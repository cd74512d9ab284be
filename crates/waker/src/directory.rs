//! What the waker knows of the controllers. Only the Leases are theirs to write, and those decide no request's way.

use std::fmt::Debug;
use std::net::IpAddr;

use bailey_api::hibernation::{Bell, LEASE, Note, SLICE_MANAGER, SLICE_SERVICE};
use bailey_api::names::{CONTROLLER, GROUP, Purpose, label};
use futures::StreamExt;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::api::Patch;
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::watcher::Config;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use crate::host::{Addressee, addressee};

pub struct Directory {
    client: Client,
    domain: String,
    namespaces: Store<Namespace>,
    slices: Store<EndpointSlice>,
    leases: Store<Lease>,
}

impl Directory {
    pub async fn watch(client: Client, domain: String) -> anyhow::Result<Self> {
        let all = || Config::default().page_size(100);
        // The webhook guards the labels of these namespaces, and the slices in them.
        let of_controllers = format!("{},{}={}", label::OPERATOR, label::PURPOSE, Purpose::Controller);
        let (namespaces, slices, leases) = tokio::try_join!(
            follow(&client, all().labels(&of_controllers), |it: &mut Namespace| it.annotations_mut().clear()),
            follow(
                &client,
                all().labels(&format!("{},{SLICE_SERVICE}={CONTROLLER}", label::INSTANCE)),
                |_| {}
            ),
            follow(&client, all().fields(&format!("metadata.name={LEASE}")), |_| {}),
        )?;
        Ok(Self { client, domain, namespaces, slices, leases })
    }

    pub fn namespace_of(&self, host: &str) -> Option<String> {
        let found = match addressee(host, &self.domain)? {
            Addressee::Namespace(name) => Vec::from_iter(self.namespaces.get(&ObjectRef::new(&name))),
            Addressee::Instance(name) => {
                self.namespaces.state_filter(|it| it.labels().get(label::INSTANCE) == Some(&name))
            }
        };
        // One that an earlier Instance of the name has left behind has no Service.
        let has_service = |name: &String| self.slices.find(|slice| is_in(slice, name)).is_some();
        found.iter().map(|namespace| namespace.name_any()).find(has_service)
    }

    /// Those of the controller's pod, even before its node has seen that it is ready.
    pub fn addresses(&self, namespace: &str) -> Vec<IpAddr> {
        let is_detour =
            |slice: &EndpointSlice| slice.labels().get(SLICE_MANAGER).is_some_and(|it| it == GROUP);
        let slices = self.slices.state_filter(|slice| is_in(slice, namespace) && !is_detour(slice));
        let staying = slices
            .iter()
            .flat_map(|slice| &slice.endpoints)
            .filter(|endpoint| endpoint.conditions.as_ref().is_none_or(|it| it.terminating != Some(true)));
        staying.flat_map(|endpoint| &endpoint.addresses).filter_map(|address| address.parse().ok()).collect()
    }

    pub fn note(&self, namespace: &str) -> Note {
        let lease = self.leases.get(&ObjectRef::new(LEASE).within(namespace));
        lease.map(|lease| Note::of(lease.annotations())).unwrap_or_default()
    }

    pub async fn ring(&self, namespace: &str, bell: Bell) {
        let leases = Api::<Lease>::namespaced(self.client.clone(), namespace);
        if let Err(error) = leases.patch(LEASE, &Default::default(), &Patch::Merge(bell.patch())).await {
            tracing::warn!(namespace, %error, "could not wake a controller");
        }
    }
}

fn is_in(slice: &EndpointSlice, namespace: &str) -> bool {
    slice.metadata.namespace.as_deref() == Some(namespace)
}

/// Returns once the first listing is in. `trim` drops what is not needed of an object.
async fn follow<K>(client: &Client, config: Config, trim: fn(&mut K)) -> anyhow::Result<Store<K>>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    let (store, writer) = reflector::store();
    let events = watcher(Api::all(client.clone()), config).default_backoff().modify(move |object: &mut K| {
        object.managed_fields_mut().clear();
        trim(object);
    });
    tokio::spawn(events.reflect(writer).for_each(|event| async {
        if let Err(error) = event {
            tracing::warn!(%error, "cannot watch {}", K::plural(&()));
        }
    }));
    store.wait_until_ready().await?;
    Ok(store)
}
