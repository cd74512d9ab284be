//! The page that lists what is supported, made from the interpreter's own tables.

use bailey_syntax::Code;
use bailey_syntax::declarative::{AgentKind, CONDITIONS, PostCondition};
use itertools::Itertools;
use strum::{EnumMessage, IntoEnumIterator};

use crate::check::{BUILT_IN, KnownLibraries, TOOL_KINDS};
use crate::declarative::{agent, options};
use crate::plugin::Role;
use crate::steps::workspace::docker;
use crate::steps::{self, Block, Kind, Param, job};
use crate::{builtins, globals};

/// The text of `docs/reference/jenkinsfile.md`.
pub fn reference() -> String {
    let introduction = "# What a Jenkinsfile can use\n\n\
        Generated from the native engine's tables by `make generate`. [Jenkinsfiles](../jenkinsfile.md) is the guide.\n\n\
        Required arguments are **bold**, and those that are accepted and have no effect are ~~struck out~~. \
        The first argument needs no name when it is the only one.";
    [introduction.to_owned(), step_table(), declarative(), groovy(), diagnostics()].join("\n\n") + "\n"
}

/// The steps, bindings and classes that a team's plugins supply, in the same form.
pub fn plugin_reference(plugins: &KnownLibraries) -> String {
    let steps = declared(plugins, Role::Step).collect_vec();
    let bindings = declared(plugins, Role::Binding).collect_vec();
    let classes = classes_of(plugins).collect_vec();
    let tables = [
        (!steps.is_empty()).then(|| table(["Step", "Arguments", "What it does"], steps)),
        (!bindings.is_empty())
            .then(|| table(["Binding for `withCredentials`", "Arguments", "What it does"], bindings)),
        (!classes.is_empty()).then(|| table(["Class", "Members"], classes)),
    ];
    tables.into_iter().flatten().join("\n\n")
}

fn step_row(name: &str, block: Block, arguments: String, summary: &str) -> [String; 3] {
    let block = if block == Block::None { "" } else { " { }" };
    [format!("`{name}{block}`"), arguments, summary.to_owned()]
}

fn declared(plugins: &KnownLibraries, role: Role) -> impl Iterator<Item = [String; 3]> {
    let declarations = plugins.files_in("vars/").filter_map(|file| file.declaration.as_ref());
    declarations.filter(move |it| it.role == role).map(move |declaration| {
        let argument = |param: &Param| match &declaration.choices(param.name)[..] {
            [] => arguments(&[*param]),
            choices => format!("{} ({})", arguments(&[*param]), names(choices.iter().copied())),
        };
        let block = if role == Role::Step { declaration.block() } else { Block::None };
        let arguments = declaration.params().iter().map(argument).join(", ");
        step_row(&declaration.name, block, arguments, declaration.summary())
    })
}

/// The package `bailey` holds only the built-in plugin's helpers.
fn classes_of(plugins: &KnownLibraries) -> impl Iterator<Item = [String; 2]> {
    plugins.files_in("src/").filter_map(|file| {
        let (class, package) = (file.main_class()?, file.script.package.as_ref());
        let class = class.code();
        let methods = class.methods.iter().map(|method| &*method.name);
        let fields = class.fields.iter().filter(|field| field.is_property).map(|field| &*field.variable.name);
        let members = methods.chain(fields).chain(class.constants.iter().map(|constant| &*constant.name));
        let parent = class.extends.iter().map(|parent| format!("those of `{}`", parent.simple_name()));
        let members =
            members.filter(|name| !name.contains('$')).sorted().dedup().map(|name| format!("`{name}`"));
        let name = package.into_iter().chain([&class.name]).join(".");
        (!name.starts_with("bailey.")).then(|| [format!("`{name}`"), members.chain(parent).join(", ")])
    })
}

