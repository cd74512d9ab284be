//! A build's tests, and what earlier and later builds say of each.

mod address;
mod case;
mod past;
mod report;
mod tally;

use axum::extract::Path;
use axum::response::Response;

use self::address::Address;
pub use self::report::{first_failures, verdict};
use self::tally::Choice;
use super::build::BuildPage;
use crate::error::Result;
use crate::query::Query;

pub async fn page(page: BuildPage, Query(choice): Query<Choice>) -> Result<Response> {
    report::show(page, &Address::default(), &choice).await
}

/// A package, a class or one test.
pub async fn at(page: BuildPage, Path(path): Path<String>, Query(choice): Query<Choice>) -> Result<Response> {
    match Address::parse(&path, choice.id.as_deref())? {
        address if address.is_of_test() => case::show(page, &address).await,
        address => report::show(page, &address, &choice).await,
    }
}
