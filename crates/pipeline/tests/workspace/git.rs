//! What `git` and `checkout` check out.

use bailey_pipeline::Scm;
use tempfile::TempDir;

use crate::{Job, sh, temp};

/// A repository in which the file `is` says which revision it is.
pub fn repository() -> TempDir {
    let dir = temp();
    let script = r#"
        commit() { printf %s "$1" > is; git add .; git commit -qm "$1"; }
        git init -qb main; mkdir docs; touch docs/page
        commit first; git tag v1
        git checkout -qb release/2; commit release
        git checkout -q --detach main; commit pull; git update-ref refs/pull/5/head HEAD
        git checkout -q main; commit second
        git update-server-info
    "#;
    sh(dir.path(), script);
    dir
}

pub fn job(repository: &TempDir) -> Job {
    Job::default().env("REPO", format!("file://{}", repository.path().display()))
}

#[tokio::test]
async fn the_git_step_checks_out_a_local_branch_and_only_returns_its_variables() {
    let repository = repository();
    let steps = r#"
        def given = git url: env.REPO, branch: 'main'
        echo "${given.GIT_COMMIT} ${given.GIT_BRANCH} ${given.GIT_LOCAL_BRANCH}"
        assert [given.GIT_URL, env.GIT_COMMIT, env.GIT_LOCAL_BRANCH] == [env.REPO, null, null]
        sh 'git symbolic-ref HEAD; echo edited > is'
        git url: env.REPO, branch: 'release/2'
        assert readFile('is') == 'release'
        git env.REPO
    "#;
    let build = job(&repository).on_node(steps).await.failed_with("Couldn't find any revision to build");
    let commit = sh(repository.path(), "git rev-parse main");
    build.printed(&format!("{commit} origin/main main")).printed("\nrefs/heads/main\n");
}

#[tokio::test]
async fn branch_specifiers_mean_what_they_do_in_jenkins() {
    let repository = repository();
    let steps = r#"
        def expected = ['*/main': 'second', 'release/2': 'release', 'refs/tags/v1': 'first', '**': 'second',
            'v1': 'first', 'origin/release/*': 'release', '${FIRST}': 'first', 'refs/heads/main': 'second',
            'refs/pull/5/head': 'pull']
        expected.each { name, content ->
            checkout scmGit(branches: [[name: name]], userRemoteConfigs: [[url: env.REPO]])
            assert [name, readFile('is')] == [name, content]
        }
    "#;
    let first = sh(repository.path(), "git rev-parse --short v1");
    job(&repository).env("FIRST", first).on_node(steps).await.succeeded();
}

#[tokio::test]
async fn extensions_shape_the_checkout() {
    let steps = r#"
        writeFile file: 'src/stale', text: ''
        checkout([$class: 'GitSCM', branches: [[name: 'upstream/pr/5']],
            userRemoteConfigs: [[url: env.REPO, name: 'upstream', refspec: '+refs/pull/*/head:refs/remotes/upstream/pr/*']],
            extensions: [[$class: 'RelativeTargetDirectory', relativeTargetDir: 'src'], [$class: 'CleanBeforeCheckout'],
                cloneOption(shallow: true, noTags: true), localBranch('work'), [$class: 'SubmoduleOption'],
                [$class: 'SparseCheckoutPaths', sparseCheckoutPaths: [[path: 'is']]]]])
        def seen = sh(script: 'cd src; ls; git tag; git log --format=%s; git branch --show-current', returnStdout: true)
        assert seen == 'is\npull\nwork\n'
    "#;
    job(&repository()).on_node(steps).await.succeeded();
}

#[tokio::test]
async fn scm_is_the_commit_that_the_build_was_started_for() {
    let repository = repository();
    let script = r#"pipeline {
        agent any
        stages { stage('Look') { steps { script {
            assert [readFile('is'), env.GIT_BRANCH] == ['pull', 'origin/main']
            assert scm.getUserRemoteConfigs()[0].getUrl() == env.GIT_URL && scm.branches[0].name == 'main'
            writeFile file: 'stale', text: ''
            checkout([$class: 'GitSCM', branches: scm.branches, userRemoteConfigs: scm.userRemoteConfigs,
                extensions: scm.extensions + [[$class: 'WipeWorkspace']]])
            assert readFile('is') == 'pull' && !fileExists('stale')
        } } } }
    }"#;
    let mut job = job(&repository);
    let commit = sh(repository.path(), "git rev-parse refs/pull/5/head");
    job.inputs.scm =
        Some(Scm { url: job.inputs.env["REPO"].clone(), branch: "main".into(), commit, ..Scm::default() });
    job.run(script).await.succeeded();
    Job::default()
        .on_node("checkout scm")
        .await
        .failed_with("only available when the Jenkinsfile comes from Git");
}

#[tokio::test]
async fn values_are_never_options_or_commands() {
    let repository = repository();
    let cases = [
        ("url: '--upload-pack=false'", "is not a Git URL"),
        ("url: 'ext::false'", "is not a Git URL"),
        ("url: env.REPO, branch: '--orphan=x'", "is not a Git branch"),
        ("url: env.REPO, branch: 'origin/--orphan=x'", "is not a Git branch"),
        ("url: env.REPO, branch: 'main:other'", "is not a Git branch"),
        ("url: env.REPO, branch: '$(echo main)'", "Couldn't find any revision"),
    ];
    for (arguments, reason) in cases {
        job(&repository).on_node(&format!("git {arguments}")).await.failed_with(reason);
    }
}

#[tokio::test]
async fn a_rerun_checks_out_what_the_earlier_build_did() {
    let (repository, steps) =
        (repository(), "echo git(url: env.REPO, branch: 'main').GIT_BRANCH + ' is ' + readFile('is')");
    let earlier = job(&repository).on_node(steps).await.succeeded().record.recipe().unwrap().unwrap();
    sh(repository.path(), "printf third > is; git commit -qam third");
    job(&repository).on_node(steps).await.printed("origin/main is third");
    let mut again = job(&repository);
    again.inputs.rerun = Some(bailey_record::Rerun { number: 1, earlier, ..<_>::default() }.into());
    again.on_node(steps).await.succeeded().printed("origin/main is second");
}
