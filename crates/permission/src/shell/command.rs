//! A command as deny and ask rules see it.

use skillrack_model::runners::program_name;

use super::script::Script;
use super::word::{Word, written};
use super::{Dialect, fragments};
use crate::MAX_RULE_BYTES;
use crate::command_pattern::{CommandPattern, escape, loosen};

/// A command, taken apart as far as that is possible.
pub(super) struct Command<'t> {
    pub text: &'t str,
    /// As much of it as is searched for what rules restrict.
    pub searched: &'t str,
    dialect: Dialect,
    pub script: Script,
    /// Every spelling of every part, for restrictions.
    spellings: Vec<String>,
    /// The known start of each part whose further words are known only when it runs.
    starts: Vec<String>,
}

impl<'t> Command<'t> {
    pub fn new(text: &'t str, dialect: Dialect) -> Self {
        let script = match dialect {
            Dialect::Bash => Script::parse(text),
            Dialect::PowerShell => Script::unparsed("PowerShell is not taken apart"),
        };
        let text = text.trim_ascii();
        let (mut spellings, mut starts) = (Vec::new(), Vec::new());
        // What is too long to search is in doubt anyway.
        let searched = &text[..text.floor_char_boundary(MAX_RULE_BYTES)];
        spellings.push(loosen(searched));
        if script.hidden.or(script.opaque).is_some() {
            spellings.extend(fragments::fragments(searched, dialect == Dialect::PowerShell));
        }
        for part in &script.parts {
            spellings
                .push(loosen(&written(part.assignments.iter().map(|(_, word)| word).chain(&part.words))));
            let [program, arguments @ ..] = &part.words[..] else { continue };
            let known = arguments.iter().take_while(|word| word.is_literal()).count();
            for program in [program.value.clone(), program_name(&program.value)] {
                let spell = |words: &[Word]| {
                    words.iter().fold(program.clone(), |text, word| text + " " + &word.value)
                };
                spellings.push(loosen(&spell(arguments)));
                starts.extend((known < arguments.len()).then(|| loosen(&spell(&arguments[..known]))));
            }
        }
        Self { text, searched, dialect, script, spellings, starts }
    }

    pub fn is_restricted_by(&self, pattern: &CommandPattern) -> bool {
        self.spellings.iter().any(|spelling| pattern.restricts(spelling))
    }

    /// Why a restriction that does not match might still be about what this will run.
    pub fn doubt(&self, pattern: &CommandPattern) -> Option<&'static str> {
        let may_match =
            |start: &String| pattern.restricts(start) || pattern.may_restrict(&format!("{start} "));
        self.script.hidden.or(self.script.opaque).or_else(|| {
            self.starts
                .iter()
                .any(may_match)
                .then_some("arguments that a rule restricts are known only when it runs")
        })
    }

    /// The rule for exactly this text, if it fits in a rule.
    pub fn exact_rule(&self, text: &str) -> Option<String> {
        let rule =
            (text.len() <= MAX_RULE_BYTES).then(|| format!("{}({})", self.dialect.tool(), escape(text)))?;
        (rule.len() <= MAX_RULE_BYTES && !text.is_empty()).then_some(rule)
    }
}
