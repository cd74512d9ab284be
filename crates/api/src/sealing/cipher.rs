//! A sealed box: X25519 with a key of its own for each value, HKDF-SHA256 and ChaCha20-Poly1305.

use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce};
use ring::hkdf::{HKDF_SHA256, Salt};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

use super::{Given, PREFIX, Place};

/// Values are padded to a multiple of this, so that a password's length does not show.
const BLOCK: usize = 128;
/// Each key seals one value, so one nonce will do.
const NONCE: [u8; NONCE_LEN] = [0; NONCE_LEN];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey([u8; 32]);

pub struct PrivateKey {
    scalar: [u8; 32],
    public: PublicKey,
}

impl PrivateKey {
    pub fn new(scalar: [u8; 32]) -> Self {
        Self { scalar, public: PublicKey(x25519(scalar, X25519_BASEPOINT_BYTES)) }
    }

    pub fn public(&self) -> PublicKey {
        self.public
    }

    /// Nothing if the value was sealed to another key or for another place, or has been changed.
    pub fn open(&self, place: &Place, sealed: &str) -> Option<Given> {
        let mut bytes = BASE64_URL_SAFE_NO_PAD.decode(sealed.strip_prefix(PREFIX)?).ok()?;
        let (sender, body) = bytes.split_first_chunk_mut()?;
        let key = self.cipher(PublicKey(*sender), [PublicKey(*sender), self.public]);
        let json = key.open_in_place(Nonce::assume_unique_for_key(NONCE), Aad::from(place), body).ok()?;
        serde_json::from_slice(json).ok()
    }

    /// What this key shares with `other`. `parties` are the sender and the recipient.
    fn cipher(&self, other: PublicKey, parties: [PublicKey; 2]) -> LessSafeKey {
        let shared = Salt::new(HKDF_SHA256, PREFIX.as_bytes()).extract(&x25519(self.scalar, other.0));
        let info = [&parties[0].0[..], &parties[1].0];
        LessSafeKey::new(shared.expand(&info, &CHACHA20_POLY1305).expect("HKDF gives 32 bytes").into())
    }
}

impl PublicKey {
    pub fn seal(self, place: &Place, given: &Given) -> String {
        let sender = PrivateKey::new(rand::random());
        let mut body = serde_json::json!(given).to_string().into_bytes();
        body.resize(body.len().next_multiple_of(BLOCK), b' ');
        sender
            .cipher(self, [sender.public, self])
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(NONCE), Aad::from(place), &mut body)
            .expect("a value is far below the cipher's limit");
        format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode([&sender.public.0[..], &body].concat()))
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BuildSpec;

    fn job(pipeline: &str, branch: Option<&str>) -> BuildSpec {
        BuildSpec { pipeline: Some(pipeline.into()), branch: branch.map(Into::into), ..Default::default() }
    }

    fn script(text: &str) -> BuildSpec {
        BuildSpec { script: Some(text.into()), ..Default::default() }
    }

    #[test]
    fn a_value_opens_only_with_its_key_and_in_its_place() {
        let key = PrivateKey::new([7; 32]);
        let public: PublicKey = key.public().to_string().parse().unwrap();
        let given = Given { credentials: vec!["hunter2".into()], ..Given::new("é \"hunter2\"\n ", true) };
        let places = [
            Place::of_parameter(&job("a", None), "KEY"),
            Place::of_parameter(&job("a", None), "NOTE"),
            Place::of_parameter(&job("b", None), "KEY"),
            Place::of_parameter(&job("a", Some("main")), "KEY"),
            Place::of_parameter(&script("echo 1"), "KEY"),
            Place::of_parameter(&script("echo 2"), "KEY"),
            Place::of_answer("uid-1", "Go", "KEY"),
            Place::of_answer("uid-2", "Go", "KEY"),
        ];
        for (index, own) in places.iter().enumerate() {
            let sealed = public.seal(own, &given);
            let opening = places.iter().enumerate().filter(|(_, it)| key.open(it, &sealed).is_some());
            assert_eq!(opening.map(|(index, _)| index).collect::<Vec<_>>(), [index]);
            assert!(key.open(own, &sealed) == Some(given.clone()));
            assert!(PrivateKey::new([16; 32]).open(own, &sealed).is_none());
            assert!((0..sealed.len()).step_by(37).all(|end| key.open(own, &sealed[..end]).is_none()));
        }
    }

    #[test]
    fn sealed_values_show_neither_their_length_nor_that_they_are_equal() {
        let (key, place) = (PrivateKey::new([7; 32]).public(), Place::of_answer("uid", "Go", "KEY"));
        let [short, again, long] =
            ["a", "a", &"a".repeat(64)].map(|it| key.seal(&place, &Given::new(it, true)));
        assert_ne!(short, again);
        assert_eq!(short.len(), long.len());
    }
}
