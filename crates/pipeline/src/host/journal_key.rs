//! The key that a journal's results are encrypted with.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::digest::{Digest, SHA256, digest};

/// Any result may hold a secret, in a spelling that nobody could recognise. It has no `Debug`, to stay out of logs.
#[derive(Clone, Copy)]
pub struct JournalKey(Digest);

impl JournalKey {
    /// `secret` is random bytes, not a password.
    pub fn derived_from(secret: &[u8]) -> Self {
        Self(digest(&SHA256, secret))
    }

    pub(crate) fn random() -> Self {
        Self::derived_from(&rand::random::<[u8; 32]>())
    }

    /// The text is good for this effect alone.
    pub(crate) fn encrypt(&self, effect: u64, mut bytes: Vec<u8>) -> Option<String> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let (unique, effect) = (Nonce::assume_unique_for_key(nonce), Aad::from(effect.to_be_bytes()));
        self.cipher()?.seal_in_place_append_tag(unique, effect, &mut bytes).ok()?;
        bytes.extend(nonce);
        Some(BASE64_STANDARD_NO_PAD.encode(bytes))
    }

    pub(crate) fn decrypt(&self, effect: u64, text: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_STANDARD_NO_PAD.decode(text).ok()?;
        let (body, nonce) = bytes.split_last_chunk_mut()?;
        let (nonce, effect) = (Nonce::assume_unique_for_key(*nonce), Aad::from(effect.to_be_bytes()));
        let length = self.cipher()?.open_in_place(nonce, effect, body).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }

    fn cipher(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, self.0.as_ref()).ok().map(LessSafeKey::new)
    }
}
