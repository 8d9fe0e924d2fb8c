//! Every link between the Markdown files, and every page that the source names, is there.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::ROOT;

/// The text files of the project, without what builds and games leave behind.
fn texts() -> Vec<(PathBuf, String)> {
    let is_ours = |name: &str| !name.starts_with('.') && !["target", "node_modules", "data"].contains(&name);
    let entries = WalkDir::new(ROOT).min_depth(1).into_iter();
    let entries = entries.filter_entry(|entry| is_ours(&entry.file_name().to_string_lossy())).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| Some((file.path().to_owned(), fs::read_to_string(file.path()).ok()?))).collect()
}

fn without_code_blocks(markdown: &str) -> String {
    markdown.split("```").step_by(2).collect()
}

/// As GitHub derives them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let prose = without_code_blocks(&fs::read_to_string(page).unwrap());
    let headings = prose.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
    headings.map(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let link = Regex::new(r"\]\(([^):#\s]*)(?:#([^)\s]+))?\)").unwrap();
    let (mut followed, mut broken) = (0, Vec::new());
    for (page, text) in texts().iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "md")) {
        for found in link.captures_iter(&without_code_blocks(text)) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_anchor = |anchor: regex::Match| anchors(&target).iter().any(|it| it == anchor.as_str());
            if !(target.exists() && found.get(2).is_none_or(has_anchor)) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            followed += 1;
        }
    }
    assert!(followed > 100, "only {followed} links were found");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_that_the_source_names_exists() {
    let mention = Regex::new(r"\bdocs/[\w-]+\.md").unwrap();
    for (path, text) in texts() {
        for page in mention.find_iter(&text).map(|page| page.as_str()) {
            assert!(Path::new(ROOT).join(page).exists(), "{} names {page}", path.display());
        }
    }
}

#[test]
fn the_index_lists_every_page() {
    let docs = Path::new(ROOT).join("docs");
    let index = fs::read_to_string(docs.join("README.md")).unwrap();
    for entry in fs::read_dir(docs).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".md") && name != "README.md" {
            assert!(index.contains(&format!("]({name}) |")), "the index lacks {name}");
        }
    }
}
