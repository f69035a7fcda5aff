//! The `hooks` key.

use std::time::Duration;

use serde_json::{Value, json};
use skillrack_model::limits::MAX_MATCHER_BYTES;
use skillrack_model::{
    Hook, HookAction, HookEvent, LostHooks, Pattern, Shell, read_hooks, read_hooks_with_faults,
};

use crate::{clean, warned};

fn command_of(hook: &Hook) -> Option<&str> {
    if let HookAction::Command { command, .. } = &hook.action { Some(command) } else { None }
}

/// Reads a group that must be skipped, before one that must not, and returns the message.
#[track_caller]
fn skipped(group: &Value) -> String {
    let (hooks, mut diagnostics) = read_hooks(&json!({"Stop": [group, {"hooks": [{"command": "kept"}]}]}));
    assert_eq!(hooks.iter().map(command_of).collect::<Vec<_>>(), [Some("kept")]);
    assert_eq!(diagnostics.iter().map(|diagnostic| &diagnostic.code).collect::<Vec<_>>(), ["bad-hook"]);
    diagnostics.remove(0).message
}

#[test]
fn every_key_of_a_command_hook_is_read() {
    let hooks = clean(
        "hooks:
  PreToolUse:
    - matcher: Bash
      hooks:
        - type: command
          command: check
          args: [--level, 1.10]
          shell: powershell
          async: yes
          if: Bash(git *)
          timeout: 1.5
          once: true
          statusMessage: Checking",
    )
    .hooks;
    let [hook] = &hooks[..] else { panic!("{hooks:?}") };
    assert_eq!((hook.event, hook.once), (HookEvent::PreToolUse, true));
    assert_eq!(hook.timeout, Some(Duration::from_millis(1500)));
    let texts = [&hook.matcher, &hook.condition, &hook.status_message].map(Option::as_deref);
    assert_eq!(texts, ["Bash", "Bash(git *)", "Checking"].map(Some));
    let HookAction::Command { command, args, shell, background, .. } = &hook.action else {
        panic!("{hook:?}")
    };
    assert_eq!((&**command, *shell, *background), ("check", Shell::PowerShell, true));
    assert_eq!(args, &Some(vec!["--level".to_owned(), "1.10".to_owned()]));
}

#[test]
fn other_types_are_handed_to_the_host_whole() {
    for entry in [
        json!({"type": "http", "url": "u"}),
        json!({"type": "prompt", "prompt": "p"}),
        json!({"type": "own"}),
    ] {
        let (hooks, _) = read_hooks(&json!({"Stop": [{"hooks": [entry]}]}));
        let HookAction::Other { kind, config, .. } = &hooks[0].action else { panic!("{hooks:?}") };
        assert_eq!((&json!(kind), config), (&entry["type"], &entry));
    }
}

#[test]
fn events_match_in_any_case() {
    for event in HookEvent::ALL {
        assert_eq!(event.to_string().to_lowercase().parse(), Ok(*event));
    }
    assert_eq!("pre_tool_use".parse(), Ok(HookEvent::PreToolUse));
}

#[test]
fn an_unknown_event_is_skipped_with_a_suggestion() {
    let group = json!([{"hooks": [{"command": "x"}]}]);
    let (hooks, diagnostics) = read_hooks(&json!({"PreTolUse": group, "Stop": group}));
    assert_eq!(hooks.iter().map(|hook| hook.event).collect::<Vec<_>>(), [HookEvent::Stop]);
    assert_eq!(diagnostics[0].code, "unknown-hook-event");
    assert_eq!(diagnostics[0].hint.as_deref(), Some("did you mean `PreToolUse`?"));
}

#[test]
fn a_bad_entry_is_skipped_with_its_cause() {
    for (entry, cause) in [
        (json!("x"), "not a map"),
        (json!({"type": "command"}), "no `command`"),
        (json!({"type": "comand", "command": "x"}), "misspelt"),
        (json!({"type": "mcp_tool", "server": "s"}), "no `tool`"),
        (json!({"command": ["x"]}), "not text"),
        (json!({"command": "x", "args": "a b"}), "not a list"),
        (json!({"command": "x", "shell": "zsh"}), "neither bash nor"),
        (json!({"command": "x", "once": "maybe"}), "neither true nor"),
        (json!({"command": "x", "timeout": -1}), "seconds"),
        (json!({"command": "x", "timeout": 1e300}), "seconds"),
    ] {
        let message = skipped(&json!({"hooks": [entry]}));
        assert!(message.contains(cause), "{message}");
    }
    assert!(skipped(&json!({"matcher": "Bash"})).contains("no `hooks` list"));
    assert!(warned("hooks: ./hooks.json", &["bad-hook:2"]).hooks.is_empty());
}

#[test]
fn a_matcher_that_cannot_be_used_skips_its_group() {
    for matcher in ["(", "(((?=a)()){9999}){9999}", "((a{99}){99}){99}", &"a".repeat(MAX_MATCHER_BYTES + 1)] {
        assert!(skipped(&json!({"matcher": matcher, "hooks": [{"command": "x"}]})).contains("matcher"));
    }
}

