//! Why a build was started, and why it was interrupted, as Jenkins's classes.

use std::rc::Rc;

use super::bean;
use crate::Cause;
use crate::error::Result;
use crate::runtime::Context;
use crate::value::{Native, Text, Value};

/// A class's name without its package, or the class around it.
pub fn simple_name(class: &str) -> &str {
    class.rsplit(['.', '$']).next().unwrap_or(class)
}

/// `currentBuild.getBuildCauses(class)`. A subclass does not count.
pub fn build_causes(causes: &[Cause], class: Option<&str>) -> Value {
    let is_wanted = |cause: &&Cause| class.is_none_or(|class| class == cause.class());
    causes.iter().filter(is_wanted).map(|cause| Value::from(&cause.to_jenkins())).collect()
}

/// How each kind of interruption starts its message, and its class. The controller's reach a build only as words.
const INTERRUPTIONS: &[(&str, &str)] = &[
    ("Timeout has been", "org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout"),
    ("Timed out after", "org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout"),
    ("Rejected by ", "org.jenkinsci.plugins.workflow.support.steps.input.Rejection"),
    ("Aborted by ", "jenkins.model.CauseOfInterruption$UserInterruption"),
    ("Failed in branch ", "org.jenkinsci.plugins.workflow.cps.steps.ParallelStep$FailFastCause"),
    ("Superseded by ", "org.jenkinsci.plugins.pipeline.milestone.CancelledCause"),
    ("Build ", "org.jenkinsci.plugins.workflow.support.steps.build.DownstreamFailureCause"),
];

/// The one item of a `FlowInterruptedException`'s `causes`.
pub fn cause_of_interruption(message: &str) -> Value {
    let known = INTERRUPTIONS.iter().find(|(start, _)| message.starts_with(start));
    let class = known.map_or("jenkins.model.CauseOfInterruption", |(_, class)| class);
    Value::native(CauseOfInterruption { class, message: message.into() })
}

struct CauseOfInterruption {
    class: &'static str,
    message: Text,
}

impl Native for CauseOfInterruption {
    fn class_name(&self) -> &str {
        simple_name(self.class)
    }

    fn text(&self) -> String {
        self.class.into()
    }

    fn is_instance(&self, class: &str) -> bool {
        [self.class_name(), "CauseOfInterruption"].contains(&simple_name(class))
    }

    fn property(self: Rc<Self>, _: &mut Context, name: &str) -> Option<Result<Value>> {
        // Jenkinsfiles tell a person's refusal from a time-out by this user.
        let person =
            ["Rejected by ", "Aborted by "].iter().find_map(|start| self.message.strip_prefix(start));
        let user = Value::from(person.unwrap_or("SYSTEM"));
        Some(Ok(match name {
            "shortDescription" => self.message.clone().into(),
            "user" => bean("User", ["id", "displayName", "fullName"].map(|key| (key, user.clone()))),
            "userId" => user,
            _ => return None,
        }))
    }
}
