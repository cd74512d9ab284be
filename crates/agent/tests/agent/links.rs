//! Patterns that pass through links to folders.

use std::path::Path;
use std::process::Command;

use bailey_agent::{Agent, FileSet, Links, Reply, Request};
use tempfile::TempDir;

/// Runs the script in the folder `work`, which has `private/key` beside it.
fn workspace(script: &str) -> TempDir {
    let dir = TempDir::new().expect("a temporary folder");
    let script = format!("mkdir work private; touch private/key; cd work; {script}");
    assert!(Command::new("sh").args(["-ec", &script]).current_dir(&dir).status().expect("sh runs").success());
    dir
}

async fn find(root: &Path, dir: &str, pattern: &str) -> String {
    let files = FileSet { workspace: Some(root.join("work")), ..FileSet::new(pattern) };
    match Agent::in_process().ask(1, Request::Find { dir: root.join(dir), files }).await {
        Ok(Reply::Files(files)) => Vec::from_iter(files.into_iter().map(|file| file.path)).join(" "),
        other => format!("{other:?}"),
    }
}

#[tokio::test]
async fn linked_folders_are_searched_without_leaving_the_workspace_or_looping() {
    let root = workspace(
        "mkdir -p out/unit sub; touch out/unit/t.xml; ln -s out logs; ln -s ../out sub/up; ln -s .. out/unit/back
         ln -s ../private away; ln -s nowhere dangling; ln -s self self",
    );
    for (dir, pattern, expected) in [
        ("work", "logs/**/t.xml", "logs/unit/t.xml"),
        ("work", "logs//unit/t.xml", "logs/unit/t.xml"),
        ("work", "l*/", "logs/unit/t.xml"),
        ("work", "**", "logs/unit/t.xml out/unit/t.xml sub/up/unit/t.xml"),
        ("work", "out/unit/back/unit/*.xml", "out/unit/back/unit/t.xml"),
        ("work/sub", "**/*.xml", "up/unit/t.xml"),
        ("work", "*/key", ""),
    ] {
        assert_eq!(find(root.path(), dir, pattern).await, expected, "{pattern}");
    }
    let refusal = find(root.path(), "work", "away/*").await;
    assert!(refusal.contains("'away' is a link that leads out of the workspace"), "{refusal}");
}

#[tokio::test]
async fn a_maze_of_links_is_not_walked_in_every_way() {
    let root = workspace(
        "mkdir 30; touch 30/end; for n in $(seq 0 29); do mkdir -p $n; ln -s ../$((n+1)) $n/a; ln -s ../$((n+1)) $n/b; done",
    );
    let found = find(root.path(), "work", "**/end").await;
    assert!(found.contains("30/end") && found.split(' ').count() <= 11, "{found}");
}

#[tokio::test]
async fn a_stash_keeps_a_link_only_if_its_files_come_along_and_a_cleanup_never_follows_one() {
    let root = workspace("mkdir out; touch out/a out/b out/c; ln -s out link");
    let dir = root.path().join("work");
    for (pattern, files) in [("**", 4), ("link/**", 3), ("link/a", 1)] {
        let pack = Request::Pack { dir: dir.clone(), files: FileSet::new(pattern), links: Links::Keep };
        assert_eq!(Agent::in_process().ask(1, pack).await, Ok(Reply::Packed { files }), "{pattern}");
    }
    let remove = Request::RemoveMatching { dir: dir.clone(), files: FileSet::new("link/*"), folders: false };
    assert_eq!(Agent::in_process().ask(1, remove).await, Ok(Reply::Done));
    assert!(dir.join("out/a").exists());
}
