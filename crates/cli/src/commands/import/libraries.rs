//! Global and folder libraries, as the Team's.

use bailey_api::library;
use bailey_config_xml::{Element, SharedLibrary};
use itertools::Itertools;

use super::change::try_change;
use super::loss::{Loss, Matters};
use super::plan::Plan;
use super::read::Selection;
use super::secrets;

impl Plan {
    /// Takes a list of the whole of Jenkins, whose `folder` is empty, or of a folder. Outer lists must come first.
    pub fn take_libraries<'a>(
        &mut self,
        lists: impl Iterator<Item = &'a Element>,
        folder: &str,
        selection: &Selection,
    ) {
        let configs = lists.flat_map(|list| list.all("LibraryConfiguration"));
        for config in configs.unique_by(|config| config.value("name")) {
            let name = config.value("name").unwrap_or_default();
            let what = format!(
                "the library {name}{}",
                if folder.is_empty() { String::new() } else { format!(" of {folder}") }
            );
            let matters = if config.is_true("implicit") {
                Matters::Always
            } else {
                Matters::ToUsersOfLibrary(name.into())
            };
            let outer =
                library::of_job(&self.team.spec.settings.libraries, folder).get(name).map(|it| it.implicit);
            match self.take_library(config, &what, folder, selection) {
                Ok(differences) => {
                    differences.iter().for_each(|it| {
                        self.lose(Loss::new(folder, matters.clone(), format!("{what}: {it}")))
                    });
                }
                Err(note) => {
                    self.lose(Loss { disables: outer.is_some(), ..Loss::new(folder, matters, note) })
                }
            }
            if outer == Some(true) && !config.is_true("implicit") {
                let note = format!(
                    "{what} hides an implicit one, which Jenkins still loaded if neither was asked for"
                );
                self.lose(Loss::new(folder, Matters::Always, note));
            }
        }
    }

    /// Gives how it differs, or why it is left out.
    fn take_library(
        &mut self,
        config: &Element,
        what: &str,
        folder: &str,
        selection: &Selection,
    ) -> Result<Vec<String>, String> {
        let name = config.value("name").unwrap_or_default();
        let SharedLibrary { mut library, counts_as_changes, mut differences } =
            SharedLibrary::read(config).map_err(|reason| format!("{what} is left out: {reason}"))?;
        let url = secrets::remove_from(&library.url);
        if std::mem::replace(&mut library.url, url) != library.url && library.credentials_id.is_none() {
            differences.push("its URL had a login; give it a credentialsId".into());
        }
        if self.is_native() && !folder.is_empty() {
            library.folder = Some(folder.into());
        } else if !folder.is_empty() && !selection.is_all_in(folder) {
            return Err(format!(
                "{what} is left out, as that engine has no folders; import {folder} alone with --only"
            ));
        }
        let key = library.folder.iter().map(String::as_str).chain([name]).join("/");
        let credential = library.credentials_id.clone();
        try_change(&mut self.team, what, |team| _ = team.spec.settings.libraries.insert(key, library))?;
        differences.extend(credential.and_then(|id| self.credentials.use_in(folder, &id, what).err()));
        if counts_as_changes && self.is_native() {
            let note = format!("commits to {what} no longer start builds or count among their changes");
            self.losses.push(Loss::new(folder, Matters::ToFollowersOfLibrary(name.into()), note));
        }
        Ok(differences)
    }
}
