//! Which Secret an id means. Several may have the same one, each for its own pipelines, as in Jenkins's folders.

use bailey_api::names::annotation;
use bailey_api::names::credential::id_of;
use bailey_core::is_within;
use itertools::Itertools;
use kube::{Resource, ResourceExt};

/// The pipelines that a Secret is for, from the worst fit to the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Others,
    All,
    ThisOne,
}

/// The one Secret that `id` means to a Pipeline. Whether a build may have it is another question.
pub fn choose<'a, S: Resource>(
    secrets: &'a [S],
    id: &str,
    pipeline: Option<&str>,
) -> Result<Option<&'a S>, String> {
    let best = best(secrets, id, pipeline);
    let [first, _, ..] = best[..] else { return Ok(best.first().copied()) };
    let names = best.iter().map(|secret| secret.name_any()).sorted().join(", ");
    let asker = pipeline.map_or("a build without a Pipeline".into(), |name| format!("Pipeline {name}"));
    let (limit, count) =
        (annotation::PIPELINES, if fit(first, pipeline) == Fit::Others { "none" } else { "each" });
    Err(format!(
        "the Secrets {names} all have the credential id '{id}', and {count} of them is for {asker}; \
         a job admin can set {limit} so that exactly one is"
    ))
}

/// The Secrets that have an equal claim to be what `id` means to a Pipeline.
pub(super) fn best<'a, S: Resource>(secrets: &'a [S], id: &str, pipeline: Option<&str>) -> Vec<&'a S> {
    let with_id = secrets.iter().filter(|secret| id_of(*secret) == id);
    let best = with_id.max_set_by_key(|secret| {
        let fit = fit(*secret, pipeline);
        let is_meant = fit != Fit::Others && secret.annotations().contains_key(annotation::CREDENTIAL_ID);
        (fit, is_meant)
    });
    // A Secret that has another id still answers to its name.
    if best.is_empty() { secrets.iter().filter(|secret| secret.name_any() == id).collect() } else { best }
}

fn fit(secret: &impl Resource, pipeline: Option<&str>) -> Fit {
    match secret.annotations().get(annotation::PIPELINES) {
        None => Fit::All,
        Some(patterns) if is_within(patterns, pipeline) => Fit::ThisOne,
        Some(_) => Fit::Others,
    }
}
