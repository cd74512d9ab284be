//! Base64 is printed in lines, and a line may end anywhere in a secret.

/// A line is taken to be wrapped if it ends in this much Base64.
pub const LOOKBEHIND: usize = 32;
const MAX_INDENT: usize = 64;

/// A text without the breaks in its Base64.
pub struct Unwrapped {
    pub text: Vec<u8>,
    /// Where each piece after a break starts: here, and in the original.
    pieces: Vec<(usize, usize)>,
}

impl Unwrapped {
    /// Nothing if there is no such break.
    pub fn of(original: &[u8]) -> Option<Self> {
        let (mut text, mut pieces, mut copied) = (Vec::new(), Vec::new(), 0);
        // The rest of a CRLF may be yet to come.
        let half_break = original.ends_with(b"\r").then_some(original.len());
        for newline in memchr::memchr_iter(b'\n', original).chain(half_break) {
            let line = original[..newline].strip_suffix(b"\r").unwrap_or(&original[..newline]);
            if ends_in_base64(line) {
                text.extend_from_slice(&original[copied..line.len()]);
                let next = original.len().min(newline + 1);
                copied =
                    next + original[next..].iter().take(MAX_INDENT).take_while(|it| **it == b' ').count();
                pieces.push((text.len(), copied));
            }
        }
        (!pieces.is_empty()).then(|| {
            text.extend_from_slice(&original[copied..]);
            Self { text, pieces }
        })
    }

    /// Where one of its bytes is in the original.
    pub fn place(&self, index: usize) -> usize {
        let before = &self.pieces[..self.pieces.partition_point(|(start, _)| *start <= index)];
        before.last().map_or(index, |(start, original)| original + index - start)
    }
}

/// Hashes and most paths have no capital letter, so their lines are never held back.
fn ends_in_base64(line: &[u8]) -> bool {
    let Some(tail) = line.last_chunk::<LOOKBEHIND>() else { return false };
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_');
    tail.iter().any(u8::is_ascii_uppercase) && tail.iter().rev().all(is_base64)
}
