//! Takes out of a Build whatever may be a password. A sealed value goes too, since its key stays behind.

use std::collections::HashSet;

use bailey_api::sealing::is_sealed;
use bailey_api::{Build, Parameter, parameter};
use kube::ResourceExt;

/// Keeps only the values that are known to be plain: by the build's own record, or else by what is `declared`.
/// An input's declarations are gone once it is answered.
pub fn remove(build: &mut Build, declared: impl FnOnce(&Build) -> Vec<Parameter>) {
    let recorded = build.status.as_ref().map_or(&[][..], |status| &status.parameters);
    let plain: HashSet<_> = if recorded.is_empty() && !build.spec.parameters.is_empty() {
        parameter::union(declared(build))
            .into_iter()
            .filter(|it| !it.is_password())
            .map(|it| it.name)
            .collect()
    } else {
        recorded.iter().filter(|it| it.plain().is_some()).map(|it| it.name.clone()).collect()
    };
    build.spec.parameters.retain(|name, value| plain.contains(name) && !is_sealed(value));
    for recorded in build.status.iter_mut().flat_map(|status| &mut status.parameters) {
        recorded.value = recorded.plain().map(Into::into);
    }
    build.spec.answers.iter_mut().for_each(|answer| answer.parameters.clear());
    // `kubectl apply` and its like copy the whole spec into an annotation.
    build.annotations_mut().retain(|key, _| key.starts_with("bailey.ci/"));
}
