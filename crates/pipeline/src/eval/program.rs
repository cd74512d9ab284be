//! The files that make up a build's code, and finding a class among them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use bailey_syntax::{Source, ast};

use super::class::Class;
use super::function::no_signature;
use super::library::Libraries;
use super::member::no_property;
use super::scope::Scope;
use super::script::Script;
use crate::builtins::{self, Args};
use crate::error::{Error, Exception, Result};
use crate::plugin::built_in;
use crate::runtime::Context;
use crate::value::{Map, Native, Value, heap};

/// The packages in which a built-in class may be named in full.
const JVM_PACKAGES: &[&str] = &["java", "groovy", "hudson", "jenkins", "org", "net"];
/// Roughly what a byte of source takes once it is parsed.
const TREE_BYTES_PER_BYTE: usize = 8;

#[derive(Default)]
pub struct Program {
    pub(super) libraries: RefCell<Libraries>,
    /// The binding of the Jenkinsfile, which the scripts that it loads share.
    binding: Map,
    /// Library files, once they are parsed, by name.
    units: RefCell<BTreeMap<String, Rc<Unit>>>,
    /// The Jenkinsfile, and what it has loaded or evaluated.
    pub files: RefCell<Vec<Arc<Source>>>,
}

/// A name may be computed, so only so many are remembered.
const MAX_KNOWN_NAMES: usize = 128;
const MAX_KNOWN_NAME_BYTES: usize = 100;

/// A parsed file.
pub struct Unit {
    pub script: ast::Script,
    classes: Map,
    /// The names that are no class of a library, with how many files the libraries had then, and the JVM's class if any.
    jvm_classes: RefCell<foldhash::HashMap<String, (usize, Option<Value>)>>,
    /// The strings in its code that have been evaluated, by their address. Each is made only once.
    literals: RefCell<foldhash::HashMap<usize, (ast::Name, Value)>>,
}

impl Unit {
    /// The file's name without its folders and extension.
    pub fn name(&self) -> &str {
        let path = self.script.source.name();
        path.rsplit('/').next().unwrap_or(path).trim_end_matches(".groovy")
    }

    /// The built-in plugin sees no library, so none can change what its steps do.
    pub(super) fn is_built_in(&self) -> bool {
        self.script.source.name().starts_with(built_in::PREFIX)
    }

    pub(super) fn literal(&self, text: &ast::Name) -> Value {
        let literals = &mut *self.literals.borrow_mut();
        literals.entry(text.as_ptr().addr()).or_insert_with(|| (text.clone(), Value::from(&**text))).1.clone()
    }

    pub(super) fn class(&self, name: &str) -> Option<Value> {
        self.classes.get(name)
    }
}

/// The full names that a class called `name` in a file may have.
pub fn class_candidates(script: &ast::Script, name: &str) -> Vec<String> {
    let imports = script.imports.iter().filter(|import| !import.is_static);
    let (wildcards, named): (Vec<_>, Vec<_>) = imports.partition(|import| import.is_wildcard);
    let named =
        named.into_iter().filter(|import| import.alias.as_deref().unwrap_or(last_name(&import.path)) == name);
    let packages = script.package.iter().chain(wildcards.into_iter().map(|import| &import.path));
    let in_packages = packages.map(|package| format!("{package}.{name}"));
    let named: Vec<_> = named.map(|import| import.path.to_string()).collect();
    // After `import hudson.model.Node`, `Node` is no longer that of `groovy.util`.
    if named.is_empty() { in_packages.chain([name.to_owned()]).collect() } else { named }
}

/// The simple name of the first candidate that is a built-in class.
pub fn built_in_class(candidates: &[String]) -> Option<&str> {
    let in_jvm = |path: &&String| path.split_once('.').is_none_or(|(root, _)| JVM_PACKAGES.contains(&root));
    let mut names = candidates.iter().filter(in_jvm).map(|path| last_name(path));
    names.find(|name| builtins::is_class(name) || Exception::is_class(name))
}

pub(super) fn no_class(name: &str) -> Error {
    let advice = "Do the same with a step or with sh, or use `engine: Jenkins`";
    Error::new("NoClassDefFoundError", format!("The class {name} is not available. {advice}."))
}

fn thrown(error: Error) -> Value {
    if let Error::Thrown(exception) = error { exception.value() } else { Value::Null }
}

fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// A file under `src/` that has functions and no class around them.
struct ScriptClass(Rc<Unit>);

impl Native for ScriptClass {
    fn class_name(&self) -> &str {
        self.0.name()
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let is_static =
            self.0.script.functions.iter().any(|function| function.is_static && &*function.name == args.name);
        (args.name == "new" || is_static).then(|| {
            let script = Value::Native(Script::instantiate(cx, self.0.clone(), Map::default())?);
            if is_static { cx.invoke(&script, args) } else { Ok(script) }
        })
    }
}

impl Context<'_> {
    /// Runs the Jenkinsfile, or a file that it loads, and gives its value.
    pub fn run_file(&mut self, script: ast::Script) -> Result<Value> {
        for library in &script.libraries {
            self.load_library(&library.value).map_err(|error| error.at(&script.source, library.span))?;
        }
        self.build.program.files.borrow_mut().push(script.source.clone());
        let (unit, binding) = (self.unit(script)?, self.build.program.binding.clone());
        Script::instantiate(self, unit, binding)?.run(self)
    }

    /// Parses a file that the build came across.
    pub fn parse(&mut self, name: &str, text: &str) -> Result<ast::Script> {
        self.spend(text.len())?;
        bailey_syntax::parse(name, text).map_err(|diagnostics| Error::failure(diagnostics.to_string()))
    }

    /// Its memory stays charged, since a file is seldom let go of before the build ends.
    pub(super) fn unit(&mut self, script: ast::Script) -> Result<Rc<Unit>> {
        heap::charge(script.source.text().len() * TREE_BYTES_PER_BYTE);
        self.check_memory(0)?;
        let unit = Rc::new(Unit {
            script,
            classes: Map::default(),
            jvm_classes: RefCell::default(),
            literals: RefCell::default(),
        });
        for code in &unit.script.classes {
            unit.classes.insert(&*code.name, Value::native(Class::new(code.clone(), unit.clone())));
        }
        Ok(unit)
    }

    /// A file of a loaded library, parsed when it is first needed.
    pub(super) fn library_unit(&mut self, path: &str) -> Result<Option<Rc<Unit>>> {
        let Some(file) = self.library_file(path) else { return Ok(None) };
        let name = format!("{}/{path}", file.library);
        self.unit_once(&name, |cx| cx.parse(&name, &String::from_utf8_lossy(&file.content))).map(Some)
    }

    pub(super) fn unit_once(
        &mut self,
        name: &str,
        parse: impl FnOnce(&mut Self) -> Result<ast::Script>,
    ) -> Result<Rc<Unit>> {
        if let Some(unit) = self.build.program.units.borrow().get(name) {
            return Ok(unit.clone());
        }
        let unit = parse(self).and_then(|script| self.unit(script))?;
        self.build.program.units.borrow_mut().insert(name.to_owned(), unit.clone());
        for library in &unit.script.libraries {
            self.load_library(&library.value)?;
        }
        Ok(unit)
    }

    /// The class that `name` means in a file: its own, a library's, or a built-in one.
    pub(super) fn find_class(&mut self, name: &str, from: &Unit) -> Result<Option<Value>> {
        if let Some(class) = from.classes.get(name) {
            return self.prepared(class).map(Some);
        }
        let library_files = self.build.program.libraries.borrow().file_count();
        if let Some((_, class)) =
            from.jvm_classes.borrow().get(name).filter(|(then, _)| *then == library_files)
        {
            return Ok(class.clone());
        }
        let candidates = class_candidates(&from.script, name);
        for path in candidates.iter().filter(|_| !from.is_built_in()) {
            if let Some(class) = self.library_class(path)? {
                return Ok(Some(class));
            }
        }
        if let Some(path) = built_in::class_path(&candidates) {
            let unit = self.built_in_unit(&path)?.filter(|unit| from.may_use(unit));
            return unit.map(|unit| self.main_class(unit)).transpose();
        }
        // `Outer.Inner`: nested classes are listed beside the one that holds them.
        if let Some((outer, inner)) =
            name.rsplit_once('.').filter(|(outer, _)| last_name(outer).starts_with(char::is_uppercase))
        {
            let outer =
                self.nested(|cx| cx.find_class(outer, from))?.and_then(|outer| outer.downcast::<Class>());
            return outer
                .and_then(|outer| outer.sibling(inner))
                .map(|class| self.prepared(class))
                .transpose();
        }
        let (class, known) = (
            built_in_class(&candidates).map(|name| Value::Type(name.into())),
            &mut *from.jvm_classes.borrow_mut(),
        );
        if known.len() < MAX_KNOWN_NAMES && name.len() < MAX_KNOWN_NAME_BYTES {
            known.insert(name.into(), (library_files, class.clone()));
        }
        Ok(class)
    }

    /// A class under a library's `src/`, by its full name.
    pub(super) fn library_class(&mut self, path: &str) -> Result<Option<Value>> {
        let unit = self.library_unit(&format!("src/{}.groovy", path.replace('.', "/")))?;
        unit.map(|unit| self.main_class(unit)).transpose()
    }

    /// The class that a file is named after.
    fn main_class(&mut self, unit: Rc<Unit>) -> Result<Value> {
        match unit.class(unit.name()) {
            Some(class) => self.prepared(class),
            None => Ok(Value::native(ScriptClass(unit))),
        }
    }

    fn prepared(&mut self, class: Value) -> Result<Value> {
        class.downcast::<Class>().map_or(Ok(()), |class| class.prepare(self)).map(|()| class)
    }

    /// The classes from which a file imports the static member `name`.
    pub(super) fn static_imports(&mut self, name: &str, unit: &Unit) -> Result<Vec<Value>> {
        let mut classes = Vec::new();
        for import in unit.script.imports.iter().filter(|import| import.is_static) {
            let class = match import.path.rsplit_once('.') {
                _ if import.is_wildcard => &import.path,
                Some((class, member)) if member == name => class,
                _ => continue,
            };
            classes.extend(self.find_class(class, unit)?);
        }
        Ok(classes)
    }

    /// `new Class(values)`
    pub(super) fn construct(&mut self, name: &str, values: &[Value], scope: &Scope) -> Result<Value> {
        let made = match self.find_class(name, &scope.frame.unit)? {
            Some(Value::Type(class)) if Exception::is_class(&class) => {
                Some(self.new_exception(&class, values))
            }
            Some(Value::Type(class)) => builtins::construct(self, Args::new(&class, values)),
            Some(class) => Some(match class.downcast::<Class>().filter(|class| !class.is_enum()) {
                Some(class) => class.construct(self, values, Some(scope)),
                None => self.invoke(&class, Args::new("new", values)),
            }),
            None => builtins::construct(self, Args::new(last_name(name), values)),
        };
        made.unwrap_or_else(|| Err(no_class(name)))
    }

    fn new_exception(&mut self, class: &str, values: &[Value]) -> Result<Value> {
        let owner = |class: &Value| class.to_string().replacen("class ", "", 1);
        let message = match (class, values) {
            ("MissingMethodException", [name, class, given, ..]) => {
                let (name, given) = (name.to_string(), self.items(given)?);
                return Ok(thrown(no_signature(&owner(class), Args::new(&name, &given))));
            }
            ("MissingPropertyException", [name, class]) => {
                return Ok(thrown(no_property(&name.to_string(), &owner(class))));
            }
            _ => values.first().filter(|first| !first.is_null()).map(|first| self.text(first)).transpose()?,
        };
        let mut exception = Exception::new(class, message.as_deref());
        if exception.is_interruption() {
            exception.result =
                message.and_then(|result| result.parse().ok()).unwrap_or(crate::BuildResult::Aborted);
        }
        values
            .iter()
            .filter(|value| value.is_instance("Throwable"))
            .for_each(|cause| exception.causes.push(cause.clone()));
        Ok(Value::native(exception))
    }
}

impl Program {
    /// By each library's name.
    pub fn library_commits(&self) -> BTreeMap<String, String> {
        self.libraries.borrow().commits.clone()
    }

    /// Each file by `LIBRARY/PATH`, with its text.
    pub fn library_code_that_ran(&self) -> Vec<(String, String)> {
        let units = self.units.borrow();
        let own = units.iter().filter(|(name, _)| !name.starts_with(built_in::PREFIX));
        own.map(|(name, unit)| (name.clone(), unit.script.source.text().into())).collect()
    }
}
