use skillrack_model::{SkillFile, read_skill, standard_name_fault, strict_header_json};
use skillrack_render::{Dialect, Syntax, Template};
use skillrack_sdk::SkillSource;

use crate::{entries, served, source};

fn skills() -> impl Iterator<Item = (String, SkillFile)> {
    entries().into_iter().map(|entry| (entry.name, read_skill(&entry.head).unwrap()))
}

#[test]
fn the_names_aliases_and_flags_are_the_documented_ones() {
    let summary = |(name, skill): (String, SkillFile)| {
        let aliases = skill.header.aliases().filter(|alias| *alias != name).map(|it| format!(" alias={it}"));
        let flag = skill.header.flag().map(|flag| format!(" flag={flag}"));
        name.clone() + &aliases.chain(flag).collect::<String>()
    };
    assert_eq!(
        skills().map(summary).collect::<Vec<_>>(),
        [
            "batch",
            "claude-api alias=claudeApi flag=claude-api",
            "debug",
            "loop flag=loop",
            "remember",
            "simplify",
            "skillify",
            "stuck",
            "update-config alias=updateConfig",
            "verify",
        ]
    );
}

#[test]
fn headers_are_strict_short_and_grant_nothing() {
    for (name, skill) in skills() {
        assert_eq!((standard_name_fault(&name), skill.diagnostics), (None, vec![]), "{name}");
        let header = strict_header_json(&skill.text).unwrap();
        assert_eq!(header["name"], name);
        for key in header.keys() {
            assert!(["name", "description", "metadata", "argument-hint"].contains(&&**key), "{name}: {key}");
        }
        let description = skill.header.description;
        // The listing never cuts a bundled description, so each must be short.
        assert!(description.chars().count() < 250 && description.contains(". Use "), "{description}");
    }
}

#[test]
fn bodies_take_their_arguments_once_and_run_nothing() {
    for (name, skill) in skills() {
        let template = Template::parse(&skill.body, &Syntax::new().shell(Some(Dialect::Bash))).unwrap();
        assert!(template.commands().is_empty(), "{name}");
        let placeholders = template.placeholders().map(|placeholder| placeholder.text());
        let placeholders: Vec<_> = placeholders.filter(|text| *text != "${CLAUDE_SKILL_DIR}").collect();
        assert_eq!(placeholders, ["$ARGUMENTS"], "{name}");
        assert!(skill.body.contains("\n## Done when"), "{name}");
    }
}

#[test]
fn a_skill_links_to_all_of_its_files_and_to_no_others() {
    for (name, skill) in skills() {
        let links = skill.body.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        let mut links: Vec<_> = links.collect();
        links.sort_unstable();
        let files = source().files(&name).unwrap();
        assert_eq!(links, files.iter().map(|file| &file.path).collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn the_json_examples_parse() {
    let mut examples = 0;
    for (path, bytes) in served() {
        for rest in String::from_utf8(bytes).unwrap().split("```json").skip(1) {
            let parsed = serde_json::from_str::<serde_json::Value>(rest.split_once("```").unwrap().0);
            assert!(parsed.is_ok(), "{path}: {parsed:?}");
            examples += 1;
        }
    }
    assert_ne!(examples, 0);
}

#[cfg(unix)]
#[test]
fn the_repeat_script_counts_failures_and_keeps_the_first() {
    let scratch = tempfile::tempdir().unwrap();
    let script = source().read_file("debug", "", "scripts/repeat.sh").unwrap();
    std::fs::write(scratch.path().join("repeat.sh"), script).unwrap();
    let repeat = |args: &[&str]| {
        let mut shell = std::process::Command::new("sh");
        shell.current_dir(&scratch).env("TMPDIR", scratch.path());
        let output = shell.arg("repeat.sh").args(args).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(repeat(&["3", "true"]), (0, "0 of 3 runs failed\n".into()));
    assert_eq!(repeat(&["many", "true"]), (2, String::new()));

    let (code, report) =
        repeat(&["4", "sh", "-c", "echo x >> runs; cat runs; [ $(wc -l < runs) -lt 2 ] || exit 7"]);
    let (first, total) = report.split_once('\n').unwrap();
    assert_eq!((code, total), (1, "3 of 4 runs failed\n"));
    let log = first.strip_prefix("run 2 exited with 7; its output is in ").unwrap();
    assert_eq!(std::fs::read_to_string(log).unwrap(), "x\nx\n");
}
