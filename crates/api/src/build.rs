//! Build: one run of a Jenkinsfile.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::api::Patch;
use kube::{CustomResource, KubeSchema, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::conditions::Condition;
use crate::names::annotation;
use crate::validation::{is_dns_subdomain, is_variable_name};
use crate::{
    BuildResult, Identity, Parameter, ParameterValue, Problems, Replay, Restart, Validate, rerun, script,
    sealing, starters,
};

const MAX_PARAMETER_BYTES: usize = 128 * 1024;
const MAX_ANSWERS: usize = 256;

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "bailey.ci", version = "v1alpha1", kind = "Build", namespaced, status = "BuildStatus")]
#[kube(
    doc = "One run of a Pipeline, or of a one-off script.",
    category = "bailey",
    selectable = ".spec.pipeline"
)]
#[kube(printcolumn(name = "Pipeline", type_ = "string", json_path = ".spec.pipeline"))]
#[kube(printcolumn(name = "Branch", type_ = "string", json_path = ".spec.branch"))]
#[kube(printcolumn(name = "Number", type_ = "integer", json_path = ".status.number"))]
#[kube(printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"))]
#[kube(printcolumn(name = "Result", type_ = "string", json_path = ".status.result"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(printcolumn(name = "Message", type_ = "string", json_path = ".status.message"))]
#[serde(rename_all = "camelCase")]
pub struct BuildSpec {
    /// The Pipeline to run. Set this or `script`, or neither to restart or replay a one-off build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    /// For a multibranch Pipeline: a name from its `status.branches`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// A Jenkinsfile to run once. Only job admins may set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// Runs an earlier build again from one of its stages, with its commits, Jenkinsfile, libraries and parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart: Option<Restart>,
    /// Runs an earlier build again with edits, and posts no commit status. Only job admins may set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// Values for declared parameters. The webhook seals a password, so that only the controller can read it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// Set it to stop the build. It cannot be unset.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abort: bool,
    /// Answers to the build's inputs. They can only be added to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
}

/// An answer to an `input` step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    /// The id of the input, from `status.inputs`.
    pub input: String,
    /// True lets the build go on; false aborts it.
    pub proceed: bool,
    /// Values for the input's parameters. The webhook seals a password.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// Who answered. The webhook stamps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Identity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct BuildStatus {
    /// Counts up within the Pipeline and never repeats. One-off scripts share one count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<i64>,
    /// How far the build has come.
    #[serde(default)]
    pub phase: BuildPhase,
    /// The result, once the build has finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<BuildResult>,
    /// What the build waits for, or why it did not succeed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The executors used, such as `Executor/maven`, `ClusterExecutor/default` or `Fallback`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub executors: Vec<String>,
    /// The commit that the Jenkinsfile was read from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Every parameter that the build runs with, defaults included.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<ParameterValue>,
    /// The inputs that wait for an answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<PendingInput>,
    /// The name that the Jenkinsfile gave the build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// The description that the Jenkinsfile gave the build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// When the build left the queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    /// When the build finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion_time: Option<Time>,
    /// `Finished` turns true with any result; `Succeeded` then says whether it is SUCCESS.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[x_kube(merge_strategy = ListMerge::Map(vec!["type".into()]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum BuildPhase {
    #[default]
    Queued,
    Running,
    Finished,
}

/// An `input` step that waits for an answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PendingInput {
    /// What to put in the answer's `input`. It is unique within the build.
    pub id: String,
    /// The question.
    pub message: String,
    /// The caption for proceeding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ok: Option<String>,
    /// The users and groups that may answer. If empty, anyone who may start builds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub submitters: Vec<String>,
    /// The values that it asks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
}

impl PendingInput {
    pub fn may_be_answered_by(&self, who: &Identity) -> bool {
        self.submitters.is_empty()
            || self.submitters.iter().any(|name| *name == who.user || who.groups.contains(name))
    }
}

/// What made the controller create a Build. It is stamped on the Build, and its `Cause` follows from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum Origin {
    /// Another build, which is itself `depth` builds away from a person or a trigger.
    Upstream {
        pipeline: String,
        number: i64,
        depth: u32,
    },
    Timer,
    /// A hook or a poll found this commit, which is the one to build.
    Commit {
        commit: String,
    },
    /// A branch, tag or pull request was found for the first time, at this commit.
    Discovery {
        commit: String,
    },
}

impl Origin {
    pub fn commit(&self) -> Option<&str> {
        match self {
            Self::Commit { commit } | Self::Discovery { commit } => Some(commit),
            Self::Upstream { .. } | Self::Timer => None,
        }
    }
}

impl Build {
    pub fn number(&self) -> Option<i64> {
        self.status.as_ref()?.number
    }

    pub fn result(&self) -> Option<BuildResult> {
        self.status.as_ref()?.result
    }

    pub fn start_time(&self) -> Option<Timestamp> {
        Some(self.status.as_ref()?.start_time.as_ref()?.0)
    }

