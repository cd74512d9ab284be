//! The port that agents dial, and the secrets that they prove themselves with.

use std::path::Path;
use std::sync::Arc;

use bailey_agent::{Agent, Hub, Identity, Settings};
use bailey_api::names;
use bailey_pipeline::JournalKey;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use ring::hmac;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use super::pod::main_containers;
use crate::Controller;
use crate::store::files;

pub struct Agents {
    pub hub: Hub,
    host: String,
    certificate: String,
    tls: Arc<ServerConfig>,
    secret_key: hmac::Key,
}

/// Kept on the volume, so that running agents still trust a restarted controller.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Keys {
    host: String,
    certificate: String,
    private_key: String,
    secret_key: [u8; 32],
}

impl Agents {
    pub fn open(path: &Path, namespace: &str) -> anyhow::Result<Self> {
        let host = format!("{}.{namespace}.svc", names::CONTROLLER);
        let keys = match files::read::<Keys>(path)?.filter(|keys| keys.host == host) {
            Some(keys) => keys,
            None => {
                let made = rcgen::generate_simple_self_signed([host.clone()])?;
                let (certificate, private_key) = (made.cert.pem(), made.signing_key.serialize_pem());
                let keys = Keys { host, certificate, private_key, secret_key: rand::random() };
                files::write(path, &keys)?;
                keys
            }
        };
        let tls = ServerConfig::builder_with_provider(bailey_service::crypto().into())
            .with_safe_default_protocol_versions()?;
        let tls = tls.with_no_client_auth().with_single_cert(
            vec![CertificateDer::from_pem_slice(keys.certificate.as_bytes())?],
            PrivateKeyDer::from_pem_slice(keys.private_key.as_bytes())?,
        )?;
        Ok(Self {
            hub: Hub::default(),
            host: keys.host,
            certificate: keys.certificate,
            tls: Arc::new(tls),
            secret_key: hmac::Key::new(hmac::HMAC_SHA256, &keys.secret_key),
        })
    }

    /// What the agent in one container needs. Its secret is good for that container alone.
    pub fn settings(&self, pod: &str, container: &str) -> Settings {
        let secret = hex::encode(hmac::sign(&self.secret_key, &subject(pod, container)));
        Settings {
            address: format!("{}:{}", self.host, names::AGENT_PORT),
            certificate: self.certificate.clone(),
            identity: Identity { pod: pod.into(), container: container.into(), secret },
        }
    }

    /// A key for something else, which lasts as long as the volume. No agent gets it, since `purpose` has no slash.
    pub fn secret_for(&self, purpose: &'static str) -> [u8; 32] {
        let tag = hmac::sign(&self.secret_key, purpose.as_bytes());
        std::array::from_fn(|index| tag.as_ref()[index])
    }

    /// The agent of each container that the node cannot do without.
    pub fn of(&self, pod: &Pod) -> Vec<Agent> {
        main_containers(pod).iter().map(|container| self.hub.agent(&pod.name_any(), container)).collect()
    }

    /// It comes from the same key, and no agent's subject is without a slash.
    pub fn journal_key(&self) -> JournalKey {
        JournalKey::derived_from(hmac::sign(&self.secret_key, b"journal").as_ref())
    }

    fn is_genuine(&self, Identity { pod, container, secret }: &Identity) -> bool {
        hex::decode(secret)
            .is_ok_and(|tag| hmac::verify(&self.secret_key, &subject(pod, container), &tag).is_ok())
    }
}

fn subject(pod: &str, container: &str) -> Vec<u8> {
    format!("{pod}/{container}").into_bytes()
}

pub async fn serve_agents(controller: Arc<Controller>, listener: TcpListener) {
    let gate = controller.clone();
    let admit =
        move |identity: &Identity| gate.agents.is_genuine(identity) && gate.pods.get(&identity.pod).is_some();
    controller.agents.hub.serve(listener, controller.agents.tls.clone(), admit).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_fits_one_container_and_outlasts_a_restart() {
        let volume = tempfile::tempdir().unwrap();
        let open = || Agents::open(&volume.path().join("identity.json"), "team-ci").unwrap();
        let identity = open().settings("pod-a", "build").identity;

        let restarted = open();
        assert!(restarted.is_genuine(&identity));
        assert!(!restarted.is_genuine(&Identity { pod: "pod-b".into(), ..identity.clone() }));
        assert!(!restarted.is_genuine(&Identity { container: "other".into(), ..identity }));
    }
}
