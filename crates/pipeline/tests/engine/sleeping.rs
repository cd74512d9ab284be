//! A build that only waits gives up its thread and its values, and one that crashes the process is found.

use std::fs::File;
use std::sync::Arc;

use bailey_pipeline::{Abort, BuildResult, Host, InputAnswer, MemoryPool};

use crate::{Build, Finished, until};

const MIB: usize = 1 << 20;

impl Build {
    async fn falls_asleep(&self) {
        until(|| !self.host.inputs.lock().is_empty() || !self.host.open_reads.lock().is_empty()).await;
        until(|| self.is_asleep()).await;
    }

    /// An interpreter keeps its journal locked for as long as it lives.
    fn is_asleep(&self) -> bool {
        File::open(self.journal_path()).is_ok_and(|journal| journal.try_lock().is_ok())
    }

    fn answer_read(&self) {
        self.host
            .open_reads
            .lock()
            .remove("slow")
            .expect("it waits")
            .send("read".into())
            .expect("it goes on");
    }

    fn approve(&self) {
        *self.host.answer.lock() = Some(InputAnswer { proceed: true, ..Default::default() });
    }

    async fn run_in(&self, memory: &Arc<MemoryPool>) -> Finished {
        self.run_in_until(memory, std::future::pending()).await
    }

    async fn run_in_until(&self, memory: &Arc<MemoryPool>, abort: impl Future<Output = Abort>) -> Finished {
        let host = Host { memory: memory.clone(), ..self.host.clone().into() };
        let outcome = bailey_pipeline::run(self.inputs.clone(), self.record.clone(), host, abort).await;
        Finished { outcome, log: self.log() }
    }

    /// Leaves the folder as it is after the process has died so often in this build's code.
    fn crashes(&self, times: u8) {
        std::fs::write(self.record.dir().join("turn"), [times]).expect("the mark is written");
    }
}

