//! Finds keys that one JSON object has twice, of which a parser keeps only the last.

use std::collections::HashSet;
use std::path::Path;

use skillrack_model::Diagnostic;

use super::fields::letters;

/// Reports the repeated keys of valid JSON, within those top-level keys that are in `read`.
pub(super) fn repeated_keys(path: &Path, text: &str, read: &[&str]) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    let mut objects = Vec::<HashSet<String>>::new();
    let (mut top, mut is_read) = (String::new(), false);
    let (mut line, mut last_string) = (1, "");
    let mut bytes = text.bytes().enumerate();
    while let Some((start, byte)) = bytes.next() {
        match byte {
            b'\n' => line += 1,
            b'{' => objects.push(HashSet::new()),
            b'}' => drop(objects.pop()),
            b'"' => {
                let mut is_escaped = false;
                let end = bytes.find(|(_, byte)| {
                    let ends = *byte == b'"' && !is_escaped;
                    is_escaped = *byte == b'\\' && !is_escaped;
                    ends
                });
                last_string = end.map_or("", |(end, _)| &text[start..=end]);
            }
            b':' if is_read || objects.len() == 1 => {
                let key: String = serde_json::from_str(last_string).unwrap_or_default();
                if objects.len() == 1 {
                    top = letters(&key);
                    is_read = read.iter().any(|name| letters(name) == top);
                }
                // Elsewhere keys may be names, in which case and separators count.
                let is_setting = objects.len() == 1 || top == "permissions";
                let spelling = if is_setting { letters(&key) } else { key.clone() };
                if is_read && objects.last_mut().is_some_and(|seen| !seen.insert(spelling)) {
                    let message = format!("`{key}` stands twice in one object, so one of the two is ignored");
                    let fault = Diagnostic::error("repeated-key", message).at(path).on_line(line);
                    faults.push(fault.with_hint("merge the two"));
                }
            }
            _ => {}
        }
    }
    faults
}
