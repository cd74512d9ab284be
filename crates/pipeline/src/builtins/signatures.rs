//! Which calls Groovy has on the built-in types.
//!
//! `signatures.txt` is what real Groovy says of itself. A call that is not in it throws, as it does in Groovy,
//! whatever the tables here would make of it. One that is in it, and that the tables lack, is refused.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;

use super::{Args, is_class};
use crate::value::{Value, Width};

/// The overloads that the row of their name would get wrong.
const REFUSED: &[(&str, &str)] = &[
    ("append", "(CharSequence,int,int)"),
    ("append", "(char[],int,int)"),
    ("compareTo", "(StringBuilder)"),
    ("divide", "(BigDecimal,MathContext)"),
    ("encodeBase64", "(boolean)"),
    ("find", "(int)"),
    ("flatten", "(Closure)"),
    ("getBytes", "(int,int,byte[],int)"),
    ("getChars", "(int,int,char[],int)"),
    ("groupBy", "(List)"),
    ("groupBy", "(Object[])"),
    ("insert", "(int,CharSequence,int,int)"),
    ("insert", "(int,char[],int,int)"),
    ("multiply", "(BigDecimal,MathContext)"),
    ("replaceAll", "(Function)"),
    ("replaceFirst", "(Function)"),
    ("reset", "(CharSequence)"),
    ("toArray", "(IntFunction)"),
    ("toListString", "(int)"),
    ("toMapString", "(int)"),
    ("toString", "(int)"),
];

/// The objects, besides the plain values and collections, whose classes are listed.
const LISTED_CLASSES: &[&str] = &["StringBuilder", "StringBuffer", "Pattern", "Matcher", "Date"];

struct Signature {
    class: &'static str,
    parameters: Vec<&'static str>,
    is_refused: bool,
}

#[derive(Default)]
struct Overloads {
    signatures: Vec<Signature>,
    /// One bit for each [`shape`] of call that is known to be supported.
    supported: AtomicU64,
}

/// Each line is a class, a method and its overloads: `String substring (int) (int,int)`.
static SIGNATURES: LazyLock<HashMap<&str, Overloads>> = LazyLock::new(|| {
    let mut signatures = HashMap::<_, Overloads>::default();
    for mut words in include_str!("signatures.txt").lines().map(|line| line.split(' ')) {
        let Some((class, name)) = words.next().zip(words.next()) else { continue };
        signatures.entry(name).or_default().signatures.extend(words.map(|overload| {
            Signature {
                class,
                parameters: overload
                    .trim_start_matches("static")
                    .split(['(', ',', ')'])
                    .filter(|ty| !ty.is_empty())
                    .collect(),
                is_refused: overload.starts_with("static")
                    || class != "BigInteger" && REFUSED.contains(&(name, overload)),
            }
        }));
    }
    signatures
});

impl Signature {
    fn takes(&self, values: &[Value]) -> bool {
        let all_fit = |types: &[&str], values: &[Value]| {
            types.len() == values.len() && types.iter().zip(values).all(|(ty, value)| fits(value, ty))
        };
        let fit_one_by_one = || {
            let (last, fixed) = self.parameters.split_last()?;
            let (element, (first, rest)) = (last.strip_suffix("[]")?, values.split_at_checked(fixed.len())?);
            Some(all_fit(fixed, first) && rest.iter().all(|value| fits(value, element)))
        };
        all_fit(&self.parameters, values) || fit_one_by_one() == Some(true)
    }
}

fn fits(value: &Value, ty: &str) -> bool {
    match (ty, value) {
        ("Comparator" | "Predicate" | "Consumer" | "BiConsumer" | "UnaryOperator", Value::Closure(_))
        | ("Function" | "BiFunction" | "IntFunction", Value::Closure(_))
        // Plain values stand in for these.
        | ("Charset" | "TimeZone", Value::Str(_))
        | ("Locale" | "RoundingMode", Value::Int(_)) => true,
        ("Iterable", Value::Native(native)) if !native.is_declared() => !is_class(native.class_name()),
        _ => value.fits(ty),
    }
}