#[tokio::test]
async fn a_build_sleeps_at_an_input_and_goes_on_as_if_it_had_not() {
    let build = Build::new(
        "properties([disableResume()])
        node { timeout(60) { def seen = sh(script: 'echo $$', returnStdout: true); echo '>before'
            input 'Go?'
            echo \">${seen.trim().isInteger()}\" } }",
    );
    let (finished, ()) = tokio::join!(build.run(), async {
        build.falls_asleep().await;
        build.approve();
    });
    finished.succeeded().said(&["before", "true"]);
    assert_eq!(build.host.calls(), ["allocate 1", "release 1"]);
    assert_eq!(build.host.inputs.lock().len(), 1);
}

#[tokio::test]
async fn an_abort_and_a_lost_node_wake_a_build() {
    let script = "try { node { input 'Go?' } } finally { echo '>tidied' }";
    let aborted = Build::new(script);
    let abort = async {
        aborted.falls_asleep().await;
        Abort { result: BuildResult::Aborted, reason: "Enough".into() }
    };
    aborted.run_until_aborted(abort).await.ended(BuildResult::Aborted, "Enough").said(&["tidied"]);

    let evicted = Build::new(script);
    let (finished, ()) = tokio::join!(evicted.run(), async {
        evicted.falls_asleep().await;
        evicted.host.lost_nodes.lock().push("1".into());
    });
    finished.failed_with("The pod was evicted").said(&["tidied"]);
}

#[tokio::test]
async fn a_build_in_the_middle_of_a_step_makes_room_for_another_and_repeats_nothing() {
    let memory = Arc::new(MemoryPool::new(16 * MIB));
    let first =
        Build::new("def big = 'x' * 10000000; def text = readTrusted 'slow'; echo \">${big.size()} $text\"");
    let second = Build::new("echo \">${('y' * 10000000).size()}\"");
    let (first_finished, ()) = tokio::join!(first.run_in(&memory), async {
        until(|| !first.host.open_reads.lock().is_empty()).await;
        second.run_in(&memory).await.succeeded().said(&["10000000"]);
        first.answer_read();
    });
    first_finished.succeeded().said(&["10000000 read"]);
    assert_eq!(first.host.calls(), ["read slow"]);
}

#[tokio::test]
async fn builds_that_grow_at_once_all_end_and_each_sends_its_mail() {
    let memory = Arc::new(MemoryPool::new(16 * MIB));
    let script = "parallel a: { mail to: 'a@example.test', subject: 's', body: 'b' },
        b: { def all = []; 10.times { all << 'x' * 1000000 }; echo \">${all.size()}\" }";
    let builds = [(); 8].map(|()| Build::with(script, |host| host.outbox = Some(Default::default())));
    let finished = futures::future::join_all(builds.iter().map(|build| build.run_in(&memory))).await;
    for (build, finished) in builds.iter().zip(finished) {
        finished.succeeded().said(&["10"]);
        assert_eq!(build.host.outbox.as_ref().map(|outbox| outbox.lock().len()), Some(1));
    }
}

#[tokio::test]
async fn a_build_is_resumed_after_one_crash_in_its_code_and_failed_after_two_in_a_row() {
    let build = Build::new("stage('Ask') { input 'Go?' }");
    for round in 1..=3 {
        build.crashes(1);
        build.put_aside_at(until(|| build.host.inputs.lock().len() == round)).await;
        build.falls_asleep().await;
        assert_eq!(std::fs::read(build.record.dir().join("turn")).expect("there is a mark"), [0]);
    }
    build.crashes(2);
    build.run().await.failed_with("The controller crashed twice");
    assert_eq!((build.stages(), build.host.inputs.lock().len()), (vec!["Ask: Finished(Failure)".into()], 3));
}

#[tokio::test]
async fn a_suspect_is_marked_once_more_while_it_computes_and_its_abort_needs_no_replay() {
    let build = Build::new("echo '>began'; while (true) { }");
    let mark = || std::fs::read(build.record.dir().join("turn")).expect("there is a mark");
    build.crashes(1);
    build
        .put_aside_at(async {
            build.logs(">began").await;
            assert_eq!(mark(), [2]);
        })
        .await;
    until(|| mark() == [1]).await;
    let abort = async { Abort { result: BuildResult::Aborted, reason: "Enough".into() } };
    build.run_until_aborted(abort).await.ended(BuildResult::Aborted, "Enough");
}

#[tokio::test]
async fn an_abort_stops_a_loop_that_reaches_no_step() {
    Build::new("echo '>began'; while (true) { }")
        .abort_at(">began")
        .await
        .ended(BuildResult::Aborted, "Aborted by a test");
}

#[tokio::test]
async fn a_build_of_endless_quick_steps_gives_its_memory_to_one_that_waits() {
    let memory = Arc::new(MemoryPool::new(16 * MIB));
    let busy = Build::new(
        "def big = 'x' * 10000000; echo '>began'; while (true) sleep time: 5, unit: 'MILLISECONDS'",
    );
    let other = Build::new("echo \">${('y' * 10000000).size()}\"");
    tokio::select! {
        finished = busy.run_in(&memory) => panic!("{}", finished.log),
        finished = async { busy.logs(">began").await; other.run_in(&memory).await } => {
            finished.succeeded().said(&["10000000"]);
        }
    }
}

#[tokio::test]
async fn more_builds_than_there_are_threads_for_take_turns() {
    let memory = Arc::new(MemoryPool::new(4 * MIB));
    let builds = [(); 5].map(|()| Build::new("echo \">${readTrusted 'slow'}\""));
    let running = futures::future::join_all(builds.iter().map(|build| build.run_in(&memory)));
    let (finished, ()) = tokio::join!(running, async {
        until(|| builds.iter().all(|build| !build.host.open_reads.lock().is_empty())).await;
        assert!(builds.iter().filter(|build| !build.is_asleep()).count() <= 2);
        builds.iter().for_each(Build::answer_read);
    });
    for finished in finished {
        finished.succeeded().said(&["read"]);
    }
}

#[tokio::test]
async fn the_arguments_of_a_step_count_while_its_build_sleeps_and_hold_up_only_a_build_that_needs_their_room()
{
    let memory = Arc::new(MemoryPool::new(32 * MIB));
    let holder = Build::new("node { sh 'set +x; echo \">began\"; sleep 600 #' + 'x' * 8000000 }");
    let mut greedy = Build::new("def big = 'y' * 28000000");
    greedy.inputs.limits.abort_grace = std::time::Duration::from_millis(200);
    let modest = Build::new("echo \">${('z' * 15000000).size()}\"");
    let abort = |reason: &str| Abort { result: BuildResult::Aborted, reason: reason.into() };
    let others = async {
        holder.logs(">began").await;
        let after_modest = async {
            modest.run_in(&memory).await.succeeded().said(&["15000000"]);
            abort("Enough")
        };
        greedy.run_in_until(&memory, after_modest).await.ended(BuildResult::Aborted, "Enough");
        abort("Over")
    };
    holder.run_in_until(&memory, others).await.ended(BuildResult::Aborted, "Over");
}

#[tokio::test]
async fn a_stop_that_was_asked_for_is_held_against_no_build() {
    let build = Build::new("echo '>fine'");
    build.crashes(2);
    bailey_pipeline::acquit(&build.record);
    build.run().await.succeeded().said(&["fine"]);
}

#[tokio::test]
async fn the_name_of_a_lock_has_a_limit() {
    Build::new("lock('x' * 1001) { }").run().await.failed_with("over the limit of 1000 bytes");
}
