//! Steps that wait for people or for the team's other builds: input, lock and job properties.

use bailey_api::{PendingInput, Problems, conditions};
use bailey_pipeline::{
    Concurrency, Console, HostResult, InputAnswer, InputRequest, JobProperties, LockRequest,
};
use serde_json::json;

use super::convert;
use super::host::ClusterHost;
use super::locks::Claim;
use crate::store::{Properties, in_words};
use crate::{parameters, pipelines};

/// Keeps a Build's status small.
const MAX_INPUT_BYTES: usize = 32 * 1024;
const MAX_PENDING_INPUTS: usize = 16;

impl ClusterHost {
    pub(super) async fn ask(&self, step: &str, request: InputRequest) -> HostResult<InputAnswer> {
        let input = PendingInput {
            id: request.name,
            message: conditions::trim(&request.message).into(),
            ok: request.ok,
            submitters: request.submitters,
            parameters: request.parameters.into_iter().map(convert::api_parameter).collect(),
        };
        if json!(input).to_string().len() > MAX_INPUT_BYTES
            || self.run.status().inputs.len() > MAX_PENDING_INPUTS
        {
            let size = MAX_INPUT_BYTES / 1024;
            return Err(format!(
                "a build may wait for {MAX_PENDING_INPUTS} inputs at once, of {size} KiB each"
            ));
        }
        self.inputs.insert(step.into(), input.id.clone());
        self.run.update(|status| {
            status.inputs.retain(|pending| pending.id != input.id);
            status.inputs.push(input.clone());
            status.message = Some(format!("Waiting for input: {}", input.message));
        });
        let _idle = self.controller.queue.idle(&self.run.id);
        let mut changes = self.run.watch();
        loop {
            let build = changes.borrow_and_update().clone();
            let answer = build.spec.answers.iter().find_map(|answer| {
                let by = answer.by.as_ref()?;
                (answer.input == input.id && input.may_be_answered_by(by)).then_some((answer, by))
            });
            if let Some((answer, by)) = answer {
                self.stop_asking(step);
                let values = parameters::texts(self.controller.passwords.open_answer(&build, answer)?);
                return Ok(InputAnswer { proceed: answer.proceed, submitter: by.user.clone(), values });
            }
            changes.changed().await.map_err(|error| error.to_string())?;
        }
    }

    pub(super) fn stop_asking(&self, step: &str) {
        if let Some((_, id)) = self.inputs.remove(step) {
            self.run.update(|status| {
                status.inputs.retain(|pending| pending.id != id);
                status.message =
                    status.inputs.first().map(|next| format!("Waiting for input: {}", next.message));
            });
        }
    }

    pub(super) async fn acquire(
        &self,
        step: &str,
        request: LockRequest,
        console: &Console,
    ) -> HostResult<bool> {
        let Self { controller, run, .. } = self;
        let claim = Claim { uid: run.uid.clone(), step: step.into(), build: run.id.to_string() };
        let holder = controller.locks.claim(&request.resource, &claim, request.newest_first);
        let holder = holder.map_err(in_words)?;
        if holder == claim {
            return Ok(true);
        }
        if request.skip_if_locked {
            controller.locks.release_step(&run.uid, step);
            return Ok(false);
        }
        let reason = format!("Waiting for lock '{}', which {} holds", request.resource, holder.build);
        self.idle_until(&reason, console, controller.locks.held(&request.resource, &claim)).await;
        Ok(true)
    }

    pub(super) async fn declare(&self, declared: JobProperties, console: &Console) -> HostResult<()> {
        let Self { controller, run, .. } = self;
        let Some(pipeline) = run.id.job.pipeline() else { return Ok(()) };
        let triggers = convert::triggers(declared.triggers);
        let mut problems = Problems::default();
        triggers.check(&mut problems, "triggers");
        problems.into_result().map_err(|problems| problems.to_string())?;
        let properties = Properties {
            parameters: declared.parameters.into_iter().map(convert::api_parameter).collect(),
            retention: convert::retention(declared.discarder),
            exclusive: declared.concurrency == Concurrency::Queue,
            triggers,
            quiet_period: declared.quiet_period,
            rate_limit: declared.rate_limit,
            skips_indexing: declared.skips_indexing,
        };
        let saved = controller.store.update_job(&run.id.job, |job| job.properties = properties);
        saved.map_err(in_words)?;
        pipelines::report_parameters(controller, pipeline).await;

        // The queue learns of this only now, so builds that it has let in already sort themselves out here.
        let older = controller.runs.before(&run.id);
        if declared.concurrency == Concurrency::AbortPrevious {
            older.iter().for_each(|older| older.supersede(run.id.number));
        }
        let takes_turns = declared.concurrency != Concurrency::Allow;
        for older in older.iter().filter(|older| takes_turns && controller.queue.has_let_in(&older.id)) {
            let mut build = older.watch();
            if build.borrow().result().is_none() {
                let finished = async { drop(build.wait_for(|build| build.result().is_some()).await) };
                self.idle_until(&format!("Waiting for {} to finish", older.id), console, finished).await;
            }
        }
        Ok(())
    }

    async fn idle_until(&self, reason: &str, console: &Console, over: impl Future<Output = ()>) {
        console.say(reason);
        self.run.waits_for(Some(&console.mask(reason)));
        let _idle = self.controller.queue.idle(&self.run.id);
        over.await;
        self.run.waits_for(None);
    }
}
