//! The authorization code flow, with PKCE, against the team's provider.

use std::time::Duration;

use axum::http::StatusCode;
use bailey_api::{Identity, Oidc};
use bailey_cluster::Cluster;
use openidconnect::core::{
    CoreAuthPrompt, CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use crate::error::Error;

const TIMEOUT: Duration = Duration::from_secs(10);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
type Token =
    IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

/// The claims that the standard does not name, such as groups.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

pub struct Provider {
    pub settings: Oidc,
    client: Client,
    http: reqwest::Client,
}

/// What the browser keeps while it is at the provider.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    /// The page that it came for.
    pub next: String,
    nonce: Nonce,
    verifier: String,
}

impl Provider {
    /// Asks anew at each login, so that changed settings and rotated keys need no restart.
    pub async fn discover(cluster: &Cluster) -> Result<Self, Error> {
        let settings = cluster.settings().oidc.filter(|_| cluster.config.url.is_some());
        let settings = settings.ok_or_else(|| {
            Error::not_found(
                "single sign-on needs the Team's oidc and an ingress; until then, use `bailey ui`",
            )
        })?;
        let secret = match &settings.secret_name {
            Some(name) => Some(cluster.secret(name, "clientSecret").await.map_err(Error::internal)?),
            None => None,
        };
        let callback = format!("{}login/callback", cluster.url());
        Self::connect(settings, secret, callback).await.map_err(failed)
    }

    async fn connect(settings: Oidc, secret: Option<String>, callback: String) -> anyhow::Result<Self> {
        let authority = settings.certificate_authority.as_deref().unwrap_or_default();
        let http = reqwest::Client::builder()
            .tls_certs_merge(reqwest::Certificate::from_pem_bundle(authority.as_bytes())?)
            .redirect(reqwest::redirect::Policy::none())
            .https_only(true)
            .timeout(TIMEOUT)
            .build()?;
        let issuer = IssuerUrl::new(settings.issuer_url.clone())?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &|it| send(http.clone(), it)).await?;
        let id = ClientId::new(settings.client_id.clone());
        let client = CoreClient::from_provider_metadata(metadata, id, secret.map(ClientSecret::new))
            .set_redirect_uri(RedirectUrl::new(callback)?);
        Ok(Self { settings, client, http })
    }

    /// Where to send the browser, the state that it will come back with, and what it must remember.
    /// With `must_ask`, the provider has the person log in even if it still knows them.
    pub fn begin(&self, next: String, must_ask: bool) -> (Url, String, Attempt) {
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let request = self
            .client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(self.settings.scopes().into_iter().map(Scope::new))
            .set_pkce_challenge(challenge);
        let request = if must_ask { request.add_prompt(CoreAuthPrompt::Login) } else { request };
        let (address, state, nonce) = request.url();
        (address, state.into_secret(), Attempt { next, nonce, verifier: verifier.into_secret() })
    }

    /// Trades the code for an ID token, which is checked, read and forgotten.
    pub async fn identify(&self, code: String, attempt: &Attempt) -> Result<Identity, Error> {
        let claims = self.claims(code, attempt).await.map_err(failed)?;
        self.settings.identity(&claims).map_err(Error::forbidden)
    }

    async fn claims(&self, code: String, attempt: &Attempt) -> anyhow::Result<Map<String, Value>> {
        let http = self.http.clone();
        let exchange = self.client.exchange_code(AuthorizationCode::new(code))?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()));
        let answer = exchange.request_async(&|it| send(http.clone(), it)).await?;
        let token = answer.id_token().ok_or_else(|| anyhow::anyhow!("it sent no ID token"))?;
        let token: Token = token.to_string().parse()?;
        let claims = token.claims(&self.client.id_token_verifier(), &attempt.nonce)?;
        Ok(serde_json::from_value(json!(claims))?)
    }
}

async fn send(http: reqwest::Client, request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let answer = http.execute(request.try_into()?).await?;
    let mut response = HttpResponse::default();
    (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
    *response.body_mut() = answer.bytes().await?.into();
    Ok(response)
}

/// The cause goes to the log alone, since anyone can ask for this page.
fn failed(error: anyhow::Error) -> Error {
    tracing::warn!(error = format!("{error:#}"), "the OIDC provider failed");
    let advice =
        "the login provider failed; try again, or ask a controller admin to read the controller's log";
    Error::new(StatusCode::BAD_GATEWAY, advice)
}
