//! A running Jenkins. It gets only GETs, and only under the URL that was given, whatever its answers link to.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bailey_config_xml::Element;
use futures::{StreamExt, stream};
use reqwest::{Client, StatusCode, Url, header, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::super::credentials::Credential;
use super::{Item, Jenkins, MAX_BYTES, Selection, decode, require_shallow};
use crate::output::explain;

const LOGIN: &str = "set JENKINS_USER_ID and JENKINS_API_TOKEN";
const PATIENCE: Duration = Duration::from_secs(120);
const CALLS_AT_ONCE: usize = 4;
const STORE: &str = "credentials/store/system";
/// They keep the permissions on jobs in the global settings.
const ITEM_ROLE_PLUGINS: [&str; 3] = ["role-strategy", "folder-auth", "nectar-rbac"];

#[derive(Deserialize)]
struct Listing {
    jobs: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(rename = "_class", default)]
    class: String,
    name: String,
    next_build_number: Option<i32>,
    jobs: Option<Vec<Listed>>,
}

pub async fn read(address: &str, selection: &Selection) -> Result<Jenkins> {
    let server = Server::at(address)?;
    let items = server.items(&[], selection).await.with_context(|| format!("cannot read {}", server.root))?;
    let unseen = "Jenkins's API does not show members, global variables or global libraries; add them to team.yaml, \
                  or import its home";
    let mut jenkins = Jenkins { items, gaps: vec![unseen.into()], ..Default::default() };
    match server.plugins().await {
        Ok(plugins) => {
            let found = ITEM_ROLE_PLUGINS.iter().find(|id| plugins.contains_key(**id));
            jenkins.unknown_access =
                found.map(|id| format!("only Jenkins's home shows the roles of the plugin {id}"));
            jenkins.plugins = plugins;
        }
        Err(error) => {
            jenkins.unknown_access = Some(format!("the import cannot list its plugins: {}", explain(&error)));
        }
    }
    if let Err(error) = server.add_credentials(&mut jenkins).await {
        jenkins.notes.push(format!("cannot list its credentials: {}", explain(&error)));
    }
    Ok(jenkins)
}

struct Server {
    client: Client,
    root: Url,
    login: Option<(String, String)>,
}

impl Server {
    fn at(address: &str) -> Result<Self> {
        let root = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
        let root = root.context("the URL must be one such as https://jenkins.example.com")?;
        let is_plain = root.username().is_empty() && root.password().is_none() && root.query().is_none();
        ensure!(is_plain, "the URL must hold no login and no query; {LOGIN}");
        ensure!(!root.path().contains("/job/"), "give Jenkins's own URL, and the folder or job with --only");
        let variable = |name| env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let login = match (variable("JENKINS_USER_ID"), variable("JENKINS_API_TOKEN")) {
            (Some(user), Some(token)) => Some((user, token)),
            (None, None) => None,
            _ => bail!("only half of the login is given; {LOGIN}"),
        };
        let client = Client::builder().redirect(redirect::Policy::none()).timeout(PATIENCE).build()?;
        Ok(Self { client, root, login })
    }

    /// All that is in a folder, at any depth.
    async fn items(&self, folder: &[&str], selection: &Selection) -> Result<Vec<Item>> {
        require_shallow(&folder.join("/"))?;
        let tree = ("tree", "jobs[name,nextBuildNumber,jobs[name,nextBuildNumber]]");
        let Listing { jobs } = self.json(folder, "api/json", tree).await?;
        let wanted = jobs.iter().map(|listed| (listed, [folder, &[&listed.name]].concat()));
        let wanted = wanted.filter(|(_, path)| selection.reaches(&decode(&path.join("/"))));
        let read =
            stream::iter(wanted).map(async |(listed, path)| (self.item(listed, &path).await, listed, path));
        let mut items = Vec::new();
        for (mut item, listed, path) in read.buffered(CALLS_AT_ONCE).collect::<Vec<_>>().await {
            if listed.jobs.is_some() && !listed.is_multibranch() {
                match Box::pin(self.items(&path, selection)).await {
                    Ok(within) => items.extend(within),
                    Err(error) => item.config = Err(error.context("cannot list its jobs")),
                }
            }
            items.push(item);
        }
        Ok(items)
    }

