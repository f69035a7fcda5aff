use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

fn pages(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { pages(&path) } else { vec![path] }).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let (mut anchors, mut open) = (Vec::new(), None);
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => open = Some(String::new()),
            Event::Text(text) | Event::Code(text) => open.iter_mut().for_each(|it| it.push_str(&text)),
            Event::End(TagEnd::Heading(_)) => anchors.extend(open.take()),
            _ => {}
        }
    }
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
    anchors.iter().map(|title| title.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut all = pages(&root.join("docs"));
    all.extend(["README.md", "CONTRIBUTING.md"].map(|name| root.join(name)));
    let (mut checked, mut broken) = (0, Vec::new());
    for page in all.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        for event in Parser::new(&fs::read_to_string(page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            if dest_url.contains(':') {
                continue;
            }
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            checked += 1;
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|it| it == anchor) {
                broken.push(format!("{}: {dest_url}", page.strip_prefix(root).unwrap().display()));
            }
        }
    }
    assert!(checked > 50, "only {checked} links were found");
    assert_eq!(broken, [""; 0]);
}
