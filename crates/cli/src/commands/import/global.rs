//! The settings of the whole of Jenkins: those that become the Team's, and those that jobs lose.

use bailey_config_xml::{Element, Reading, Setting};
use itertools::Itertools;

use super::change::try_change;
use super::loss::{Loss, Matters};
use super::plan::Plan;
use super::read::Jenkins;
use super::variables::{self, Variables};

/// The server's own workings and looks, and what other parts of the import read.
const HARMLESS: &[&str] = &[
    "authorizationStrategy",
    "buildsDir",
    "clouds",
    "crumbIssuer",
    "disableRememberMe",
    "disabledAdministrativeMonitors",
    "disabledAgentProtocols",
    "enabledAgentProtocols",
    "installState",
    "installStateName",
    "jdks",
    "label",
    "markupFormatter",
    "mode",
    "myViewsTabBar",
    "noUsageStatistics",
    "nodeRenameMigrationNeeded",
    "numExecutors",
    "primaryView",
    "projectNamingStrategy",
    "safeRestart",
    "securityRealm",
    "slaveAgentPort",
    "slaves",
    "systemMessage",
    "useSecurity",
    "version",
    "views",
    "viewsTabBar",
    "workspaceDir",
];

/// Steps that work by settings which are not imported, and what to do about each.
const STEPS_WITH_SETTINGS: [(&[&str], &str); 4] = [
    (&["mail", "emailext"], "Jenkins's mail settings are not imported; set smtp in team.yaml"),
    (&["slackSend"], "Jenkins's Slack settings are not imported; set slack in team.yaml"),
    (&["tool", "tools"], "Jenkins's tools are not imported; list them in the Executor's tools"),
    (&["withSonarQubeEnv"], "Jenkins's SonarQube servers are not imported; see docs/wrappers.md"),
];

/// A file of the home besides `config.xml` that can change builds, and is not imported.
pub struct OtherFile {
    pub name: &'static str,
    /// Of the settings that count, unless they are empty.
    paths: &'static [&'static str],
    matters: Matters,
    note: &'static str,
}

pub const OTHER_FILES: [OtherFile; 4] = [
    OtherFile {
        name: "hudson.tasks.Shell.xml",
        paths: &["shell"],
        matters: Matters::ToCallersOf(&["sh"]),
        note: "Jenkins ran scripts with a shell of its own choice; start them with a #! line",
    },
    OtherFile {
        name: "jenkins.model.GlobalBuildDiscarderConfiguration.xml",
        paths: &["configuredBuildDiscarders/SimpleGlobalBuildDiscarderStrategy"],
        matters: Matters::Always,
        note: "the global build discarder is not imported; set retention in team.yaml",
    },
    OtherFile {
        name: "jenkins.security.QueueItemAuthenticatorConfiguration.xml",
        paths: &["authenticators"],
        matters: Matters::Always,
        note: "Jenkins ran builds with the rights of a user; here any build can start any job",
    },
    OtherFile {
        name: "org.jenkinsci.plugins.docker.workflow.declarative.GlobalConfig.xml",
        paths: &["dockerLabel", "registry/url", "registry/credentialsId"],
        matters: Matters::ToCallersOf(&["docker", "dockerfile"]),
        note: "the default label and registry of docker agents are not imported; name them in the Jenkinsfile",
    },
];

impl Plan {
    pub fn take_global_settings(&mut self, jenkins: &Jenkins) {
        let reading = Reading::of(&jenkins.config);
        let root = reading.root();
        root.harmless(HARMLESS);
        // The default quiet period only gathers the events of a few seconds.
        root.usual(&[("quietPeriod", "5"), ("quietPeriod", "0"), ("scmCheckoutRetryCount", "0")]);
        root.items("nodeProperties").into_iter().for_each(accept_if_monitor);
        for property in root.items("globalNodeProperties") {
            match property.kind() {
                "EnvironmentVariablesNodeProperty" => self.take_variables(property.at("envVars").accept()),
                _ => accept_if_monitor(property),
            }
        }
        let unread = reading.unread().into_iter().map(|it| format!("in Jenkins's own config.xml, {it}"));
        for note in unread.chain(jenkins.gaps.iter().cloned()) {
            self.lose(Loss::new("", Matters::Always, note));
        }
        self.lose_templates(jenkins.config.at("clouds"));
        jenkins.agents.iter().for_each(|agent| self.lose_variables_of(agent));
        self.lose_other_settings(jenkins);
    }

