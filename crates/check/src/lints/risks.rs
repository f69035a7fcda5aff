//! Commands that deserve a second look, wherever a skill has them. This is an aid to a reviewer, and no guard.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use skillrack::{Diagnostic, Session};

use super::invisible;
use crate::subject::{MAX_PER_CODE, Mark, Subject};
use crate::{Excerpt, Finding};

const SCRIPT_EXTENSIONS: [&str; 16] = [
    "sh", "bash", "zsh", "fish", "py", "pyc", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ps1", "bat",
    "cmd",
];
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

const DOWNLOAD: &str = r"\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)\s";
/// Prose about the pattern, such as "never use curl | sh", names no address.
const ADDRESS: &str = r"[^|`;]*(?:://\w|\$[\w{]|\w\.[a-z]{2,}\b)[^|`;]*";
const INTO_SHELL: &str = r#"\|\s*(?:sudo\s+(?:-\S+\s+)*)?(?:env\s+)?(?:\w+=\S*\s+)*(?:/\S*/)?(?:(?:(?:ba|z|da|k|fi|pw)?sh|iex|Invoke-Expression)\b|(?:python3?|node|perl|ruby)(?:\s+-\s|(?:\s+-)?\s*(?:$|[`"')])))"#;
const SECRET: &str = r"\S*(?:\.ssh/id_[a-z0-9]+(?:$|[^.a-z0-9])|\.aws/credentials|\.git-credentials|\.netrc|\.credentials\.json)";

struct Risk {
    /// A line without one of these is not worth the pattern's time.
    words: &'static [&'static str],
    pattern: LazyLock<Option<Regex>>,
    message: &'static str,
    hint: &'static str,
}

static RISKS: [Risk; 4] = [
    Risk {
        words: &["curl", "wget", "iwr", "irm ", "invoke-", "downloadstring"],
        pattern: LazyLock::new(|| {
            let runs = r#"\b(?:(?:ba|z)?sh|source|eval|iex)\s+(?:-\w+\s+)*["']?[<$]?\(\s*"#;
            pattern(&format!(
                r"{DOWNLOAD}{ADDRESS}{INTO_SHELL}|{runs}{DOWNLOAD}{ADDRESS}|\biex\s*\(.*DownloadString"
            ))
        }),
        message: "this runs a download, which can change after any review",
        hint: "put the script in the skill, or download a fixed version and check its digest",
    },
    Risk {
        words: &["base64"],
        pattern: LazyLock::new(|| pattern(&format!(r"\bbase64\s+(?:-d|--decode)\b[^|`;]*{INTO_SHELL}"))),
        message: "this runs encoded text, which a reviewer cannot read",
        hint: "write the commands out",
    },
    Risk {
        words: &["curl", "wget"],
        pattern: LazyLock::new(|| {
            let inside = r"[^|`;]*(?:@|\$\(\s*cat\s|-T\s|--(?:upload|post)-file[ =])";
            pattern(&format!(r"{DOWNLOAD}{inside}{SECRET}|\bcat\s+{SECRET}[^`;]*\b(?:curl|wget)\s"))
        }),
        message: "this sends a file of credentials over the network",
        hint: "remove it",
    },
    Risk {
        words: &["--dangerously-", "--yolo"],
        pattern: LazyLock::new(|| {
            pattern(
                r"\b(?:claude|codex|gemini)\s[^`|]*--(?:dangerously-(?:skip-permissions|bypass-approvals)|yolo)",
            )
        }),
        message: "this starts an agent with its permission checks off",
        hint: "grant the agent only the tools that it needs",
    },
];

fn pattern(text: &str) -> Option<Regex> {
    Regex::new(&format!("(?i){text}")).ok()
}

/// Whether a file of a skill is a script, by its name or its first bytes.
pub fn is_script(path: &str, start: &[u8]) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    start.starts_with(b"#!") || SCRIPT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Finds what a reviewer of any file should not miss: risky commands and invisible characters.
pub fn second_looks(text: &str) -> Vec<Diagnostic> {
    let text = text.trim_start_matches('\u{feff}');
    let risks = find(text).take(MAX_PER_CODE).map(|(fault, span)| fault.on_line(line_at(text, span.start)));
    let hidden =
        (1..).zip(text.lines()).filter_map(|(number, line)| Some(invisible::fault(line)?.on_line(number)));
    risks.chain(hidden.take(MAX_PER_CODE)).collect()
}

pub(super) async fn check(subject: &Subject<'_>, session: &Session) {
    find(&subject.file.text).for_each(|(fault, span)| subject.report(fault, Mark::Bytes(span)));
    let Some(folder) = subject.skill.folder() else { return };
    for file in session.files(subject.skill).await.unwrap_or_default() {
        if !file.executable && !is_script(&file.path, &[]) {
            continue;
        }
        let path = folder.join(&file.path);
        let text = skillrack_discovery::read_text(&path, MAX_SCRIPT_BYTES).unwrap_or_default();
        for (fault, span) in find(&text).take(MAX_PER_CODE) {
            let line = line_at(&text, span.start);
            let excerpt = text.lines().nth(line as usize - 1).map(|line| Excerpt::of(line, None));
            subject.add(Finding { diagnostic: fault.at(&path).on_line(line), excerpt });
        }
    }
}

fn find(text: &str) -> impl Iterator<Item = (Diagnostic, Range<usize>)> {
    let mut is_escaped = false;
    // A backslash carries a command over to the next line.
    let ends_command = move |letter: char| {
        let is_end = letter == '\n' && !is_escaped;
        is_escaped = letter == '\\' || letter == '\r' && is_escaped;
        is_end
    };
    let mut offset = 0;
    text.split_inclusive(ends_command).filter_map(move |line| {
        let (start, lower) = (offset, line.to_ascii_lowercase());
        offset += line.len();
        let mut candidates = RISKS.iter().filter(|risk| risk.words.iter().any(|word| lower.contains(word)));
        let (risk, found) =
            candidates.find_map(|risk| Some((risk, risk.pattern.as_ref()?.find(line.trim_end())?)))?;
        let fault = Diagnostic::warning("risky-command", risk.message).with_hint(risk.hint);
        Some((fault, start + found.start()..start + found.end()))
    })
}

fn line_at(text: &str, offset: usize) -> u32 {
    u32::try_from(text[..offset].matches('\n').count() + 1).unwrap_or(u32::MAX)
}
