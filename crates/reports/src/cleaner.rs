//! Makes the texts of a report fit to be kept.

const MAX_TEXT_BYTES: usize = 2048;

pub struct Cleaner<'a> {
    /// Paths are kept from the first of these that they are in, so that those of two builds can be compared.
    pub folders: &'a [String],
    pub mask: &'a mut dyn FnMut(&str) -> String,
}

impl Cleaner<'_> {
    pub(crate) fn text(&mut self, text: &str) -> String {
        // Masking comes first, since a secret that was cut in two would not be found.
        let masked = if text.is_empty() { String::new() } else { (self.mask)(text) };
        let trimmed = masked.trim();
        trimmed[..trimmed.floor_char_boundary(MAX_TEXT_BYTES)].to_owned()
    }

    pub(crate) fn path(&mut self, path: &str) -> String {
        let inside = self.folders.iter().find_map(|folder| path.strip_prefix(folder)?.strip_prefix('/'));
        self.text(inside.unwrap_or(path)).replace('\\', "/").trim_start_matches("./").to_owned()
    }
}
