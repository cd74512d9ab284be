//! The variables that a script sees.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;

use crate::Settings;

pub type Variables = BTreeMap<OsString, OsString>;

/// The container's variables, without the agent's own.
fn inherited() -> Variables {
    std::env::vars_os().filter(|(name, _)| !Settings::owns(name)).collect()
}

pub fn describe() -> BTreeMap<String, String> {
    let text = |text: OsString| text.to_string_lossy().into_owned();
    inherited().into_iter().map(|(name, value)| (text(name), text(value))).collect()
}

pub fn for_script(changes: &[(String, String)], has_other_users: bool) -> io::Result<Variables> {
    let mut variables = inherited();
    for (name, value) in changes {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(io::Error::other(format!(
                "the variable {name:?} has a name or value that no process can take"
            )));
        }
        apply(&mut variables, name, value);
    }
    if has_other_users {
        // Git refuses a repository that another container's user checked out.
        let count = variables.get(&OsString::from("GIT_CONFIG_COUNT"));
        let count: u16 = count.and_then(|count| count.to_str()?.parse().ok()).unwrap_or_default();
        apply(&mut variables, &format!("GIT_CONFIG_KEY_{count}"), "safe.directory");
        apply(&mut variables, &format!("GIT_CONFIG_VALUE_{count}"), "*");
        apply(&mut variables, "GIT_CONFIG_COUNT", &count.saturating_add(1).to_string());
    }
    Ok(variables)
}

/// Jenkins's rules: names ignore case, an empty value removes, and `PATH+ANY` prepends to `PATH`.
fn apply(variables: &mut Variables, name: &str, value: &str) {
    let (name, prepend) = match name.split_once('+') {
        Some((base, _)) if !base.is_empty() => (OsString::from(base), true),
        _ => (OsString::from(name), false),
    };
    let other_case = variables.keys().find(|known| known.eq_ignore_ascii_case(&name));
    let name = other_case.filter(|_| !variables.contains_key(&name)).cloned().unwrap_or(name);
    match (value, prepend) {
        ("", true) => {}
        ("", false) => drop(variables.remove(&name)),
        _ => {
            let mut value = OsString::from(value);
            if let Some(rest) = variables.get(&name).filter(|_| prepend) {
                value.push(":");
                value.push(rest);
            }
            variables.insert(name, value);
        }
    }
}
