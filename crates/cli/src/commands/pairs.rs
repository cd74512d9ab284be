//! Arguments of the form NAME=VALUE.

/// Parses an argument of the form `NAME=VALUE`.
pub fn name_and_value(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}
