//! How scripts run.

use std::time::Duration;

use bailey_agent::{Agent, Error, Reply, Request, RequestId, Shell};
use tempfile::TempDir;

use crate::{eventually, exited, finish, is_running, next_output, script};

async fn run(text: &str, change: impl FnOnce(&mut Shell)) -> (String, Reply) {
    let dir = TempDir::new().expect("a temporary folder");
    let mut shell = script(dir.path(), text);
    change(&mut shell);
    finish(Agent::in_process().start(1, Request::Shell(shell), 0)).await
}

#[tokio::test]
async fn a_script_is_traced_and_stops_at_its_first_failure() {
    let (log, reply) = run("false | true\necho one\nsh -c 'exit 3'\necho two", |_| {}).await;
    assert!(log.contains("+ echo one\none\n") && !log.contains("two"), "{log}");
    assert_eq!(reply, exited(3));
}

#[tokio::test]
async fn a_shebang_counts_only_at_the_first_byte() {
    assert_eq!(run("#!/usr/bin/env sh\nfalse\nprintf on", |_| {}).await, ("on".into(), exited(0)));
    assert_eq!(run("\n#!/bin/sh\nfalse\necho on", |_| {}).await, ("+ false\n".into(), exited(1)));
}

#[tokio::test]
async fn captured_output_leaves_errors_in_the_log() {
    let (log, reply) = run("#!/bin/sh\necho out; echo err >&2", |shell| shell.capture = true).await;
    assert_eq!(log, "err\n");
    assert_eq!(reply, Reply::Exited { status: 0, out_of_memory: false, stdout: "out\n".into() });
}

#[tokio::test]
async fn endless_captured_output_is_refused() {
    let dir = TempDir::new().unwrap();
    let shell = Shell { capture: true, ..script(dir.path(), "yes") };
    let error = Agent::in_process().ask(1, Request::Shell(shell)).await.unwrap_err();
    assert!(error.to_string().contains("over the limit of 8 MiB"), "{error}");
}

#[tokio::test]
async fn variables_follow_jenkins_rules() {
    let env = [("Name", "a"), ("NAME", "b"), ("HOME", ""), ("PATH+TOOL", "/opt/tool")];
    let text = "#!/bin/sh\necho $Name ${NAME-unset} ${HOME-unset} $PATH";
    let (log, _) = run(text, |shell| shell.env = env.map(|(k, v)| (k.into(), v.into())).into()).await;
    assert_eq!(log, format!("b unset unset /opt/tool:{}\n", std::env::var("PATH").unwrap()));
}

#[tokio::test]
async fn secrets_are_masked_in_traces_and_across_writes() {
    let secret = "it's \"pä$$\" word";
    let body = r#"echo "$S"; printf %s "${S% *}"; sleep 0.7; echo " word"; printf 'u:%s' "$S" | base64"#;
    for shebang in ["#!/bin/sh -x", "#!/bin/bash -x"] {
        let (log, _) = run(&format!("{shebang}\n: \"$S\"\nset +x\n{body}"), |shell| {
            shell.env = vec![("S".into(), secret.into())];
            shell.secrets = vec![secret.into()];
        })
        .await;
        assert_eq!(log.matches("****").count(), 4, "{log}");
        assert!(!log.contains("word"), "{log}");
    }
}

#[tokio::test]
async fn a_background_process_outlives_its_step_but_not_the_agent() {
    let (dir, agent) = (TempDir::new().unwrap(), Agent::in_process());
    let text =
        "#!/bin/sh\n(until [ -e go ]; do sleep 0.01; done; echo late; touch wrote; sleep 600) &\necho $!";
    let (pid, reply) = finish(agent.start(1, Request::Shell(script(dir.path(), text)), 0)).await;
    assert_eq!(reply, exited(0));
    std::fs::write(dir.path().join("work/go"), "").unwrap();
    eventually("it has survived writing", || dir.path().join("work/wrote").exists()).await;
    drop(agent);
    eventually("it has ended", || !is_running(&pid)).await;
}

#[tokio::test]
async fn killing_ends_the_whole_group_even_if_it_ignores_term() {
    let (dir, agent) = (TempDir::new().unwrap(), Agent::with_grace(Duration::from_secs(2)));
    let text =
        "#!/bin/sh\ntrap 'echo asked; exit 9' TERM\nsh -c 'trap \"\" TERM; echo $$; exec sleep 600' &\nwait";
    let mut call = agent.start(1, Request::Shell(script(dir.path(), text)), 0);
    let stubborn = next_output(&mut call).await;
    agent.kill(1);
    assert_eq!(finish(call).await, ("asked\n".into(), exited(9)));
    eventually("it has ended", || !is_running(&stubborn)).await;

    let next = agent.ask(RequestId { step: 1, part: 1 }, Request::Environment).await;
    assert_eq!(next, Err(Error::Failed("the step has already ended".into())));
}

