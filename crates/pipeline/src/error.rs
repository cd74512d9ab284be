//! What stops the Jenkinsfile's code: an exception, which it may catch, or a halt, which it may not.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use bailey_record::{Place, StageId};
use bailey_syntax::{Source, Span};

use crate::BuildResult;
use crate::builtins::Args;
use crate::globals::cause_of_interruption;
use crate::plugin::built_in;
use crate::runtime::{Context, OpenStep};
use crate::value::{List, Native, Text, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of a step's failure.
const STEP_FAILURE: &str = "AbortException";
pub const NODE_LOSS: &str = "AgentOfflineException";
/// No `Exception`, so that a `catch` that is meant for Groovy's own failures does not hide it.
const REFUSAL: &str = "NotSupportedError";
const INTERRUPTION: &str = "FlowInterruptedException";

const MAX_CALLERS: usize = 4;
const MAX_BESIDE: usize = 20;

/// The exception classes, each with its package and its parent.
const CLASSES: &[(&str, &str, &str)] = &[
    ("Throwable", "java.lang", ""),
    ("Error", "java.lang", "Throwable"),
    ("AssertionError", "java.lang", "Error"),
    (REFUSAL, "bailey", "Error"),
    ("NoSuchMethodError", "java.lang", "Error"),
    ("NoClassDefFoundError", "java.lang", "Error"),
    ("Exception", "java.lang", "Throwable"),
    ("InterruptedException", "java.lang", "Exception"),
    (INTERRUPTION, "org.jenkinsci.plugins.workflow.steps", "InterruptedException"),
    ("IOException", "java.io", "Exception"),
    (STEP_FAILURE, "hudson", "IOException"),
    (NODE_LOSS, "org.jenkinsci.plugins.workflow.support.steps", "IOException"),
    ("FileNotFoundException", "java.io", "IOException"),
    ("NoSuchFileException", "java.nio.file", "IOException"),
    ("UnknownHostException", "java.net", "IOException"),
    ("SocketException", "java.net", "IOException"),
    ("ConnectException", "java.net", "SocketException"),
    ("SocketTimeoutException", "java.net", "IOException"),
    ("MalformedURLException", "java.net", "IOException"),
    ("URISyntaxException", "java.net", "Exception"),
    ("ParseException", "java.text", "Exception"),
    ("TimeoutException", "java.util.concurrent", "Exception"),
    ("RuntimeException", "java.lang", "Exception"),
    ("ArithmeticException", "java.lang", "RuntimeException"),
    ("ArrayStoreException", "java.lang", "RuntimeException"),
    ("ClassCastException", "java.lang", "RuntimeException"),
    ("GroovyCastException", "org.codehaus.groovy.runtime.typehandling", "ClassCastException"),
    ("GroovyRuntimeException", "groovy.lang", "RuntimeException"),
    ("MissingMethodException", "groovy.lang", "GroovyRuntimeException"),
    ("MissingPropertyException", "groovy.lang", "GroovyRuntimeException"),
    ("MissingFieldException", "groovy.lang", "GroovyRuntimeException"),
    ("ReadOnlyPropertyException", "groovy.lang", "MissingPropertyException"),
    ("ConcurrentModificationException", "java.util", "RuntimeException"),
    ("NegativeArraySizeException", "java.lang", "RuntimeException"),
    ("IllegalArgumentException", "java.lang", "RuntimeException"),
    ("NumberFormatException", "java.lang", "IllegalArgumentException"),
    ("PatternSyntaxException", "java.util.regex", "IllegalArgumentException"),
    ("IllegalStateException", "java.lang", "RuntimeException"),
    ("IndexOutOfBoundsException", "java.lang", "RuntimeException"),
    ("ArrayIndexOutOfBoundsException", "java.lang", "IndexOutOfBoundsException"),
    ("StringIndexOutOfBoundsException", "java.lang", "IndexOutOfBoundsException"),
    ("JsonException", "groovy.json", "RuntimeException"),
    ("JSONException", "net.sf.json", "RuntimeException"),
    ("SAXException", "org.xml.sax", "Exception"),
    ("SAXParseException", "org.xml.sax", "SAXException"),
    ("XmlPullParserException", "org.codehaus.plexus.util.xml.pull", "Exception"),
    ("CompilationFailedException", "org.codehaus.groovy.control", "GroovyRuntimeException"),
    ("MultipleCompilationErrorsException", "org.codehaus.groovy.control", "CompilationFailedException"),
    ("DateTimeException", "java.time", "RuntimeException"),
    ("DateTimeParseException", "java.time.format", "DateTimeException"),
    ("ZoneRulesException", "java.time.zone", "DateTimeException"),
    ("UnsupportedTemporalTypeException", "java.time.temporal", "DateTimeException"),
    ("EmptyStackException", "java.util", "RuntimeException"),
    ("NoSuchElementException", "java.util", "RuntimeException"),
    ("NullPointerException", "java.lang", "RuntimeException"),
    ("SecurityException", "java.lang", "RuntimeException"),
    ("UnsupportedOperationException", "java.lang", "RuntimeException"),
];

#[derive(Clone)]
pub enum Error {
    Thrown(Rc<Exception>),
    /// The build is over: it passed a limit, or is being put aside for a restart. The reason is in the runtime.
    Halted,
}

impl Error {
    /// An exception of one of the JVM's classes, by its simple name.
    pub fn new(class: &str, message: impl Into<String>) -> Self {
        Self::Thrown(Rc::new(Exception::new(class, Some(&message.into()))))
    }

    /// A step's failure, like that of `error`.
    pub fn failure(message: impl Into<String>) -> Self {
        Self::new(STEP_FAILURE, message)
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Self::new("IllegalArgumentException", message)
    }

    /// Refuses what Groovy can do and this interpreter cannot.
    pub fn unsupported(what: impl fmt::Display, fix: &str) -> Self {
        Self::new(REFUSAL, format!("{what} is not supported. {fix}, or use `engine: Jenkins`."))
    }

    pub fn over_64_bits() -> Self {
        Self::unsupported("A whole number of over 64 bits in such data", "Make a string of it")
    }

    pub fn not_a_number(text: &str) -> Self {
        Self::new("NumberFormatException", format!("For input string: \"{text:.100}\""))
    }

    pub fn unchangeable(message: &str) -> Self {
        Self::new("UnsupportedOperationException", message)
    }

    pub fn concurrent_change() -> Self {
        let message = "The list was resized while a subList or a sort was using it. Use a copy there.";
        Self::new("ConcurrentModificationException", message)
    }

    /// An abort, a time-out or the like, which gives the build `result` unless it is caught.
    pub fn interruption(result: BuildResult, message: &str) -> Self {
        let is_pressing = Cell::new(true);
        Self::Thrown(Rc::new(Exception {
            result,
            is_pressing,
            ..Exception::new(INTERRUPTION, Some(message))
        }))
    }

    /// An interruption that only passes on a result, and so may be retried.
    pub fn passing_interruption(result: BuildResult, message: &str) -> Self {
        Self::Thrown(Rc::new(Exception { result, ..Exception::new(INTERRUPTION, Some(message)) }))
    }

    /// Notes where it was thrown, unless that is known already. What the built-in plugin throws counts at its call.
    pub fn at(self, source: &Arc<Source>, span: Span) -> Self {
        if let Self::Thrown(exception) = &self
            && !source.name().starts_with(built_in::PREFIX)
        {
            let (site, callers) =
                (Site { source: source.clone(), span }, &mut *exception.callers.borrow_mut());
            let first = exception.site.get_or_init(|| site.clone());
            let is_new = |known: &Site| !Arc::ptr_eq(&known.source, source);
            if is_new(first) && callers.iter().all(is_new) {
                // The outermost, which is the Jenkinsfile's, is always among them.
                callers.truncate(MAX_CALLERS - 1);
                callers.push(site);
            }
        }
        self
    }
}

/// Parts what may be caught from a halt, which `?` then passes on.
pub fn catch<T>(outcome: Result<T>) -> Result<Result<T, Rc<Exception>>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Thrown(exception)) => Ok(Err(exception)),
        Err(Error::Halted) => Err(Error::Halted),
    }
}

