//! Calls to the API server: which failures pass, and riding those out.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bailey_core::{Failure, Outlook};
use kube::core::Status;

const CALL_TIMEOUT: Duration = Duration::from_secs(15);
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_delay(Duration::from_secs(5))
    .without_max_times();

/// Repeats a call until the API server gives a real answer, be it yes or no. The call must be idempotent.
pub async fn until_answered<T, F>(mut call: impl FnMut() -> F) -> Result<T, Failure>
where
    F: Future<Output = kube::Result<T>>,
{
    // Boxed, since thousands of tasks that seldom make a call would each keep room for one.
    (|| Box::pin(once(call())))
        .retry(PAUSES)
        .when(|failure| failure.outlook == Outlook::Passing)
        .notify(|failure, _| tracing::warn!(%failure, "the API server failed; retrying"))
        .await
}

pub async fn once<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
    match tokio::time::timeout(CALL_TIMEOUT, call).await {
        Ok(Ok(answer)) => Ok(answer),
        Ok(Err(kube::Error::Api(status))) => Err(Failure::new(outlook(&status), status.message)),
        Ok(Err(kube::Error::BuildRequest(error))) => Err(Failure::new(Outlook::Final, error.to_string())),
        Ok(Err(error)) => Err(Failure::new(Outlook::Passing, error.to_string())),
        Err(_) => Err(Failure::new(Outlook::Passing, "the API server did not answer")),
    }
}

fn outlook(status: &Status) -> Outlook {
    let says = |text| status.message.contains(text);
    match status.code {
        // The API server passes etcd's refusal on as a fault of its own.
        500 if says("request is too large") || says("message larger than max") => Outlook::Final,
        403 if status.message.starts_with("admission webhook") && says("denied the request") => {
            Outlook::Final
        }
        403 | 405 => Outlook::Denied,
        404 => Outlook::NotFound,
        409 if status.is_conflict() => Outlook::Passing,
        401 | 408 | 429 => Outlook::Passing,
        400..500 => Outlook::Final,
        _ => Outlook::Passing,
    }
}

#[cfg(test)]
mod tests {
    use Outlook::{Denied, Final, NotFound, Passing};

    use super::*;

    #[test]
    fn only_a_verdict_on_the_object_itself_is_final() {
        let denied = r#"admission webhook "check.bailey.ci" denied the request: a reason"#;
        for (code, message, expected) in [
            (403, r#"builds.bailey.ci is forbidden: User "controller" cannot create resource"#, Denied),
            (403, r#"builds.bailey.ci "a" is forbidden: exceeded quota: objects"#, Denied),
            (401, "Unauthorized", Passing),
            (404, "the server could not find the requested resource", NotFound),
            (429, denied, Passing),
            (500, denied, Passing),
            (500, "Internal error occurred: failed calling webhook", Passing),
            (500, "etcdserver: request is too large", Final),
            (500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max", Final),
            (403, denied, Final),
            (413, "Request entity too large: limit is 3145728", Final),
            (422, r#"Build.bailey.ci "a" is invalid"#, Final),
        ] {
            assert_eq!(outlook(&Status::failure(message, "").with_code(code)), expected, "{code} {message}");
        }
    }
}
