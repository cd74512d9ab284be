//! The readers, on the reports of real tools. Each figure is from that tool's own summary.

mod coverage;
mod warnings;
mod xunit;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
        .expect("the fixture exists")
}

/// The text as it is, and as the tools of Windows save it.
fn as_saved(content: &[u8]) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", String::from_utf8_lossy(content).replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [content.to_vec(), windows.into_bytes(), wide]
}

fn mask(text: &str) -> String {
    text.replace("s3cret", "****")
}

#[track_caller]
fn assert_refused<T>(outcome: bailey_reports::Result<T>, reason: &str) {
    let given = outcome.err().expect("it is refused").to_string();
    assert!(given.contains(reason), "{given}");
}
