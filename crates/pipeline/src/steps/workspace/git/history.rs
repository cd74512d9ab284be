//! A checkout among the job's others: what earlier builds had of it, and what later ones are to know.

use bailey_record::{Changes, CheckedOut, Poll};
use itertools::Itertools;
use url::Url;

use super::options::Checkout;
use super::script::Found;
use crate::EarlierCheckout;
use crate::error::Result;
use crate::runtime::Context;

/// What earlier builds had of each branch of the repository.
pub fn earlier(cx: &Context, checkout: &Checkout) -> Vec<EarlierCheckout> {
    let (inputs, url) = (cx.inputs(), address(cx, checkout));
    let Some(scm) = inputs.scm.as_ref().filter(|_| checkout.is_pinned()) else {
        return inputs.earlier_checkouts.iter().filter(|earlier| earlier.url == url).cloned().collect();
    };
    let own = scm.previous_commit.clone().map(|commit| EarlierCheckout {
        url,
        branch: format!("{}/{}", checkout.remote, checkout.branch.name),
        commit,
        successful_commit: scm.previous_successful_commit.clone(),
    });
    own.into_iter().collect()
}

/// The script's settings for comparing with them.
pub fn settings(checkout: &Checkout, earlier: &[EarlierCheckout]) -> [(&'static str, String); 3] {
    let line =
        |it: &EarlierCheckout| [&it.branch, &it.commit].into_iter().chain(&it.successful_commit).join(" ");
    // The build has had the changes of its own commit from the start.
    let lists_changes = checkout.changelog && !checkout.is_pinned();
    [
        ("EARLIER", earlier.iter().map(line).join("\n")),
        ("LOG_OPTIONS", if lists_changes { Changes::LOG_OPTIONS.join(" ") } else { String::new() }),
        ("MAX_LISTING_BYTES", Changes::MAX_LISTING_BYTES.to_string()),
    ]
}

pub fn note(cx: &mut Context, checkout: &Checkout, found: &Found, changes: Changes) -> Result<()> {
    if checkout.is_pinned() {
        return Ok(());
    }
    let refs = checkout.branch.server_refs(&found.branch, &checkout.remote, &checkout.refspecs);
    let credentials_id = Some(checkout.credentials_id.clone()).filter(|id| !id.is_empty());
    let checked_out = CheckedOut {
        url: address(cx, checkout),
        branch: cx.mask(&found.branch),
        commit: found.commit.clone(),
        poll: refs.filter(|_| checkout.poll).map(|refs| Poll { refs: cx.mask(&refs), credentials_id }),
    };
    cx.build.update_record(|record| record.set_checkout(found.step, &checked_out))?;
    // Earlier builds may have checked it out without leaving a note, as those of version 1 did.
    let is_forgotten = cx.inputs().previous_build.is_some() && cx.inputs().earlier_checkouts.is_empty();
    let changes = match is_forgotten && cx.build.version >= 2 {
        true => Changes::unknown("what the job's earlier builds checked out is not on record"),
        false => changes,
    };
    if checkout.changelog { cx.add_changes(found.step, &found.commit, changes) } else { Ok(()) }
}

/// What a repository is remembered and polled as, whoever logs in to it.
fn address(cx: &Context, checkout: &Checkout) -> String {
    cx.mask(&without_login(&checkout.url).unwrap_or_else(|| checkout.url.clone()))
}

/// None if it has none. SSH's user stays, since it is the server's account and no person's.
fn without_login(address: &str) -> Option<String> {
    let given = Url::parse(address).ok()?;
    let mut url = given.clone();
    url.set_password(None).ok()?;
    if url.scheme() != "ssh" {
        url.set_username("").ok()?;
    }
    (url != given).then(|| url.into())
}
