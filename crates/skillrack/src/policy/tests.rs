use serde_json::json;

use super::Standing::{Remote, Trusted, Untrusted};
use super::*;
use crate::hooks::{HookOutcome, HookVerdict};
use crate::settings::Settings;
use crate::source::MountPolicy;
use crate::types::Verdict::{Allow, Ask, Deny};
use crate::types::{Caller, Decision, Header, Reason, ToolCall, Trust, Verdict};

const GRANTS: &str = "allowed-tools: Bash";
const REMOVALS: &str = "disallowed-tools: Write";
const HOOKS: &str = "hooks: {Stop: [{hooks: [{type: command, command: x}]}]}";
const FORK: &str = "context: fork";

fn header(lines: &[&str]) -> Header {
    let text = format!("---\ndescription: d\n{}\n---\n", lines.join("\n"));
    skillrack_model::read_skill(text.as_bytes()).unwrap().header
}

/// `situation` is a few words, each of which turns one thing on.
fn capabilities(standing: Standing, situation: &str) -> Capabilities {
    let has = |word| situation.split(' ').any(|it| it == word);
    let lock = |word| has(word).then(|| "settings.json".into());
    let mut settings = Settings::default();
    settings.no_shell = lock("no-shell");
    settings.no_hooks = lock("no-hooks");
    settings.plugin_hooks_only = lock("plugin-hooks");
    settings.lost_restrictions = lock("unreadable");
    settings.managed_rules_only = lock("managed-rules");
    let limits = SessionLimits {
        without_shell: has("without-shell"),
        relayed: has("relayed"),
        can_ask: has("can-ask"),
    };
    let mount = MountPolicy { exempt: has("exempt"), packaged: has("plugin"), ..MountPolicy::default() };
    Capabilities::new(standing, mount, &settings, limits)
}

fn words(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|(is_on, _)| *is_on).map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
}

fn ruled(verdict: Verdict) -> Decision {
    Decision { rule: Some("Rule".into()), ..Decision::new(verdict, Reason::Rule, "a rule") }
}

#[test]
fn only_a_project_skill_depends_on_the_projects_trust() {
    for (trust, without, with) in [
        (Trust::Local, Trusted, Trusted),
        (Trust::Project, Untrusted, Trusted),
        (Trust::Remote, Remote, Remote),
    ] {
        assert_eq!((Standing::of(trust, false), Standing::of(trust, true)), (without, with));
    }
}

#[test]
fn effects_are_what_the_header_asks_for_less_what_is_withheld() {
    let header = header(&[GRANTS, REMOVALS, HOOKS, FORK]);
    for (standing, situation, expected, notes) in [
        (Trusted, "", "shell grants removals hooks fork", 0),
        (Trusted, "no-shell", "grants removals hooks fork", 0),
        (Trusted, "managed-rules", "shell removals hooks fork", 1),
        (Trusted, "no-hooks", "shell grants removals fork", 1),
        (Trusted, "plugin-hooks", "shell grants removals fork", 1),
        (Trusted, "plugin-hooks plugin", "shell grants removals hooks fork", 0),
        (Trusted, "plugin-hooks exempt", "shell grants removals hooks fork", 0),
        (Trusted, "unreadable", "shell removals hooks fork", 1),
        (Trusted, "no-shell managed-rules no-hooks", "removals fork", 2),
        (Trusted, "no-shell managed-rules no-hooks exempt", "shell grants removals hooks fork", 0),
        (Trusted, "without-shell relayed exempt", "grants removals fork", 1),
        (Remote, "without-shell", "removals", 1),
        (Remote, "without-shell can-ask", "grants removals hooks fork", 0),
        (Remote, "without-shell can-ask managed-rules", "removals hooks fork", 1),
    ] {
        let capabilities = capabilities(standing, situation);
        let effects = capabilities.effects(&header);
        let found = words(&[
            (capabilities.runs_shell, "shell"),
            (!effects.allowed_tools.is_empty(), "grants"),
            (!effects.disallowed_tools.is_empty(), "removals"),
            (!effects.hooks.is_empty(), "hooks"),
            (effects.is_fork, "fork"),
        ]);
        assert_eq!((&*found, effects.notes.len()), (expected, notes), "{standing:?} {situation}");
    }
}

