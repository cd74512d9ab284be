//! A job's `config.xml` as a Pipeline's spec.

use bailey_api::{GitSource, Parameter, ParameterKind, PipelineSpec, Retention, Triggers, Upstream};

use crate::element::simple;
use crate::{Element, Unsupported};

/// Properties that change nothing about a build here, or that are a Team's concern and not a Pipeline's.
const IDLE_PROPERTIES: &[&str] = &[
    "AuthorizationMatrixProperty",
    "DisableResumeJobProperty",
    "DurabilityHintJobProperty",
    "FolderConfig",
    "FolderCredentialsProvider_-FolderCredentialsProperty",
    "FolderLibraries",
    "GitLabConnectionProperty",
    "GithubProjectProperty",
    "JiraProjectProperty",
    "KubernetesFolderProperty",
    "LeastLoadDisabledProperty",
    "PreserveStashesJobProperty",
    "ProjectNameProperty",
    "RebuildSettings",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pipeline,
    Multibranch,
    Freestyle,
    Maven,
    Folder,
    /// A folder that Jenkins fills with a multibranch project for each repository of an owner.
    Organization,
    Other,
}

impl Kind {
    pub fn of(config: &Element) -> Self {
        match config.kind() {
            "flow-definition" => Self::Pipeline,
            "WorkflowMultiBranchProject" => Self::Multibranch,
            "project" => Self::Freestyle,
            "maven2-moduleset" => Self::Maven,
            "Folder" => Self::Folder,
            "OrganizationFolder" => Self::Organization,
            _ => Self::Other,
        }
    }
}

#[derive(Debug, Default)]
pub struct Job {
    pub spec: PipelineSpec,
    /// Where the spec starts builds, or takes their input, otherwise than the job did.
    pub differences: Vec<String>,
    /// The lesser settings that the spec leaves out.
    pub omissions: Vec<String>,
}

impl Job {
    pub fn read(config: &Element) -> Result<Self, Unsupported> {
        let mut job = Self::default();
        job.spec.description = text(config, "description");
        job.spec.disabled = config.is_true("disabled");
        // Freestyle jobs and old pipelines have at their top what others have among their properties.
        job.spec.retention = retention(config.at("logRotator"));
        job.spec.disable_concurrent_builds = config.value("concurrentBuild") == Some("false");
        config.at("triggers").children.iter().for_each(|trigger| job.read_trigger(trigger));
        config.at("properties").children.iter().for_each(|property| job.read_property(property));
        if config.value("authToken").is_some() {
            job.differs("authToken is not supported; give the caller a token from `bailey token`");
        }
        match Kind::of(config) {
            Kind::Pipeline => job.read_definition(config.at("definition"))?,
            Kind::Multibranch => job.read_multibranch(config)?,
            Kind::Freestyle | Kind::Maven => job.translate(config)?,
            _ => return Err(Unsupported(format!("a {} has no Pipeline's form", config.title()))),
        }
        Ok(job)
    }

    pub(crate) fn differs(&mut self, how: impl Into<String>) {
        self.differences.push(how.into());
    }

    pub(crate) fn omits(&mut self, what: &str, setting: &Element) {
        self.omissions.push(format!("the {what} {} is left out", setting.title()));
    }

    fn read_definition(&mut self, definition: &Element) -> Result<(), Unsupported> {
        if definition.has("scm") {
            let path = definition.value("scriptPath").map(script_path);
            self.spec.git = Some(GitSource { path, ..self.read_git(definition.at("scm"))? });
        } else if definition.has("script") || definition.name.is_empty() {
            self.spec.script = Some(definition.at("script").text.clone());
        } else {
            return Err(Unsupported(format!("its Jenkinsfile comes from a {}", definition.title())));
        }
        Ok(())
    }

    fn read_property(&mut self, property: &Element) {
        match property.kind() {
            "ParametersDefinitionProperty" => {
                property.at("parameterDefinitions").children.iter().for_each(|it| self.read_parameter(it));
            }
            "PipelineTriggersJobProperty" => {
                property.at("triggers").children.iter().for_each(|it| self.read_trigger(it));
            }
            "DisableConcurrentBuildsJobProperty" => {
                self.spec.disable_concurrent_builds = true;
                if property.is_true("abortPrevious") {
                    self.omissions.push("abortPrevious is left out; ask for it in the Jenkinsfile".into());
                }
            }
            "BuildDiscarderProperty" => self.spec.retention = retention(property.at("strategy")),
            _ if is_idle(property) => {}
            _ => self.omits("property", property),
        }
    }

