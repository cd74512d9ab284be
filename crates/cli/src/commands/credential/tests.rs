//! What a second `bailey credential` keeps.

use clap::Parser;
use serde_json::json;

use super::*;

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    args: Args,
}

fn args(line: &str) -> Args {
    Line::parse_from(["credential"].into_iter().chain(line.split(' '))).args
}

fn store(old: Secret, line: &str, stdin: &str) -> Secret {
    edit::edited(old, &args(line), stdin.as_bytes()).unwrap()
}

fn contents(secret: &Secret) -> String {
    let data = secret.data.iter().flatten();
    data.map(|(key, value)| format!("{key}={}", String::from_utf8_lossy(&value.0))).join(" ")
}

fn by_hand(metadata: serde_json::Value, keys: &[&str]) -> Secret {
    let data: serde_json::Map<_, _> = keys.iter().map(|key| (key.to_string(), json!("b2xk"))).collect();
    serde_json::from_value(json!({"metadata": metadata, "data": data})).unwrap()
}

#[test]
fn a_new_value_keeps_the_kind_the_user_and_the_limits() {
    let first =
        store(Secret::default(), "ID --username robot --pipelines a --branches main --show-username", "1");
    let second = store(first.clone(), "ID", "\u{feff}2\r\n");
    assert_eq!(contents(&second), "password=2 username=robot");
    assert_eq!(second.metadata, first.metadata);
    assert_eq!(summary(&second), "It is a user and password, for the pipelines 'a' and the branches 'main'.");

    let opened = store(second, "ID --keep-value --all-branches --pipelines b --mask-username", "");
    assert_eq!(contents(&opened), "password=2 username=robot");
    assert_eq!(summary(&opened), "It is a user and password, for the pipelines 'b' and all branches.");
    assert!(bailey_api::names::credential::masks_username(&opened));

    let text = store(opened, "ID --text", "3");
    assert_eq!(contents(&text), "text=3");
    assert_eq!(summary(&text), "It is a secret text, for the pipelines 'b' and all branches.");
}

#[test]
fn a_secret_that_was_made_by_hand_keeps_its_keys() {
    let bound = json!({
        "labels": {"jenkins.io/credentials-type": "secretText"},
        "annotations": {"jenkins.io/credentials-keybinding-text": "key"},
    });
    for (metadata, keys, expected) in [
        (json!({}), &["token", "url"][..], "token=new url=old"),
        (json!({}), &["kubeconfig"], "kubeconfig=new\n"),
        (json!({}), &["filename", "data"], "data=new\n filename=old"),
        (json!({}), &["ssh-privatekey", "username", "passphrase"], "ssh-privatekey=new\n username=old"),
        (bound, &["key"], "key=new"),
    ] {
        assert_eq!(contents(&store(by_hand(metadata, keys), "ID", "new\n")), expected);
    }
}

#[test]
fn what_cannot_be_kept_is_refused() {
    let refusal =
        |old, line, stdin: &str| edit::edited(old, &args(line), stdin.as_bytes()).unwrap_err().to_string();
    assert!(refusal(Secret::default(), "ID --keep-value", "").contains("no value to keep"));
    assert!(refusal(by_hand(json!({}), &["text"]), "ID", "\n").contains("standard input is empty"));
    assert!(refusal(by_hand(json!({}), &["a", "b"]), "ID", "new").starts_with("the kind of 'ID' is unclear"));
}

#[test]
fn the_secret_is_found_by_its_id() {
    let secret =
        |name, id| by_hand(json!({"name": name, "annotations": {"bailey.ci/credential-id": id}}), &[]);
    let secrets = [secret("registry", "DOCKER"), secret("prod", "token"), secret("staging", "token")];
    let name = |line| secret_name(&args(line), &secrets).unwrap_or_else(|error| error.to_string());
    assert_eq!(name("DOCKER"), "registry");
    assert_eq!(name("NPM_TOKEN"), "npm-token");
    assert_eq!(name("token --secret test"), "test");
    assert_eq!(name("token"), "the Secrets prod, staging have the id 'token'; say which with --secret");
    assert!(name("token --secret registry").starts_with("credential 'DOCKER' has the Secret"));
    assert!(name("_").contains("cannot be a Secret's name"));
}
