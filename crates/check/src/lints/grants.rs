//! Commands that the skill's own grants do not cover, and the rules that would.

use skillrack::{Diagnostic, Shell};
use skillrack_permission::{Cause, Decision, Dialect, LocalResolver, Policy, Rules, Verdict};

use super::rules;
use crate::subject::Subject;

/// A longer rule is no use to a reader.
const MAX_SUGGESTED_BYTES: usize = 200;
const PATH_VARIABLES: [&str; 5] = [
    "CLAUDE_SKILL_DIR",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_SESSION_ID",
];

/// Arguments that need no quoting, and that no command or rule holds by chance.
pub(super) struct Sample;

impl Sample {
    pub const NUMBER: &str = "7391640285";
    pub const WORD: &str = "a7391640285";
}

/// The skill's grants alone: its other users will not have this machine's settings.
pub(super) struct Grants<'a> {
    subject: &'a Subject<'a>,
    own: Rules,
}

impl<'a> Grants<'a> {
    pub fn of(subject: &'a Subject<'a>) -> Self {
        Self { subject, own: allowing(subject, &subject.file.header.allowed_tools) }
    }

    pub fn fault(&self, command: &str) -> Option<Diagnostic> {
        let decision = self.judge(command, &Rules::default());
        if decision.verdict == Verdict::Allow {
            return None;
        }
        if decision.cause == Cause::InvalidBash {
            let fault =
                Diagnostic::warning("ungranted-command", "this command needs approval: it is not valid bash");
            return Some(fault.with_hint("mend it; if it is an example, put a backslash before the `!`"));
        }
        let cause = self.as_written(&decision.cause.to_string(), "<argument>");
        let fault = Diagnostic::warning("ungranted-command", format!("this command needs approval: {cause}"));
        Some(if self.subject.has_enough(&fault.code) {
            fault
        } else {
            fault.with_hint(self.fix(command, &decision))
        })
    }

    /// Names rules only after trying them, as a header would hand them over.
    fn fix(&self, command: &str, decision: &Decision) -> String {
        let written: Vec<_> = decision.suggestions.iter().map(|rule| self.as_written(rule, "*")).collect();
        let header = format!("---\nallowed-tools: {}\n---\n", serde_json::json!(written));
        let is_readable =
            header.len() < MAX_SUGGESTED_BYTES && !written.iter().any(|rule| rule.contains(char::is_control));
        let read_back = skillrack_model::read_skill(header.as_bytes()).ok().filter(|_| is_readable);
        let added = read_back.map(|file| allowing(self.subject, &file.header.allowed_tools));
        if added.is_some_and(|added| self.judge(command, &added).verdict == Verdict::Allow) {
            return format!("add `{}` to `allowed-tools`", written.join("` and `"));
        }
        let tool = if self.dialect() == Dialect::Bash { "Bash" } else { "PowerShell" };
        match self.subject.inspection.folder {
            Some(_) => format!(
                "move it into a script, and add `{tool}(${{CLAUDE_SKILL_DIR}}/SCRIPT *)` to `allowed-tools`"
            ),
            None => format!("move it into a script, and add `{tool}(SCRIPT *)` to `allowed-tools`"),
        }
    }

    fn judge(&self, command: &str, added: &Rules) -> Decision {
        let Subject { project, inspection, .. } = self.subject;
        let policy = Policy::new(project, &LocalResolver).rules(&self.own).rules(added);
        let policy = inspection.folder.iter().fold(policy, Policy::readable);
        inspection.home.iter().fold(policy, Policy::home).shell(command, self.dialect())
    }

    fn dialect(&self) -> Dialect {
        if self.subject.file.header.shell == Shell::PowerShell { Dialect::PowerShell } else { Dialect::Bash }
    }

    /// Takes the samples and this machine's paths back out of a text.
    fn as_written(&self, text: &str, argument: &str) -> String {
        let mut text = text.replace(Sample::WORD, argument).replace(Sample::NUMBER, argument);
        let values = PATH_VARIABLES.iter().filter_map(|name| Some((name, self.subject.variable(name)?)));
        let mut values: Vec<_> = values.filter(|(_, value)| value.len() > 1).collect();
        values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        for (name, value) in values {
            let variable = format!("${{{name}}}");
            text = text.replace(&format!("'{value}'"), &variable).replace(&value, &variable);
        }
        text
    }
}

fn allowing(subject: &Subject<'_>, texts: &[String]) -> Rules {
    Rules {
        allow: texts.iter().filter_map(|text| rules::parse(subject, text).ok()).collect(),
        ..Rules::default()
    }
}
