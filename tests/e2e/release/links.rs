//! The manual's links lead to files and headings that are there, each page can be found, and the guide is short.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::project;

fn docs_pages() -> Vec<PathBuf> {
    glob::glob(project("docs/*/*.md").to_str().unwrap())
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

/// The page without its code blocks, in which `#` starts a comment and not a heading.
fn prose(page: &Path) -> String {
    read_to_string(page)
        .unwrap()
        .split("\n```")
        .step_by(2)
        .collect()
}

/// The anchors that GitHub gives the page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let heading = Regex::new(r"(?m)^#+ (.+)$").unwrap();
    let punctuation = Regex::new(r"[^\w -]").unwrap();
    let anchor = |title: &str| {
        punctuation
            .replace_all(title, "")
            .to_lowercase()
            .replace(' ', "-")
    };
    heading
        .captures_iter(&prose(page))
        .map(|found| anchor(&found[1]))
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_to_a_heading_in_it() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in docs_pages()
        .into_iter()
        .chain(["README.md", "CHANGELOG.md"].map(project))
    {
        for found in link.captures_iter(&prose(&page)) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            let anchor = found.get(2).map(|anchor| anchor.as_str().to_owned());
            if !target.exists() || anchor.is_some_and(|anchor| !anchors(&target).contains(&anchor))
            {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

/// The README lists the guide. Each other folder of the manual has a README that lists its pages.
#[test]
fn every_page_is_in_a_table_of_contents() {
    for page in docs_pages() {
        let name = page.file_name().unwrap().display();
        let (contents, link) = if page.starts_with(project("docs/guide")) {
            (project("README.md"), format!("(docs/guide/{name})"))
        } else {
            (page.with_file_name("README.md"), format!("({name})"))
        };
        let is_listed = page == contents || read_to_string(&contents).unwrap().contains(&link);
        assert!(is_listed, "{} lacks {link}", contents.display());
    }
}

/// Most users read nothing but the guide, so what does not fit in it belongs in the reference.
#[test]
fn the_guide_has_at_most_7000_words() {
    let guide = docs_pages()
        .into_iter()
        .filter(|page| page.starts_with(project("docs/guide")));
    let words: usize = guide
        .map(|page| read_to_string(page).unwrap().split_whitespace().count())
        .sum();
    assert!((1..=7000).contains(&words), "it has {words} words");
}