    fn take_variables(&mut self, map: &Element) {
        let given = map.all("string").into_iter().map(|it| it.text.as_str()).tuples().collect_vec();
        let Variables { kept, lost } = variables::expand(&given);
        let mut notes =
            lost.into_iter().map(|(name, why)| (format!("the variable {name} {why}"), name)).collect_vec();
        for (name, value) in kept {
            let taken = try_change(&mut self.team, format_args!("the variable {name}"), |team| {
                team.spec.settings.env.insert(name.clone(), value);
            });
            notes.extend(taken.err().map(|note| (note, name)));
        }
        notes.into_iter().for_each(|(note, name)| self.lose(Loss::new("", Matters::ToReadersOf(name), note)));
    }

    fn lose_templates(&mut self, clouds: &Element) {
        for cloud in &clouds.children {
            for template in &cloud.at("templates").children {
                let names =
                    ["name", "label", "labelString"].into_iter().filter_map(|tag| template.value(tag));
                for name in names.flat_map(str::split_whitespace).unique() {
                    let note = format!(
                        "its agent {name} came from a template of a {}; make an Executor like it",
                        cloud.title()
                    );
                    self.losses.push(Loss::new("", Matters::ToUsersOfAgent(name.into()), note));
                }
            }
            if let Some(name) = cloud.value("defaultsProviderTemplate") {
                let note = format!("its pods no longer inherit from the template {name}");
                self.losses.push(Loss::new("", Matters::ToCallersOf(&["kubernetes", "podTemplate"]), note));
            }
        }
    }

    fn lose_variables_of(&mut self, agent: &Element) {
        let map = agent.at("nodeProperties/EnvironmentVariablesNodeProperty/envVars");
        let variables = map.all("string").into_iter().step_by(2).map(|it| it.text.as_str()).join(", ");
        let Some(name) = agent.value("name").filter(|_| !variables.is_empty()) else { return };
        let note = format!("the agent {name} set {variables}; set them in an Executor like it");
        let labels = agent.value("label").unwrap_or_default().split_whitespace().chain([name]).unique();
        let anyone = (agent.value("mode") != Some("EXCLUSIVE")).then_some(Matters::ToUsersOfAnyAgent);
        let users = labels.map(|label| Matters::ToUsersOfAgent(label.into())).chain(anyone);
        self.losses.extend(users.map(|matters| Loss::new("", matters, &note)));
    }

    fn lose_other_settings(&mut self, jenkins: &Jenkins) {
        self.losses.extend(
            STEPS_WITH_SETTINGS.map(|(steps, note)| Loss::new("", Matters::ToCallersOf(steps), note)),
        );
        for (OtherFile { paths, matters, note, .. }, config) in
            OTHER_FILES.into_iter().zip(&jenkins.other_files)
        {
            if paths.iter().any(|path| config.value(path).is_some() || !config.at(path).children.is_empty()) {
                self.lose(Loss::new("", matters, note));
            }
        }
    }

    pub fn take_plugin(&mut self, id: &str, version: &str) {
        self.change_team(format_args!("the plugin {id}"), |team| {
            team.spec.settings.jenkins.plugins.insert(id.into(), version.into());
        });
    }
}

fn accept_if_monitor(property: Setting) {
    if property.kind() == "DiskSpaceMonitorNodeProperty" {
        property.accept();
    }
}
