//! Backups that are taken while builds run, and restored into instances of other names.

mod jenkins;
mod native;
mod schedule;

use std::path::Path;

use bailey_api::{Build, BuildResult};
use bailey_e2e::{Command, Output, TestInstance};

const PASSWORD: &str = "hunter2-for-no-backup";

async fn back_up(team: &TestInstance, file: &Path) -> Output {
    team.controller_admin.bailey("backup").args([file]).await
}

async fn restore(team: &TestInstance, file: &Path, flags: &str) -> Output {
    team.controller_admin.bailey("restore").args([file]).words(flags).await
}

/// Every name and byte of a backup, as gzip gives them.
async fn unpacked(file: &Path) -> String {
    Command::new("gzip").words("--decompress --stdout").args([file]).await.succeeded().stdout.clone()
}

/// A job's numbers and results, oldest first.
async fn history(team: &TestInstance, job: &str) -> Vec<(i64, Option<BuildResult>)> {
    // A job that is named must exist, and a branch may be yet to be found.
    let mut builds: Vec<Build> = team.developer.bailey("builds --limit 500 -o json").await.succeeded().json();
    builds.retain(|build| {
        let names: Vec<_> =
            build.spec.pipeline.iter().chain(&build.spec.branch).map(String::as_str).collect();
        names.join("/") == job
    });
    let mut history: Vec<_> = builds.iter().map(|build| (build.number().unwrap(), build.result())).collect();
    history.sort();
    history
}
