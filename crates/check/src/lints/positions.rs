//! `$1` and its like, where they do not take the argument that their author expects.

use std::collections::HashSet;

use skillrack::{Diagnostic, Severity};
use skillrack_render::{Placeholder, PlaceholderKind, Template};

use super::markdown::Markdown;
use crate::subject::{Mark, Subject};

/// Few calls have so many arguments that a later position is ever replaced.
const LIKELY_ARGUMENTS: usize = 3;
/// `$10` is a price long before it is a position.
const MAX_POSITION: usize = 9;
const AFTER_A_PRICE: [&str; 10] =
    ["+", "/mo", "/user", "/seat", "/day", "/h", "/y", " per ", " million", " billion"];

/// Each comes before an argument too, so the sentence must also speak of money.
const BEFORE_AN_AMOUNT: [&str; 12] = [
    "at most", "at least", "up to", "under", "over", "than", "about", "only", "cost", "costs", "spend", "pay",
];
const MONEY: [&str; 9] = ["budget", "spend", "spent", "cost", "price", "pay", "paid", "charge", "dollar"];

/// What a `$N` seems to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sense {
    Argument,
    /// In a code block, where it is an argument unless the skill takes its arguments in another way.
    Code,
    /// A field of awk, a parameter of SQL or a price.
    Foreign,
}

struct Use<'a> {
    text: &'a str,
    position: usize,
    line: u32,
    sense: Sense,
}

pub(super) fn check(subject: &Subject<'_>, template: &Template, markdown: &Markdown) {
    let mut seen = HashSet::new();
    let distinct = template.placeholders().filter(|it| seen.insert((it.line(), it.text())));
    let mut uses: Vec<_> =
        distinct.filter_map(|placeholder| classify(subject, markdown, placeholder)).collect();

    let has = |wanted: fn(PlaceholderKind) -> bool| template.placeholders().any(|it| wanted(it.kind()));
    let has_other_way = has(|kind| matches!(kind, PlaceholderKind::All | PlaceholderKind::Named(_)));
    let has_positions = uses.iter().any(|it| it.sense == Sense::Argument);
    let takes_arguments = has_other_way || has_positions || subject.file.header.argument_hint.is_some();
    let code_sense =
        if has_positions || takes_arguments && !has_other_way { Sense::Argument } else { Sense::Foreign };
    uses.iter_mut().filter(|it| it.sense == Sense::Code).for_each(|it| it.sense = code_sense);

    let first = uses.iter().filter(|it| it.sense == Sense::Argument).min_by_key(|it| it.position);
    if let Some(first) = first.filter(|it| it.position == 1 && !has(|kind| kind == PlaceholderKind::Named(0)))
    {
        let message = format!("`{}` is the second argument, and nothing takes the first", first.text);
        let hint = "positions count from 0: write `$0` for the first, `$1` for the second";
        subject.report(
            Diagnostic::warning("counts-from-one", message).with_hint(hint),
            Mark::Text(first.line, first.text),
        );
    }
    let mut lines = HashSet::new();
    let strays = uses.iter().filter(|it| it.sense == Sense::Foreign && it.position < LIKELY_ARGUMENTS);
    for stray in strays.filter(|it| lines.insert(it.line)) {
        let severity = if takes_arguments { Severity::Warning } else { Severity::Hint };
        let nth = ["first", "second", "third"][stray.position];
        let message =
            format!("`{}` is replaced by the skill's {nth} argument, if it is given one", stray.text);
        let fault = Diagnostic::new(severity, "stray-placeholder", message);
        subject.report(
            fault.with_hint(format!("to keep it, write `\\{}`", stray.text)),
            Mark::Text(stray.line, stray.text),
        );
    }
}

fn classify<'a>(subject: &Subject<'_>, markdown: &Markdown, placeholder: &'a Placeholder) -> Option<Use<'a>> {
    let (text, line) = (placeholder.text(), subject.line_of_body(placeholder.line()));
    let (position, sense) = match placeholder.kind() {
        PlaceholderKind::Indexed(position) => (position, Sense::Argument),
        PlaceholderKind::Shorthand(position) if position <= MAX_POSITION => {
            let sense = if markdown.is_fenced(line) { Sense::Code } else { Sense::Argument };
            (position, if is_foreign(subject.line(line), text) { Sense::Foreign } else { sense })
        }
        _ => return None,
    };
    Some(Use { text, position, line, sense })
}

fn is_foreign(line: &str, placeholder: &str) -> bool {
    let Some((before, after)) = line.split_once(placeholder) else { return false };
    let is_range = after
        .strip_prefix(['-', '–'])
        .is_some_and(|rest| rest.trim_start_matches('$').starts_with(|c: char| c.is_ascii_digit()));
    let sentence = before.rsplit(". ").next().unwrap_or(before).to_ascii_lowercase();
    let is_amount = BEFORE_AN_AMOUNT.iter().any(|words| sentence.trim_end().ends_with(words))
        && MONEY.iter().any(|word| sentence.contains(word));
    let is_price = is_range || is_amount || AFTER_A_PRICE.iter().any(|unit| after.starts_with(unit));
    let is_in_awk =
        before.rsplit_once("awk").is_some_and(|(_, program)| program.matches('\'').count() % 2 == 1);
    is_price || is_in_awk || ["WHERE ", "VALUES"].iter().any(|word| before.contains(word))
}
