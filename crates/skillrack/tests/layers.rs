//! The crate's folders import each other in one direction only.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

/// A folder may use those before it.
const ORDER: [&str; 11] = [
    "types", "hooks", "settings", "launch", "source", "plan", "policy", "rack", "state", "invoke", "session",
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn a_folder_uses_only_earlier_folders() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in files_in(&source) {
        let inside = file.strip_prefix(&source).unwrap();
        let depth = inside.iter().count() - 1;
        if depth == 0 {
            continue;
        }
        let place = ORDER.iter().position(|folder| inside.starts_with(folder));
        let allowed = &ORDER[..=place.unwrap_or_else(|| panic!("give {inside:?} a place in the order"))];
        let way_out = "super::".repeat(if inside.ends_with("mod.rs") { depth } else { depth + 1 });
        let text = fs::read_to_string(&file).unwrap();
        // Links in the docs may point anywhere, and an inline test module is one level deeper.
        let code = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim_start().starts_with("//"));
        for line in code {
            for path in line.split("crate::").skip(1).chain(line.split(&way_out).skip(1)) {
                let first = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                assert!(allowed.contains(&first), "{inside:?} may use only {allowed:?}: {line}");
            }
        }
    }
}
