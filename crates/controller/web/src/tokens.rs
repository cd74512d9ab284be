//! Deletes AccessTokens once they have expired.

use std::sync::Arc;
use std::time::Duration;

use bailey_cluster::Cache;
use jiff::Timestamp;
use kube::ResourceExt;

/// Expiry is checked at each login, so deleting can wait.
const INTERVAL: Duration = Duration::from_secs(60);

pub async fn delete_expired(tokens: Arc<Cache<bailey_api::AccessToken>>) {
    loop {
        let now = Timestamp::now();
        for token in tokens.all().iter().filter(|token| token.spec.expires_at.0 <= now) {
            if let Err(error) = tokens.api.delete_opt(&token.name_any(), &Default::default()).await {
                tracing::warn!(%error, "could not delete an expired token");
            }
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
