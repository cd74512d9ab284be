//! AccessToken: a login to one controller that reveals nobody's Kubernetes credentials.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{CustomResource, ResourceExt};
use ring::digest::{SHA256, digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Problems, Validate};

/// A login token for an instance's controller, named by the token's SHA-256 in hex.
/// The header by which `bailey ui` says that it has a Log out of its own.
pub const UI_HEADER: &str = "x-bailey-ui";
/// Where the files of HTML reports are. A pass in the address stands for the login, which must never be sent there.
pub const REPORT_PATH: &str = "/report/";

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "bailey.ci", version = "v1alpha1", kind = "AccessToken", namespaced)]
#[kube(doc = "A login token for an instance's controller, named by the token's SHA-256 in hex.")]
#[kube(printcolumn(name = "User", type_ = "string", json_path = ".spec.identity.user"))]
#[kube(printcolumn(name = "Expires", type_ = "string", json_path = ".spec.expiresAt"))]
#[serde(rename_all = "camelCase")]
pub struct AccessTokenSpec {
    /// When the token stops working.
    pub expires_at: Time,
    /// Who made the token. The webhook stamps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
}

/// A caller, as the API server authenticated them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    /// The user name.
    pub user: String,
    /// The user's groups at the time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
}

impl AccessToken {
    /// The name of the object that stands for `token`.
    pub fn name_for(token: &str) -> String {
        hex::encode(digest(&SHA256, token.as_bytes()))
    }
}

impl Validate for AccessToken {
    fn check(&self, problems: &mut Problems) {
        let is_hash = hex::decode(self.name_any()).is_ok_and(|hash| hash.len() == SHA256.output_len());
        problems.require(
            is_hash,
            "metadata.name",
            "must be the token's SHA-256 in hex; `bailey token` makes one",
        );
    }
}
