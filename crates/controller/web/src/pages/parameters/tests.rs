use bailey_api::sealing::Given;
use bailey_api::{Parameter, ParameterKind};
use bailey_core::texts;
use serde_json::{Value, json};

use super::*;

fn declared(yaml: &str) -> Vec<Parameter> {
    serde_saphyr::from_str(yaml).unwrap()
}

fn posted(form: &str) -> Posted {
    Posted::read(&url::form_urlencoded::parse(form.as_bytes()).into_owned().collect::<Vec<_>>()).unwrap()
}

fn values(fields: &Fields, form: &str) -> Option<Value> {
    fields.values(&posted(form)).map(|values| json!(texts(values)))
}

fn repeating(today: &str, kind: ParameterKind, value: Option<Given>) -> Fields {
    Fields::repeating(declared(today), vec![Earlier { name: "A".into(), kind, value }])
}

#[test]
fn a_form_gives_what_the_person_meant() {
    let fields = Fields::with_defaults(declared(
        r#"[{name: BOX, type: Boolean}, {name: NOTES, type: Text}, {name: DOS, default: "a\r\nb"},
            {name: KEY, type: Password, default: hunter2}]"#,
    ));
    let form = "once=1&parameter.BOX=true&parameter.BOX=false&parameter.NOTES=a%0D%0Ab&parameter.DOS=a%0D%0Ab\
                &parameter.KEY=";
    assert_eq!(values(&fields, form), Some(json!({"BOX": "true", "NOTES": "a\nb", "DOS": "a\r\nb"})));
    assert!(!controls(&fields).0.contains("hunter2"));
}

#[test]
fn an_untouched_field_makes_up_nothing_even_if_its_default_has_been_learnt_since() {
    let unknown = Fields::with_defaults(declared("[{name: A, type: Boolean, computed: true}]"));
    assert!(controls(&unknown).0.contains(r#"name="optional" value="A""#));
    let form = "once=1&parameter.A=&optional=A";
    assert_eq!(values(&unknown, form), Some(json!({})));
    let learnt = Fields::with_defaults(declared("[{name: A, type: Boolean, default: 'true'}]"));
    assert_eq!(values(&learnt, form), Some(json!({"A": "true"})));
}

#[test]
fn a_form_that_is_out_of_date_is_shown_again_with_what_was_typed() {
    let form = "once=1&parameter.A=typed&parameter.B=hunter2&secret=B";
    for today in
        ["[{name: A}, {name: B}, {name: NEW}]", "[{name: A}]", "[{name: A, type: Boolean}, {name: B}]"]
    {
        let fields = Fields::with_defaults(declared(today));
        assert_eq!(values(&fields, form), None, "{today}");
        let page = controls(&fields.filled_in(&posted(form))).0;
        assert!(page.contains("typed") && !page.contains("hunter2"), "{page}");
    }
    let no_longer_a_password = Fields::with_defaults(declared("[{name: A}, {name: B}]"));
    assert!(no_longer_a_password.values(&posted(form)).unwrap()["B"].is_secret);
}

#[test]
fn a_rebuild_repeats_exactly() {
    let plain = repeating("[{name: A, default: new}]", ParameterKind::String, Some(Given::new("old", false)));
    assert_eq!(values(&plain, ""), Some(json!({"A": "old"})));
    let secret =
        repeating("[{name: A, type: Password}]", ParameterKind::Password, Some(Given::new("hunter2", true)));
    assert_eq!(values(&secret, "once=1&parameter.A=&optional=A&secret=A"), Some(json!({"A": "hunter2"})));
    assert!(!controls(&secret).0.contains("hunter2"));
}

#[test]
fn a_rebuild_that_cannot_repeat_asks() {
    let (qa, secret) = (Some(Given::new("qa", false)), Some(Given::new("hunter2", true)));
    for (today, kind, value, reason) in [
        (
            "[{name: A, type: Choice, choices: [live]}]",
            ParameterKind::Choice,
            qa.clone(),
            "“qa” is no longer",
        ),
        ("[{name: A}]", ParameterKind::Password, secret, "was a secret"),
        ("[{name: A, type: Password}]", ParameterKind::Password, None, "was not kept"),
        ("[{name: A}, {name: B}]", ParameterKind::String, qa.clone(), "has no value for this"),
        ("[]", ParameterKind::String, qa, "left out: A"),
    ] {
        let fields = repeating(today, kind, value);
        let page = controls(&fields).0;
        assert!(page.contains(reason) && !page.contains("hunter2"), "{page}");
        assert_eq!(values(&fields, ""), None, "{reason}");
    }
}

#[test]
fn a_stray_field_is_refused() {
    for fields in [&[("TARGET", "live")][..], &[("parameter.A", "1"), ("parameter.A", "2")]] {
        let fields: Vec<_> = fields.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
        assert!(Posted::read(&fields).err().unwrap().message.contains("is unknown or repeated"));
    }
}
