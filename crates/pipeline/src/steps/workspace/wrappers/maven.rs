//! `withMaven`

use bailey_agent::Access;
use itertools::Itertools;

use super::maven_publishers::Publishers;
use crate::error::{Error, Result, catch};
use crate::host::Credential;
use crate::runtime::Context;
use crate::steps::Kind::{Flag, List, Text};
use crate::steps::workspace::block_files::{BlockFile, with_files};
use crate::steps::workspace::credentials::{FILE, look_up, wrong_kind};
use crate::steps::workspace::sh::quoted;
use crate::steps::workspace::{expand, files};
use crate::steps::{Arguments, Block, Step, ignored, nodes, optional};
use crate::value::Value;

pub const STEP: Step = Step {
    name: "withMaven",
    summary: "Gives `mvn` its tools, settings and local repository, and records the results of the tests that it runs.",
    params: &[
        optional("maven", Text),
        optional("jdk", Text),
        optional("mavenOpts", Text),
        optional("mavenLocalRepo", Text),
        optional("mavenSettingsConfig", Text),
        optional("mavenSettingsFilePath", Text),
        optional("globalMavenSettingsConfig", Text),
        optional("globalMavenSettingsFilePath", Text),
        optional("traceability", Flag),
        optional("options", List),
        optional("publisherStrategy", Text),
        ignored("tempBinDir"),
    ],
    block: Block::Required,
    run: with_maven,
};

const WRAPPER: &str = include_str!("mvn.sh");

/// One of Maven's two settings files: how the step's arguments for it start, its option, and its variable.
const SETTINGS: [(&str, &str, &str); 2] = [
    ("mavenSettings", "--settings", "MVN_SETTINGS"),
    ("globalMavenSettings", "--global-settings", "GLOBAL_MVN_SETTINGS"),
];

fn with_maven(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let publishers = if cx.build.version < 2 { Publishers::default() } else { Publishers::of(args)? };
    let mut variables = tools(cx, args)?;
    let mut options = general_options(cx, args)?;
    let mut files =
        vec![BlockFile { name: "bin/mvn".into(), access: Access::Normal, content: WRAPPER.into() }];
    let mut settings = Vec::new();
    for (argument, option, variable) in SETTINGS {
        settings.extend(settings_file(cx, args, argument, &mut files)?.map(|path| (option, variable, path)));
    }
    with_files(cx, files, |cx, folder| {
        for (option, variable, path) in settings {
            let path = if path.starts_with('/') { path } else { format!("{folder}/{path}") };
            options.extend([option.into(), path.clone()]);
            variables.push((variable, path));
        }
        let (bin, wrapper) = (format!("{folder}/bin"), format!("{folder}/bin/mvn"));
        let chmod = cx.shell(format!("#!/bin/sh\nchmod +x {}", quoted(&wrapper)))?;
        cx.on_agent("withMaven", async |mut remote| remote.run(chmod).await)?;
        variables.extend([
            ("BAILEY_MAVEN_OPTIONS", options.iter().map(|option| quoted(option)).join(" ")),
            // For `mvnw`, which splits it at spaces.
            ("MAVEN_CONFIG", options.join(" ")),
            ("MVN_CMD", wrapper),
            ("MVN_CMD_DIR", bin.clone()),
            ("PATH+MAVEN", bin.clone()),
        ]);
        let outcome = catch(cx.with_env(variables, |cx| args.run_block(cx)))?;
        // Maven fails when a test does, which is just when the results are wanted.
        if outcome.as_ref().is_err_and(|error| error.is_node_loss()) {
            return Ok(outcome?);
        }
        let published = catch(publishers.publish(cx, &bin))?;
        Ok(outcome.and_then(|value| published.map(|()| value))?)
    })
}

fn tools(cx: &mut Context, args: &Arguments) -> Result<Vec<(&'static str, String)>> {
    let mut variables = Vec::new();
    for (argument, path, homes) in
        [("jdk", "PATH+JDK", &["JAVA_HOME"][..]), ("maven", "PATH+MAVEN", &["MAVEN_HOME", "M2_HOME"])]
    {
        if let Some(name) = given(cx, args, argument)? {
            let home = nodes::tool_home(cx, &name)?;
            variables.push((path, format!("{home}/bin")));
            variables.extend(homes.iter().map(|name| (*name, home.clone())));
        }
    }
    let options = given(cx, args, "mavenOpts")?;
    variables.extend(options.map(|options| ("MAVEN_OPTS", options.replace(['\t', '\r', '\n'], " "))));
    Ok(variables)
}

fn general_options(cx: &mut Context, args: &Arguments) -> Result<Vec<String>> {
    let detail = if args.flag("traceability") { "--show-version" } else { "--no-transfer-progress" };
    let mut options = vec!["--batch-mode".to_owned(), detail.to_owned()];
    if let Some(path) = given(cx, args, "mavenLocalRepo")? {
        options.push(format!("-Dmaven.repo.local={}", cx.workspace()?.resolve(&path)));
    }
    Ok(options)
}

/// The absolute path of a file on the node, or the name of one that this adds to `files`.
fn settings_file(
    cx: &mut Context,
    args: &Arguments,
    argument: &str,
    files: &mut Vec<BlockFile>,
) -> Result<Option<String>> {
    if let Some(id) = given(cx, args, &format!("{argument}Config"))? {
        let name = format!("{argument}.xml");
        match look_up(cx, &id)? {
            Credential::File { content, .. } => files.push(BlockFile::secret(&name, content)),
            other => return Err(wrong_kind(&id, &other, FILE)),
        }
        return Ok(Some(name));
    }
    let Some(path) = given(cx, args, &format!("{argument}FilePath"))? else { return Ok(None) };
    let path = cx.workspace()?.resolve(&path);
    if !files::exists(cx, &path)? {
        return Err(Error::failure(format!(
            "Maven's settings file {path} does not exist. Check {argument}FilePath."
        )));
    }
    Ok(Some(path))
}

fn given(cx: &mut Context, args: &Arguments, name: &str) -> Result<Option<String>> {
    Ok(Some(expand(cx, &args.text(name))?).filter(|text| !text.is_empty()))
}
