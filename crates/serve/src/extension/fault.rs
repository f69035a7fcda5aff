//! Why the extension cannot carry a skill.

use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use skillrack::{Diagnostic, ErrorKind, Skill};

use crate::handler::quoted;

#[derive(Clone, PartialEq)]
pub(crate) struct Fault {
    pub(crate) cause: String,
    /// The source failed, so a client must not conclude that the skill is gone.
    is_internal: bool,
}

impl Fault {
    /// `missing` is the method's code for what is not there.
    pub(super) fn to_error(&self, skill: &Skill, missing: ErrorCode) -> ErrorData {
        let message =
            format!("{} is not served through the Skills extension: {}", quoted(skill.name()), self.cause);
        ErrorData::new(if self.is_internal { ErrorCode::INTERNAL_ERROR } else { missing }, message, None)
    }

    pub(super) fn to_diagnostic(&self, skill: &Skill) -> Diagnostic {
        let message = format!("`{}` is left out of the Skills extension: {}", skill.name(), self.cause);
        let diagnostic = Diagnostic::warning("serve-left-out", message).about_skill(skill.name());
        match skill.path() {
            Some(path) => diagnostic.at(path),
            None => diagnostic,
        }
    }

    pub(super) fn in_skill(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), is_internal: false }
    }
}

impl From<skillrack::Error> for Fault {
    fn from(error: skillrack::Error) -> Self {
        let is_internal = matches!(error.kind(), ErrorKind::SourceFailed | ErrorKind::Stale);
        Self { cause: error.to_string(), is_internal }
    }
}
