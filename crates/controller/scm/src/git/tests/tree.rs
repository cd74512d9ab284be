use super::{MAIN, Server};

#[tokio::test]
async fn a_link_is_followed_inside_the_repository_or_refused() {
    let server = Server::new(
        "mkdir -p build/ci; echo real > build/ci/file; ln -s ci/again Jenkinsfile; ln -s build/ci ci
        ln -s ../../build/./ci/file build/ci/again; ln -s ../outside up; ln -s /etc/hostname absolute
        ln -s loop loop; ln -s nothing dangling; git add .
        git update-index --add --cacheinfo 160000,1111111111111111111111111111111111111111,module
        git commit -qm Links",
    );
    let git = server.controller();
    let repository = server.open(&git).await;
    let commit = repository.fetch(MAIN).await.unwrap();
    for path in ["Jenkinsfile", "ci/file", "./ci/../ci/file", "dangling", "ci/none", "ci/file/below"] {
        let in_checkout = std::fs::read_to_string(server.folder.path().join(path)).ok();
        assert_eq!(repository.file(&commit, path).await.unwrap(), in_checkout, "{path}");
    }
    for (path, reason) in [
        ("up", "up leads outside the repository"),
        ("absolute", "absolute leads outside the repository"),
        ("../x", "../x leads outside the repository"),
        ("loop", "a loop of symbolic links"),
        ("ci", "ci is a folder"),
        ("module/Jenkinsfile", "module is a submodule"),
    ] {
        let error = repository.file(&commit, path).await.unwrap_err().to_string();
        assert!(error.contains(reason), "{path}: {error}");
    }
}

#[tokio::test]
async fn a_library_has_the_files_that_a_checkout_has() {
    let server = Server::new(
        "mkdir -p steps shared/data resources; echo a > steps/a.groovy; echo '$Format:%H$' > shared/data/x
        ln -s steps vars; ln -s a.groovy steps/b.groovy; ln -s ../shared/data resources/data
        printf '%s\\n' '*.groovy export-ignore' 'x export-subst' > .gitattributes; commit Library",
    );
    let git = server.controller();
    let repository = server.open(&git).await;
    let read =
        async || repository.files(&repository.fetch(MAIN).await?, ".", &["vars", "src", "resources"]).await;
    let expected =
        [("resources/data/x", "$Format:%H$\n"), ("vars/a.groovy", "a\n"), ("vars/b.groovy", "a\n")];
    assert_eq!(read().await.unwrap(), expected.map(|(path, text)| (path.into(), text.into())).into());

    let commit = repository.fetch(MAIN).await.unwrap();
    let inner = repository.files(&commit, "resources", &["data"]).await.unwrap();
    assert_eq!(inner.keys().collect::<Vec<_>>(), ["data/x"]);

    for (target, reason) in [("gone", "link to nothing"), ("../..", "outside"), ("..", "whole repository")] {
        server.sh(&format!("ln -sfn {target} resources/link; commit Link"));
        let error = read().await.unwrap_err().to_string();
        assert!(error.contains("resources/link") && error.contains(reason), "{error}");
    }
}
