//! Masking, whatever the chunks.

use bailey_agent::{Masker, mask};
use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn every_spelling_is_masked() {
    let key = "{\n  \"key\": \"0123456789\"\n}\n";
    let cases = [
        (vec!["abc", "abcdef"], "abcdef abc", "**** ****"),
        (vec!["token\n", "", " "], "a token b", "a **** b"),
        (vec!["a''b'c"], r#"+ : 'a'"''"'b'"'"'c'"#, "+ : '****'"),
        (vec!["a'b"], r"+ : 'a'\''b'", "+ : '****'"),
        (vec![key], "{ \"key\": \"0123456789\" }", "****"),
        (vec![key], "{} 2: \"key\": \"0123456789\"", "{} 2: ****"),
        (vec!["kind: Config\nhunter2"], "kind: Config, hunter2", "kind: Config, ****"),
    ];
    for (secrets, text, expected) in cases {
        let secrets: Vec<_> = secrets.into_iter().map(String::from).collect();
        assert_eq!(mask(text, &secrets).unwrap(), expected);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn chunks_make_no_difference(
        secrets in prop::collection::vec("[ab]([ab\n]{0,3}[ab])?", 1..4),
        chunks in prop::collection::vec("[abc\n]{0,6}", 0..12),
    ) {
        let (mut masker, mut masked) = (Masker::new(&secrets).unwrap(), Vec::new());
        for chunk in &chunks {
            masker.push(chunk.as_bytes(), &mut masked);
        }
        masker.finish(&mut masked);
        let masked = String::from_utf8(masked).unwrap();
        prop_assert!(secrets.iter().all(|secret| !masked.contains(secret)));
        prop_assert_eq!(masked, mask(&chunks.concat(), &secrets).unwrap());
    }
}

/// The texts come from Python 3, Groovy 2.4, jq, bash and BusyBox.
#[test]
fn what_other_programs_make_of_a_secret_is_masked() {
    let secrets = [r#"p@ss "w/rd!&9'<ä~*>\x$"#.to_owned()];
    for spelling in include_str!("spellings.txt").lines() {
        assert_eq!(mask(&format!("({spelling})"), &secrets).unwrap(), "(****)", "{spelling}");
    }
}

#[test]
fn the_parts_of_a_secret_file_are_masked_and_its_ordinary_words_are_not() {
    let file = "{\n \"project\": \"payments-prod\",\n \"api_key\": \"k3y-0123456789\"\n}".to_owned();
    let text = "api_key: k3y-0123456789\nk3y-0123456789 in payments-prod";
    assert_eq!(mask(text, &[file]).unwrap(), "****\n**** in payments-prod");
}

#[test]
fn a_field_is_masked_as_a_program_reads_it_unless_it_only_describes_a_secret() {
    let files = [
        "SECRET_NAME=payments\nAUTH_MODE=disabled\nPRIVATE_KEY_PATH=/usr/local\nDB_PASSWORD=hunter2hunter2 # prod",
        "A=b\nDATABASE_URL=postgres://app:urlpass98765@database/app",
        r#"{"private_key": "-----BEGIN KEY-----\nMIIEvQIBADAN\nZZZZvQIBADAN\n", "a": 1}"#,
        "<server>\n<id>releases</id><password>mvnpass-12345</password>\n</server>",
    ]
    .map(String::from);
    let ordinary = "payments disabled /usr/local/bin database releases";
    assert_eq!(mask(ordinary, &files).unwrap(), ordinary);
    let key = "-----BEGIN KEY-----\nMIIEvQIBADAN\nZZZZvQIBADAN";
    for value in ["hunter2hunter2", "urlpass98765", key, "MIIEvQIBADAN", "mvnpass-12345"] {
        assert_eq!(mask(value, &files).unwrap(), "****", "{value}");
    }
}

/// The texts come from dash.
#[test]
fn what_a_shell_leaves_of_a_secret_is_masked() {
    for (secret, text, expected) in [
        ("Sup3rS3cretValue$1x", "Sup3rS3cretValuex", "****"),
        ("Sup3r${a}S3cret$word-9", "Sup3rS3cret-9", "****"),
        ("first-half&second-half;ls", "+ true first-half\n+ second-half\n+ ls", "+ true ****\n+ ****\n+ ls"),
        (r"back\tslash\\and\101\q", "back\tslash\\andA\\q", "****"),
        (r"cut-short\chere", "cut-short", "****"),
    ] {
        assert_eq!(mask(text, &[secret.into()]).unwrap(), expected);
    }
}

#[test]
fn a_line_that_ends_in_a_hash_is_not_held_back() {
    let (mut masker, mut masked) = (Masker::new(&["a secret".into()]).unwrap(), Vec::new());
    let line = format!("sha256:{}\n", "a".repeat(64));
    masker.push(line.as_bytes(), &mut masked);
    assert_eq!(masked, line.as_bytes());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn base64_is_masked_wherever_it_is_wrapped_and_cut(
        secret in "[!-~]{8,150}",
        before in 0..120_usize,
        columns in prop::sample::select(&[40, 60, 64, 76][..]),
        line_break in prop::sample::select(&["\n", "\r\n", "\n    "][..]),
        chunk_bytes in 1..100_usize,
    ) {
        let encoded = BASE64_STANDARD.encode(format!("{}{secret}!!!", "!".repeat(before)));
        let text = encoded.as_bytes().chunks(columns).collect::<Vec<_>>().join(line_break.as_bytes());
        let (mut masker, mut masked) = (Masker::new(std::slice::from_ref(&secret)).unwrap(), Vec::new());
        text.chunks(chunk_bytes).for_each(|chunk| masker.push(chunk, &mut masked));
        masker.finish(&mut masked);

        let masked = String::from_utf8(masked).unwrap();
        let decided = (before * 8).div_ceil(6)..(before + secret.len()) * 8 / 6;
        let expected = format!("{}****{}", &encoded[..decided.start], &encoded[decided.end..]);
        prop_assert_eq!(masked.split_whitespace().collect::<String>(), expected);
        prop_assert_eq!(masked, masker.mask(str::from_utf8(&text).unwrap()));
    }
}
