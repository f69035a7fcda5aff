//! Repairs that keep a file's meaning, and every byte that they have no business with.
//!
//! Each repair is only a proposal. It is kept if the file then reads the same and has fewer faults.

use std::ops::Range;

use skillrack_model::{Header, SkillFile, canonical_key, read_skill, standard_name_fault};

use crate::lints::ALSO_READ;
use crate::starter::scalar;

/// Bounds the work on a header that is all faults.
const MAX_TRIALS: usize = 300;
const MENDED_CODES: [&str; 2] = ["repaired-yaml", "late-header"];

/// These bytes of the text, and what takes their place.
type Edit = (Range<usize>, String);

/// Returns a skill's or a command's file with its safe repairs made, or `None` if it has none.
///
/// `folder_name` is the name of a skill's folder, which becomes its `name` if it lacks one.
pub fn repaired(bytes: &[u8], folder_name: Option<&str>) -> Option<Vec<u8>> {
    let original = read_skill(bytes).ok()?;
    // What is not UTF-8 would be rewritten from end to end.
    let mark = bytes.strip_suffix(original.text.as_bytes())?;
    let name = folder_name.filter(|name| standard_name_fault(name).is_none());
    let head = &original.text[..original.text.len() - original.body.len()];
    let (mut file, mut trials) = (read_skill(head.as_bytes()).ok()?, 0..MAX_TRIALS);
    while let Some(better) =
        proposals(&file, name).into_iter().zip(&mut trials).find_map(|((span, new), _)| {
            let tried =
                read_skill([&file.text[..span.start], &new, &file.text[span.end..]].concat().as_bytes())
                    .ok()?;
            (means_the_same(&file, &tried, name) && faults(&tried) < faults(&file)).then_some(tried)
        })
    {
        file = better;
    }
    let whole = [mark, file.text.as_bytes(), original.body.as_bytes()].concat();
    (whole != bytes && means_the_same(&original, &read_skill(&whole).ok()?, name)).then_some(whole)
}

fn means_the_same(old: &SkillFile, new: &SkillFile, folder_name: Option<&str>) -> bool {
    let named = |file: &SkillFile| {
        let mut header: Header = file.header.clone();
        header.name = header.name.or(folder_name.map(Into::into));
        header
    };
    let others = |file: &SkillFile| {
        file.diagnostics.len() - file.diagnostics.iter().filter(|it| is_mended(it)).count()
    };
    named(old) == named(new) && old.body == new.body && others(old) >= others(new)
}

fn is_mended(diagnostic: &skillrack::Diagnostic) -> bool {
    MENDED_CODES.contains(&&*diagnostic.code)
}

fn faults(file: &SkillFile) -> usize {
    let misspelt = file.keys.iter().filter(|(key, _)| usual_spelling(key).is_some()).count();
    file.diagnostics.iter().filter(|it| is_mended(it)).count()
        + misspelt
        + usize::from(file.header.name.is_none())
}

fn usual_spelling(key: &str) -> Option<&'static str> {
    canonical_key(key).filter(|usual| *usual != key && key != ALSO_READ)
}

fn proposals(file: &SkillFile, folder_name: Option<&str>) -> Vec<Edit> {
    let text = &*file.text;
    // Each line without its line break. The first stands in for line 0.
    let mut lines = vec![Range::default()];
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        lines.push(offset..offset + line.trim_end_matches(['\r', '\n']).len());
        offset += line.len();
    }
    let fence = lines.iter().rposition(|line| !text[line.clone()].trim().is_empty()).unwrap_or(0);
    let mut edits = vec![(0..text.len() - text.trim_start().len(), String::new())];
    for (index, (key, number)) in file.keys.iter().enumerate() {
        let end = file.keys.get(index + 1).map_or(fence, |(_, next)| *next as usize);
        let Some(own @ [first, ..]) = lines.get(*number as usize..end) else { continue };
        if let Some((usual, start)) = usual_spelling(key).zip(text[first.clone()].find(key)) {
            edits.push((first.start + start..first.start + start + key.len(), usual.into()));
        }
        let is_own = |line: u32| (*number as usize..end).contains(&(line as usize));
        if file.diagnostics.iter().any(|it| is_mended(it) && it.line.is_some_and(is_own)) {
            edits.extend(own.iter().filter_map(|line| quote_value(text, line)));
            edits.extend(rewrite_text(file, key, own));
        }
    }
    let first_key = file.keys.first().and_then(|(_, number)| lines.get(*number as usize));
    if let Some((name, line)) = folder_name.zip(first_key).filter(|_| file.header.name.is_none()) {
        let line_break = if text[line.end..].starts_with('\r') { "\r\n" } else { "\n" };
        edits.push((line.start..line.start, format!("name: {}{line_break}", scalar(name))));
    }
    edits
}

/// Puts what follows a line's key, or its `- `, in quotes.
fn quote_value(text: &str, line: &Range<usize>) -> Option<Edit> {
    let written = &text[line.clone()];
    let value =
        written.split_once(": ").map(|(_, value)| value).or(written.trim_start().strip_prefix("- "))?;
    Some((line.end - value.len()..line.end, serde_json::Value::from(value.trim()).to_string()))
}

/// Writes a text that runs over several lines, or that has stray quotes, as it is read.
fn rewrite_text(file: &SkillFile, key: &str, lines: &[Range<usize>]) -> Option<Edit> {
    let value = match canonical_key(key)? {
        "description" => &file.header.description,
        "when_to_use" => file.header.when_to_use.as_ref()?,
        "argument-hint" => file.header.argument_hint.as_ref()?,
        _ => return None,
    };
    let line_text = |line: &Range<usize>| file.text[line.clone()].trim();
    let is_comment = |line: &Range<usize>| line_text(line).starts_with('#');
    let last = lines.iter().rposition(|line| !line_text(line).is_empty() && !is_comment(line))?;
    (!lines[..last].iter().any(is_comment))
        .then(|| (lines[0].start..lines[last].end, format!("{key}: {}", scalar(value))))
}