#[test]
fn what_an_earlier_invocation_left_follows_todays_policy() {
    for (standing, situation, expected) in [
        (Trusted, "", "grants hooks"),
        (Untrusted, "exempt", ""),
        (Trusted, "managed-rules", "hooks"),
        (Trusted, "no-hooks", "grants"),
        (Trusted, "managed-rules no-hooks exempt", "grants hooks"),
        // It was approved then, so its guard must not go because nobody can be asked now.
        (Remote, "", "grants hooks"),
    ] {
        let capabilities = capabilities(standing, situation);
        let found = words(&[(capabilities.keeps_grants(), "grants"), (capabilities.keeps_hooks(), "hooks")]);
        assert_eq!(found, expected, "{standing:?} {situation}");
    }
}

#[test]
fn an_untrusted_skill_needs_trust_for_whatever_would_run_or_widen() {
    for (standing, situation, line, has_commands, expected) in [
        (Untrusted, "", "", false, None),
        (Untrusted, "", REMOVALS, false, None),
        (Untrusted, "", "", true, Some("runs commands")),
        (Untrusted, "no-shell", "", true, None),
        (Untrusted, "", GRANTS, false, Some("grants tools")),
        (Untrusted, "managed-rules", GRANTS, false, None),
        (Untrusted, "can-ask", HOOKS, false, Some("has hooks")),
        (Untrusted, "", FORK, false, Some("starts an agent")),
        (Untrusted, "relayed", FORK, false, None),
        (Trusted, "", HOOKS, true, None),
    ] {
        let capabilities = capabilities(standing, situation);
        let need = capabilities.needs_trust(&capabilities.effects(&header(&[line])), has_commands);
        assert_eq!(need, expected, "{standing:?} {situation} {line}");
    }
}

#[test]
fn an_invocation_goes_by_rules_then_hooks_then_the_header() {
    use Caller::{Model, User};
    let (yes, ask) = (Some(HookVerdict::Allow), Some(HookVerdict::Ask));
    for (standing, situation, caller, line, rule, hook, expected) in [
        (Trusted, "", Model, "", None, None, (Allow, Reason::Header)),
        (Trusted, "", Model, FORK, None, None, (Allow, Reason::Header)),
        (Trusted, "", Model, GRANTS, None, None, (Ask, Reason::Header)),
        (Trusted, "", Model, REMOVALS, None, None, (Ask, Reason::Header)),
        (Trusted, "", Model, HOOKS, None, None, (Ask, Reason::Header)),
        (Trusted, "managed-rules", Model, GRANTS, None, None, (Allow, Reason::Header)),
        (Trusted, "relayed", Model, GRANTS, None, None, (Allow, Reason::Header)),
        (Trusted, "", Model, GRANTS, Some(Allow), None, (Allow, Reason::Rule)),
        (Trusted, "", Model, GRANTS, None, yes, (Allow, Reason::Hook)),
        (Trusted, "", Model, "", Some(Allow), ask, (Ask, Reason::Hook)),
        (Trusted, "", Model, "", Some(Ask), yes, (Ask, Reason::Rule)),
        (Trusted, "", Model, "", Some(Deny), yes, (Deny, Reason::Rule)),
        (Trusted, "", User, GRANTS, Some(Deny), None, (Allow, Reason::User)),
        (Trusted, "unreadable", Model, "", None, None, (Allow, Reason::Header)),
        (Trusted, "unreadable", User, GRANTS, None, None, (Allow, Reason::User)),
        (Trusted, "unreadable", User, HOOKS, None, None, (Ask, Reason::UnreadableSettings)),
        (Trusted, "unreadable", Model, FORK, Some(Allow), yes, (Ask, Reason::UnreadableSettings)),
        (Trusted, "unreadable", Model, FORK, Some(Deny), None, (Deny, Reason::Rule)),
        (Remote, "can-ask", User, FORK, None, None, (Ask, Reason::RemoteSkill)),
        (Remote, "can-ask", Model, GRANTS, Some(Allow), yes, (Ask, Reason::RemoteSkill)),
        (Remote, "", Model, GRANTS, None, None, (Allow, Reason::Header)),
    ] {
        let (capabilities, header) = (capabilities(standing, situation), header(&[line]));
        let call = SkillCall { name: "x", caller, header: &header, by_rule: rule.map(ruled), by_hook: hook };
        let (decision, effects) = call.decide(&capabilities, capabilities.effects(&header));
        let row = format!("{standing:?} {situation} {caller:?} {line} {rule:?} {hook:?}");
        assert_eq!((decision.verdict, decision.reason), expected, "{row}");
        assert!(expected != (Allow, Reason::Header) || effects.allowed_tools.is_empty(), "{row}");
    }
}

