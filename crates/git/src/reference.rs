//! A branch, tag or commit, checked so that it cannot become an option of git.

/// A branch, tag or commit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference(String);

impl Reference {
    /// The repository's default branch.
    pub fn head() -> Self {
        Self("HEAD".into())
    }

    /// Reads a reference as a user wrote it. The error says why it is not one.
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_special = |letter: char| letter.is_control() || " ~^:?*[\\".contains(letter);
        if text.is_empty()
            || text.starts_with(['-', '+'])
            || text.contains(is_special)
            || text.contains("..")
            || text.contains("@{")
        {
            return Err(format!("the ref {text:?} is not a branch, tag or commit"));
        }
        Ok(Self(text.into()))
    }

    /// Returns it as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is a whole commit id, so that there is never anything newer.
    pub fn is_commit(&self) -> bool {
        self.may_be_commit() && matches!(self.0.len(), 40 | 64)
    }

    /// Whether it could be the start of a commit's id.
    pub(crate) fn may_be_commit(&self) -> bool {
        (4..=64).contains(&self.0.len()) && self.0.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}
