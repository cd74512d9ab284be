//! A refusal or a failure, as a status and a sentence.

use axum::Extension;
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub status: StatusCode,
    pub message: String,
}

impl Error {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn unauthenticated(cause: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, format!("{cause}; get one with `bailey token`"))
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn no_such_page() -> Self {
        Self::not_found("there is nothing at this address")
    }

    pub fn wrong_method(method: &Method) -> Self {
        let advice =
            if method == Method::GET { "; it changes something, so use its button or a POST" } else { "" };
        Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("this address takes no {method}{advice}"))
    }

    /// For a write on a caller's behalf: the cluster's objection to it is the caller's to read.
    pub fn refused(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) if matches!(status.code, 400 | 403 | 404 | 409 | 413 | 422) => {
                Self::new(StatusCode::BAD_REQUEST, status.message)
            }
            kube::Error::Api(status) if status.code == 429 => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, status.message)
            }
            error => error.into(),
        }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        tracing::warn!(%error, "a request needed the API server, which failed");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the Kubernetes API did not answer; try again")
    }
}

impl From<bailey_api::Problems> for Error {
    fn from(problems: bailey_api::Problems) -> Self {
        Self::bad_request(problems.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        bailey_record::Error::from(error).into()
    }
}

impl From<bailey_record::Error> for Error {
    fn from(error: bailey_record::Error) -> Self {
        Self::internal(error.to_string())
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        let text = format!("{}\n", self.message);
        // A browser gets a page made from the extension.
        (self.status, challenge, Extension(self), text).into_response()
    }
}