#[tokio::test]
async fn killing_reaches_other_groups_and_sessions_but_not_other_steps() {
    let (dir, agent) = (TempDir::new().unwrap(), Agent::in_process());
    let earlier = script(dir.path(), "#!/bin/sh\nsetsid sleep 600 & echo $!");
    let (server, _) = finish(agent.start(0, Request::Shell(earlier), 0)).await;
    let ways = [
        "timeout 600 SLEEP",
        "env -i setsid SLEEP >/dev/null 2>&1",
        "(setsid SLEEP >/dev/null 2>&1 &)",
        "(env -i setsid SLEEP &)",
    ];
    for (step, way) in (1..).zip(ways) {
        let way = way.replace("SLEEP", &format!("sh -c 'echo $$ >{step}; exec sleep 600'"));
        let text =
            format!("#!/bin/sh\n{way} &\nuntil [ -s {step} ]; do sleep 0.01; done; cat {step}; sleep 600");
        let mut call = agent.start(step, Request::Shell(script(dir.path(), &text)), 0);
        let process = next_output(&mut call).await;
        agent.kill(step);
        assert_eq!(finish(call).await.1, exited(143), "{way}");
        assert!(!is_running(&process), "{way}");
    }
    assert!(is_running(&server));
    drop(agent);
    eventually("it has ended with its agent", || !is_running(&server)).await;
}

#[tokio::test]
async fn a_child_may_clean_up_after_its_script_has_died() {
    let (dir, agent) = (TempDir::new().unwrap(), Agent::in_process());
    let child =
        "trap 'sleep 0.5 && echo cleaned; exit' TERM; echo ready; while :; do sleep 0.01 & wait; done";
    let text = format!("#!/bin/sh\nsetsid sh -c \"{child}\" & wait");
    let mut call = agent.start(1, Request::Shell(script(dir.path(), &text)), 0);
    next_output(&mut call).await;
    agent.kill(1);
    assert_eq!(finish(call).await, ("cleaned\n".into(), exited(143)));
}

#[tokio::test]
async fn output_is_decoded_and_a_secret_is_masked_in_either_encoding() {
    // The expected texts are those of Java's charsets.
    for (encoding, bytes, text) in [
        ("ISO-8859-1", r"caf\351\200", "caf\u{e9}\u{80}"),
        ("windows-1252", r"caf\351\200", "café€"),
        ("Shift_JIS", r"\223\372\226\173", "日本"),
        ("UTF-16", r"\000a\000b", "ab"),
    ] {
        let (log, reply) = run(&format!("#!/bin/sh\nprintf '{bytes}'; printf '{bytes}' >&2"), |shell| {
            (shell.encoding, shell.capture) = (Some(encoding.into()), true);
        })
        .await;
        assert_eq!(log, text);
        assert_eq!(reply, Reply::Exited { status: 0, out_of_memory: false, stdout: text.into() });
    }
    let (log, _) = run("#!/bin/sh\nprintf 'pässword p\\344ssword'", |shell| {
        (shell.encoding, shell.secrets) = (Some("ISO-8859-1".into()), vec!["pässword".into()]);
    })
    .await;
    assert_eq!(log, "**** ****");
}

#[tokio::test]
async fn the_shell_is_the_one_that_is_named_or_on_the_path() {
    let named = run("[[ -n $BASH_VERSION ]]", |shell| shell.program = Some("bash".into())).await;
    assert_eq!(named.1, exited(0));

    let dir = TempDir::new().unwrap();
    std::os::unix::fs::symlink("/bin/echo", dir.path().join("sh")).unwrap();
    let first = dir.path().display().to_string();
    let (log, _) = run("true", |shell| shell.env = vec![("PATH+FIRST".into(), first)]).await;
    assert!(log.starts_with("-xe /"), "{log}");
}

#[tokio::test]
async fn a_step_runs_at_most_once() {
    let (dir, agent) = (TempDir::new().unwrap(), Agent::in_process());
    let request = Request::Shell(script(dir.path(), "echo ran >> runs"));
    for _ in 0..2 {
        assert_eq!(agent.ask(1, request.clone()).await, Ok(exited(0)));
    }
    agent.forget(1);
    assert_eq!(agent.ask(1, request).await, Err(Error::Failed("the step has already ended".into())));
    assert_eq!(std::fs::read_to_string(dir.path().join("work/runs")).unwrap(), "ran\n");
}

#[tokio::test]
async fn closing_fails_a_waiting_call() {
    let agent = bailey_agent::Hub::default().agent("pod", "main");
    let (result, ()) = tokio::join!(agent.ask(1, Request::Environment), async { agent.close("evicted") });
    assert_eq!(result, Err(Error::Closed("evicted".into())));
}
