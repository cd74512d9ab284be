//! A wait during which a build lends out its place among the running.

use bailey_core::{Queue, Run};
use bailey_pipeline::Console;

pub async fn idle_until(
    queue: &Queue,
    run: &Run,
    reason: &str,
    console: &Console,
    over: impl Future<Output = ()>,
) {
    console.say(reason);
    run.waits_for(Some(&console.mask(reason)));
    let _idle = queue.idle(&run.id);
    over.await;
    run.waits_for(None);
}