#[test]
fn a_tool_call_goes_by_rules_hooks_and_the_verdict_for_unnamed_tools() {
    let said = |verdict| HookOutcome { permission: Some((verdict, String::new())), ..HookOutcome::default() };
    let silent = HookOutcome::default;
    for (rule, hooks, when_unnamed, expected) in [
        (None, silent(), Ask, (Ask, Reason::NoRule)),
        (None, silent(), Allow, (Allow, Reason::UnnamedTool)),
        (None, silent(), Deny, (Deny, Reason::UnnamedTool)),
        (Some(Ask), silent(), Allow, (Ask, Reason::Rule)),
        (Some(Allow), silent(), Deny, (Allow, Reason::Rule)),
        (None, said(HookVerdict::Allow), Ask, (Allow, Reason::Hook)),
        (None, said(HookVerdict::Allow), Deny, (Deny, Reason::UnnamedTool)),
        (Some(Ask), said(HookVerdict::Allow), Ask, (Ask, Reason::Rule)),
        (Some(Deny), said(HookVerdict::Allow), Allow, (Deny, Reason::Rule)),
        (None, said(HookVerdict::Ask), Allow, (Ask, Reason::Hook)),
        (Some(Allow), said(HookVerdict::Deny), Allow, (Deny, Reason::Hook)),
    ] {
        let by_rules = rule.map_or_else(|| Decision::new(Ask, Reason::NoRule, "no rule"), ruled);
        let decision =
            ToolFacts { tool: "Bash", by_rules, hooks: &hooks, when_unnamed }.decide(&Settings::default());
        assert_eq!((decision.verdict, decision.reason), expected, "{rule:?} {hooks:?} {when_unnamed:?}");
    }
}

#[test]
fn under_unreadable_settings_only_the_skill_readers_run_unasked() {
    let mut settings = Settings::default();
    settings.lost_restrictions = Some("settings.json".into());
    let hooks =
        HookOutcome { permission: Some((HookVerdict::Allow, String::new())), ..HookOutcome::default() };
    for (tool, rule, expected) in
        [("Bash", Allow, Ask), ("Read", Allow, Ask), ("Bash", Deny, Deny), ("SkillFile", Allow, Allow)]
    {
        let facts = ToolFacts { tool, by_rules: ruled(rule), hooks: &hooks, when_unnamed: Allow };
        assert_eq!(facts.decide(&settings).verdict, expected, "{tool} {rule:?}");
    }
}

#[test]
fn no_hook_answers_for_a_project_that_is_not_trusted() {
    let hooks =
        HookOutcome { permission: Some((HookVerdict::Allow, String::new())), ..HookOutcome::default() };
    let by_rules = Decision::new(Ask, Reason::UntrustedProject, "git could run its program");
    let decision =
        ToolFacts { tool: "Bash", by_rules, hooks: &hooks, when_unnamed: Allow }.decide(&Settings::default());
    assert_eq!((decision.verdict, decision.reason), (Ask, Reason::UntrustedProject));
}

#[test]
fn a_remote_skill_turns_only_an_allowed_command_into_a_question() {
    let gate = RemoteGate(vec![RemoteVersion { name: "far".into(), revision: "1".into() }]);
    for (tool, before, after, approves) in [
        ("Bash", Allow, Ask, 1),
        ("powershell", Allow, Ask, 1),
        ("Read", Allow, Allow, 0),
        ("Bash", Ask, Ask, 0),
        ("Bash", Deny, Deny, 0),
    ] {
        let gate = gate.clone().for_tool(tool);
        let decision = gate.apply(ruled(before));
        assert_eq!(
            (decision.verdict, gate.approved_by(&decision).len()),
            (after, approves),
            "{tool} {before:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_mapping_shows_rules_only_what_the_host_would_use() {
    let mapping = ToolMapping::new("open", "Read").field("file", "file_path").rooted_at("/srv/ada");
    for (input, expected) in [
        (json!({ "file": "/a/b", "limit": 3 }), Some(json!({ "file_path": "/srv/ada/a/b", "limit": 3 }))),
        (json!({ "file": "./a", "file_path": "decoy" }), Some(json!({ "file_path": "/srv/ada/a" }))),
        (json!({ "file_path": "decoy" }), Some(json!({}))),
        (json!({ "file": "/../.env" }), None),
    ] {
        assert_eq!(mapping.to_rules(&ToolCall::new("open", input)).ok().map(|call| call.input), expected);
    }
    let back = |path| mapping.to_host(&ToolCall::new("Read", json!({ "file_path": path }))).ok();
    assert_eq!(back("/srv/ada/c"), Some(ToolCall::new("open", json!({ "file": "/c" }))));
    assert_eq!((back("/srv/bob/c"), back("/srv/ada/../bob")), (None, None));
}
