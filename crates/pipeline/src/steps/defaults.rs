//! A parameter's default or choice that names variables, such as `app-${BUILD_NUMBER}`.

use super::workspace::expand_with;
use crate::error::Result;
use crate::host::{Parameter, ParameterKind};
use crate::runtime::Context;

/// The parameter's variable, if that is not just `text`. As in Jenkins, `params` keeps the text as it is.
/// So does the variable, for what a person typed.
pub fn filled_in(cx: &mut Context, parameter: &Parameter, text: &str) -> Result<Option<String>> {
    let is_declared = parameter.default.iter().chain(&parameter.choices).any(|declared| declared == text);
    if !is_declared || !text.contains('$') || parameter.kind == ParameterKind::Password {
        return Ok(None);
    }
    let mut variables = cx.build_environment();
    variables.remove(&parameter.name);
    cx.spend(variables.len())?;
    expand_with(cx, text, |_, name| Ok(variables.get(name).cloned())).map(Some)
}