impl From<Rc<Exception>> for Error {
    fn from(exception: Rc<Exception>) -> Self {
        Self::Thrown(exception)
    }
}

/// A place in a file.
#[derive(Clone)]
pub struct Site {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Site {
    pub fn is_built_in(&self) -> bool {
        self.source.name().starts_with(built_in::PREFIX)
    }

    pub fn place(&self) -> Place {
        let (file, text) = (self.source.name().into(), self.source.line(self.span).trim().into());
        Place { file, line: self.source.position(self.span).line, text }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = self.source.position(self.span);
        write!(f, "{}:{}:{}", self.source.name(), position.line, position.column)
    }
}

pub struct Exception {
    class: Text,
    message: Option<Text>,
    /// What it makes of the build if nothing catches it.
    pub result: BuildResult,
    /// It is an abort, or a time-out whose block has not been left yet.
    pub is_pressing: Cell<bool>,
    pub site: OnceCell<Site>,
    /// The line of each other file that it has passed through since.
    pub callers: RefCell<Vec<Site>>,
    pub step: OnceCell<Rc<OpenStep>>,
    pub stage: Cell<Option<StageId>>,
    /// What the branches beside its own have thrown.
    pub beside: RefCell<Vec<Rc<Exception>>>,
    /// Its cause, if it has one.
    pub causes: List,
    /// The object that was thrown, if it is of the Jenkinsfile's own class.
    pub instance: List,
}

impl Exception {
    pub fn new(class: &str, message: Option<&str>) -> Self {
        Self {
            class: class.into(),
            message: message.map(Text::from),
            result: BuildResult::Failure,
            is_pressing: Cell::new(false),
            site: OnceCell::new(),
            callers: RefCell::default(),
            step: OnceCell::new(),
            stage: Cell::default(),
            beside: RefCell::default(),
            causes: List::default(),
            instance: List::default(),
        }
    }

