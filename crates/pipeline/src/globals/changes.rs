//! `currentBuild.changeSets`

use bailey_record::Change;

use super::bean;
use crate::value::Value;

pub fn change_sets(commits: &[Change]) -> Value {
    let item = |commit: &Change| {
        let name = Value::from(&commit.author);
        let author = bean("User", ["fullName", "displayName", "id"].map(|key| (key, name.clone())));
        let files = commit.paths.iter().map(|path| bean("Path", [("path", path.into())]));
        let properties = [
            ("commitId", (&commit.commit).into()),
            ("id", (&commit.commit).into()),
            ("author", author),
            ("authorName", name),
            ("authorEmail", (&commit.email).into()),
            ("timestamp", commit.time.as_millisecond().into()),
            ("msg", commit.message.lines().next().into()),
            ("comment", (&commit.message).into()),
            ("affectedPaths", commit.paths.iter().collect()),
            ("affectedFiles", files.collect()),
        ];
        bean("GitChangeSet", properties)
    };
    let items = commits.iter().map(item).collect();
    let set = bean("GitChangeSetList", [("kind", "git".into()), ("items", items)]);
    (!commits.is_empty()).then_some(set).into_iter().collect()
}
