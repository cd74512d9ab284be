//! The keys that last as long as the volume, so that running agents and sealed values outlast a restart.

use std::path::Path;

use bailey_api::names;
use bailey_record::files;
use ring::hmac;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Keys {
    /// The name that the certificate is for.
    pub host: String,
    pub certificate: String,
    pub private_key: String,
    secret_key: [u8; 32],
}

impl Keys {
    pub fn open(volume: &Path, namespace: &str) -> anyhow::Result<Self> {
        let (path, host) = (volume.join("identity.json"), format!("{}.{namespace}.svc", names::CONTROLLER));
        if let Some(keys) = files::read::<Self>(&path)?.filter(|keys| keys.host == host) {
            return Ok(keys);
        }
        let made = rcgen::generate_simple_self_signed([host.clone()])?;
        let (certificate, private_key) = (made.cert.pem(), made.signing_key.serialize_pem());
        let keys = Self { host, certificate, private_key, secret_key: rand::random() };
        files::write(&path, &keys)?;
        Ok(keys)
    }

    /// What signs an agent's `POD/CONTAINER`.
    pub fn signer(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.secret_key)
    }

    /// A key for something else. No agent gets it, since `purpose` has no slash.
    pub fn secret_for(&self, purpose: &'static str) -> [u8; 32] {
        let tag = hmac::sign(&self.signer(), purpose.as_bytes());
        std::array::from_fn(|index| tag.as_ref()[index])
    }
}