    pub fn is_class(name: &str) -> bool {
        CLASSES.iter().any(|(class, ..)| *class == name)
    }

    pub fn package_of(name: &str) -> Option<&'static str> {
        CLASSES.iter().find(|(class, ..)| *class == name).map(|(_, package, _)| *package)
    }

    /// Whether the built-in class `class` is `ancestor` or descends from it.
    pub fn descends(class: &str, ancestor: &str) -> bool {
        static PARENTS: LazyLock<foldhash::HashMap<&str, &str>> =
            LazyLock::new(|| CLASSES.iter().map(|(class, _, parent)| (*class, *parent)).collect());
        std::iter::successors(Some(class), |name| PARENTS.get(name).copied()).any(|name| name == ancestor)
    }

    pub fn is_interruption(&self) -> bool {
        &*self.class == INTERRUPTION
    }

    pub fn is_node_loss(&self) -> bool {
        &*self.class == NODE_LOSS
    }

    fn named_between(&self, before: &str, after: &str) -> Option<&str> {
        Some(self.message.as_ref()?.strip_prefix(before)?.split_once(after)?.0)
    }

    /// What `catch` binds.
    pub fn value(self: &Rc<Self>) -> Value {
        self.instance.get(0).unwrap_or_else(|| Value::Native(self.clone()))
    }

    /// For people: the message, and the class only where the message cannot do without it.
    pub fn summary(&self) -> String {
        match &self.message {
            Some(message) if [STEP_FAILURE, NODE_LOSS, INTERRUPTION, REFUSAL].contains(&&*self.class) => {
                message.to_string()
            }
            _ => self.text(),
        }
    }

    /// Keeps a failure that it takes the place of among the build's causes.
    pub fn hides(self: &Rc<Self>, earlier: &Rc<Self>) {
        if !Rc::ptr_eq(self, earlier) {
            let hidden = [earlier.clone()].into_iter().chain(earlier.beside.take());
            let beside = &mut *self.beside.borrow_mut();
            beside.splice(..0, hidden.filter(|it| !Rc::ptr_eq(it, self)));
            beside.truncate(MAX_BESIDE);
        }
    }
}

impl Native for Exception {
    fn class_name(&self) -> &str {
        &self.class
    }

    fn text(&self) -> String {
        let package = Self::package_of(&self.class).map(|package| format!("{package}.")).unwrap_or_default();
        let message = self.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
        format!("{package}{}{message}", self.class)
    }

    fn is_instance(&self, class: &str) -> bool {
        Self::descends(&self.class, class)
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        Some(Ok(match args.name {
            "getMessage" | "getLocalizedMessage" => self.message.clone().into(),
            "getCause" => self.causes.get(0).into(),
            "getProperty" if args.values.is_empty() && self.is_instance("MissingPropertyException") => {
                self.named_between("No such property: ", " for class").into()
            }
            "getMethod" if self.is_instance("MissingMethodException") => self
                .named_between("No signature of method: ", "()")
                .and_then(|it| it.rsplit('.').next())
                .into(),
            "getSuppressed" => List::array("Throwable", Vec::new()).into(),
            "addSuppressed" | "initCause" | "setStackTrace" => {
                return Some(Err(args.unsupported_on(&self.class)));
            }
            "getStackTrace" => {
                List::array("Object", self.site.get().iter().map(|site| site.to_string().into()).collect())
                    .into()
            }
            "printStackTrace" if let [writer] = args.values => {
                let place = self.site.get().map(|site| format!("\tat {site}"));
                let mut lines = [self.text()].into_iter().chain(place);
                let printed = lines
                    .try_for_each(|line| cx.invoke(writer, Args::new("println", &[line.into()])).map(drop));
                return Some(printed.map(Value::from));
            }
            "printStackTrace" => return Some(cx.log(&self.text()).map(Value::from)),
            "getResult" if self.is_interruption() => self.result.to_string().into(),
            "getCauses" if self.is_interruption() => vec![cause_of_interruption(&self.summary())].into(),
            "isActualInterruption" if self.is_interruption() => self.is_pressing.get().into(),
            _ => return None,
        }))
    }
}
