//! Steps that set a tool up for their block: its variables, and the files that they point to.

mod aws;
mod kubernetes;
mod maven;
mod maven_publishers;
mod sonarqube;

use crate::steps::Step;

pub const STEPS: &[Step] = &[aws::STEP, kubernetes::STEP, maven::STEP, sonarqube::STEP];
