//! `tools`

use bailey_syntax::declarative::{AgentKind, Settings};

use super::Inherited;
use crate::error::Result;
use crate::runtime::Context;
use crate::steps::nodes;

/// The variables that say where each kind of tool is, besides `PATH`.
const HOMES: &[(&str, &[&str])] = &[
    ("ant", &["ANT_HOME"]),
    ("go", &["GOROOT"]),
    ("gradle", &["GRADLE_HOME"]),
    ("jdk", &["JAVA_HOME"]),
    ("maven", &["MAVEN_HOME", "M2_HOME"]),
    ("nodejs", &["NODEJS_HOME"]),
];

/// Puts tools on the `PATH`. A stage inherits those of kinds that it does not name, and sets them up again: on its
/// own node, with its own variables in their names, and over its own `environment`.
pub(super) fn with(
    cx: &mut Context,
    settings: &Settings,
    outer: &Inherited,
    body: &dyn Fn(&mut Context, &Inherited) -> Result<()>,
) -> Result<()> {
    let mut inherited = outer.clone();
    for tool in &settings.tools {
        inherited.tools.retain(|known| known.kind != tool.kind);
        inherited.tools.push(tool.clone());
    }
    let agent = settings.agent.as_ref().or(outer.top.agent.as_ref());
    let has_agent = agent.is_some_and(|agent| agent.kind != AgentKind::None);
    let mut variables = Vec::new();
    if cx.place.workspace.is_some() && (has_agent || !settings.tools.is_empty()) {
        for tool in &inherited.tools {
            let name = cx.eval_text(&tool.name, &outer.scope)?;
            let home = nodes::tool_home(cx, &name)?;
            variables.push((format!("PATH+{}", tool.kind), format!("{home}/bin")));
            let names = HOMES.iter().filter(|(kind, _)| **kind == *tool.kind).flat_map(|(_, names)| *names);
            variables.extend(names.map(|name| (name.to_string(), home.clone())));
        }
    }
    cx.with_env(variables, |cx| body(cx, &inherited))
}
