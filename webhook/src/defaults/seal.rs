//! Seals a Build's passwords before it is stored.

use bailey_api::Build;
use bailey_api::sealing::{Given, is_sealed};
use serde_json::{Value, json};

use crate::facts::Facts;
use crate::passwords;
use crate::request::{Change, Request};

/// What cannot be sealed stays as it is, and the rules then refuse it.
pub fn build(object: &mut Value, request: &Request, facts: &Facts) {
    let Some(change): Option<Change<Build>> = request.change(&mut Default::default()) else { return };
    let unsealed = passwords::unsealed(&change, facts).into_iter().filter(|it| !it.text.contains('\0'));
    let fresh = unsealed.filter_map(|it| {
        let sealed = facts.key?.seal(&change.new.place_of(&it.slot), &Given::new(it.text, it.is_password));
        Some((it.slot, sealed))
    });
    // `kubectl apply` and `replace` send the file as it was written. Nobody here can compare it with what is sealed.
    let stored = change.old.iter().flat_map(Build::slots);
    let stored = stored.filter(|(slot, value)| is_sealed(value) && change.new.value_in(slot).is_some());
    let sealed: Vec<_> = fresh.chain(stored.map(|(slot, value)| (slot, value.to_owned()))).collect();

    for (slot, value) in &sealed {
        object.pointer_mut(&slot.pointer()).into_iter().for_each(|field| *field = json!(value));
    }
    let mut build = change.new;
    build.put_sealed(sealed);
    if let Some(annotations) = build.metadata.annotations {
        object["metadata"]["annotations"] = json!(annotations);
    }
}
