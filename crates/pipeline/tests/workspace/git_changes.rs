//! The changes that a build's conditions and `currentBuild.changeSets` see.

use bailey_pipeline::{EarlierCheckout, PreviousBuild, Scm};
use bailey_record::{BuildResult, Change, Unlisted};
use tempfile::TempDir;

use crate::git::{job, repository};
use crate::{Finished, Job, sh};

/// Runs `steps`, and then a stage under each condition, of which those that `run` must and no other may.
async fn decides(job: Job, steps: &str, run: &[&str], skip: &[&str]) -> Finished {
    let stages = run.iter().chain(skip).enumerate().map(|(index, condition)| {
        format!("stage('{index}') {{ when {{ {condition} }}; steps {{ echo 'ran {index}.' }} }}\n")
    });
    let script = format!(
        "pipeline {{ agent any; options {{ skipDefaultCheckout() }}
        stages {{ stage('first') {{ steps {{ script {{ {steps} }} }} }}\n{} }} }}",
        stages.collect::<String>()
    );
    let build = job.run(&script).await.succeeded();
    for (index, condition) in run.iter().chain(skip).enumerate() {
        assert_eq!(
            build.log.contains(&format!("ran {index}.")),
            index < run.len(),
            "{condition}\n{}",
            build.log
        );
    }
    build
}

/// A job whose last build had `previous` of `main`, and whose last success had `v1`.
fn job_after(repository: &TempDir, previous: &str) -> Job {
    let mut job =
        job(repository).env("PREVIOUS", previous).env("GOOD", sh(repository.path(), "git rev-parse v1"));
    let [url, good] = ["REPO", "GOOD"].map(|name| job.inputs.env[name].clone());
    let branch = "origin/main".into();
    job.inputs.earlier_checkouts =
        vec![EarlierCheckout { url, branch, commit: previous.into(), successful_commit: Some(good) }];
    job
}

#[tokio::test]
async fn a_step_finds_the_changes_of_a_force_push_in_a_whole_or_a_shallow_checkout() {
    let repository = repository();
    let previous = sh(
        repository.path(),
        "echo x > dropped; git add .; git commit -qm Dropped; git rev-parse HEAD; git reset -q --hard HEAD~
        echo x > 'docs/größe 1'; git add .; git commit -qm 'Document it' -m 'Fixes: 7'
        git mv is was; git commit -qm Move",
    );
    for (extensions, depth) in [("", 4), ("cloneOption(shallow: true)", 1)] {
        let steps = format!(
            "def source = scmGit(branches: [[name: '*/main']], userRemoteConfigs: [[url: env.REPO]], extensions: [{extensions}])
            def given = checkout source
            dir('again') {{ checkout source }}
            assert [given.GIT_PREVIOUS_COMMIT, given.GIT_PREVIOUS_SUCCESSFUL_COMMIT] == [env.PREVIOUS, env.GOOD]
            assert sh(script: 'git rev-list --count HEAD', returnStdout: true).trim() == '{depth}'
            def seen = currentBuild.changeSets.collect {{ set -> set.items.collect {{ [it.msg, it.affectedPaths] }} }}
            assert seen == [[['Document it', ['docs/größe 1']], ['Move', ['is', 'was']]]]"
        );
        let run = [
            "changeset 'docs/größe*'",
            "changeset 'dropped'",
            "changeset 'is'",
            "changelog '.*^Fixes: 7$.*'",
        ];
        let skip = ["changeset 'docs/page'", "changelog 'Dropped'", "branch 'main'"];
        let build = decides(job_after(&repository, &previous), &steps, &run, &skip).await;
        let build = build.printed("not the 1 path(s) that only a merge or a force push has changed");
        assert_eq!(build.record.changes().unwrap().len(), 2);
    }
}

#[tokio::test]
async fn changelog_and_poll_can_be_turned_off() {
    let repository = repository();
    let job = || job_after(&repository, &sh(repository.path(), "git rev-parse v1"));
    let polls = |build: Finished| build.record.checkouts().unwrap().remove(0).poll.map(|poll| poll.refs);
    let steps = "git url: env.REPO, branch: 'main', changelog: false; assert currentBuild.changeSets == []";
    assert_eq!(polls(decides(job(), steps, &[], &["changeset 'is'"]).await).unwrap(), "refs/heads/main");
    let steps = "git url: env.REPO, branch: 'main', poll: false";
    assert_eq!(polls(decides(job(), steps, &["changeset 'is'"], &[]).await), None);
    let first_of_its_branch = "git url: env.REPO, branch: 'release/2'";
    decides(job(), first_of_its_branch, &[], &["changeset 'is'"]).await.printed("empty changelog");
}

#[tokio::test]
async fn changes_that_are_not_known_skip_no_stage() {
    let steps = "git url: env.REPO, branch: 'main'; assert currentBuild.changeSets == []";
    let run =
        ["changeset 'any'", "changelog 'any'", "not { changelog 'any' }", "not { not { changeset 'any' } }"];
    let skip = ["allOf { changeset 'any'; expression { false } }"];
    let repository = repository();
    let build = decides(job_after(&repository, &"1".repeat(40)), steps, &run, &skip).await;
    build.printed("changeSets is incomplete: the history of origin/main does not reach");
}

#[tokio::test]
async fn changes_are_not_known_after_builds_that_left_no_checkout_on_record() {
    let (repository, steps) = (repository(), "git url: env.REPO, branch: 'main'");
    decides(job(&repository), steps, &[], &["changeset 'any'"]).await;
    let mut job = job(&repository);
    job.inputs.previous_build = Some(PreviousBuild { number: 7, result: BuildResult::Success });
    decides(job, steps, &["changeset 'any'"], &[]).await.printed("checked out is not on record");
}

#[tokio::test]
async fn conditions_see_all_of_a_large_push_and_checkout_scm_gives_the_earlier_commits() {
    let repository = repository();
    let [commit, previous, good] =
        ["main", "release/2", "v1"].map(|name| sh(repository.path(), &format!("git rev-parse {name}")));
    let change = |number| Change {
        message: format!("Tidy, then fix {number}"),
        paths: (0..10).map(|file| format!("src/{number}/{file}")).collect(),
        ..Change::default()
    };
    let mut job = job(&repository).env("EXPECTED", format!("{previous} {good}"));
    job.inputs.scm = Some(Scm {
        url: job.inputs.env["REPO"].clone(),
        branch: "main".into(),
        commit,
        previous_commit: Some(previous),
        previous_successful_commit: Some(good),
        changes: (0..1500).map(change).collect(),
        unlisted: Unlisted { paths: ["merged".into()].into(), gap: None },
        ..Scm::default()
    });
    let steps = r#"def given = checkout scm
        assert given.GIT_PREVIOUS_COMMIT + ' ' + given.GIT_PREVIOUS_SUCCESSFUL_COMMIT == env.EXPECTED
        assert currentBuild.changeSets.collect { it.items.size() } == [1500]"#;
    let run = ["changeset 'src/0/0'", "changeset 'src/1499/9'", "changeset 'merged'", "changelog 'fix 0.*'"];
    decides(job, steps, &run, &["changeset 'docs/**'", "not { changeset 'merged' }"]).await;
}
