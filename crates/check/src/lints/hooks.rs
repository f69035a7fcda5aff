//! Hooks that load, but will not run as meant. Their shape is the header reader's business.

use skillrack::{Diagnostic, Hook, HookAction, HookEvent};

use super::links;
use super::rules::{self, TOOLS};
use crate::finding::quoted;
use crate::subject::{Mark, Subject};

pub(super) fn check(subject: &Subject<'_>) {
    for hook in &subject.file.header.hooks {
        condition(subject, hook);
        matcher(subject, hook);
        if let HookAction::Command { command, args, .. } = &hook.action {
            for text in std::iter::once(command).chain(args.iter().flatten()) {
                for (script, fault) in links::script_faults(subject, text, true) {
                    subject.report(fault, Mark::Value("hooks", script));
                }
            }
        }
    }
}

fn condition(subject: &Subject<'_>, hook: &Hook) {
    let Some(text) = &hook.condition else { return };
    let fault = match rules::parse(subject, text) {
        Ok(rule) => {
            let fault = rule.fault_with_fix().filter(|_| rules::has_pattern(&rule));
            fault.map(|fault| rules::explained("bad-hook", text, &fault))
        }
        Err(cause) => {
            let message = format!("the hook runs for every call, as its `if` is not a rule: {cause}");
            Some(Diagnostic::warning("bad-hook", message).with_hint(rules::FORM))
        }
    };
    fault.into_iter().for_each(|fault| subject.report(fault, Mark::Value("hooks", text)));
}

fn matcher(subject: &Subject<'_>, hook: &Hook) {
    use HookEvent::{PermissionDenied, PermissionRequest, PostToolUse, PostToolUseFailure, PreToolUse};
    let is_about_tools = matches!(
        hook.event,
        PreToolUse | PostToolUse | PostToolUseFailure | PermissionRequest | PermissionDenied
    );
    let Some(matcher) = hook.matcher.as_deref().filter(|_| is_about_tools) else { return };
    let names = || matcher.split(['|', ',']).map(str::trim);
    let as_rule = TOOLS
        .iter()
        .find(|tool| names().any(|name| name.strip_prefix(**tool).is_some_and(|rest| rest.starts_with('('))));
    let miscased =
        TOOLS.iter().find(|tool| names().any(|name| name != **tool && name.eq_ignore_ascii_case(tool)));
    let (tool, hint) = match (as_rule, miscased) {
        (Some(tool), _) => {
            (tool, format!("a matcher sees only the tool's name: write `{tool}`, and put the rule in `if`"))
        }
        (_, Some(tool)) => (tool, format!("write `{tool}`")),
        _ => return,
    };
    if !hook.matches(tool) {
        let fault =
            Diagnostic::warning("bad-hook", format!("the matcher {} never matches {tool}", quoted(matcher)));
        subject.report(fault.with_hint(hint), Mark::Value("hooks", matcher));
    }
}
