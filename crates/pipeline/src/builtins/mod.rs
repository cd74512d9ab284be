//! The methods, properties and classes that Groovy has built in.
//!
//! To add a method, add a row to its type's table: the pre-flight check and the reference read the same
//! tables. A row that makes something much larger than its inputs must call `cx.reserve` first.
//!
//! A row is reached only by the calls that Groovy has too: see `signatures`.
//! Each function here gives `None` for a name that it does not know, and the evaluator reports that.

mod args;
mod big;
mod builder;
mod bytes;
mod calendar;
mod character;
mod classes;
mod collection;
mod csv_reader;
mod date;
mod date_pattern;
mod date_reader;
mod date_zone;
mod decimal;
mod format;
mod iteration;
mod iterator;
mod json;
mod json_lib;
mod json_reader;
mod list;
mod map;
mod matcher;
mod math;
mod number;
mod object;
mod order;
mod queue;
mod regex;
mod regex_syntax;
mod signatures;
mod string;
mod string_regex;
mod system;
mod url;
mod xml_reader;

use std::collections::HashSet;
use std::sync::LazyLock;

pub use self::args::Args;
pub use self::builder::string_buffer;
pub use self::classes::{CLASSES, class, full_name, is_functional};
pub use self::csv_reader::{CsvOptions, read as read_csv};
pub use self::date_pattern::format as format_date;
pub use self::date_zone::offset as zone_offset;
pub use self::iteration::similar;
pub use self::json::text as json_text;
pub use self::json_reader::read_for_step;
pub use self::list::within;
pub use self::map::{entry, put_entries};
pub use self::matcher::{find, matches, pattern};
pub use self::regex_syntax::{LineBreaks, translate as translate_regex};
pub use self::signatures::{allows, has_method, is_listed, may_be_in_groovy, vet};
pub use self::string::trim;
pub use self::xml_reader::{XmlOptions, read as read_xml};
use crate::error::Result;
use crate::eval::OF_ANY_VALUE;
use crate::runtime::Context;
use crate::value::text::is_same_name;
use crate::value::{List, Map, Value, Width};

/// A method of the type `T`: its name, and what it does.
pub type Method<T> = (&'static str, Run<T>);
type Run<T> = fn(&mut Context, &T, Args) -> Result<Value>;

fn dispatch<T: ?Sized>(table: &[Method<T>], cx: &mut Context, this: &T, args: Args) -> Option<Result<Value>> {
    table.iter().find(|(name, _)| is_same_name(name, args.name)).map(|(_, run)| run(cx, this, args))
}

/// Long tables that many calls go through, by name.
struct Index<T: ?Sized>(foldhash::HashMap<&'static str, Run<T>>);

impl<T: ?Sized> Index<T> {
    fn of(tables: &[&[Method<T>]]) -> Self {
        // Of two rows with one name, the first counts.
        Self(tables.concat().into_iter().rev().collect())
    }

    fn call(&self, cx: &mut Context, this: &T, args: Args) -> Option<Result<Value>> {
        self.0.get(args.name).map(|run| run(cx, this, args))
    }
}

static OF_LIST: LazyLock<Index<List>> = LazyLock::new(|| Index::of(&[list::METHODS]));
static OF_COLLECTION: LazyLock<Index<Value>> = LazyLock::new(|| Index::of(&[collection::METHODS]));
static OF_MAP: LazyLock<Index<Map>> = LazyLock::new(|| Index::of(&[map::METHODS]));
static OF_ALL: LazyLock<Index<Value>> =
    LazyLock::new(|| Index::of(&[object::METHODS, OF_ANY_VALUE, iteration::METHODS]));

fn ok(value: impl Into<Value>) -> Result<Value> {
    Ok(value.into())
}

/// `this.name(args)`, for any value. A native object has been asked itself before this.
pub fn call(cx: &mut Context, this: &Value, args: Args) -> Option<Result<Value>> {
    let own = match this {
        _ if this.is_json_object()
            && let own @ Some(_) = dispatch(json_lib::METHODS, cx, this, args) =>
        {
            own
        }
        Value::Str(text) => string::call(cx, text, args),
        Value::Char(_) => dispatch(string::OF_CHARACTER, cx, this, args),
        Value::List(list) if let Err(stale) = list.check_current() => Some(Err(stale)),
        Value::List(list) => OF_LIST
            .call(cx, list, args)
            .or_else(|| OF_COLLECTION.call(cx, this, args))
            .or_else(|| this.is_instance("Queue").then(|| dispatch(queue::METHODS, cx, list, args))?),
        Value::Range(range) => dispatch(list::RANGE, cx, range, args)
            .or_else(|| OF_COLLECTION.call(cx, this, args))
            .or_else(|| call_as_list(cx, this, args)),
        Value::Map(map) => OF_MAP.call(cx, map, args),
        // Looping over a class would turn an unknown static method, such as `max`, into a wrong answer.
        Value::Type(name) => {
            let is_of_object = signatures::is_supported(this, args);
            return classes::call(cx, name, args)
                .or_else(|| is_of_object.then(|| call_on_any(cx, this, args))?);
        }
        Value::Native(native)
            if native.is_declared()
                && !object::is_of_groovy_object(args.name)
                && !signatures::is_supported(this, args) =>
        {
            return None;
        }
        Value::Decimal(number)
            if this.is_instance("BigDecimal")
                && let own @ Some(_) = dispatch(decimal::METHODS, cx, number, args) =>
        {
            own
        }
        Value::Decimal(_) | Value::Whole(_, Width::BigInteger) => {
            dispatch(big::METHODS, cx, this, args).or_else(|| dispatch(number::METHODS, cx, this, args))
        }
        _ if this.is_number() => dispatch(number::METHODS, cx, this, args),
        _ => None,
    };
    own.or_else(|| OF_ALL.call(cx, this, args)).or_else(|| {
        // An `Iterable` of the Jenkinsfile's own has such methods as `join`.
        let is_iterable =
            matches!(this, Value::Native(own) if own.is_declared() && own.is_instance("Iterable"));
        (is_iterable && is_method(args.name))
            .then(|| cx.items(this).and_then(|items| cx.invoke(&items.into(), args)))
    })
}

fn call_on_any(cx: &mut Context, this: &Value, args: Args) -> Option<Result<Value>> {
    dispatch(object::METHODS, cx, this, args).or_else(|| dispatch(OF_ANY_VALUE, cx, this, args))
}

/// A range is also a list that cannot be changed.
fn call_as_list(cx: &mut Context, range: &Value, args: Args) -> Option<Result<Value>> {
    let (_, run) = list::METHODS.iter().find(|(name, _)| *name == args.name && *name != "addAll")?;
    Some(cx.items(range).and_then(|items| run(cx, &List::from(items).frozen(), args)))
}

/// `this.name`, when that is not a map's key. `getName()` and `isName()` are tried after this.
pub fn property(this: &Value, name: &str) -> Option<Value> {
    match (this, name) {
        (Value::List(array), "length") if array.is_array() => Some(array.len().into()),
        (Value::List(pair), "first") if this.is_instance("Tuple2") => pair.get(0),
        (Value::List(pair), "second") if this.is_instance("Tuple2") => pair.get(1),
        (Value::Type(_), "class") => Some(this.clone()),
        (Value::Type(owner), _) => class(owner)?.constant(name),
        _ => None,
    }
}

/// Whether this simple name is a built-in class, which the evaluator then makes a [`Value::Type`].
pub fn is_class(name: &str) -> bool {
    class(name).is_some()
}

/// `new Class(args)`, where `args.name` is the class's simple name. Exceptions do not come here.
pub fn construct(cx: &mut Context, args: Args) -> Option<Result<Value>> {
    class(args.name)?.new.map(|new| new(cx, args))
}

static METHOD_NAMES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| methods().into_iter().flat_map(|(_, names)| names).collect());

/// Whether any built-in type has a method of this name.
pub fn is_method(name: &str) -> bool {
    METHOD_NAMES.contains(name)
}

pub fn method_names() -> impl Iterator<Item = &'static str> {
    METHOD_NAMES.iter().copied()
}