#[test]
fn a_matcher_knows_a_name_in_either_unicode_form() {
    for (matcher, name) in [("caf\u{e9}", "cafe\u{301}"), ("cafe\u{301}", "caf\u{e9}")] {
        let (hooks, _) =
            read_hooks(&json!({"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "x"}]}]}));
        assert!(hooks[0].matches(name) && !hooks[0].matches("cafe"), "{matcher}");
    }
}

#[test]
fn a_matcher_is_exact_names_or_an_unanchored_expression() {
    for (matcher, expected) in [
        (json!(null), &["Edit", "NotebookEdit", "Write"][..]),
        (json!("*"), &["Edit", "NotebookEdit", "Write"]),
        (json!("Edit"), &["Edit"]),
        (json!("edit"), &[]),
        (json!("Edit|Write"), &["Edit", "Write"]),
        (json!("Edit, Write"), &["Edit", "Write"]),
        (json!(["Edit", "Write"]), &["Edit", "Write"]),
        (json!("Edi."), &["Edit", "NotebookEdit"]),
        (json!("^(?!Edit$).*"), &["NotebookEdit", "Write"]),
        (json!("(?<!Notebook)Edit"), &["Edit"]),
        (json!(r"(?<=N\w+)Edit"), &["NotebookEdit"]),
        (json!(r"(o)\1"), &["NotebookEdit"]),
        (json!(r"(?<twice>o)\k<twice>"), &["NotebookEdit"]),
        (json!(r"\bEdit\b"), &["Edit"]),
        (json!(r"^[\w-.]{5}$"), &["Write"]),
        (json!(r"^[.-\d[E]dit"), &["Edit"]),
        (json!("[a&&W][p-s]"), &["Write"]),
        (json!(r"^[^]dit|[]|\[]"), &["Edit"]),
        (json!(r"^[^\d\s]{5}$|\/|{é}"), &["Write"]),
    ] {
        let (hooks, _) =
            read_hooks(&json!({"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "x"}]}]}));
        let matched: Vec<_> =
            ["Edit", "NotebookEdit", "Write"].into_iter().filter(|tool| hooks[0].matches(tool)).collect();
        assert_eq!(matched, expected, "{matcher}");
    }
}

#[test]
fn a_hook_without_its_group_runs_with_a_warning() {
    let hooks = warned("hooks:\n  Stop:\n    - command: date", &["bad-hook:2"]).hooks;
    assert_eq!(hooks, clean("hooks: {Stop: [{hooks: [{type: command, command: date}]}]}").hooks);
}

#[test]
fn unquoted_commands_and_matchers_are_repaired() {
    let yaml = "hooks:\n  Stop:\n    - matcher: *\n      hooks:\n        - command: [ -f x ] && echo 'a: b'\n          once: true";
    let hooks = warned(yaml, &["repaired-yaml:2"]).hooks;
    assert_eq!((command_of(&hooks[0]), hooks[0].once), (Some("[ -f x ] && echo 'a: b'"), true));
    assert_eq!(hooks[0].matcher, None);
}

#[test]
fn a_matcher_that_cannot_decide_matches() {
    let (matcher, subject) = (r"^(a|a?)+\1(?=b)", "a".repeat(64));
    assert_eq!(Pattern::new(matcher).unwrap().matches(&subject), None);
    let (hooks, _) = read_hooks(&json!({"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "x"}]}]}));
    assert!(hooks[0].matches(&subject));
    assert!(!hooks[0].matches("aa"));
}

#[test]
fn a_fault_says_which_hooks_it_costs() {
    let hook = json!({"command": "x"});
    for (value, lost) in [
        (json!("x"), LostHooks::All),
        (json!({"Stop": [{"hooks": [{}]}]}), LostHooks::Of(HookEvent::Stop)),
        (json!({"PreTolUse": [{"hooks": [hook]}]}), LostHooks::Of(HookEvent::PreToolUse)),
        (json!({"SomeoneElses": [{"hooks": [hook]}]}), LostHooks::None),
        (json!({"Stop": [hook]}), LostHooks::None),
    ] {
        assert_eq!(read_hooks_with_faults(&value).1[0].lost, lost, "{value}");
    }
}

#[test]
fn the_order_of_a_json_map_does_not_count_but_that_of_a_header_does() {
    let (one, other) = (json!({"Command": "a", "COMMAND": "b"}), json!({"COMMAND": "b", "Command": "a"}));
    assert_eq!(
        read_hooks(&json!({"Stop": {"hooks": one}, "Setup": {"hooks": one}})),
        read_hooks(&json!({"Setup": {"hooks": other}, "Stop": {"hooks": other}}))
    );
    let hooks = clean("hooks: {Stop: {hooks: {command: a}}, Setup: {hooks: {command: b}}}").hooks;
    assert_eq!(hooks.iter().map(|hook| hook.event).collect::<Vec<_>>(), [HookEvent::Stop, HookEvent::Setup]);
}
