//! Starts or resumes a build, and sees it to its end.

use std::mem::take;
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
pub fn run(
    inputs: Inputs,
    record: Record,
    host: impl Into<Host>,
    abort: impl Future<Output = Abort>,
) -> impl Future<Output = Outcome> {
    // Outside the future, which would keep room for them for as long as the build waits.
    let (inputs, host) = (Box::new(inputs), Arc::new(host.into()));
    async move {
        let (link, grace) = (Arc::<Link>::default(), inputs.limits.abort_grace);
        tokio::select! {
            biased;
            never = link.drive(abort, grace) => match never {},
            outcome = lives(inputs, &record, &host, &link) => outcome,
        }
    }
}

/// Gives the build an interpreter whenever it has something to do. In between it has no thread and no values.
async fn lives(inputs: Box<Inputs>, record: &Record, host: &Arc<Host>, link: &Arc<Link>) -> Outcome {
    match suspicion::strikes(record.dir()) {
        1.. if link.aborted().is_some() => return cut_short_by_abort(record, link),
        suspicion::GUILTY.. => return life::cut_short(record, Outcome::failure(CRASHED.into())),
        _ => {}
    }
    // The journal has the rest for later interpreters.
    let (parameters, secret_parameters) = (inputs.parameters.clone(), inputs.secret_parameters.clone());
    let later = || {
        let (parameters, secret_parameters) = (parameters.clone(), secret_parameters.clone());
        Box::new(Inputs { parameters, secret_parameters, ..Inputs::default() })
    };
    let (most, mut first, mut wanted) = (inputs.limits.memory_bytes, Some(inputs), 0);
    loop {
        let inputs = first.take().unwrap_or_else(later);
        let life = Box::pin(one_life(inputs, host.memory.share(take(&mut wanted), most), record, host, link));
        match life.await {
            Ok(outcome) => return outcome,
            Err(Halt::ShortOfMemory(bytes)) if bytes > 0 => wanted = bytes,
            Err(Halt::Asleep { is_resting: true }) => tokio::select! {
                biased;
                () = link.stirred() => {}
                never = host.job.rest(link.timers.next()) => match never {},
            },
            Err(_) => link.stirred().await,
        }
    }
}

/// Waits for its share, and runs an interpreter until the build ends or gives them up.
async fn one_life(
    inputs: Box<Inputs>,
    share: impl Future<Output = Share>,
    record: &Record,
    host: &Arc<Host>,
    link: &Arc<Link>,
) -> Result<Outcome, Halt> {
    let admission = async {
        let is_suspect = suspicion::strikes(record.dir()) > 0;
        let trial = if is_suspect { Some(host.memory.trial.lock().await) } else { None };
        (trial, share.await, host.memory.starts.acquire().await)
    };
    let (trial, share, start) = tokio::select! {
        biased;
        admitted = admission => admitted,
        () = link.overdue() => return Ok(cut_short_by_abort(record, link)),
    };
    let ((has_caught_up, mut caught_up), (sender, end)) = (oneshot::channel(), oneshot::channel());
    let means =
        Means { record: record.clone(), host: host.clone(), link: link.clone(), share, has_caught_up };
    let interpreter = move || sender.send(life::live(*inputs, means)).is_ok();
    if thread::Builder::new().name("interpreter".into()).spawn(interpreter).is_err() {
        return Ok(Outcome::failure(
            "The build's interpreter could not start: there is no thread for it.".into(),
        ));
    }
    let is_slow = timeout(LONGEST_START, &mut caught_up).await.is_err();
    drop(start);
    if let Some(_trial) = trial.filter(|_| is_slow) {
        caught_up.await.ok();
    }
    end.await.unwrap_or_else(|_| Ok(Outcome::failure("The build failed because of a bug in Bailey.".into())))
}

fn cut_short_by_abort(record: &Record, link: &Link) -> Outcome {
    let aborted =
        |(abort, _): &(Abort, _)| Outcome { result: abort.result, ..Outcome::failure(abort.reason.clone()) };
    life::cut_short(record, link.aborted().map_or_else(|| Outcome::failure("Aborted".into()), aborted))
}
