//! The parts of SARIF 2.1 that are read. All else is passed over as it streams by.

use std::cell::Cell;
use std::io::Read;

use serde::{Deserialize, Deserializer, de};

use crate::{Error, Result};

const MAX_BYTES: u64 = 128 << 20;
const MAX_ITEMS: usize = 500_000;

thread_local! {
    /// How many more items the lists may have, all together. A derived `Deserialize` can be handed nothing.
    static ROOM: Cell<usize> = const { Cell::new(0) };
}

pub fn parse(text: impl Read) -> Result<Sarif> {
    ROOM.set(MAX_ITEMS);
    let mut text = text.take(MAX_BYTES);
    let parsed = serde_json::from_reader(&mut text);
    if text.limit() == 0 || ROOM.get() == 0 {
        return Err(Error::TooLarge("128 MiB or 500,000 results, places and rules for one SARIF file"));
    }
    parsed.map_err(|error| {
        let problem = if error.is_data() { "it does not follow the schema" } else { "it is not valid JSON" };
        Error::malformed(format!("{problem}, at line {} and column {}", error.line(), error.column()))
    })
}

/// A list that counts towards the limit. Tools that are written in Go have null for an empty one.
fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    struct Counted<T>(T);
    impl<'de, T: Deserialize<'de>> Deserialize<'de> for Counted<T> {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            ROOM.set(ROOM.get().checked_sub(1).ok_or_else(|| de::Error::custom("too many items"))?);
            T::deserialize(from).map(Self)
        }
    }
    Ok(Option::<Vec<Counted<T>>>::deserialize(from)?.into_iter().flatten().map(|item| item.0).collect())
}

#[derive(Deserialize)]
pub struct Sarif {
    pub version: String,
    #[serde(deserialize_with = "list")]
    pub runs: Vec<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    pub tool: Tool,
    #[serde(default, deserialize_with = "list")]
    pub results: Vec<Finding>,
    #[serde(default, deserialize_with = "list")]
    pub artifacts: Vec<Artifact>,
}

#[derive(Deserialize)]
pub struct Tool {
    pub driver: Component,
    #[serde(default, deserialize_with = "list")]
    pub extensions: Vec<Component>,
}

#[derive(Deserialize)]
pub struct Component {
    #[serde(default, deserialize_with = "list")]
    pub rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    pub id: String,
    pub short_description: Option<Message>,
    pub default_configuration: Option<Configuration>,
}

#[derive(Deserialize)]
pub struct Configuration {
    pub level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Finding {
    pub rule_id: Option<String>,
    pub rule_index: Option<i64>,
    pub kind: Option<String>,
    pub level: Option<String>,
    pub message: Message,
    #[serde(deserialize_with = "list")]
    pub locations: Vec<Location>,
    #[serde(deserialize_with = "list")]
    pub suppressions: Vec<Suppression>,
}

#[derive(Default, Deserialize)]
pub struct Message {
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Suppression {
    pub status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Location {
    pub physical_location: PhysicalLocation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PhysicalLocation {
    pub artifact_location: ArtifactLocation,
    pub region: Option<Region>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub location: ArtifactLocation,
}

#[derive(Default, Deserialize)]
pub struct ArtifactLocation {
    pub uri: Option<String>,
    pub index: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub start_line: Option<i64>,
    pub start_column: Option<i64>,
}
