//! The artifacts, a folder at a time. Reports are listed by their names.

use std::collections::BTreeMap;

use axum::response::Response;
use bailey_record::{Artifact, HtmlReport, Record};
use maud::{Markup, html};

use super::url;
use crate::error::{Error, Result};
use crate::pages::build::{BuildPage, Tab};
use crate::pages::format::{count, size};
use crate::pages::layout::{empty, icon, table};

/// No more files than this are listed with their whole paths, since folders would only be in the way.
const FEW: usize = 12;

/// A file, or a folder with what is in it.
#[derive(Debug, Default, PartialEq)]
struct Entry {
    /// From the folder that is shown. A folder's ends in a slash.
    path: String,
    files: usize,
    size: u64,
}

pub fn has_folder(page: &BuildPage, folder: &str) -> Result<bool> {
    Ok(page.read(Record::artifacts)?.iter().any(|file| file.path.starts_with(folder)))
}

/// `folder` is empty, or has a final slash.
pub async fn folder(page: BuildPage, folder: &str) -> Result<Response> {
    let content = |_| {
        let (files, reports) = (page.read(Record::artifacts)?, page.read(Record::reports)?);
        let (is_top, is_empty) = (folder.is_empty(), files.is_empty());
        let entries = entries(&if is_top { outside(files, &reports) } else { files }, folder);
        if entries.is_empty() && !is_top {
            return Err(Error::not_found(format!("{} has no artifacts in {folder}", page.id)));
        }
        let fingerprints = if is_top { page.read(Record::fingerprints)? } else { BTreeMap::new() };
        let head = html! { th { "File" } th.number { "Size" } th.fit { span.unseen { "Download" } } };
        Ok(html! {
            div #artifacts data-live {
                @if is_empty { (empty("No artifacts", html! { "The " code { "archiveArtifacts" } " step keeps them." })) }
                @else { (heading(&page.url, folder)) }
                @if !entries.is_empty() { (table(head, entries.iter().map(|entry| row(&page.url, folder, entry)))) }
                @if is_top && !reports.is_empty() {
                    section.card.padded.listing { h2 { "Reports" } ul { @for it in &reports { (report(&page, it)) } } }
                }
                @if !fingerprints.is_empty() {
                    (table(html! { th { "Fingerprinted file" } th.fit { "MD5" } }, fingerprints.iter().map(fingerprint)))
                }
            }
        })
    };
    page.show(Tab::ARTIFACTS, content).await
}

/// The files that belong to no report.
pub fn outside(mut files: Vec<Artifact>, reports: &[HtmlReport]) -> Vec<Artifact> {
    files.retain(|file| {
        !reports.iter().any(|report| std::path::Path::new(&file.path).starts_with(&report.folder))
    });
    files
}

/// Folders first. One that holds only another is shown together with that.
fn entries(files: &[Artifact], folder: &str) -> Vec<Entry> {
    let inside =
        Vec::from_iter(files.iter().filter_map(|file| Some((file.path.strip_prefix(folder)?, file.size))));
    let mut entries = BTreeMap::<_, Entry>::new();
    for &(path, size) in &inside {
        let top = path.split_once('/').map(|(top, _)| top).filter(|_| inside.len() > FEW);
        let entry = entries.entry((top.is_none(), top.unwrap_or(path))).or_default();
        entry.path = if entry.files == 0 { path.into() } else { shared_folder(&entry.path, path).into() };
        (entry.files, entry.size) = (entry.files + 1, entry.size + size);
    }
    entries.into_values().collect()
}

fn shared_folder<'a>(a: &'a str, b: &str) -> &'a str {
    let ends = a.match_indices('/').map(|(at, _)| &a[..=at]);
    ends.take_while(|folder| b.starts_with(folder)).last().unwrap_or_default()
}

fn heading(build: &str, folder: &str) -> Markup {
    let name = folder.rsplit('/').find(|name| !name.is_empty()).unwrap_or("archive");
    html! {
        div.heading {
            nav.prose aria-label="Folder" {
                @if !folder.is_empty() { a href=(url(build, "")) { "Artifacts" } }
                @for (end, _) in folder.match_indices('/') {
                    " / " a href=(url(build, &folder[..=end])) { (folder[..end].rsplit('/').next().unwrap_or_default()) }
                }
            }
            div.actions {
                a.button href=(zip_url(build, folder, name)) download {
                    (icon("download")) (if folder.is_empty() { "Download all" } else { "Download this folder" })
                }
            }
        }
    }
}

fn zip_url(build: &str, folder: &str, name: &str) -> String {
    format!("{}*zip*/{}.zip", url(build, folder), bailey_core::escape(name))
}

fn row(build: &str, folder: &str, Entry { path, files, size: bytes }: &Entry) -> Markup {
    let (whole, name) =
        (format!("{folder}{path}"), path.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    let (kind, download) = match path.ends_with('/') {
        true => ("folder", zip_url(build, &whole, name)),
        false => ("file", format!("{}?download", url(build, &whole))),
    };
    html! {
        tr {
            td.subject {
                div {
                    (icon(kind))
                    a.prose href=(url(build, &whole)) { (path) }
                    @if *files > 1 { span.muted { (count(*files, "file")) } }
                }
            }
            td.number.muted { (size(*bytes)) }
            td.fit { a.button.compact href=(download) download aria-label={ "Download " (path) } { (icon("download")) } }
        }
    }
}

fn fingerprint((path, digest): (&String, &String)) -> Markup {
    html! { tr { td.subject { span.prose { (path) } } td.fit { code { (digest) } } } }
}

pub fn item(page: &BuildPage, file: &Artifact) -> Markup {
    html! { li { a.clip href=(url(&page.url, &file.path)) title=(file.path) { (file.path) } span.muted { (size(file.size)) } } }
}

/// A link to each page of a report, and one to all its files.
pub fn report(page: &BuildPage, HtmlReport { name, folder, pages }: &HtmlReport) -> Markup {
    let folder = format!("{folder}/");
    let download = html! {
        a href=(zip_url(&page.url, &folder, "report")) download aria-label={ "Download " (name) } { (icon("download")) }
    };
    html! {
        @if pages.is_empty() { li { a.clip href=(url(&page.url, &folder)) { (name) } (download) } }
        @for (index, path) in pages.iter().enumerate() {
            li {
                a.clip href=(url(&page.url, &format!("{folder}{path}"))) title=(path) { (name) @if pages.len() > 1 { ": " (path) } }
                @if index == 0 { (download) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_files_are_listed_by_folder_and_a_chain_of_folders_as_one() {
        let classes = (0..20).map(|number| format!("target/classes/com/{number}.class"));
        let paths = ["a.txt".into(), "docs/only/one.md".into()].into_iter().chain(classes);
        let files = Vec::from_iter(paths.map(|path| Artifact { path, size: 2 }));
        let listed = |folder| {
            Vec::from_iter(entries(&files, folder).into_iter().map(|it| (it.path, it.files, it.size)))
        };
        let top = [("docs/only/one.md", 1, 2), ("target/classes/com/", 20, 40), ("a.txt", 1, 2)];
        assert_eq!(listed(""), top.map(|(path, files, size)| (path.to_owned(), files, size)));
        assert_eq!(listed("target/classes/com/").len(), 20);
    }
}
