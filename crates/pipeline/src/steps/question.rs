//! An `input` as people see it. Its secrets are masked, and an answer that takes a masked value means the real one.

use std::collections::{BTreeMap, BTreeSet};

use crate::host::{InputRequest, Parameter, ParameterKind};

pub fn masked(request: InputRequest, mask: impl Fn(&str) -> String) -> InputRequest {
    let names = distinct(request.parameters.iter().map(|parameter| &parameter.name), &mask);
    let parameters = request.parameters.iter().zip(names).map(|(real, name)| {
        let choices = distinct(real.choices.iter(), &mask);
        let default =
            real.default.as_ref().map(|default| match real.choices.iter().position(|it| it == default) {
                _ if real.kind == ParameterKind::Boolean => default.clone(),
                Some(index) => choices[index].clone(),
                None => mask(default),
            });
        Parameter {
            name,
            default,
            choices,
            description: real.description.as_deref().map(&mask),
            ..real.clone()
        }
    });
    InputRequest {
        message: mask(&request.message),
        ok: request.ok.as_deref().map(&mask),
        parameters: parameters.collect(),
        ..request
    }
}

/// What the answers to the `shown` parameters are for the `real` ones.
pub fn meant(
    real: &[Parameter],
    shown: &[Parameter],
    answers: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let values = real.iter().zip(shown).filter_map(|(real, shown)| {
        let answer = answers.get(&shown.name)?;
        let mut offered =
            shown.choices.iter().zip(&real.choices).chain(shown.default.iter().zip(&real.default));
        // A browser changes the line ends of a text that it sends back.
        let taken = offered.find(|(shown, real)| shown != real && shown.lines().eq(answer.lines()));
        Some((real.name.clone(), taken.map_or(answer, |(_, real)| real).clone()))
    });
    values.collect()
}

/// Masks texts, and numbers those that could then be taken for another.
fn distinct<'a>(
    texts: impl Iterator<Item = &'a String> + Clone,
    mask: impl Fn(&str) -> String,
) -> Vec<String> {
    let mut taken: BTreeSet<_> = texts.clone().cloned().collect();
    let masked = texts.zip(1..).map(|(text, place)| {
        let mut masked = mask(text);
        while masked != *text && !taken.insert(masked.clone()) {
            masked = format!("{masked} ({place})");
        }
        masked
    });
    masked.collect()
}