fn step_table() -> String {
    let of_step = |step: &steps::Step| step_row(step.name, step.block, arguments(step.params), step.summary);
    let steps = steps::all().map(of_step).chain(declared(&BUILT_IN, Role::Step));
    [
        "## Steps".to_owned(),
        table(["Step", "Arguments", "What it does"], steps.sorted_by_key(|[name, ..]| name.replace('`', ""))),
        table(
            ["Further binding for `withCredentials`", "Arguments", "What it does"],
            declared(&BUILT_IN, Role::Binding),
        ),
        "## For plugins\n\nThe variable `bailey` has these methods. [Plugins](../plugins.md) is the guide."
            .to_owned(),
        table(["Method", "Arguments", "What it does"], steps::primitives::all().map(of_step)),
    ]
    .join("\n\n")
}

fn declarative() -> String {
    let kinds = [
        ("label, node", AgentKind::Label),
        ("docker", AgentKind::Docker),
        ("kubernetes", AgentKind::Kubernetes),
    ];
    let agents = kinds
        .map(|(name, kind)| [names(name.split(", ")), arguments(&agent::fields(kind).unwrap_or_default())]);
    let described = |(name, params): &(&str, &[Param])| [format!("`{name}`"), arguments(params)];
    let conditions = CONDITIONS.iter().map(|(name, arguments)| {
        [format!("`{name}`"), arguments.iter().map(|it| marked(it.name, it.is_required)).join(", ")]
    });
    [
        "## Declarative sections".to_owned(),
        table(["Agent, besides `any` and `none`", "Fields"], agents),
        table(["Option", "Arguments"], job::PROPERTIES.iter().map(described)),
        format!(
            "Any step with a block is an option too, and so are {}.",
            names(options::FLAGS.iter().copied())
        ),
        format!(
            "These options have no effect: {}.",
            names(
                job::IGNORED_PROPERTIES.iter().copied().filter(|name| name.starts_with(char::is_lowercase))
            )
        ),
        table(["Trigger", "Arguments"], job::TRIGGERS.iter().map(described)),
        table(["Condition in `when`", "Arguments"], conditions),
        format!("Parameters take {}.", arguments(job::PARAMETER)),
        format!(
            "Conditions in `post`, in running order: {}.",
            names(PostCondition::iter().map(<&str>::from))
        ),
        format!("Kinds of tool: {}.", names(TOOL_KINDS.iter().copied())),
    ]
    .join("\n\n")
}

fn groovy() -> String {
    let methods = builtins::methods()
        .into_iter()
        .chain(docker::METHODS.map(|(ty, methods)| (ty, methods.to_vec())))
        .map(|(ty, methods)| [ty.to_owned(), names(methods.into_iter().sorted())]);
    let classes = builtins::CLASSES.iter().sorted_by_key(|class| class.name).map(|class| {
        let members = class.new.map(|_| "new").into_iter().chain(class.members());
        [format!("`{}.{}`", class.package, class.name), names(members)]
    });
    [
        "## Groovy".to_owned(),
        format!("Global variables: {}.", names(globals::GLOBALS.iter().map(|(name, _)| *name))),
        "A method `getName()` or `isName()` is also the property `name`.".to_owned(),
        table(["Type", "Methods"], methods),
        table(["Class", "Constructor, static methods and constants"], classes),
        table(["Further class", "Members"], classes_of(&BUILT_IN)),
    ]
    .join("\n\n")
}

fn diagnostics() -> String {
    let rows = Code::iter()
        .map(|code| [format!("`{code}`"), code.get_documentation().unwrap_or_default().to_owned()]);
    format!("## Diagnostic codes\n\n{}", table(["Code", "Meaning"], rows))
}

fn arguments(params: &[Param]) -> String {
    let argument = |param: &Param| match param.kind {
        Kind::Ignored => format!("~~{}~~", param.name),
        _ => marked(param.name, param.is_required),
    };
    params.iter().map(argument).join(", ")
}

fn marked(name: &str, is_required: bool) -> String {
    if is_required { format!("**{name}**") } else { name.to_owned() }
}

fn names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).join(", ")
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = [header.map(String::from), ["---"; N].map(String::from)].into_iter().chain(rows);
    rows.map(|cells| format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))).join("\n")
}