    pub fn is_queued(&self) -> bool {
        self.status.as_ref().is_none_or(|status| status.phase == BuildPhase::Queued)
    }

    /// The inputs that it waits for.
    pub fn inputs(&self) -> &[PendingInput] {
        self.status.as_ref().map_or(&[], |status| &status.inputs)
    }

    /// The first answer to one of those, from someone who may give it.
    pub fn answer_to(&self, id: &str) -> Option<&Answer> {
        let input = self.inputs().iter().find(|input| input.id == id)?;
        let counts = |answer: &&Answer| answer.by.as_ref().is_some_and(|by| input.may_be_answered_by(by));
        self.spec.answers.iter().filter(|answer| answer.input == id).find(counts)
    }

    pub fn submitted_by(&self) -> Option<&str> {
        self.annotations().get(annotation::SUBMITTED_BY).map(String::as_str)
    }

    /// The person behind it, also through a chain of `build` steps.
    pub fn submitter(&self) -> Identity {
        let groups =
            self.annotations().get(annotation::SUBMITTER_GROUPS).and_then(|it| serde_json::from_str(it).ok());
        Identity { user: self.submitted_by().unwrap_or_default().into(), groups: groups.unwrap_or_default() }
    }

    /// Only the controller may name a submitter.
    pub fn set_submitter(&mut self, who: &Identity) {
        let groups =
            starters::stamp_of_groups(who).map(|groups| (annotation::SUBMITTER_GROUPS.into(), groups));
        self.annotations_mut()
            .extend(groups.into_iter().chain([(annotation::SUBMITTED_BY.into(), who.user.clone())]));
    }

    pub fn aborted_by(&self) -> Option<&str> {
        self.annotations().get(annotation::ABORTED_BY).map(String::as_str)
    }

    /// Who or what started the build, to follow "Started by".
    pub fn started_by(&self) -> String {
        match self.origin() {
            Some(Origin::Upstream { pipeline, number, .. }) => format!("upstream build {pipeline} #{number}"),
            Some(Origin::Timer) => "timer".into(),
            Some(Origin::Commit { .. }) => "a new commit".into(),
            Some(Origin::Discovery { .. }) => "branch indexing".into(),
            None => self.submitted_by().unwrap_or("an unknown user").into(),
        }
    }

    /// Adds an answer without rewriting the earlier ones, which may have fields of a newer release.
    pub fn patch_to_answer(&self, answer: &Answer) -> serde_json::Result<Patch<Value>> {
        if self.spec.answers.is_empty() {
            // The webhook refuses this if it would drop an answer that has come in meanwhile.
            return Ok(Patch::Merge(json!({"spec": {"answers": [answer]}})));
        }
        serde_json::from_value(json!([{"op": "add", "path": "/spec/answers/-", "value": answer}]))
            .map(Patch::Json)
    }

    pub fn origin(&self) -> Option<Origin> {
        serde_json::from_str(self.annotations().get(annotation::CAUSE)?).ok()
    }
}

impl Validate for Build {
    fn check(&self, problems: &mut Problems) {
        let spec = &self.spec;
        match (&spec.pipeline, &spec.script) {
            (Some(name), None) => {
                problems.require(is_dns_subdomain(name), "spec.pipeline", "is not a Pipeline's name")
            }
            (None, Some(text)) => script::check(problems, "spec.script", text),
            _ if spec.repeats().is_some() => {}
            _ => problems.add("spec", "needs exactly one of pipeline and script"),
        }
        rerun::check(problems, spec);
        if let Some(branch) = &spec.branch {
            let fits = spec.pipeline.is_some() && crate::git::is_revision(branch);
            problems.require(
                fits,
                "spec.branch",
                "must name a branch of the multibranch Pipeline in spec.pipeline",
            );
        }
        check_values(problems, "spec.parameters", &spec.parameters);
        problems.require(
            spec.answers.len() <= MAX_ANSWERS,
            "spec.answers",
            format_args!("has more than the limit of {MAX_ANSWERS}"),
        );
        for (index, answer) in spec.answers.iter().enumerate() {
            check_values(problems, &format!("spec.answers[{index}].parameters"), &answer.parameters);
        }
    }
}

/// Values become environment variables, which limits them.
fn check_values(problems: &mut Problems, field: &str, values: &BTreeMap<String, String>) {
    for (name, value) in values {
        problems.require(is_variable_name(name), field, format_args!("{name:?} is not a variable name"));
        problems.require(
            !value.contains('\0'),
            format_args!("{field}.{name}"),
            "must not hold a NUL character",
        );
    }
    // A sealed value is in Base64.
    let length = |value: &str| if sealing::is_sealed(value) { value.len() / 4 * 3 } else { value.len() };
    let size: usize = values.iter().map(|(name, value)| name.len() + length(value)).sum();
    problems.require(
        size < MAX_PARAMETER_BYTES,
        field,
        format_args!("is over the limit of {} KiB; keep large data in Git", MAX_PARAMETER_BYTES / 1024),
    );
}
