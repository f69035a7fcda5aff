//! Finds keys that one JSON object has twice, of which a parser keeps only the last.

use std::collections::HashSet;

use crate::{Invalid, letters, same_key};

/// A key that stands twice in one object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RepeatedKey {
    /// The outermost key above it, or the key itself if there is none.
    pub within: String,
    /// What to tell the user.
    pub fault: Invalid,
}

/// Scans valid JSON once.
pub(crate) fn repeated_keys(text: &str, read: &[&str], settings_in: &[&str]) -> Vec<RepeatedKey> {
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
                    top.clone_from(&key);
                    is_read = read.iter().any(|name| same_key(name, &top));
                }
                let is_setting = objects.len() == 1 || settings_in.iter().any(|name| same_key(name, &top));
                let spelling = if is_setting { letters(&key) } else { key.clone() };
                if is_read && objects.last_mut().is_some_and(|seen| !seen.insert(spelling)) {
                    let message = format!("`{key}` stands twice in one object, so one of the two is ignored");
                    let fault = Invalid { message, line, hint: Some("merge the two") };
                    faults.push(RepeatedKey { within: top.clone(), fault });
                }
            }
            _ => {}
        }
    }
    faults
}
