//! Seals and opens a Build's values with the controller's own key.

use std::collections::BTreeMap;

use bailey_api::sealing::{Given, PASTED, Place, PrivateKey, PublicKey, is_sealed};
use bailey_api::{Answer, Build, Problems};
use kube::ResourceExt;

/// Values in the clear, by name.
pub type Values = BTreeMap<String, Given>;

/// The values without what is known about them.
pub fn texts(values: Values) -> BTreeMap<String, String> {
    values.into_iter().map(|(name, given)| (name, given.text)).collect()
}

pub struct Passwords(PrivateKey);

impl Passwords {
    pub fn new(secret: [u8; 32]) -> Self {
        Self(PrivateKey::new(secret))
    }

    pub fn key(&self) -> PublicKey {
        self.0.public()
    }

    /// A value as a Build may hold it.
    pub fn hide(&self, place: &Place, given: Given) -> String {
        if given.is_secret || is_sealed(&given.text) { self.key().seal(place, &given) } else { given.text }
    }

    /// What a person or a Jenkinsfile has given, as a Build may hold it.
    pub fn hide_all(
        &self,
        values: Values,
        place: impl Fn(&str) -> Place,
    ) -> Result<BTreeMap<String, String>, Problems> {
        let mut problems = Problems::default();
        for (name, Given { text, .. }) in &values {
            let field = format_args!("parameters.{name}");
            problems.require(!is_sealed(text), field, PASTED);
            problems.require(!text.contains('\0'), field, "must not hold a NUL character");
        }
        problems.into_result()?;
        Ok(values.into_iter().map(|(name, given)| (name.clone(), self.hide(&place(&name), given))).collect())
    }

    /// A value that a Build holds, sealed or not.
    pub fn open(&self, place: &Place, value: &str) -> Option<Given> {
        if is_sealed(value) { self.0.open(place, value) } else { Some(Given::new(value, false)) }
    }

    /// What a build was submitted with.
    pub fn open_parameters(&self, build: &Build) -> Result<Values, String> {
        self.open_all(&build.spec.parameters, |name| Place::of_parameter(&build.spec, name))
    }

    pub fn open_answer(&self, build: &Build, answer: &Answer) -> Result<Values, String> {
        let uid = build.uid().unwrap_or_default();
        self.open_all(&answer.parameters, |name| Place::of_answer(&uid, &answer.input, name))
    }

    pub fn open_all(
        &self,
        values: &BTreeMap<String, String>,
        place: impl Fn(&str) -> Place,
    ) -> Result<Values, String> {
        let open = |(name, value): (&String, &String)| match self.open(&place(name), value) {
            Some(given) => Ok((name.clone(), given)),
            None => Err(format!(
                "the value of {name} was sealed with a key that the controller's volume no longer has; start the \
                 build again"
            )),
        };
        values.iter().map(open).collect()
    }
}
