//! The steps that carry files out of the workspace: stashes and artifacts.

use bailey_agent::{FileSet, Links};

use bailey_record::Record;

use super::files::file_set;
use super::{expand, fingerprints};
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::plugin::Role;
use crate::runtime::Context;
use crate::steps::{self, Arguments, Block, Description, Kind, Param, Step, optional, required};
use crate::value::Value;

const ARCHIVE_PARAMS: &[Param] = &[
    required("artifacts", Kind::Text),
    optional("excludes", Kind::Text),
    optional("allowEmptyArchive", Kind::Flag),
    optional("onlyIfSuccessful", Kind::Flag),
    optional("defaultExcludes", Kind::Flag),
    optional("caseSensitive", Kind::Flag),
    optional("followSymlinks", Kind::Flag),
    optional("fingerprint", Kind::Flag),
];

pub const STEPS: &[Step] = &[
    Step {
        name: "stash",
        summary: "Keeps files for a later `unstash` in the same build, on any node.",
        params: &[
            required("name", Kind::Text),
            optional("includes", Kind::Text),
            optional("excludes", Kind::Text),
            optional("useDefaultExcludes", Kind::Flag),
            optional("allowEmpty", Kind::Flag),
        ],
        block: Block::None,
        run: stash,
    },
    Step {
        name: "unstash",
        summary: "Puts the files of a stash in the current directory.",
        params: &[required("name", Kind::Text)],
        block: Block::None,
        run: unstash,
    },
    Step {
        name: "archiveArtifacts",
        summary: "Keeps files with the build. A link counts only if it stays in the workspace.",
        params: ARCHIVE_PARAMS,
        block: Block::None,
        run: archive_artifacts,
    },
    Step {
        name: "archive",
        summary: "The older form of `archiveArtifacts`, which does not mind finding nothing.",
        params: &[required("includes", Kind::Text), optional("excludes", Kind::Text)],
        block: Block::None,
        run: archive,
    },
    Step {
        name: "unarchive",
        summary: "Copies this build's artifacts to the workspace. `mapping` leads from a pattern to a folder, or to a name for its one file.",
        params: &[required("mapping", Kind::Any)],
        block: Block::None,
        run: unarchive,
    },
    Step {
        name: "step",
        summary: "Runs a step by its class, such as `ArtifactArchiver`, `JUnitResultArchiver` or `WsCleanup`.",
        params: &[required("delegate", Kind::Any)],
        block: Block::None,
        run: step,
    },
];

fn stash(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (name, allow_empty) = (args.text("name"), args.flag("allowEmpty"));
    let files = FileSet {
        excludes: args.text("excludes"),
        default_excludes: args.flag_or("useDefaultExcludes", true),
        ..file_set(cx, args.text("includes"))?
    };
    let count = cx.on_agent("stash", async move |mut remote| {
        let (upload, count) = remote.pack(files, Links::Keep).await?;
        if count == 0 && !allow_empty {
            return Err(format!("No files included in stash ‘{name}’"));
        }
        remote.with_record(move |record| record.set_stash(&name, upload)).await?;
        Ok(count)
    })?;
    cx.log(&format!("Stashed {count} file(s)")).map(Value::from)
}

fn unstash(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let name = args.text("name");
    let advice = cx.inputs().rerun.as_ref().filter(|it| it.stage.is_some()).map(|restart| {
        format!(
            ". Build #{} has kept its stashes only if the option preserveStashes covers it",
            restart.number
        )
    });
    cx.on_agent("unstash", async move |mut remote| {
        let missing = format!("No such saved stash ‘{name}’{}", advice.unwrap_or_default());
        let archive = remote.with_record(move |record| record.stash(&name)).await?;
        remote.unpack(archive.ok_or(missing)?).await
    })
    .map(Value::from)
}

