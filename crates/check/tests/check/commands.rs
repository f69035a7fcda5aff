use skillrack::Severity;

use crate::{SKILL, Tree, check, codes, hint, text};

#[test]
fn what_is_granted_or_only_reads_is_clean() {
    let body = "!`git status` !`cat ${CLAUDE_SKILL_DIR}/SKILL.md` !`gh pr view $0` !`cat README.md`";
    assert_eq!(check("allowed-tools: Bash(gh pr view:*)", body), []);
}

#[test]
fn the_suggested_rule_mends_the_fault_wherever_the_skill_lies() {
    for (command, rule) in [
        ("npm test", "Bash(npm test)"),
        ("gh pr view $ARGUMENTS", "Bash(gh pr view *)"),
        ("git status && make $0 $1", "Bash(make * *)"),
        ("python3 ${CLAUDE_SKILL_DIR}/run.py $0", "Bash(python3 ${CLAUDE_SKILL_DIR}/run.py *)"),
    ] {
        for folder in ["plain", "two words"] {
            let (tree, file) =
                (Tree::of(&[(&format!("{folder}/demo/run.py"), "")]), format!("{folder}/{SKILL}"));
            tree.write(&file, text("demo", "", &format!("!`{command}`")));
            let found: Vec<_> = tree.findings(&[&file]).into_iter().map(|it| it.diagnostic).collect();
            assert_eq!(hint(&found), format!("add `{rule}` to `allowed-tools`"));
            assert_eq!(codes(&found), "ungranted-command:5");
            tree.write(&file, text("demo", &format!("allowed-tools: {rule}"), &format!("!`{command}`")));
            assert_eq!(tree.findings(&[&file]), []);
        }
    }
}

#[test]
fn no_rule_is_suggested_that_would_not_work() {
    assert!(hint(&check("", "!`echo $(make $0)`")).starts_with("move it into a script"));
    assert!(hint(&check("", "!`<command>`")).starts_with("mend it"));
}

#[test]
fn a_skill_that_nobody_may_invoke_is_still_checked() {
    let found = check("user-invocable: false\ndisable-model-invocation: true", "!`make`");
    assert_eq!(codes(&found), "ungranted-command:7");
}

#[test]
fn each_unsafe_place_is_reported() {
    let found = check(
        "allowed-tools: Bash",
        "!`eval $0`\n!`echo $(( $0 + 1 ))`\n!`echo \"$0\"`\n!`bash -c \"ls $0\"`",
    );
    assert_eq!(codes(&found), "unsafe-argument:6 unsafe-argument:7 unsafe-argument:9");
    assert_eq!(
        found.iter().map(|it| it.severity).collect::<Vec<_>>(),
        [Severity::Warning, Severity::Hint, Severity::Warning]
    );
}

#[test]
fn a_marker_in_an_example_runs_until_it_is_escaped() {
    for (body, line) in [("```\n!`date`\n```", 6), ("<!-- !`date` -->", 5), ("`` !`date` ``", 5)] {
        assert_eq!(codes(&check("", body)), format!("command-in-example:{line}"));
        assert_eq!(check("", &body.replace("!`", "\\!`")), []);
    }
    let block = "````\n```!\ndate\n```\n````";
    assert_eq!(codes(&check("", block)), "command-in-example:6");
    assert_eq!(check("", &block.replace('!', " !")), []);
}

#[test]
fn a_plugins_variables_have_values_only_in_a_plugin() {
    let skill = text(
        "demo",
        "allowed-tools: Bash(${CLAUDE_PLUGIN_ROOT}/go.sh *)",
        "!`${CLAUDE_PLUGIN_ROOT}/go.sh ${CLAUDE_PLUGIN_ROOT}`",
    );
    let tree = Tree::of(&[("kit/skills/demo/SKILL.md", &skill), ("kit/go.sh", "")]);
    #[cfg(unix)]
    std::fs::set_permissions(
        tree.root.join("kit/go.sh"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    assert_eq!(tree.places(&["kit"]), ["kit/skills/demo/SKILL.md unset-variable"]);
    tree.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    assert_eq!(tree.findings(&["kit"]), []);
    assert_eq!(tree.findings(&["kit/skills/demo"]), []);
}

#[test]
fn a_body_past_a_limit_keeps_its_headers_findings() {
    assert_eq!(codes(&check("modle: x", &"!`ls`\n".repeat(257))), "too-large:0 misspelt-key:4");
}