    fn read_parameter(&mut self, definition: &Element) {
        let name = definition.value("name").unwrap_or_default().to_owned();
        let kind = match definition.kind().trim_end_matches("ParameterDefinition") {
            "String" => ParameterKind::String,
            "Text" => ParameterKind::Text,
            "Boolean" => ParameterKind::Boolean,
            "Choice" => ParameterKind::Choice,
            "Password" => ParameterKind::Password,
            other => {
                self.differs(format!("parameter {name} is a {}; Bailey takes only text", definition.title()));
                if other.contains("Password") { ParameterKind::Password } else { ParameterKind::String }
            }
        };
        let choices = definition.at("choices").all("string").into_iter();
        self.spec.parameters.push(Parameter {
            name,
            kind,
            default: text(definition, "defaultValue"),
            choices: choices.filter(|_| kind == ParameterKind::Choice).map(|it| it.text.clone()).collect(),
            description: text(definition, "description"),
        });
    }

    fn read_trigger(&mut self, trigger: &Element) {
        let mut triggers = self.spec.triggers.take().unwrap_or_default();
        match trigger.kind() {
            "TimerTrigger" => triggers.cron = text(trigger, "spec"),
            "SCMTrigger" => triggers.poll_scm = Some(trigger.at("spec").text.clone()),
            "PeriodicFolderTrigger" => triggers.poll_scm = trigger.value("interval").and_then(schedule),
            "GitHubPushTrigger" | "GitLabPushTrigger" => triggers.push = true,
            "ReverseBuildTrigger" => {
                let names = trigger.at("upstreamProjects").text.split(',').map(str::trim);
                triggers.upstream = Some(Upstream {
                    pipelines: names.filter(|name| !name.is_empty()).map(Into::into).collect(),
                    threshold: serde_json::from_value(trigger.value("threshold/name").into()).ok(),
                });
            }
            _ => self.differs(format!("the trigger {} is not supported", trigger.title())),
        }
        self.spec.triggers = Some(triggers).filter(|triggers| *triggers != Triggers::default());
    }
}

/// Whether a Pipeline loses nothing by leaving out this property of its job or its folder.
pub fn is_idle(property: &Element) -> bool {
    match property.kind() {
        "ThrottleJobProperty" => !property.is_true("throttleEnabled"),
        "NoTriggerOrganizationFolderProperty" => property.value("branches") == Some(".*"),
        // Jenkins copies these into each repository's project.
        kind if kind.starts_with("OrganizationChild") => true,
        kind => IDLE_PROPERTIES.contains(&kind),
    }
}

/// Removes the triggers and options that a run copied from the Jenkinsfile. In a spec, they would overrule
/// every later edit of that file. Says whether a trigger was among them.
pub fn forget_declared(config: &mut Element) -> bool {
    let trackers = ["DeclarativeJobPropertyTrackerAction", "JobPropertyTrackerAction"];
    let classes = trackers.iter().flat_map(|tracker| config.at("actions").at(tracker).all("string"));
    let declared: Vec<_> = classes.map(|class| simple(&class.text).to_owned()).collect();
    let is_declared = |setting: &Element| declared.iter().any(|kind| kind == setting.kind());
    let count =
        |config: &Element| config.at("properties/PipelineTriggersJobProperty/triggers").children.len();
    let before = count(config);
    for properties in config.children.iter_mut().filter(|child| child.name == "properties") {
        // Parameters stay, so that the first build can be given them. The Jenkinsfile's beat the spec's.
        properties.children.retain(|it| !is_declared(it) || it.kind() == "ParametersDefinitionProperty");
        let lists = properties.children.iter_mut().flat_map(|property| &mut property.children);
        for triggers in lists.filter(|list| list.name == "triggers") {
            triggers.children.retain(|trigger| !is_declared(trigger));
        }
    }
    count(config) < before
}

pub(crate) fn script_path(path: &str) -> String {
    path.trim_start_matches("./").trim_start_matches('/').into()
}

/// Text in which spaces count.
fn text(parent: &Element, path: &str) -> Option<String> {
    Some(parent.at(path).text.clone()).filter(|text| !text.is_empty())
}

fn retention(rotator: &Element) -> Option<Retention> {
    let limit = |name, least| rotator.value(name)?.parse().ok().filter(|limit| *limit >= least);
    Some(Retention {
        builds: limit("numToKeep", 1),
        days: limit("daysToKeep", 1),
        artifact_builds: limit("artifactNumToKeep", 0),
        artifact_days: limit("artifactDaysToKeep", 0),
        remove_last_build: rotator.value("removeLastBuild").is_some_and(|value| value == "true"),
    })
    .filter(|retention| *retention != Retention::default())
}

fn schedule(interval_millis: &str) -> Option<String> {
    Some(match interval_millis.parse::<u64>().ok()? / 60_000 {
        0..2 => "* * * * *".into(),
        minutes @ 2..60 => format!("H/{minutes} * * * *"),
        60..120 => "H * * * *".into(),
        minutes @ 120..1440 => format!("H H/{} * * *", minutes / 60),
        _ => "H H * * *".into(),
    })
}
