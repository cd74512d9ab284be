//! The markup of fields and of a build's values.

use bailey_api::{Parameter, ParameterKind, ParameterValue};
use maud::{Markup, html};

use super::field::{Field, Fields, Preset};
use super::posted::{ONCE, OPTIONAL, PREFIX, SECRET};

const UNDECIDED: &str = "As the Jenkinsfile decides";

/// Makes a form count once, however often it is sent.
pub fn once() -> Markup {
    html! { input type="hidden" name=(ONCE) value=(hex::encode(rand::random::<[u8; 16]>())) autocomplete="off"; }
}

pub fn controls(fields: &Fields) -> Markup {
    html! {
        @if !fields.dropped.is_empty() {
            p.banner.unstable { "No longer declared, and so left out: " (fields.dropped.join(", ")) }
        }
        @for field in &fields.all { (labelled(field)) }
    }
}

fn labelled(field: &Field) -> Markup {
    let Field { parameter, preset, note } = field;
    let name = format!("{PREFIX}{}", parameter.name);
    let is_box = parameter.kind == ParameterKind::Boolean && matches!(preset, Preset::Shown(_));
    let is_secret = parameter.is_password() || matches!(preset, Preset::Kept(_));
    html! {
        label.field.check[is_box] {
            strong { (parameter.name) }
            @if let Some(description) = &parameter.description { span.muted.prose { (description) } }
            @if let Some(note) = note { span.state.unstable.prose { (note) } }
            @if is_secret { (password(&name, preset)) } @else { (control(&name, parameter, preset)) }
        }
        // A box that is not ticked sends nothing, so this one speaks for it.
        @if is_box { input type="hidden" name=(name) value="false"; }
        @if is_secret { input type="hidden" name=(SECRET) value=(parameter.name); }
        @if matches!(preset, Preset::Default | Preset::Kept(_)) {
            input type="hidden" name=(OPTIONAL) value=(parameter.name);
        }
    }
}

fn password(name: &str, preset: &Preset) -> Markup {
    let hint = match preset {
        Preset::Kept(_) => Some("Unchanged if left empty"),
        Preset::Default => Some("The default if left empty"),
        Preset::Shown(_) | Preset::Missing => None,
    };
    html! { input type="password" name=(name) autocomplete="new-password" placeholder=[hint] required[hint.is_none()]; }
}

fn control(name: &str, parameter: &Parameter, preset: &Preset) -> Markup {
    let shown = if let Preset::Shown(text) = preset { Some(text.as_str()) } else { None };
    let (text, is_missing) = (shown.unwrap_or_default(), matches!(preset, Preset::Missing));
    let hint = matches!(preset, Preset::Default).then_some(UNDECIDED);
    let choose = |choices: &[String]| {
        html! {
            select name=(name) required[is_missing] {
                @if shown.is_none() { option value="" selected disabled[is_missing] { (hint.unwrap_or("Choose…")) } }
                @for choice in choices { option value=(choice) selected[shown == Some(choice)] { (choice) } }
            }
        }
    };
    html! {
        @match parameter.kind {
            ParameterKind::Boolean if shown.is_some() => {
                input type="checkbox" name=(name) value="true" checked[text.eq_ignore_ascii_case("true")];
            }
            ParameterKind::Boolean => (choose(&["true".into(), "false".into()])),
            ParameterKind::Choice if !parameter.computed => (choose(&parameter.choices)),
            // A box of one line would drop line breaks, and browsers drop a textarea's first.
            kind if kind == ParameterKind::Text || text.contains(['\n', '\r']) => {
                textarea name=(name) rows="4" spellcheck="false" placeholder=[hint] required[is_missing] { "\n" (text) }
            }
            _ => {
                input type="text" name=(name) value=(text) spellcheck="false" placeholder=[hint] required[is_missing];
            }
        }
    }
}

pub fn list(values: &[ParameterValue]) -> Markup {
    html! {
        dl {
            @for value in values {
                dt { (value.name) }
                dd {
                    @match value.plain() {
                        Some(text) => code.prose { (text) }
                        None if value.value.is_some() => span.muted { "Hidden" }
                        None => span.muted { "Not kept" }
                    }
                }
            }
        }
    }
}
