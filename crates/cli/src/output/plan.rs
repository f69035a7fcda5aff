//! What `add`, `install`, `update` and `remove` would change, for a person and as JSON.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use skillrack_install::{Ability, Action, Change, Entry, FileChange, Mark, Plan, Review};

use super::{count, hanging, harmless, one_line, style, wrapped};
use crate::commands::describe_hook;

const GONE: Style = AnsiColor::Red.on_default();

pub fn json(plan: &Plan, is_applied: bool) -> Value {
    let change = |change: &Change| {
        let entry = change.new.as_ref().or(change.old.as_ref());
        json!({
            "name": change.name,
            "action": change.action.as_str(),
            "source": entry.map(|it| &it.source),
            "ref": entry.and_then(|it| it.reference.as_ref()),
            "commit": change.new.as_ref().and_then(|it| it.commit.as_ref()),
            "old_commit": change.old.as_ref().and_then(|it| it.commit.as_ref()),
            "review": change.review.as_ref().map(review_json),
        })
    };
    let errors = plan.failures.iter();
    json!({
        "changes": plan.changes.iter().map(change).collect::<Vec<_>>(),
        "applied": is_applied,
        "notes": plan.notes,
        "errors": errors.map(|it| json!({ "kind": it.kind.as_str(), "message": it.message, "hint": it.hint })).collect::<Vec<_>>(),
    })
}

fn review_json(review: &Review) -> Value {
    let ability = |(ability, mark): &(Ability, Mark)| {
        let (kind, text) = describe(ability);
        json!({ "kind": kind, "text": text, "change": mark.as_str() })
    };
    let file =
        |file: &FileChange| json!({ "path": file.path, "change": file.mark.as_str(), "diff": file.diff });
    json!({
        "description": review.description,
        "abilities": review.abilities.iter().map(ability).collect::<Vec<_>>(),
        "files": review.files.iter().map(file).collect::<Vec<_>>(),
        "warnings": review.warnings,
    })
}

/// Writes the review of each skill that has one.
pub fn reviews(out: &mut dyn Write, plan: &Plan) -> io::Result<()> {
    for change in &plan.changes {
        let Some((review, new)) = change.review.as_ref().zip(change.new.as_ref()) else { continue };
        let (name, dim, warning) = (style::NAME, style::DIM, style::WARNING);
        let before = change.old.as_ref().map(|old| format!(", was {}", version(old))).unwrap_or_default();
        let origin = one_line(&format!("{} {}{before}", new.source, version(new)));
        writeln!(out, "{name}{}{name:#} {dim}from {origin}{dim:#}", one_line(&change.name))?;
        writeln!(out, "  {}", wrapped(&one_line(&review.description), 2, super::width()))?;
        for (ability, mark) in &review.abilities {
            let ((sign, style), (kind, mut text)) = (look(*mark), describe(ability));
            if matches!(ability, Ability::Grant(rule) if ["Bash", "Bash(*)", "PowerShell"].contains(&&**rule))
            {
                text.push_str(" (any command, without a question)");
            }
            writeln!(out, "{style}{}{style:#}", hanging(&format!("  {sign} {kind:8}"), &harmless(&text)))?;
        }
        if review.abilities.is_empty() {
            writeln!(out, "  {dim}no grants, commands, hooks or scripts{dim:#}")?;
        }
        if change.old.is_none() && review.files.iter().all(|file| file.diff.is_none()) {
            writeln!(out, "  {dim}{}{dim:#}", count(review.files.len(), "file"))?;
        } else {
            review.files.iter().try_for_each(|file| write_file(out, file))?;
        }
        for text in &review.warnings {
            writeln!(out, "  {warning}warning:{warning:#} {}", one_line(text))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_file(out: &mut dyn Write, file: &FileChange) -> io::Result<()> {
    let (name, remark) = (style::NAME, if file.diff.is_none() { ", not text" } else { "" });
    writeln!(out, "  {name}{}{name:#} ({}{remark})", one_line(&file.path), file.mark.as_str())?;
    for line in harmless(file.diff.as_deref().unwrap_or_default()).lines() {
        let style = match line.chars().next() {
            Some('+') => style::GOOD,
            Some('-') => GONE,
            _ => style::DIM,
        };
        writeln!(out, "    {style}{line}{style:#}")?;
    }
    Ok(())
}

/// Writes a line for each change.
pub fn summary(out: &mut dyn Write, plan: &Plan, is_applied: bool) -> io::Result<()> {
    for change in &plan.changes {
        let verb = match change.action {
            action if !is_applied => &format!("Would {}", action.as_str()),
            Action::Add => "Added",
            Action::Update => "Updated",
            Action::Remove => "Removed",
            _ => "Installed",
        };
        writeln!(out, "{verb} {}", one_line(&change.name))?;
    }
    if plan.changes.is_empty() && plan.failures.is_empty() {
        writeln!(out, "Everything is up to date")?;
    }
    Ok(())
}

fn describe(ability: &Ability) -> (&'static str, String) {
    match ability {
        Ability::Grant(rule) => ("grant", rule.clone()),
        Ability::Command(command) => ("command", command.clone()),
        Ability::Hook(hook) => ("hook", describe_hook(hook)),
        Ability::Script(path) => ("script", path.clone()),
        Ability::Plugin(path) => ("plugin", path.clone()),
    }
}

fn look(mark: Mark) -> (char, Style) {
    match mark {
        Mark::Added => ('+', style::GOOD),
        Mark::Removed => ('-', GONE),
        Mark::Changed => ('~', style::WARNING),
        Mark::Kept => (' ', style::PLAIN),
    }
}

fn version(entry: &Entry) -> String {
    match (&entry.reference, &entry.commit) {
        (Some(name), Some(commit)) if name != commit => format!("at {name} ({commit:.7})"),
        (_, Some(commit)) => format!("at {commit:.7}"),
        (_, None) => "as a folder".into(),
    }
}