fn matching<'a>(
    target: &'a Value,
    name: &str,
    values: &'a [Value],
) -> impl Iterator<Item = &'static Signature> + use<'a> {
    let overloads = SIGNATURES.get(name).into_iter().flat_map(|it| &it.signatures);
    overloads.filter(|signature| {
        (signature.class == "Object" || target.is_instance(signature.class)) && signature.takes(values)
    })
}

/// Whether Groovy gives the value a method of this name, as far as the list tells.
pub fn has_method(target: &Value, name: &str) -> bool {
    let mut overloads = SIGNATURES.get(name).into_iter().flat_map(|it| &it.signatures);
    overloads.any(|signature| signature.class == "Object" || target.is_instance(signature.class))
}

/// Whether the list has all of its methods.
pub fn is_listed(target: &Value) -> bool {
    match target {
        Value::Native(native) => !native.is_declared() && LISTED_CLASSES.contains(&native.class_name()),
        Value::Type(_) | Value::Closure(_) => false,
        _ => !target.is_json_object(),
    }
}

/// Whether Groovy has the call, and it is not one of those that are refused.
pub(super) fn is_supported(target: &Value, args: Args) -> bool {
    match (args.name, args.values) {
        // Groovy passes null for a lone argument that is left out.
        ("join", []) => is_supported(target, Args::new("join", &[Value::Null])),
        ("clone", []) if target.as_list().is_some_and(|list| list.is_array() || list.is_view_of_map()) => {
            true
        }
        ("plus", [Value::Str(_)]) if target.is_null() => true,
        ("hashCode", _) if target.is_null() => false,
        (name, values) => {
            let Some(Overloads { supported, .. }) = SIGNATURES.get(name) else { return false };
            let bit = shape(target, values).map_or(0, |shape| 1 << shape);
            if supported.load(Ordering::Relaxed) & bit != 0 {
                return true;
            }
            let is_supported = matching(target, name, values).any(|signature| !signature.is_refused);
            if is_supported && bit != 0 {
                supported.fetch_or(bit, Ordering::Relaxed);
            }
            is_supported
        }
    }
}

/// A number below 64 for a call with the commonest classes. Calls of one shape match the same signatures.
fn shape(target: &Value, values: &[Value]) -> Option<u32> {
    let class = |value: &Value| match value {
        Value::Str(_) => Some(1),
        Value::Int(_) | Value::Whole(..) if let Some((_, Width::Integer)) = value.as_whole() => Some(2),
        Value::Whole(_, Width::Long) => Some(3),
        Value::List(list) if list.is_plain() => Some(4),
        Value::Map(map) if map.is_plain() => Some(5),
        Value::Closure(_) => Some(6),
        Value::Bool(_) => Some(7),
        _ => None,
    };
    match values {
        [] => Some(8 * class(target)?),
        [only] => Some(8 * class(target)? + class(only)?),
        _ => None,
    }
}

/// The arguments to go on with, or `None` if the tables must not answer this call.
pub fn vet<'a>(target: &Value, args: Args<'a>) -> Option<Args<'a>> {
    if is_listed(target) { is_supported(target, args).then_some(args.vetted()) } else { Some(args) }
}

pub fn allows(target: &Value, args: Args) -> bool {
    vet(target, args).is_some()
}

/// Whether a call that nothing here has answered might work in Groovy.
pub fn may_be_in_groovy(target: &Value, args: Args) -> bool {
    let is_unlisted = match target {
        Value::Native(native) => !native.is_declared() && !is_listed(target) && is_class(native.class_name()),
        _ => matches!(target, Value::Type(_)) || target.is_json_object(),
    };
    // Where nothing takes a lone list, Groovy tries its items as the arguments.
    let items = match args.values {
        [Value::List(list)] if list.is_list() || list.is_array() => {
            Some((0..5).map_while(|at| list.get(at)).collect::<Vec<_>>())
        }
        [Value::Range(range)] => Some(range.iter().take(5).collect()),
        _ => None,
    };
    is_unlisted
        || crate::eval::is_of_class_library(target)
        || target.is_number() && items.is_some() && SIGNATURES.contains_key(args.name)
        || [args.values]
            .into_iter()
            .chain(items.as_deref())
            .any(|values| matching(target, args.name, values).next().is_some())
}
