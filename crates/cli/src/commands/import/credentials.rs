//! The credentials to create: their ids, kinds and folders, and never more of them.

use std::collections::{BTreeMap, BTreeSet};

use bailey_api::{DEFAULT_HOOK_CREDENTIAL, Pipeline, PipelineSpec};
use bailey_config_xml::Element;
use itertools::Itertools;
use kube::ResourceExt;

use super::names::is_within;

/// Jenkins's class, its name for people, and how `bailey credential` makes one.
const KINDS: [(&str, &str, &str); 4] = [
    ("UsernamePasswordCredentialsImpl", "Username with password", "--username USER < PASSWORD_FILE"),
    ("StringCredentialsImpl", "Secret text", "< TEXT_FILE"),
    ("FileCredentialsImpl", "Secret file", "--file FILE"),
    ("BasicSSHUserPrivateKey", "SSH Username with private key", "--username USER --ssh-key KEY_FILE"),
];

#[derive(Default)]
pub struct Credential {
    /// Absent if no store that was read has it.
    pub kind: Option<String>,
    pub used_by: BTreeSet<String>,
    /// It is Jenkins's own, for agents and plugins, and no build could have it.
    is_system: bool,
    /// Its domain has rules, which hid it from some uses.
    has_domain: bool,
    shows_username: bool,
}

/// By id, and then by the folder whose store has it. The global store is the empty name.
#[derive(Default)]
pub struct Credentials(BTreeMap<String, BTreeMap<String, Credential>>);

/// A Secret to create.
pub struct Wanted<'a> {
    pub id: &'a str,
    pub folder: &'a str,
    pub credential: &'a Credential,
    /// The Pipelines that Jenkins gave it to, unless that is every one, now and later.
    pub pipelines: Option<Vec<&'a Pipeline>>,
}

impl Credential {
    pub fn of_kind(kind: &str) -> Self {
        let name = KINDS.iter().find(|(class, ..)| *class == kind).map_or(kind, |(_, name, _)| name);
        Self { kind: Some(name.into()), ..Self::default() }
    }

    pub fn read(config: &Element) -> Self {
        Self {
            is_system: config.value("scope") == Some("SYSTEM"),
            shows_username: config.value("usernameSecret") == Some("false"),
            ..Self::of_kind(config.kind())
        }
    }

    fn objection(&self, id: &str) -> Option<String> {
        let objection = match &self.kind {
            Some(kind) if self.flags().is_none() => &format!("is a {kind}, which Bailey lacks"),
            _ if id == DEFAULT_HOOK_CREDENTIAL => {
                "is for hooks here, and no build gets it; give it another id"
            }
            _ if self.has_domain => "loses the rules of its domain",
            _ => return None,
        };
        Some(format!("the credential {id} {objection}"))
    }

    fn flags(&self) -> Option<&'static str> {
        KINDS.iter().find(|(_, name, _)| self.kind.as_deref() == Some(name)).map(|(.., flags)| *flags)
    }
}

pub fn is_store(property: &Element) -> bool {
    property.has("domainCredentialsMap")
}

impl Credentials {
    /// Reads `credentials.xml`, or a folder's property.
    pub fn read_store(&mut self, store: &Element, folder: &str) {
        for domain in &store.at("domainCredentialsMap").children {
            let has_domain = !domain.at("Domain/specifications").children.is_empty();
            for config in domain.children.iter().flat_map(|list| &list.children) {
                let Some(id) = config.value("id") else { continue };
                self.add(id, folder, Credential { has_domain, ..Credential::read(config) });
            }
        }
    }

    /// Of two with one id in a store, builds get the first that they may have.
    pub fn add(&mut self, id: &str, folder: &str, credential: Credential) {
        let stores = self.0.entry(id.into()).or_default();
        if stores.get(folder).is_none_or(|first| first.is_system) {
            stores.insert(folder.into(), credential);
        }
    }

    /// Notes that `user` asks for an id in this job or folder, and says how that turns out otherwise than it should.
    pub fn use_in(&mut self, place: &str, id: &str, user: &str) -> Result<(), String> {
        let stores = self.0.entry(id.into()).or_insert_with(|| BTreeMap::from([Default::default()]));
        let Some(credential) = nearest(stores, place).map(String::from).and_then(|it| stores.get_mut(&it))
        else {
            return Err(if stores.values().any(|it| it.is_system) {
                format!(
                    "the credential {id} has System scope, so Jenkins gave it to no build; it is not imported"
                )
            } else {
                format!("the credential {id} is only for the jobs in {}", stores.keys().join(" and "))
            });
        };
        credential.used_by.insert(user.into());
        credential.objection(id).map_or(Ok(()), Err)
    }

    /// How each credential that a job in `place` could ask for would turn out otherwise than it should.
    pub fn objections_in(&self, place: &str) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(move |(id, stores)| stores[nearest(stores, place)?].objection(id))
    }

    /// A global credential is limited too if a folder has its id, so that the folder's jobs never fall back on it.
    pub fn wanted<'a>(&'a self, pipelines: &[&'a Pipeline]) -> Vec<Wanted<'a>> {
        let mut wanted = Vec::new();
        for (id, stores) in &self.0 {
            let mut served =
                pipelines.iter().copied().into_group_map_by(|it| nearest(stores, &it.full_name()));
            let is_limited = served.keys().flatten().any(|folder| !folder.is_empty());
            for (folder, credential) in stores.iter().filter(|(_, it)| !it.is_system) {
                let own = served.remove(&Some(folder.as_str()));
                if folder.is_empty() && !is_limited {
                    wanted.push(Wanted { id, folder, credential, pipelines: None });
                } else if own.is_some() {
                    wanted.push(Wanted { id, folder, credential, pipelines: own });
                }
            }
        }
        wanted
    }
}

/// The folder whose credential a job in `place` gets.
fn nearest<'a>(stores: &'a BTreeMap<String, Credential>, place: &str) -> Option<&'a str> {
    let usable = stores.iter().filter(|(folder, it)| !it.is_system && is_within(place, folder));
    usable.map(|(folder, _)| folder.as_str()).max_by_key(|folder| folder.len())
}

impl Wanted<'_> {
    /// Whether it is a folder's, and some of these Pipelines may not have it.
    pub fn is_for_some_of(&self, all: &[&Pipeline]) -> bool {
        !self.folder.is_empty() && self.pipelines.as_ref().is_some_and(|own| own.len() < all.len())
    }

    /// The command that creates it, if Bailey has its kind.
    pub fn command(&self, instance: &str) -> Option<String> {
        let mut command = format!("bailey credential {} -i {instance}", shlex::try_quote(self.id).ok()?);
        if let Some(pipelines) = &self.pipelines {
            // Named as a Pipeline in that folder would be, which no other folder and id share.
            let path = format!("{}/{}", self.folder, self.id);
            let secret = Pipeline::with_full_name(&path, PipelineSpec::default()).name_any();
            let names = pipelines.iter().map(|pipeline| pipeline.name_any()).join(",");
            command += &format!(" --secret {secret} --pipelines '{names}'");
        }
        if self.credential.shows_username {
            command += " --show-username";
        }
        Some(format!("{command} {}", self.credential.flags()?))
    }
}
