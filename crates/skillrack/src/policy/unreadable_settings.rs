//! What holds while a user's or a project's settings have an error.

use std::path::Path;

use crate::types::{Decision, Reason, Verdict};

/// Turns anything short of a refusal into a question, if `file` may have lost a restriction. No rule can answer
/// that question, so none is suggested.
pub(crate) fn ask_if_unreadable(file: Option<&Path>, decision: Decision) -> Decision {
    match file {
        Some(file) if decision.verdict != Verdict::Deny => {
            let cause = format!("{} has an error, and may have forbidden it", file.display());
            Decision::new(Verdict::Ask, Reason::UnreadableSettings, cause)
        }
        _ => decision,
    }
}
