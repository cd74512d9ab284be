//! Shared libraries. Their code runs in the same interpreter as the Jenkinsfile, with no more rights.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bailey_record::Edit;
use base64::DecodeError;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::program::Unit;
use super::script::Script;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::host::{HostResult, Library};
use crate::runtime::Context;
use crate::value::{Map, Native, Text, Value, heap};

pub const MAX_LIBRARY_BYTES: usize = 16 << 20;

/// A library as the journal keeps it: its commit, and its files in Base64.
#[derive(Serialize, Deserialize)]
pub struct FetchedLibrary(String, BTreeMap<String, String>);

impl FetchedLibrary {
    pub fn new(name: &str, library: Library) -> HostResult<Self> {
        if library.files.values().map(Vec::len).sum::<usize>() > MAX_LIBRARY_BYTES {
            return Err(format!("The library {name} is over the limit of {} MiB.", MAX_LIBRARY_BYTES >> 20));
        }
        let files = library.files.into_iter().map(|(path, content)| (path, BASE64_STANDARD.encode(content)));
        Ok(Self(library.commit, files.collect()))
    }
}

#[derive(Default)]
pub struct Libraries {
    /// The commit of each, by its name.
    pub(super) commits: BTreeMap<String, String>,
    /// By path. Where two libraries have the same file, the first to be loaded wins.
    files: BTreeMap<String, Rc<File>>,
    /// The `vars/` scripts that have been used.
    variables: Map,
}

pub struct File {
    pub library: String,
    pub content: Vec<u8>,
}

impl Libraries {
    pub(super) fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn file(&self, path: &str) -> Option<Rc<File>> {
        self.files.get(path).cloned()
    }
}

impl Context<'_> {
    /// Loads `name` or `name@version`, unless a version of it is loaded. The journal pins its files.
    pub fn load_library(&mut self, identifier: &str) -> Result<Value> {
        let (name, version) = match identifier.split_once('@') {
            Some((name, version)) => (name.to_owned(), Some(version.to_owned())),
            None => (identifier.to_owned(), None),
        };
        self.load_library_by(identifier, |cx| {
            cx.effect("library", |effect| async move {
                FetchedLibrary::new(&name, effect.host.sources.library(&name, version.as_deref()).await?)
            })
        })
    }

    /// Like [`Self::load_library`], with another way to fetch it.
    pub fn load_library_by(
        &mut self,
        identifier: &str,
        fetch: impl FnOnce(&mut Self) -> Result<FetchedLibrary>,
    ) -> Result<Value> {
        let name = identifier.split_once('@').map_or(identifier, |(name, _)| name).to_owned();
        let root = Value::native(Package("".into()));
        if self.build.program.libraries.borrow().commits.contains_key(&name) {
            return Ok(root);
        }
        let FetchedLibrary(commit, files) = fetch(self)?;
        self.log(&format!("Loading library {identifier} at {commit}"))?;

        let decoded = files.into_iter().map(|(path, content)| Ok((path, BASE64_STANDARD.decode(content)?)));
        let files =
            decoded.collect::<Result<_, DecodeError>>().map_err(|error| Error::failure(error.to_string()))?;
        let files = self.with_edits(&name, files)?;
        let libraries = &mut *self.build.program.libraries.borrow_mut();
        for (path, content) in files {
            heap::charge(content.len());
            libraries.files.entry(path).or_insert_with(|| Rc::new(File { library: name.clone(), content }));
        }
        libraries.commits.insert(name, commit);
        Ok(root)
    }

    /// A library's files, with those that a replay runs in their place.
    fn with_edits(
        &mut self,
        name: &str,
        mut files: BTreeMap<String, Vec<u8>>,
    ) -> Result<BTreeMap<String, Vec<u8>>> {
        let (inputs, mut edits) = (self.inputs(), Vec::new());
        for (file, after) in inputs.rerun.iter().flat_map(|rerun| &rerun.library_edits) {
            let Some(path) = file.strip_prefix(name).and_then(|rest| rest.strip_prefix('/')) else {
                continue;
            };
            let before = files.insert(path.into(), after.clone().into()).unwrap_or_default();
            self.log(&format!("Replacing {file} with its edited version"))?;
            let before = String::from_utf8_lossy(&before).into();
            edits.push(Edit { file: file.clone(), before, after: after.clone() });
        }
        if !edits.is_empty() {
            let source = self.build.program.libraries.borrow().commits.len() as u64 + 1;
            self.build.update_record(|record| record.set_edits(source, &edits))?;
        }
        Ok(files)
    }

    pub fn library_commit(&self, name: &str) -> Option<String> {
        self.build.program.libraries.borrow().commits.get(name).cloned()
    }

    pub fn library_file(&self, path: &str) -> Option<Rc<File>> {
        self.build.program.libraries.borrow().file(path)
    }

    /// The paths in all the libraries that are loaded.
    pub fn library_paths(&self) -> BTreeSet<String> {
        self.build.program.libraries.borrow().files.keys().cloned().collect()
    }

    /// The content of a file under a library's `resources/`.
    pub fn library_resource(&mut self, path: &str) -> Result<Vec<u8>> {
        let file = self.library_file(&format!("resources/{}", path.trim_start_matches('/')));
        let file =
            file.ok_or_else(|| Error::failure(format!("No such library resource {path} could be found.")))?;
        self.reserve(file.content.len())?;
        Ok(file.content.clone())
    }

    /// The script `vars/<name>.groovy`, of which a build has one instance.
    pub(super) fn library_variable(&mut self, name: &str) -> Result<Option<Value>> {
        self.library_unit(&["vars/", name, ".groovy"].concat())?
            .map(|unit| self.variable_of(unit))
            .transpose()
    }

    pub(super) fn variable_of(&mut self, unit: Rc<Unit>) -> Result<Value> {
        let (variables, path) =
            (self.build.program.libraries.borrow().variables.clone(), unit.script.source.name());
        if let Some(known) = variables.get(path) {
            return Ok(known);
        }
        let variable = match unit
            .class(unit.name())
            .and_then(|_| self.find_class(unit.name(), &unit).transpose())
        {
            Some(class) => self.invoke(&class?, Args::new("new", &[]))?,
            None => Value::Native(self.nested(|cx| Script::instantiate(cx, unit.clone(), Map::default()))?),
        };
        variables.insert(path, &variable);
        Ok(variable)
    }
}

/// What the `library` step gives: `library('x').org.example.Tool.new()` walks down to a class.
struct Package(Text);

impl Native for Package {
    fn class_name(&self) -> &str {
        "Package"
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        let path = format!("{}{name}", self.0);
        let deeper = || Value::native(Package(format!("{path}.").as_str().into()));
        cx.library_class(&path)
            .transpose()
            .or_else(|| name.starts_with(char::is_lowercase).then(|| Ok(deeper())))
    }
}
