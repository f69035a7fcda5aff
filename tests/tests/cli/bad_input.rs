//! A bad file gives a diagnostic with its path, and everything else loads.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use skillrack_tests::Sandbox;

use crate::{kind, names};

fn reported(sandbox: &Sandbox, part: &str) -> bool {
    let reply = sandbox.json(&["list"]);
    reply["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .any(|it| it["path"].as_str().is_some_and(|path| path.contains(part)))
}

#[test]
fn bad_skills_cost_only_themselves() {
    let sandbox = Sandbox::new();
    sandbox.skill("home", "good", "", "x");
    let skills = sandbox.path("home/.claude/skills");
    symlink("nowhere", skills.join("dangling")).unwrap();
    symlink("looping", skills.join("looping")).unwrap();
    fs::create_dir(skills.join("fifo")).unwrap();
    assert!(Command::new("mkfifo").arg(skills.join("fifo/SKILL.md")).status().unwrap().success());
    fs::create_dir_all(skills.join("folder/SKILL.md")).unwrap();
    sandbox.write("home/.claude/skills/binary/SKILL.md", b"\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00");
    fs::File::options()
        .write(true)
        .open(sandbox.skill("home", "huge", "", "x"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();

    assert_eq!(names(&sandbox, &[]), ["good"]);
    for name in ["dangling", "looping", "fifo", "folder", "binary", "huge"] {
        assert!(reported(&sandbox, &format!("skills/{name}")), "{name}");
    }
}

#[test]
fn broken_settings_are_reported_with_their_line_and_the_skills_load() {
    for file in [
        "home/.claude/settings.json",
        "project/.claude/settings.local.json",
        "home/.config/skillrack/config.json",
    ] {
        let sandbox = Sandbox::new();
        sandbox.skill("home", "good", "", "!`echo ran`");
        sandbox.write(file, "{\n  \"permissions\": {\n    \"allow\" [\n");
        let diagnostic = &sandbox.json(&["list"])["diagnostics"][0];
        assert_eq!(
            (diagnostic["path"].as_str(), diagnostic["line"].as_u64()),
            (sandbox.path(file).to_str(), Some(3))
        );
        sandbox.skill("home", "plain", "", "text");
        assert_eq!(sandbox.json(&["run", "plain"])["body"], "text");
        // Only Claude Code's settings hold rules.
        assert_eq!(sandbox.json(&["run", "good"])["body"] == "ran", file.ends_with("config.json"));
    }
}

#[test]
fn unreadable_managed_settings_fail_closed() {
    for text in ["{", r#"{"permissions": {"deny": 7}}"#, r#"{"permissions": {"deny": ["Bash(rm"]}}"#] {
        let sandbox = Sandbox::new();
        sandbox.skill("home", "good", "", "x");
        sandbox.write("managed/managed-settings.json", text);
        assert!(reported(&sandbox, "managed-settings.json"));
        assert_eq!(kind(&sandbox.json(&["run", "good"])), "permission_denied");
        assert_eq!(sandbox.json(&["prompt"])["text"], "");
    }
}

#[test]
fn settings_as_windows_saves_them_still_deny() {
    let text = "{\r\n  \"permissions\": {\"deny\": [\"Bash(echo:*)\"]}\r\n}\r\n";
    let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        let sandbox = Sandbox::new();
        sandbox.skill("home", "say", "", "!`echo x`");
        sandbox.write("home/.claude/settings.json", bytes);
        assert_eq!(kind(&sandbox.json(&["run", "say"])), "shell_permission");
    }
}
