//! Starts or resumes a build, and sees it to its end.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use bailey_record::Record;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::build::{Halt, Means};
use super::driver::Link;
use super::{life, suspicion};
use crate::host::{Host, Share};
use crate::{Abort, Inputs, Outcome};

/// A build that computes for longer than this does not keep others from starting.
const LONGEST_START: Duration = Duration::from_secs(1);
const CRASHED: &str = "The controller crashed twice while it ran this build's Groovy, so the build is not resumed. \
                       Move heavy work into sh, and report it as a bug in Bailey.";

/// Runs a build in `record`, carrying on from its journal if there is one.
///
/// Dropping the future puts the build aside: its steps keep running, and a later call rejoins them. Once the
/// build has ended, every call gives the same outcome. The caller finishes the record.
pub async fn run(
    inputs: Inputs,
    record: Record,
    host: impl Into<Host>,
    abort: impl Future<Output = Abort>,
) -> Outcome {
    let (link, grace) = (Arc::<Link>::default(), inputs.limits.abort_grace);
    tokio::select! {
        biased;
        never = link.drive(abort, grace) => match never {},
        outcome = lives(Box::new(inputs), record, Arc::new(host.into()), link.clone()) => outcome,
    }
}

/// Gives the build an interpreter whenever it has something to do. In between it has no thread and no values.
async fn lives(mut inputs: Box<Inputs>, record: Record, host: Arc<Host>, link: Arc<Link>) -> Outcome {
    let strikes = || suspicion::strikes(record.dir());
    if strikes() > 0 && link.aborted().is_some() {
        return cut_short_by_abort(&record, &link);
    }
    if strikes() >= suspicion::GUILTY {
        return life::cut_short(&record, Outcome::failure(CRASHED.into()));
    }
    let (mut wanted, most) = (0, inputs.limits.memory_bytes);
    loop {
        let admission = async {
            let trial = if strikes() > 0 { Some(host.memory.trial.lock().await) } else { None };
            (trial, host.memory.share(wanted).await, host.memory.starts.acquire().await)
        };
        let (trial, share, start) = tokio::select! {
            biased;
            admitted = admission => admitted,
            () = link.overdue() => return cut_short_by_abort(&record, &link),
        };
        let Ok((mut caught_up, end)) = spawn(&mut inputs, &record, &host, &link, share) else {
            return Outcome::failure(
                "The build's interpreter could not start: there is no thread for it.".into(),
            );
        };
        let is_slow = timeout(LONGEST_START, &mut caught_up).await.is_err();
        drop(start);
        if let Some(_trial) = trial.filter(|_| is_slow) {
            caught_up.await.ok();
        }
        match end.await {
            Ok(Ok(outcome)) => return outcome,
            // Twice as much, so that a build which keeps growing is replayed only a few times.
            Ok(Err(Halt::ShortOfMemory(bytes))) => wanted = (2 * bytes).min(most).max(bytes),
            Ok(Err(_)) => {
                wanted = 0;
                link.stirred().await;
            }
            Err(_) => return Outcome::failure("The build failed because of a bug in Bailey.".into()),
        }
    }
}

fn cut_short_by_abort(record: &Record, link: &Link) -> Outcome {
    let aborted =
        |(abort, _): &(Abort, _)| Outcome { result: abort.result, ..Outcome::failure(abort.reason.clone()) };
    life::cut_short(record, link.aborted().map_or_else(|| Outcome::failure("Aborted".into()), aborted))
}

type Life = (oneshot::Receiver<()>, oneshot::Receiver<Result<Outcome, Halt>>);

/// Leaves of the `inputs` only what the journal does not keep for the next interpreter.
fn spawn(
    inputs: &mut Inputs,
    record: &Record,
    host: &Arc<Host>,
    link: &Arc<Link>,
    share: Share,
) -> std::io::Result<Life> {
    let (parameters, secret_parameters) = (inputs.parameters.clone(), inputs.secret_parameters.clone());
    let inputs = std::mem::replace(inputs, Inputs { parameters, secret_parameters, ..Inputs::default() });
    let ((has_caught_up, caught_up), (sender, end)) = (oneshot::channel(), oneshot::channel());
    let means =
        Means { record: record.clone(), host: host.clone(), link: link.clone(), share, has_caught_up };
    thread::Builder::new()
        .name("interpreter".into())
        .spawn(move || sender.send(life::live(inputs, means)).is_ok())?;
    Ok((caught_up, end))
}
