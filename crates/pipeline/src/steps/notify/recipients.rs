//! `recipientProviders`: the people who have a part in a build.

use std::collections::BTreeSet;
use std::iter::once;

use super::addresses;
use super::history::{Found, History, inspect};
use crate::BuildResult::{Failure, Success};
use crate::error::Result;
use crate::host::KeptBuild;
use crate::runtime::Context;
use crate::steps::Description;
use crate::value::Value;

/// Users by their names, and the authors of commits by their addresses.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct People {
    users: BTreeSet<String>,
    authors: BTreeSet<String>,
}

type Provider = fn(&History, &mut People) -> Found<()>;

/// Each one's symbol, and its class without `RecipientProvider`.
const PROVIDERS: [(&str, &str, Provider); 8] = [
    ("developers", "Developers", |history, people| people.add_authors(&history.own)),
    ("culprits", "Culprits", culprits),
    ("requestor", "Requester", |history, people| {
        people.add_user(history.upstream().last().as_ref().unwrap_or(&history.own));
        Ok(())
    }),
    ("buildUser", "BuildUser", |history, people| {
        people.add_user(&history.own);
        Ok(())
    }),
    ("brokenBuildSuspects", "FirstFailingBuildSuspects", broken_build_suspects),
    ("brokenTestsSuspects", "FailingTestSuspects", broken_tests_suspects),
    ("upstreamDevelopers", "UpstreamComitter", |history, people| {
        history.upstream().try_for_each(|build| people.add_authors(&build))
    }),
    // It stands for `to`.
    ("recipients", "List", |_, _| Ok(())),
];

pub fn provided(cx: &mut Context, providers: &[Value]) -> Result<Vec<String>> {
    let find = |value| {
        let description = Description::of(value, "a recipient provider, such as developers()")?;
        let name = description.name.trim_end_matches("RecipientProvider");
        let known = PROVIDERS.iter().find(|(symbol, class, _)| [*symbol, *class].contains(&name));
        known.map(|(_, _, provider)| *provider).ok_or_else(|| description.unsupported("a recipient provider"))
    };
    let providers = providers.iter().map(find).collect::<Result<Vec<_>>>()?;
    if providers.is_empty() {
        return Ok(Vec::new());
    }
    let mut people = inspect(cx, move |history| {
        let mut people = People::default();
        providers.iter().try_for_each(|provider| provider(history, &mut people)).map(|()| people)
    })?;
    // Anyone can put a commit in a fork, and Jenkins too tells only those who may see the build.
    if cx.build.inputs.env.contains_key("CHANGE_FORK") && !std::mem::take(&mut people.authors).is_empty() {
        cx.log("Not sending mail to the authors of a fork's commits")?;
    }
    let mut found = Vec::new();
    for person in people.users.union(&people.authors) {
        match addresses::of_person(person) {
            Some(address) => found.push(address.to_owned()),
            None => {
                cx.log(&format!("Failed to send e-mail to {person} because no e-mail address is known"))?
            }
        }
    }
    Ok(found)
}

impl People {
    fn add_authors(&mut self, build: &KeptBuild) -> Found<()> {
        self.authors.extend(build.record.changes()?.into_iter().map(|change| change.email));
        Ok(())
    }

    fn add_user(&mut self, build: &KeptBuild) {
        self.users.extend(build.user().map(String::from));
    }

    fn add_suspects(&mut self, build: &KeptBuild) -> Found<()> {
        self.add_user(build);
        self.add_authors(build)
    }
}

/// Whoever has committed since the last success.
fn culprits(history: &History, people: &mut People) -> Found<()> {
    let broken = history.earlier().take_while(|build| build.result > Some(Success));
    once(history.own.clone()).chain(broken).try_for_each(|build| people.add_authors(&build))
}

/// Those of the first in a row of failed builds.
fn broken_build_suspects(history: &History, people: &mut People) -> Found<()> {
    if history.own.result != Some(Failure) {
        return Ok(());
    }
    let first = history.earlier().take_while(|build| build.result >= Some(Failure)).last();
    people.add_suspects(first.as_ref().unwrap_or(&history.own))
}

/// Those of each build in which a test began to fail, and of the failed builds just before it.
fn broken_tests_suspects(history: &History, people: &mut People) -> Found<()> {
    let builds: Vec<_> = once(history.own.clone()).chain(history.earlier()).collect();
    let (mut failing, mut since) = (history.own.failed_test_names()?, 0);
    while !failing.is_empty() {
        let before = (since + 1..builds.len()).find(|index| builds[*index].has_tests());
        let failed_before =
            before.map(|index| builds[index].failed_test_names()).transpose()?.unwrap_or_default();
        if !failing.is_subset(&failed_before) {
            let broken = builds[since + 1..].iter().take_while(|build| build.result >= Some(Failure));
            once(&builds[since]).chain(broken).try_for_each(|build| people.add_suspects(build))?;
        }
        failing.retain(|name| failed_before.contains(name));
        since = before.unwrap_or(since);
    }
    Ok(())
}
