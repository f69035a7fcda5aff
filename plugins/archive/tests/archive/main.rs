//! The archive source, on real archives.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

use std::fs;

use skillrack_sdk::{Collected, Context, ErrorKind, FileInfo, Provider, SkillSource, testkit};
use skillrack_source_archive::ArchiveSource;
use tempfile::TempDir;

const SKILL: &str = "---\ndescription: Ships a release.\n---\nRun bin/ship.\n";

fn pack(folder: &TempDir, files: &[(&str, &str)]) -> Context {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(if path.contains("/bin/") { 0o755 } else { 0o644 });
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    fs::write(folder.path().join("skills.tar"), archive.into_inner().unwrap()).unwrap();
    Context::new(r#"{"path": "skills.tar"}"#).with_working_dir(folder.path())
}

fn list(source: &ArchiveSource) -> skillrack_sdk::Result<Collected> {
    Collected::gather(|listing| source.list(listing))
}

#[test]
fn it_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    testkit::check_with::<ArchiveSource>(pack(
        &folder,
        &[("ship/SKILL.md", SKILL), ("ship/bin/ship", "one")],
    ));
}

#[test]
fn an_edited_script_is_a_new_revision_and_the_old_one_is_stale() {
    let folder = tempfile::tempdir().unwrap();
    let source =
        ArchiveSource::open(pack(&folder, &[("ship/skill.md", SKILL), ("ship/bin/ship", "one")])).unwrap();
    let old = source.get("ship").unwrap().revision;
    assert_eq!(source.files("ship").unwrap(), [FileInfo::new("bin/ship", 3).with_executable(true)]);

    pack(&folder, &[("ship/skill.md", SKILL), ("ship/bin/ship", "two")]);
    let new = list(&source).unwrap().entries.remove(0).revision;
    assert_eq!(source.read_file("ship", &old, "bin/ship").unwrap_err().kind(), ErrorKind::Stale);
    assert_eq!(source.read_file("ship", &new, "bin/ship").unwrap(), b"two");
}

#[test]
fn what_is_no_skill_is_reported_and_a_cut_archive_fails() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("ship/SKILL.md", SKILL), ("ship/.env", "x"), ("README.md", "x"), ("notes/a.md", "x")];
    let source = ArchiveSource::open(pack(&folder, &files)).unwrap();
    let listed = list(&source).unwrap();
    assert_eq!((listed.entries.len(), listed.problems.len()), (1, 3));

    fs::File::options().write(true).open(folder.path().join("skills.tar")).unwrap().set_len(520).unwrap();
    assert!(list(&source).unwrap_err().to_string().contains("not a whole"));
}
