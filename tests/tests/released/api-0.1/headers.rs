//! Headers, diagnostics and listings.

use super::outside::*;
use skillrack::agent::*;
use skillrack::exec::*;
use skillrack::{ListingFormat as Format, *};

is!(Context: Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Send + Sync);

fn context_variants(it: Context) {
    match it {
        Context::Inline | Context::Fork => {}
        _ => {}
    }
}

fn context_as_str(it: Context) -> &'static str {
    Context::as_str(it)
}

is!(Diagnostic: Clone + Debug + PartialEq + Eq + Hash + Display + Send + Sync);
fields!(Diagnostic {
    code: Cow<'static, str>,
    severity: Severity,
    message: String,
    path: Option<PathBuf>,
    line: Option<u32>,
    hint: Option<String>,
});

fn diagnostic_new(
    severity: Severity,
    code: impl Into<Cow<'static, str>>,
    message: impl Into<String>,
) -> Diagnostic {
    Diagnostic::new(severity, code, message)
}

fn diagnostic_error(code: &'static str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, message)
}

fn diagnostic_warning(code: &'static str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::warning(code, message)
}

fn diagnostic_at(it: Diagnostic, path: impl Into<PathBuf>) -> Diagnostic {
    Diagnostic::at(it, path)
}

fn diagnostic_on_line(it: Diagnostic, line: u32) -> Diagnostic {
    Diagnostic::on_line(it, line)
}

fn diagnostic_with_hint(it: Diagnostic, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::with_hint(it, hint)
}

is!(Effort: Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Send + Sync);

fn effort_variants(it: Effort) {
    match it {
        Effort::Low | Effort::Medium | Effort::High | Effort::XHigh | Effort::Max => {}
        _ => {}
    }
}

fn effort_as_str(it: Effort) -> &'static str {
    Effort::as_str(it)
}

is!(Header: Clone + Debug + PartialEq + Eq + Default + Send + Sync);
fields!(Header {
    name: Option<String>,
    description: String,
    has_description: bool,
    when_to_use: Option<String>,
    argument_hint: Option<String>,
    model: Option<String>,
    agent: Option<String>,
    version: Option<String>,
    license: Option<String>,
    compatibility: Option<String>,
    allowed_tools: Vec<String>,
    disallowed_tools: Vec<String>,
    arguments: Vec<String>,
    effort: Option<Effort>,
    context: Context,
    background: bool,
    user_invocable: bool,
    disable_model_invocation: bool,
    hooks: Vec<Hook>,
    paths: Vec<String>,
    shell: Shell,
    metadata: Vec<(String, Value)>,
    unknown: Vec<(String, Value)>,
});

fn header_aliases(it: &Header) -> impl Iterator<Item = &str> {
    Header::aliases(it)
}

fn header_flag(it: &Header) -> Option<&str> {
    Header::flag(it)
}

fn header_needs_approval(it: &Header) -> Option<&'static str> {
    Header::needs_approval(it)
}

is!(Hook: Clone + Debug + PartialEq + Eq + Hash + Send + Sync);
fields!(Hook {
    event: HookEvent,
    matcher: Option<String>,
    condition: Option<String>,
    timeout: Option<Duration>,
    once: bool,
    status_message: Option<String>,
    action: HookAction,
});

fn hook_matches(it: &Hook, subject: &str) -> bool {
    Hook::matches(it, subject)
}

is!(HookAction: Clone + Debug + PartialEq + Eq + Hash + Send + Sync);

fn hook_action_variants(it: HookAction) {
    match it {
        HookAction::Command { command, args, shell, background, .. } => {
            let _: (String, Option<Vec<String>>, Shell, bool) = (command, args, shell, background);
        }
        HookAction::Other { kind, config, .. } => {
            let _: (String, Value) = (kind, config);
        }
        _ => {}
    }
}

is!(Severity: Clone + Copy + Debug + PartialEq + Eq + PartialOrd + Ord + Hash + Send + Sync);

fn severity_variants(it: Severity) {
    match it {
        Severity::Error | Severity::Warning | Severity::Hint => {}
        _ => {}
    }
}

fn severity_as_str(it: Severity) -> &'static str {
    Severity::as_str(it)
}

is!(Shell: Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Send + Sync);

fn shell_variants(it: Shell) {
    match it {
        Shell::Bash | Shell::PowerShell | Shell::Unreadable => {}
        _ => {}
    }
}

fn shell_as_str(it: Shell) -> &'static str {
    Shell::as_str(it)
}

is!(Verdict: Clone + Copy + Debug + PartialEq + Eq + Hash + Send + Sync);

fn verdict_variants(it: Verdict) {
    match it {
        Verdict::Allow | Verdict::Ask | Verdict::Deny => {}
    }
}

is!(Format: Clone + Copy + Debug + Default + PartialEq + Eq + Send + Sync);

fn format_variants(it: Format) {
    match it {
        Format::Lines | Format::Xml => {}
        _ => {}
    }
}

is!(Listed: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Listed { name: String, alias: Option<String>, text: Option<String>, width: usize });

is!(Listing: Clone + Debug + PartialEq + Eq + Send + Sync);
fields!(Listing {
    text: String,
    budget: usize,
    used: usize,
    entries: Vec<Listed>,
    shortened: Vec<String>,
    omitted: Vec<String>,
});

is!(HookEvent: Copy + Debug + Display + FromStr + Ord + Hash + Send + Sync);
const _: &[HookEvent] = HookEvent::ALL;
const _: &[HookEvent] = &[
    HookEvent::SessionStart,
    HookEvent::Setup,
    HookEvent::SessionEnd,
    HookEvent::UserPromptSubmit,
    HookEvent::UserPromptExpansion,
    HookEvent::PreToolUse,
    HookEvent::PermissionRequest,
    HookEvent::PermissionDenied,
    HookEvent::PostToolUse,
    HookEvent::PostToolUseFailure,
    HookEvent::PostToolBatch,
    HookEvent::Notification,
    HookEvent::MessageDisplay,
    HookEvent::SubagentStart,
    HookEvent::SubagentStop,
    HookEvent::TaskCreated,
    HookEvent::TaskCompleted,
    HookEvent::Stop,
    HookEvent::StopFailure,
    HookEvent::TeammateIdle,
    HookEvent::InstructionsLoaded,
    HookEvent::ConfigChange,
    HookEvent::CwdChanged,
    HookEvent::DirectoryAdded,
    HookEvent::FileChanged,
    HookEvent::WorktreeCreate,
    HookEvent::WorktreeRemove,
    HookEvent::PreCompact,
    HookEvent::PostCompact,
    HookEvent::Elicitation,
    HookEvent::ElicitationResult,
];

fn hook_event_as_str(it: HookEvent) -> &'static str {
    it.as_str()
}
