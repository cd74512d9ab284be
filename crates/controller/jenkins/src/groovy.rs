//! What the controller has Jenkins's script console do.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::client::{self, Client};

/// A literal holds under 64 KiB. A multiple of three, so that the pieces' Base64 can be joined.
const LITERAL_BYTES: usize = 30_000;

/// Replaces Jenkins's configuration, or gives JCasC's objection.
pub async fn reload(client: &Client, yaml: &str) -> client::Result<Option<String>> {
    Ok(objection(&run(client, reload_script(yaml)).await?))
}

/// Moves a job's numbering on. A Pipeline's name needs no quoting.
pub async fn skip_numbers(client: &Client, job: &str, next: i64) -> client::Result<()> {
    let script = format!("jenkins.model.Jenkins.get().getItem('{job}').updateNextBuildNumber({next})");
    run(client, script).await.map(drop)
}

/// Gives the script's output. One that throws is answered with 200 too, and a stack trace.
async fn run(client: &Client, script: String) -> client::Result<String> {
    Ok(client::send(client.post("scriptText").form(&[("script", script)])).await?.text().await?)
}

fn reload_script(yaml: &str) -> String {
    let literals = yaml.as_bytes().chunks(LITERAL_BYTES).map(|it| BASE64_STANDARD.encode(it)).join("', '");
    include_str!("reload.groovy").replace("@BASE64@", &literals)
}

fn objection(output: &str) -> Option<String> {
    match output.trim().strip_prefix("Result: ") {
        Some("applied") => None,
        Some(reason) => Some(reason.into()),
        None => Some(format!("the reload failed: {}", output.trim().lines().next().unwrap_or_default())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_travels_in_literals_that_groovy_takes() {
        let yaml = "größe: '${a}'\n".repeat(10_000);
        let script = reload_script(&yaml);
        let list = script.split_once("['").unwrap().1.split_once("']").unwrap().0;
        assert!(list.split("', '").all(|literal| literal.len() < 65_535));
        assert_eq!(BASE64_STANDARD.decode(list.replace("', '", "")).unwrap(), yaml.as_bytes());
    }

    #[test]
    fn only_the_scripts_own_word_is_success() {
        assert_eq!(objection("Result: applied\n"), None);
        assert_eq!(objection("Result: No such key\n").unwrap(), "No such key");
        assert_eq!(objection("a.Error: b\n\tat c\n").unwrap(), "the reload failed: a.Error: b");
    }
}
