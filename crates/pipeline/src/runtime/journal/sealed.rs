//! What an effect gave, as the journal keeps it.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Completion, EffectId};
use crate::host::JournalKey;

/// `MARK 3 ;` stands for the build's fourth secret, and `MARK ;` for the mark itself.
const MARK: &str = "\u{f8ff}";

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Sealed {
    Encrypted(String),
    /// As version 1 wrote it.
    WithReferences(Completion),
}

impl Sealed {
    pub fn new(id: EffectId, completion: &Completion, key: &JournalKey) -> Option<Self> {
        key.encrypt(id, serde_json::to_vec(completion).ok()?).map(Self::Encrypted)
    }

    /// `secrets` are in the order that the build met them.
    pub fn open(
        self,
        id: EffectId,
        key: &JournalKey,
        secrets: impl FnOnce() -> Vec<String>,
    ) -> Option<Completion> {
        match self {
            Self::Encrypted(text) => serde_json::from_slice(&key.decrypt(id, &text)?).ok(),
            Self::WithReferences(Err(message)) => Some(Err(filled_in(&message, &secrets()))),
            Self::WithReferences(Ok(mut json)) => {
                fill_in(&mut json, &secrets());
                Some(Ok(json))
            }
        }
    }
}

fn fill_in(json: &mut Json, secrets: &[String]) {
    match json {
        Json::String(text) => *text = filled_in(text, secrets),
        Json::Array(items) => items.iter_mut().for_each(|item| fill_in(item, secrets)),
        Json::Object(entries) => entries.values_mut().for_each(|item| fill_in(item, secrets)),
        _ => {}
    }
}

fn filled_in(text: &str, secrets: &[String]) -> String {
    let mut pieces = text.split(MARK);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for (index, rest) in pieces.filter_map(|piece| piece.split_once(';')) {
        let secret = index.parse().ok().and_then(|index: usize| secrets.get(index));
        plain.extend([secret.map_or(MARK, String::as_str), rest]);
    }
    plain
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_opens_only_with_its_key_and_in_its_place() {
        let (key, completion) = (JournalKey::random(), Ok(json!({"stdout": "2retnuh"})));
        let stored = json!(Sealed::new(1, &completion, &key).unwrap()).to_string();
        let open = |id, key| serde_json::from_str::<Sealed>(&stored).unwrap().open(id, &key, Vec::new);
        assert!(!stored.contains("retnuh"));
        assert_eq!(
            [open(1, key), open(2, key), open(1, JournalKey::random())],
            [Some(completion), None, None]
        );
    }

    #[test]
    fn references_of_version_1_are_filled_in() {
        let sealed: Sealed = serde_json::from_value(json!({"Ok": ["a \u{f8ff}1; b \u{f8ff};0;"]})).unwrap();
        let opened = sealed.open(1, &JournalKey::random(), || vec!["one".into(), "two".into()]);
        assert_eq!(opened, Some(Ok(json!(["a two b \u{f8ff}0;"]))));
    }
}
