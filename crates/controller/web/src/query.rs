//! An address's query, with a sentence for a value that does not fit.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let pairs = url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs)).map(Self).map_err(|error| {
            let name = error.path().to_string();
            Error::bad_request(match pairs.into_iter().find(|(known, _)| *known == name) {
                Some((_, value)) => format!("'{value}' is not a value that {name} can have; correct it in the address, or leave it out"),
                None => "the address gives a value twice; leave one out".into(),
            })
        })
    }
}
