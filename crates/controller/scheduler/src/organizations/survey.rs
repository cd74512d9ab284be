//! Compares an owner's repositories with the Pipelines that it has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bailey_api::conditions::{self, READY};
use bailey_api::{Organization, Pipeline, git};
use bailey_cluster::Cache;
use bailey_core::{Failure, Outlook, Readiness, Reason};
use bailey_jobs::Repositories;
use bailey_scm::{ForgeClient, Hosted};
use itertools::Itertools;
use kube::ResourceExt;

use super::children::Children;

const MAX_PIPELINES: usize = 1000;
/// How many of those that are left out are named.
const EXAMPLES: usize = 5;

pub struct Survey<'a> {
    organization: &'a Organization,
    repositories: &'a Repositories,
    children: Children<'a>,
    /// The path in its address.
    owner: String,
    /// The names of its Pipelines. The cache may be yet to show the newest.
    kept: BTreeSet<String>,
    /// The version at which a repository had no Jenkinsfile.
    without_jenkinsfile: HashMap<String, String>,
    left_out: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(
        organization: &'a Organization,
        pipelines: &'a Cache<Pipeline>,
        repositories: &'a Repositories,
    ) -> Self {
        Self {
            organization,
            repositories,
            children: Children { organization, pipelines },
            owner: git::repository_path(organization.url()).unwrap_or_default(),
            kept: BTreeSet::new(),
            without_jenkinsfile: HashMap::new(),
            left_out: Vec::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.kept.len()
    }

    pub async fn of_all(&mut self) -> Readiness {
        self.left_out.clear();
        match self.look_at_all().await {
            Err(failure) => {
                (Reason::Unreadable, format!("cannot look at {}: {failure}", self.organization.url()))
            }
            Ok(_) if self.organization.spec.disabled => {
                (Reason::Listed, "It is disabled, so its repositories are not listed.".into())
            }
            Ok((fitting, listed)) => {
                let more = self
                    .left_out
                    .len()
                    .checked_sub(EXAMPLES + 1)
                    .map(|count| format!(" And {} more.", count + 1));
                let left_out = self
                    .left_out
                    .iter()
                    .take(EXAMPLES)
                    .map(|why| format!(" Left out: {why}."))
                    .chain(more)
                    .join("");
                (
                    Reason::Listed,
                    format!("{fitting} of its {listed} repositories pass its filters.{left_out}"),
                )
            }
        }
    }

    /// Gives those that deserve one a Pipeline, and says whether any did. What fails waits for the next whole look.
    pub async fn of_some(&mut self, names: &BTreeSet<String>) -> bool {
        let before = self.count();
        let look = async {
            let forge = self.repositories.forge_of_owner(self.organization).await?;
            for name in names {
                if let Some(found) = forge.repository(&self.owner, name).await? {
                    self.consider(&forge, &found, None).await?;
                }
            }
            Ok::<_, Failure>(())
        };
        if let Err(failure) = look.await {
            tracing::warn!(organization = self.organization.name_any(), %failure, "could not look at a repository");
        }
        self.count() != before
    }

    /// Says how many repositories pass the filters, and how many there are.
    async fn look_at_all(&mut self) -> Result<(usize, usize), Failure> {
        let all = self.children.all();
        self.kept = all.iter().map(|(_, pipeline)| pipeline.name_any()).collect();
        let known: BTreeMap<_, _> =
            all.iter().filter_map(|(name, pipeline)| Some((name.clone()?, pipeline.clone()))).collect();
        // A change of the Organization, such as disabling it, reaches its Pipelines whatever the forge does.
        let mut wanted = BTreeSet::new();
        for name in known.keys() {
            wanted.extend(self.keep(name).await?);
        }
        if self.organization.spec.disabled {
            return Ok((0, 0));
        }

        let forge = self.repositories.forge_of_owner(self.organization).await?;
        let listing = forge.repositories(&self.owner).await?;
        let fitting = listing.items.iter().filter(|it| it.passes(&self.organization.spec.repositories));
        let counts = (fitting.count(), listing.items.len());
        let mut listed: BTreeMap<_, _> =
            listing.items.into_iter().map(|it| (it.name.clone(), Some(it))).collect();
        // A listing can miss a repository when another is deleted between two pages.
        for name in known.keys().filter(|_| !listing.is_cut) {
            if !listed.contains_key(name) {
                listed.insert(
                    name.clone(),
                    forge.repository(&self.owner, name).await?.filter(|it| it.name == *name),
                );
            }
        }
        // To a token that has lost its rights, every private repository looks deleted.
        let gone = listed.values().filter(|found| found.is_none()).count();
        let mut outcome = match gone > 1 && gone * 2 > known.len() {
            true => Err(Failure::from(format!(
                "{gone} of its {} repositories have gone at once; check the credential, or delete their Pipelines",
                known.len()
            ))),
            false => Ok(()),
        };
        for (name, found) in &listed {
            let is_wanted = match found {
                Some(found) => self.consider(&forge, found, known.get(name)).await,
                None => Ok(false),
            };
            match is_wanted {
                Ok(true) => drop(wanted.insert(self.organization.pipeline_name(name))),
                Ok(false) => drop(wanted.remove(&self.organization.pipeline_name(name))),
                Err(failure @ Failure { outlook: Outlook::RateLimited(_), .. }) => return Err(failure),
                // One repository that cannot be read keeps no other from its Pipeline.
                Err(failure) => outcome = outcome.and(Err(failure.context(name))),
            }
        }
        if listing.is_cut {
            return Err(format!(
                "it has more than the {} repositories that can be listed; name a subgroup",
                listed.len()
            )
            .into());
        }
        for (_, pipeline) in
            self.children.all().iter().filter(|(_, it)| !wanted.contains(&it.name_any()) && outcome.is_ok())
        {
            self.children.retire(pipeline).await?;
            self.kept.remove(&pipeline.name_any());
        }
        outcome.map(|()| counts)
    }

    /// Says whether a repository should have a Pipeline, and gives it one if so.
    async fn consider(
        &mut self,
        forge: &ForgeClient,
        found: &Hosted,
        own: Option<&Arc<Pipeline>>,
    ) -> Result<bool, Failure> {
        let spec = &self.organization.spec;
        let is_known_to_lack =
            found.version.is_some() && self.without_jenkinsfile.get(&found.name) == found.version.as_ref();
        let has_branches = own.is_some_and(|own| !is_known_to_be_empty(own));
        if spec.disabled || !found.passes(&spec.repositories) || is_known_to_lack && !has_branches {
            return Ok(false);
        }
        if !has_branches
            && !forge
                .has_file(&self.owner, &found.name, spec.path.as_deref().unwrap_or("Jenkinsfile"))
                .await?
        {
            self.without_jenkinsfile
                .extend(found.version.clone().map(|version| (found.name.clone(), version)));
            return Ok(false);
        }
        match own {
            Some(_) => {}
            None if self.count() >= MAX_PIPELINES => {
                self.left_out.push(format!(
                    "{}, for the limit of {MAX_PIPELINES} Pipelines; narrow spec.repositories",
                    found.name
                ));
            }
            None => drop(self.keep(&found.name).await?),
        }
        Ok(true)
    }

    /// Gives the Pipeline's name, unless it cannot be made.
    async fn keep(&mut self, repository: &str) -> Result<Option<String>, Failure> {
        match self.children.keep(repository).await {
            Ok(name) => {
                self.kept.insert(name.clone());
                Ok(Some(name))
            }
            Err(Failure { outlook: Outlook::Final, message }) => {
                self.left_out.push(format!("{repository}, as {message}"));
                Ok(None)
            }
            Err(failure) => Err(failure.context(format!("cannot write the Pipeline of {repository}"))),
        }
    }
}

/// Whether a look has found no branch with a Jenkinsfile.
fn is_known_to_be_empty(pipeline: &Pipeline) -> bool {
    let Some(status) = pipeline.status.as_ref().filter(|_| !pipeline.spec.disabled) else { return false };
    let looked = conditions::find(&status.conditions, READY).filter(|ready| ready.status == "True");
    status.branches.is_empty()
        && looked.is_some_and(|it| it.observed_generation == pipeline.metadata.generation)
}