/// Such a method can be called without a target, on the script.
pub fn is_method_of_any_value(name: &str) -> bool {
    object::METHODS.iter().chain(OF_ANY_VALUE).any(|(known, _)| *known == name)
}

/// Every type with the names of its methods.
pub fn methods() -> Vec<(&'static str, Vec<&'static str>)> {
    fn names<T: ?Sized>(table: &[Method<T>]) -> Vec<&'static str> {
        table.iter().map(|(name, _)| *name).collect()
    }
    vec![
        ("Any value", [names(object::METHODS), names(OF_ANY_VALUE)].concat()),
        ("Anything that can be looped over", names(iteration::METHODS)),
        (
            "String",
            [
                names(string::POSITIONS),
                names(string::METHODS),
                names(string_regex::METHODS),
                names(bytes::OF_STRING),
            ]
            .concat(),
        ),
        ("Character", names(string::OF_CHARACTER)),
        ("List, array, set and range", [names(list::METHODS), names(collection::METHODS)].concat()),
        ("LinkedList and queues", names(queue::METHODS)),
        ("Range", names(list::RANGE)),
        ("Iterator", names(iterator::METHODS)),
        ("Map", names(map::METHODS)),
        ("Map entry", names(map::ENTRY)),
        ("Number", names(number::METHODS)),
        ("BigInteger", names(big::METHODS)),
        ("BigDecimal", names(decimal::METHODS)),
        ("Random", names(math::RANDOM)),
        ("Pattern", names(matcher::PATTERN)),
        ("Matcher", names(matcher::MATCHER)),
        ("StringBuilder", names(builder::METHODS)),
        ("Date", names(date::MOMENT)),
        ("Calendar", names(calendar::METHODS)),
        ("SimpleDateFormat", names(date::FORMAT)),
        ("JsonSlurper", names(json::SLURPER)),
        ("What `readJSON` gives", names(json_lib::METHODS)),
        ("MessageDigest", names(bytes::DIGEST)),
        ("Base64 coders", names(bytes::CODER)),
        ("URI and URL", names(url::METHODS)),
        ("Class", names(classes::METHODS)),
    ]
}
