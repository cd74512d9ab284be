//! A shared library's configuration, global or in a folder.

use bailey_api::Library;

use crate::scm::{Repository, local};
use crate::traits::accept_if_harmless;
use crate::{Element, Reading, Setting, Unsupported};

#[derive(Debug)]
pub struct SharedLibrary {
    pub library: Library,
    /// Jenkins listed its commits among a build's changes, and polled it with the job's own repository.
    pub counts_as_changes: bool,
    pub differences: Vec<String>,
}

impl SharedLibrary {
    pub fn read(config: &Element) -> Result<Self, Unsupported> {
        let reading = Reading::of(config);
        let root = reading.root();
        root.harmless(&["name", "cachingConfiguration"]);
        let retriever = root.at("retriever");
        if !matches!(retriever.kind(), "SCMSourceRetriever" | "SCMRetriever" | "retriever") {
            return Err(Unsupported(format!("it comes from a {}, not from Git", retriever.element.title())));
        }
        retriever.harmless(&["clone"]);
        let scm = retriever.at("scm");
        let Repository { url, credentials_id, .. } = Repository::read(scm)?;
        scm.items("traits").into_iter().for_each(accept_for_library);
        let path = retriever.value("libraryPath").map(|path| path.trim_start_matches("./").trim_matches('/'));
        let mut library = Library {
            url,
            path: path.filter(|path| !matches!(*path, "" | ".")).map(Into::into),
            default_version: root.value("defaultVersion").map(Into::into),
            allow_version_override: (root.value("allowVersionOverride") == Some("false")).then_some(false),
            credentials_id,
            implicit: root.is_true("implicit"),
            folder: None,
        };
        let mut differences = Vec::new();
        // The older retriever checks out its own branch, unless that is `${library.NAME.version}`.
        if let Some(branch) = scm.value("branches/BranchSpec/name").filter(|it| !it.contains("${library.")) {
            library.default_version = Some(local(branch).trim_start_matches("refs/heads/").into());
            differences
                .push("Jenkins took one branch whatever version was named; here a version counts".into());
        }
        let counts_as_changes = root.value("includeInChangesets") != Some("false");
        differences.extend(reading.unread());
        Ok(Self { library, counts_as_changes, differences })
    }
}

/// Any branch or tag can be a library's version here, and nothing is built for being found.
fn accept_for_library(behaviour: Setting) {
    if behaviour.kind().ends_with("DiscoveryTrait") {
        behaviour.accept();
    } else {
        accept_if_harmless(behaviour);
    }
}
