//! `scm`: the repository that the Jenkinsfile came from, in the shape of Jenkins's `GitSCM`.

use std::rc::Rc;

use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Map, Native, Value};

/// The class of `scm.branches[0]`, which stands for the very commit that the build was started for.
pub const BUILD_BRANCH: &str = "BranchSpec";

/// An object that is nothing but its fields, each with a getter.
pub struct Bean {
    pub class: &'static str,
    pub fields: Map,
}

pub fn scm(cx: &mut Context) -> Result<Value> {
    let inputs = cx.inputs();
    let scm = inputs.scm.as_ref().ok_or_else(|| {
        Error::failure(
            "‘checkout scm’ is only available when the Jenkinsfile comes from Git. Use the git step.",
        )
    })?;
    let branch = bean(BUILD_BRANCH, [("name", (&scm.branch).into())]);
    let remote = [
        ("url", (&scm.url).into()),
        ("name", "origin".into()),
        ("refspec", Value::Null),
        ("credentialsId", scm.credentials_id.as_ref().into()),
    ];
    Ok(bean(
        "GitSCM",
        [
            ("branches", vec![branch].into()),
            ("userRemoteConfigs", vec![bean("UserRemoteConfig", remote)].into()),
            ("extensions", Vec::new().into()),
            ("submoduleCfg", Vec::new().into()),
            ("doGenerateSubmoduleConfigurations", false.into()),
            ("gitTool", Value::Null),
            ("browser", Value::Null),
        ],
    ))
}

fn bean<const N: usize>(class: &'static str, fields: [(&str, Value); N]) -> Value {
    Value::native(Bean { class, fields: fields.into_iter().collect() })
}

impl Native for Bean {
    fn class_name(&self) -> &str {
        self.class
    }

    fn text(&self) -> String {
        let name = self.fields.get("url").or_else(|| self.fields.get("name"));
        name.map_or_else(|| self.class.into(), |name| name.to_string())
    }

    fn call(self: Rc<Self>, _: &mut Context, args: Args) -> Option<Result<Value>> {
        let (initial, rest) = args.name.strip_prefix("get")?.split_at_checked(1)?;
        self.fields.get((initial.to_lowercase() + rest).as_str()).map(Ok)
    }
}
