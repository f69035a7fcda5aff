//! A hook's matcher: a list of exact names, or else an unanchored regular expression.

use crate::Pattern;
use crate::limits::MAX_MATCHER_BYTES;
use crate::text::normal_form;

/// A matcher that cannot decide matches, since its hook may be a guard.
pub(super) fn matches(matcher: &str, subject: &str) -> bool {
    if is_name_list(matcher) {
        matcher.split([',', '|']).map(str::trim).any(|name| !name.is_empty() && name == subject)
    } else {
        let pattern = Pattern::new(&normal_form(matcher)).ok();
        pattern.and_then(|pattern| pattern.matches(&normal_form(subject))).unwrap_or(true)
    }
}

/// Says why a matcher cannot be used, if it cannot.
pub(super) fn fault(matcher: &str) -> Option<String> {
    if is_name_list(matcher) && matcher.len() <= MAX_MATCHER_BYTES {
        None
    } else {
        Pattern::new(matcher).err()
    }
}

fn is_name_list(matcher: &str) -> bool {
    matcher.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_- ,|".contains(&byte))
}
