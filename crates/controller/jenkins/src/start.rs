//! Has Jenkins start a Build's run, at most once.
//!
//! The request is written down before it is sent, and carries the Build's UID as a parameter. If the reply is
//! lost, the controller looks for that UID, and asks again only if the job has provably started no run since.

use std::path::PathBuf;
use std::time::Duration;

use bailey_api::jenkins::BUILD_PARAMETER;
use bailey_api::{Abort, BuildResult, Parameter, Pipeline, parameter, script};
use bailey_config_xml::write::script_definition;
use bailey_core::{Ending, JobId, Source, recorded, texts};
use bailey_record::files;
use bailey_store::{backup, in_words};
use futures::FutureExt;
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::client::{self, Error, found, save};
use super::job_xml::Job;
use super::mirror::Mirror;
use super::{groovy, jobs, parameters, revision};

const POLL: Duration = Duration::from_millis(300);
const QUEUE_POLL: Duration = Duration::from_secs(1);
/// A request can be on its way inside Jenkins, in neither the queue nor the job, but not for this many looks.
const MAX_MISSES: u32 = 15;

/// What the controller has asked of Jenkins, as the build's folder keeps it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    /// The lowest number that the run can get.
    first_number: i64,
    /// From Jenkins's reply.
    queue_id: Option<i64>,
    /// The run's number, once it has read its Jenkinsfile.
    number: Option<i64>,
}

enum Whereabouts {
    Queued(Entry),
    Started(Entry),
    Cancelled,
    /// Not found, among this many runs that have started since.
    Missing(i64),
}

/// An item of the queue, or a run.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    id: Value,
    why: Option<String>,
    task: Value,
    number: i64,
    building: bool,
    in_progress: bool,
    actions: Vec<Value>,
}

impl Entry {
    fn is_marked(&self, uid: &str) -> bool {
        self.parameters().any(|parameter| parameter["name"] == BUILD_PARAMETER && parameter["value"] == uid)
    }

    fn parameters(&self) -> impl Iterator<Item = &Value> {
        self.actions.iter().filter_map(|action| action["parameters"].as_array()).flatten()
    }
}