fn archive_artifacts(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let pattern = expand(cx, &args.text("artifacts"))?;
    if pattern.trim().is_empty() {
        return Err(Error::failure(
            "No artifacts are configured for archiving. To archive everything, say '**'.",
        ));
    }
    let has_failed = cx.build.status.borrow().current() > BuildResult::Unstable;
    if args.flag("onlyIfSuccessful") && has_failed {
        return cx.log("Skipped archiving because build is not successful").map(Value::from);
    }
    let files = FileSet {
        excludes: expand(cx, &args.text("excludes"))?,
        default_excludes: args.flag_or("defaultExcludes", true),
        case_sensitive: args.flag_or("caseSensitive", true),
        ..file_set(cx, &pattern)?
    };
    cx.log("Archiving artifacts")?;
    let links = if args.flag_or("followSymlinks", true) { Links::Follow } else { Links::Skip };
    if keep_artifacts(cx, files.clone(), links)? > 0 {
        if args.flag("fingerprint") && cx.build.version >= 2 {
            fingerprints::record(cx, files)?;
        }
        return Ok(Value::Null);
    }
    let message =
        format!("No artifacts found that match the file pattern \"{pattern}\". Configuration error?");
    // As in Jenkins, a build that has failed is not expected to have made its artifacts.
    if args.flag("allowEmptyArchive") || has_failed && cx.build.version >= 2 {
        cx.log(&message).map(Value::from)
    } else {
        Err(Error::failure(message))
    }
}

fn archive(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let pattern = expand(cx, &args.text("includes"))?;
    let files = FileSet { excludes: args.text("excludes"), ..file_set(cx, &pattern)? };
    if keep_artifacts(cx, files, Links::Follow)? == 0 {
        cx.log(&format!("No files found to archive for pattern \"{pattern}\"; continuing."))?;
    }
    Ok(Value::Null)
}

fn unarchive(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let Some(Value::Map(mapping)) = args.get("mapping") else {
        return Err(Error::argument("unarchive needs a map for 'mapping', such as ['dist/': '.']"));
    };
    for (pattern, target) in mapping.entries() {
        let (pattern, target) = (cx.text(&pattern)?, cx.text(&target)?);
        cx.on_agent("unarchive", async move |mut remote| {
            let is_wanted = FileSet::new(&pattern).matcher().map_err(|error| error.to_string())?;
            let all = remote.with_record(Record::artifacts).await?.into_iter().map(|artifact| artifact.path);
            let mut files =
                Vec::from_iter(all.filter(|path| is_wanted(path)).map(|path| (path.clone(), path)));
            let mut folder = remote.workspace.resolve(&target);
            match &mut files[..] {
                [] => return Err(format!("no artifacts to unarchive in {pattern}")),
                // A file that is named goes into the target if that is a folder, and else becomes it.
                [(path, name)] if *path == pattern => {
                    let is_folder = remote.exists(&format!("{folder}/.")).await.unwrap_or_default();
                    let file = if is_folder {
                        format!("{folder}/{}", path.rsplit('/').next().unwrap_or(path))
                    } else {
                        folder
                    };
                    let (parent, own) = file.rsplit_once('/').unwrap_or_default();
                    (folder, *name) = (parent.into(), own.into());
                }
                _ => {}
            }
            let archive = remote.with_record(move |record| record.pack_artifacts_of(record, &files)).await?;
            remote.workspace.dir = folder;
            remote.unpack(archive).await
        })?;
    }
    Ok(Value::Null)
}

pub(super) fn keep_artifacts(cx: &mut Context, files: FileSet, links: Links) -> Result<u64> {
    cx.on_agent("archiveArtifacts", async move |mut remote| {
        let (upload, count) = remote.pack(files, links).await?;
        remote.with_record(|record| record.add_artifacts(upload)).await?;
        Ok(count)
    })
}

fn step(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let delegate = Description::of(&args.get("delegate").unwrap_or_default(), "a map with $class")?;
    let name = match delegate.name.as_str() {
        "ArtifactArchiver" => "archiveArtifacts",
        "CoberturaPublisher" => "cobertura",
        "CopyArtifact" => "copyArtifacts",
        "Fingerprinter" => "fingerprint",
        "JacocoPublisher" => "jacoco",
        "JUnitResultArchiver" => "junit",
        "WsCleanup" => "cleanWs",
        "XUnitBuilder" | "XUnitPublisher" => "xunit",
        _ => "",
    };
    let Some(step) = steps::find(name) else {
        return delegate.plugin_step(cx, Role::Step, "a step")?.call(cx, delegate.values());
    };
    let args = delegate.arguments(cx, step.params)?;
    (step.run)(cx, &args)
}