    async fn item(&self, listed: &Listed, path: &[&str]) -> Item {
        let config = self.get(path, "config.xml", None).await.and_then(|xml| Ok(Element::parse(&xml)?));
        let branches = listed.jobs.iter().flatten().filter(|_| listed.is_multibranch());
        Item {
            full_name: decode(&path.join("/")),
            config: config.context("cannot read config.xml"),
            next_build_number: listed.next_build_number,
            branches: branches.filter_map(|it| Some((decode(&it.name), it.next_build_number?))).collect(),
        }
    }

    async fn plugins(&self) -> Result<BTreeMap<String, String>> {
        let tree = ("tree", "plugins[shortName,version,enabled]");
        let answer: Value = self.json(&[], "pluginManager/api/json", tree).await?;
        let enabled = answer["plugins"].as_array().into_iter().flatten().filter(|it| it["enabled"] != false);
        let pin = |plugin: &Value| {
            let version = plugin["version"].as_str()?.split_whitespace().next()?;
            Some((plugin["shortName"].as_str()?.into(), version.into()))
        };
        Ok(enabled.filter_map(pin).collect())
    }

    async fn add_credentials(&self, jenkins: &mut Jenkins) -> Result<()> {
        let store: Value = self.json(&[], &format!("{STORE}/api/json"), ("depth", "2")).await?;
        for (domain, content) in store["domains"].as_object().into_iter().flatten() {
            for listed in content["credentials"].as_array().into_iter().flatten() {
                let Some((id, kind)) = listed["id"].as_str().zip(listed["typeName"].as_str()) else {
                    continue;
                };
                // Only this page, in which Jenkins hides the secret, has the scope.
                let xml =
                    self.get(&[], &format!("{STORE}/domain/{domain}/credential/{id}/config.xml"), None).await;
                let config = xml.ok().and_then(|xml| Element::parse(&xml).ok());
                if config.is_none() {
                    jenkins
                        .notes
                        .push(format!("cannot read the scope of {id}; do not create it if that is System"));
                }
                jenkins.credentials.add(
                    id,
                    "",
                    config.map_or(Credential::of_kind(kind), |it| Credential::read(&it)),
                );
            }
        }
        Ok(())
    }

    async fn json<T: DeserializeOwned>(&self, item: &[&str], page: &str, query: (&str, &str)) -> Result<T> {
        let answer = self.get(item, page, Some(query)).await?;
        serde_json::from_str(&answer).ok().with_context(|| format!("{page} is not Jenkins's; check the URL"))
    }

    async fn get(&self, item: &[&str], page: &str, query: Option<(&str, &str)>) -> Result<String> {
        let mut url = self.root.clone();
        let segments = item.iter().flat_map(|name| ["job", name]).chain(page.split('/'));
        url.path_segments_mut().ok().context("the URL has no path")?.pop_if_empty().extend(segments);
        let mut request = self.client.get(url).query(query.as_slice());
        if let Some((user, token)) = &self.login {
            request = request.basic_auth(user, Some(token));
        }
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        match response.status() {
            StatusCode::OK => {}
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                bail!("it answered {status}; {LOGIN} for an administrator")
            }
            status if status.is_redirection() => {
                let to = response.headers().get(header::LOCATION).and_then(|to| to.to_str().ok());
                let to = to.and_then(|to| to.split('?').next()).unwrap_or_default();
                bail!("it redirects to {to}; give the URL that Jenkins itself has, and {LOGIN}")
            }
            status => bail!("it answered {status}"),
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            ensure!(body.len() <= MAX_BYTES, "its answer is over the limit of {} MiB", MAX_BYTES >> 20);
        }
        Ok(String::from_utf8_lossy(&body).into())
    }
}

impl Listed {
    fn is_multibranch(&self) -> bool {
        self.class.ends_with("MultiBranchProject")
    }
}
