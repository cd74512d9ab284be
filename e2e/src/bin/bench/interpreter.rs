//! Ten scripts like the code of shared libraries, under `bailey run` and under Groovy 2.4 on a cold and a warm JVM.

use std::fs;
use std::path::Path;
use std::time::Instant;

use bailey_e2e::{Command, repository};

use crate::report::{amount, at_most, median, note};

const SOURCES: &str = "e2e/src/bin/bench/interpreter";
/// No hyphens: Groovy 2.4 names classes after the file, and the JVM refuses some of those.
const SCRIPTS: [&str; 10] = [
    "changed_modules",
    "changelog",
    "config_merge",
    "html_report",
    "matrix",
    "scan_json",
    "shards",
    "stage_dsl",
    "test_summary",
    "versions",
];
const COLD_RUNS: usize = 5;
/// Many, since the difference of two short times is noisy.
const BAILEY_RUNS: usize = 31;

/// The medians for one script, in milliseconds.
struct Times {
    script: &'static str,
    cold: f64,
    warm: f64,
    bailey: f64,
    /// What `bailey run` takes beyond an empty script: parsing, checking and running this one.
    bailey_net: f64,
}

/// Gives the milliseconds of the whole process, and what it printed.
async fn timed(command: Command) -> (f64, String) {
    let began = Instant::now();
    let output = command.await;
    (began.elapsed().as_secs_f64() * 1000.0, output.succeeded().stdout.clone())
}

fn bailey_run(file: &Path) -> Command {
    let bench = std::env::current_exe().expect("the benchmark knows its own path");
    Command::new(bench.with_file_name("bailey")).words("run").args([file])
}

/// Gives the median milliseconds of a run, and what a run printed.
async fn on_warm_jvm(file: &Path) -> (f64, String) {
    let harness = repository().join(SOURCES).join("warm_jvm.groovy");
    let output = Command::new("groovy").args([harness.as_path(), file]).await;
    let (time, printed) = output.succeeded().stdout.split_once('\n').expect("the harness prints lines");
    (time.parse().expect("the harness prints a time first"), printed.to_owned())
}

async fn measure(script: &'static str) -> Times {
    // Outside Git, or `bailey run` would take a snapshot of the working tree first.
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let name = format!("{script}.groovy");
    let file = folder.path().join(&name);
    fs::copy(repository().join(SOURCES).join(&name), &file).expect("the script can be copied");
    // Bailey refuses a file with no statement.
    let empty = folder.path().join("empty.groovy");
    fs::write(&empty, "return\n").expect("the folder is writable");

    let (warm, result) = on_warm_jvm(&file).await;
    assert!(!result.is_empty(), "{script} printed nothing");

    let mut cold = Vec::new();
    for _ in 0..COLD_RUNS {
        let (time, printed) = timed(Command::new("groovy").args([&file])).await;
        assert_eq!(printed, result, "{script} differs between a cold JVM and a warm one");
        cold.push(time);
    }

    // In turns, so that a change in the machine's load falls on both.
    let (mut whole, mut idle) = (Vec::new(), Vec::new());
    for _ in 0..BAILEY_RUNS {
        let (time, printed) = timed(bailey_run(&file)).await;
        assert_eq!(printed, result, "{script} differs between Bailey and Groovy");
        whole.push(time);
        idle.push(timed(bailey_run(&empty)).await.0);
    }
    let bailey = median(whole);
    let bailey_net = bailey - median(idle);
    assert!(bailey_net > 0.0, "the machine is too noisy to tell {script} from an empty script");

    Times { script, cold: median(cold), warm, bailey, bailey_net }
}

/// Holds the script with the highest `ratio` to the target.
fn judge(what: &str, all: &[Times], ratio: fn(&Times) -> f64, target: f64, unit: &str, basis: &str) {
    let worst = all.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b))).expect("there are scripts");
    at_most(&format!("{what}, at worst (`{}`)", worst.script), ratio(worst), target, unit, basis);
    let mean_log = all.iter().map(|times| ratio(times).ln()).sum::<f64>() / all.len() as f64;
    note("The same, as the geometric mean of all scripts", mean_log.exp(), unit);
}

pub async fn against_groovy() {
    Command::new("groovy").words("--version").await.succeeded().printed("Groovy Version: 2.4.");
    let mut all = Vec::new();
    for script in SCRIPTS {
        let times = measure(script).await;
        let [net, warm, cold] = [times.bailey_net, times.warm, times.cold].map(|time| amount(time, "ms"));
        let what =
            format!("`bailey run` of `{script}` ({net} over an empty one; Groovy {warm} warm, {cold} cold)");
        note(&what, times.bailey, "ms");
        all.push(times);
    }
    judge("A script against a warm JVM", &all, |times| times.bailey_net / times.warm, 3.0, "x", "");
    judge(
        "A whole process against a cold JVM",
        &all,
        |times| 100.0 * times.bailey / times.cold,
        5.0,
        "%",
        "20 x faster",
    );
}
