//! The settings that a run copied into its job from the Jenkinsfile.

use crate::Element;
use crate::element::simple;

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
    config.children.retain(|child| child.name != "quietPeriod" || !is_declared(child));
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