impl Mirror<'_> {
    /// Gives the run's number in Jenkins.
    pub async fn start(&self) -> Result<i64, Ending> {
        let mut misses = 0;
        loop {
            let request =
                files::read(&self.request_file()).map_err(|error| Ending::failure(in_words(error)))?;
            let step = match request.flatten() {
                Some(Request { number: Some(number), .. }) => return Ok(number),
                Some(request) => self.track(request, &mut misses).await.map_err(as_passing),
                None => {
                    tokio::select! {
                        biased;
                        abort = self.run.aborted() => return Err(abort.into()),
                        ready = self.wait_until_due() => ready?,
                    }
                    misses = 0;
                    self.ask().await.map(|()| None)
                }
            };
            match step {
                Ok(None) => {}
                Ok(Some(ending)) => return Err(ending),
                Err(error @ Error::Away(_)) => {
                    self.run.waits_for(Some(&format!("Waiting: {error}")));
                    sleep(QUEUE_POLL).await;
                }
                Err(error) => return Err(Ending::failure(error.to_string())),
            }
        }
    }

    /// Earlier builds of the job take their numbers first, and Jenkins gets the latest credentials.
    async fn wait_until_due(&self) -> Result<(), Ending> {
        // A restore replaces Jenkins's jobs, and this run would go with them.
        while backup::is_restoring(&self.jobs.jobs.store) {
            self.run
                .waits_for(Some("Waiting for a restore; if it was interrupted, run `bailey restore` again"));
            sleep(QUEUE_POLL).await;
        }
        let earlier = self.jobs.runs.before(&self.run.id);
        while !earlier.iter().all(|it| self.jenkins.begun.contains(&it.uid) || it.build().result().is_some())
        {
            self.run.waits_for(Some("Waiting for an earlier build to start in Jenkins"));
            sleep(POLL).await;
        }
        let (now, mut reports) = (Instant::now(), self.jenkins.report.subscribe());
        self.jenkins.reconfigure.notify_one();
        loop {
            let _ = reports.changed().await;
            let report = reports.borrow_and_update().clone();
            match (report.veto, report.problem) {
                _ if report.began < Some(now) => {}
                (Some(veto), _) => return Err(Ending::failure(veto)),
                (None, Some((_, problem))) if !report.is_current => {
                    self.run.waits_for(Some(&format!("Waiting: {problem}")))
                }
                _ => return Ok(()),
            }
        }
    }

    async fn ask(&self) -> client::Result<()> {
        let _writing = self.jenkins.writing.lock().await;
        let job = self.job();
        if let Some(Parameter { name, .. }) =
            job.parameters.iter().find(|it| parameters::is_reserved(&it.name))
        {
            return Err(Error::Unfit(format!("Bailey itself sets {name} in Jenkins; rename that parameter")));
        }
        jobs::write(self.jenkins, &job).await?;
        let first_number = self.next_number().await?.max(self.run.id.number);
        let request = Request { first_number, ..Default::default() };
        self.note(Some(request))?;

        let values =
            texts(self.given.clone()).into_iter().chain([(BUILD_PARAMETER.into(), self.run.uid.clone())]);
        let mut fields = Vec::from_iter(values.map(|(name, text)| (format!("value.{name}"), text)));
        fields.extend([("job".into(), job.name), ("number".into(), first_number.to_string())]);
        let refspec = self.source.checkout.as_ref().and_then(|own| revision::refspec(&own.head));
        fields.extend(refspec.map(|refspec| ("refspec".into(), refspec)));
        let queue_id = groovy::start(&self.jenkins.client, &fields).await?;
        self.note(queue_id.map(|_| Request { queue_id, ..request }))?;
        queue_id.map(drop).ok_or(Error::Away("a running build is changing the job".into()))
    }

    /// The job as this build needs it.
    fn job(&self) -> Job {
        let Source { script, file_name, checkout, .. } = self.source;
        let definition = match checkout {
            None => script_definition(script),
            Some(it) => {
                revision::definition(&it.url, it.credentials_id.as_deref(), &it.head.reference, file_name)
            }
        };
        let pipeline = self.jobs.jobs.pipeline_of(&self.run.id.job);
        let job = self.jobs.job_of(pipeline.as_deref(), definition);
        let known = pipeline.as_deref().map(Pipeline::declared_parameters).unwrap_or_default();
        let declared = parameter::with_spec(script::parameters(script), &known);
        let parameters = parameters::definitions(declared, &self.run.build().spec, self.given);
        Job { name: self.job.clone(), parameters, disabled: false, ..job }
    }

    /// Takes one look at what became of a request. Gives the build's ending, if that is it.
    async fn track(&self, request: Request, misses: &mut u32) -> client::Result<Option<Ending>> {
        let (client, abort) = (&self.jenkins.client, self.run.aborted().now_or_never());
        let whereabouts = self.locate(request).await?;
        *misses = if matches!(whereabouts, Whereabouts::Missing(_)) { *misses + 1 } else { 0 };
        match whereabouts {
            // Until then it may not have read its script, which the next build would replace.
            Whereabouts::Started(run) if run.in_progress || !run.building || abort.is_some() => {
                let build = (self.passwords, &self.run.build().spec, self.given);
                let values = parameters::recorded(run.parameters(), &self.job().parameters, build);
                self.run.update(|status| recorded::extend(&mut status.parameters, values));
                if self.run.id.job == JobId::OneOff {
                    // Or the script's triggers would run it again.
                    client.act(&format!("job/{}/disable", self.job)).await?;
                }
                return self.note(Some(Request { number: Some(run.number), ..request })).map(|()| None);
            }
            Whereabouts::Started(_) => self.run.waits_for(None),
            Whereabouts::Queued(item) if abort.is_some() => {
                self.note(Some(Request { queue_id: item.id.as_i64(), ..request }))?;
                // A refusal means that the run has just started, as the next look will show.
                let _ = client.act(&format!("queue/cancelItem?id={}", item.id)).await;
            }
            Whereabouts::Queued(item) => {
                self.run.waits_for(Some(&format!("In Jenkins's queue: {}", item.why.unwrap_or_default())));
                sleep(QUEUE_POLL - POLL).await;
            }
            Whereabouts::Cancelled => {
                let in_jenkins =
                    Abort { result: BuildResult::Aborted, reason: "Cancelled in Jenkins".into() };
                return Ok(Some(abort.unwrap_or(in_jenkins).into()));
            }
            Whereabouts::Missing(_) if *misses < MAX_MISSES => {}
            Whereabouts::Missing(..=0) if request.queue_id.is_none() => self.note(None)?,
            Whereabouts::Missing(_) => {
                let reason =
                    "Jenkins no longer has the run that was asked for, and it may have run; start it again";
                return Ok(Some(abort.map_or_else(|| Ending::failure(reason.into()), Ending::from)));
            }
        }
        sleep(POLL).await;
        Ok(None)
    }

    /// Looks in the queue first, as that is where a run comes from.
    async fn locate(&self, request: Request) -> client::Result<Whereabouts> {
        const MARKER: &str = "actions[parameters[name,value]]";
        let client = &self.jenkins.client;
        let queue: Vec<Entry> = client.field("queue/", &format!("items[id,why,task[name],{MARKER}]")).await?;
        let mut items = queue.into_iter().filter(|item| item.task["name"] == *self.job);
        if let Some(item) = items.find(|item| item.is_marked(&self.run.uid)) {
            return Ok(Whereabouts::Queued(item));
        }
        let newer_runs = self.next_number().await? - request.first_number;
        // One to spare, for a run that starts between the two requests.
        let tree = format!("allBuilds[number,building,inProgress,{MARKER}]{{0,{}}}", newer_runs.max(0) + 1);
        let runs: Vec<Entry> = client.field(&format!("job/{}/", self.job), &tree).await?;
        if let Some(run) = runs.into_iter().rfind(|run| run.is_marked(&self.run.uid)) {
            return Ok(Whereabouts::Started(run));
        }
        // Jenkins remembers an item for five minutes after it has left the queue.
        let Some(id) = request.queue_id else { return Ok(Whereabouts::Missing(newer_runs)) };
        match found(client.field(&format!("queue/item/{id}/"), "cancelled").await)? {
            Some(Value::Bool(true)) => Ok(Whereabouts::Cancelled),
            _ => Ok(Whereabouts::Missing(newer_runs)),
        }
    }

    async fn next_number(&self) -> client::Result<i64> {
        self.jenkins.client.field(&format!("job/{}/", self.job), "nextBuildNumber").await
    }

    fn request_file(&self) -> PathBuf {
        self.record.dir().join("jenkins.json")
    }

    fn note(&self, request: Option<Request>) -> client::Result<()> {
        save(&self.request_file(), &request)
    }
}

/// A run that Jenkins has accepted goes on whatever Jenkins answers, unless its job is gone.
fn as_passing(error: Error) -> Error {
    match &error {
        Error::Refused { status: StatusCode::NOT_FOUND, path, .. } if path.starts_with("/job/") => error,
        Error::Away(_) | Error::Unsaved(_) => error,
        Error::Refused { .. } | Error::Unfit(_) => Error::Away(error.to_string()),
    }
}
