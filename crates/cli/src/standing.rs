//! What the operator tells an instance's members, who may not read the Instance itself.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use bailey_api::names::{self, annotation};
use k8s_openapi::api::core::v1::Service;
use kube::{Api, Client};
use reqwest::Url;

/// The annotations of the controller's Service.
#[derive(Default)]
pub struct Standing(BTreeMap<String, String>);

impl Standing {
    /// It says nothing to someone who may not read the Service.
    pub async fn fetch(client: &Client) -> kube::Result<Self> {
        match Api::<Service>::default_namespaced(client.clone()).get_opt(names::CONTROLLER).await {
            Err(kube::Error::Api(status)) if status.is_forbidden() => Ok(Self::default()),
            found => Ok(Self(found?.and_then(|service| service.metadata.annotations).unwrap_or_default())),
        }
    }

    /// The controller's address, if it has an ingress.
    pub fn url(&self) -> Result<Option<Url>> {
        let url = self.0.get(annotation::URL).map(|url| url.parse());
        url.transpose().context("the controller's address is not a URL")
    }

    pub fn is_suspended(&self) -> bool {
        self.0.contains_key(annotation::SUSPENDED)
    }

    pub fn is_asleep(&self) -> bool {
        self.0.contains_key(annotation::ASLEEP)
    }

    /// What a member should know before doing anything here.
    pub fn notices(&self) -> impl Iterator<Item = &str> {
        let suspended = self.is_suspended().then_some(bailey_api::SUSPENDED);
        suspended.into_iter().chain(self.0.get(annotation::NOTICE).map(String::as_str))
    }
}
