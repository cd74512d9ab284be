//! The agent in this process, and the real binary over TCP and TLS.

mod connection;
mod files;
mod links;
mod mask;
mod shell;

use std::path::Path;
use std::time::Duration;

use bailey_agent::{Call, Event, Reply, Shell};

fn script(dir: &Path, text: &str) -> Shell {
    Shell { script: text.into(), dir: dir.join("work"), temp: dir.join("work@tmp"), ..Shell::default() }
}

/// The rest of a call's output, and its reply.
async fn finish(mut call: Call) -> (String, Reply) {
    let mut output = Vec::new();
    loop {
        match call.next().await.expect("the request succeeds") {
            Event::Output { data, .. } => output.extend(data),
            Event::Done(reply) => return (String::from_utf8_lossy(&output).into(), reply),
        }
    }
}

async fn next_output(call: &mut Call) -> String {
    match call.next().await.expect("the request succeeds") {
        Event::Output { data, .. } => String::from_utf8_lossy(&data).into(),
        Event::Done(reply) => panic!("ended early with {reply:?}"),
    }
}

fn exited(status: i32) -> Reply {
    Reply::Exited { status, out_of_memory: false, stdout: <_>::default() }
}

async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("gave up waiting until {what}");
}

fn is_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z "))
}
