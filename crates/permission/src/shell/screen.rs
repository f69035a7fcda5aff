//! Refuses the texts that brush-parser would split differently from bash, or could not split quickly.

use super::limits::{MAX_COMMAND_CHARS, MAX_EXPANSIONS};
use super::word::Obstacle;

pub(super) const NOT_BASH: Obstacle = "it is not valid bash";

/// Refuses what is too large for brush.
pub(super) fn check_size(script: &str) -> Result<(), Obstacle> {
    if script.chars().nth(MAX_COMMAND_CHARS).is_some() {
        return Err("it is longer than 10,000 characters");
    }
    if ["$(", "${", "$["].iter().map(|opener| script.matches(opener).count()).sum::<usize>() > MAX_EXPANSIONS
    {
        return Err("it has more than 128 expansions");
    }
    // brush panics on a descriptor that does not fit an integer.
    let is_huge = |before: &str| before.bytes().rev().take_while(u8::is_ascii_digit).count() > 9;
    if script.match_indices(['<', '>']).any(|(at, _)| is_huge(&script[..at])) {
        return Err(NOT_BASH);
    }
    Ok(())
}

/// Refuses what brush would split differently from bash.
pub(super) fn check_reading(script: &str) -> Result<(), Obstacle> {
    if script.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return Err("it has a control character");
    }
    // brush drops the blank that makes this a command substitution from bash 5.3 on.
    if script.contains("${ ") || script.contains("${\t") {
        return Err("it has a parameter expansion that can run code");
    }
    // In `<(a)b` bash sees one word, where brush starts another word or a comment.
    let continues_word = |rest: &str| rest.starts_with(|c| !" \t\n;&|<>)".contains(c));
    if (script.contains("<(") || script.contains(">(")) && script.split(')').skip(1).any(continues_word) {
        return Err("a word may go on after a process substitution");
    }
    if script.match_indices("\\\n").any(|(at, _)| !script[..at].ends_with([' ', '\t'])) {
        return Err("a line is continued inside a word");
    }
    check_documents(script)
}

fn check_documents(script: &str) -> Result<(), Obstacle> {
    let rest = &script[plain_length(script)..];
    let is_here_string = |at: usize| {
        rest[at..].starts_with("<<<") && !rest[at..].starts_with("<<<<") && !rest[..at].ends_with('\\')
    };
    let mut documents =
        rest.match_indices("<<").map(|(at, _)| at).filter(|&at| !is_here_string(at)).peekable();
    if documents.peek().is_some() && script.contains("\\\n") {
        return Err("a line is continued beside a here-document");
    }
    let is_plain = |at: usize| {
        let line = rest[at + 2..].split('\n').next().unwrap_or("");
        has_plain_tag(line)
            && plain_length(line) == line.len()
            && !line.contains(['(', ')', '{', '}', '[', ']'])
    };
    documents.all(is_plain).then_some(()).ok_or("it has an unusual here-document")
}

/// The length of the start of a text that has only closed quotes, and no here-document, comment or substitution.
fn plain_length(text: &str) -> usize {
    let (mut quote, mut length) = (None, 0);
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        let starts = |openers: &[&str]| openers.iter().any(|opener| text[at..].starts_with(opener));
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (Some('\''), _) => {}
            _ if starts(&["`", "$(", "${", "$[", "$'", "\\$'"]) => break,
            (_, '\\') => drop(chars.next()),
            (None, '\'' | '"') => quote = Some(c),
            (None, _) if starts(&["#", "<<"]) => break,
            _ => {}
        }
        if quote.is_none() {
            length = chars.offset();
        }
    }
    length
}

fn has_plain_tag(line: &str) -> bool {
    let line = line.strip_prefix('-').unwrap_or(line).trim_start_matches(' ');
    let tag = line.split([' ', ';', '|', '&', '>']).next().unwrap_or("");
    let name =
        ['\'', '"'].iter().find_map(|&quote| tag.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(tag);
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
