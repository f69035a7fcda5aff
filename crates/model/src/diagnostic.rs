//! A fault or a piece of advice, with its place.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Something did not load, or will not work.
    Error,
    /// It loaded, but perhaps not as meant.
    Warning,
    /// Advice.
    Hint,
}

impl Severity {
    /// Returns `error`, `warning` or `hint`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Hint => "hint",
        }
    }
}

/// A fault or a piece of advice, with its place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// A stable name in kebab case, such as `repaired-yaml`.
    pub code: Cow<'static, str>,
    /// How much it matters.
    pub severity: Severity,
    /// The cause, on one line.
    pub message: String,
    /// The file or folder at fault.
    pub path: Option<PathBuf>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// What to do about it.
    pub hint: Option<String>,
    /// Boxed, since a diagnostic is the error of many results.
    pub(crate) subject: Option<Box<Subject>>,
}

/// What a diagnostic is about. A fault of a settings file is about none of these.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Subject {
    skill: Option<String>,
    namespace: Option<String>,
    mount: Option<String>,
}

impl Diagnostic {
    /// Creates a diagnostic.
    pub fn new(severity: Severity, code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            severity,
            message: message.into(),
            path: None,
            line: None,
            hint: None,
            subject: None,
        }
    }

    /// Creates a [`Severity::Error`].
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// Creates a [`Severity::Warning`].
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Sets the path.
    #[must_use]
    pub fn at(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Sets the line.
    #[must_use]
    pub fn on_line(mut self, line: u32) -> Self {
        self.line = Some(line);
        self
    }

    /// Sets the hint.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Sets the [`skill`](Self::skill).
    #[must_use]
    pub fn about_skill(mut self, name: impl Into<String>) -> Self {
        self.subject.get_or_insert_default().skill = Some(name.into());
        self
    }

    /// Sets the [`namespace`](Self::namespace).
    #[must_use]
    pub fn about_namespace(mut self, name: impl Into<String>) -> Self {
        self.subject.get_or_insert_default().namespace = Some(name.into());
        self
    }

    /// Sets the [`mount`](Self::mount).
    #[must_use]
    pub fn about_mount(mut self, name: impl Into<String>) -> Self {
        self.subject.get_or_insert_default().mount = Some(name.into());
        self
    }

    /// Returns the skill that this is about, with its namespace. The skill may not have loaded.
    pub fn skill(&self) -> Option<&str> {
        self.subject.as_ref()?.skill.as_deref()
    }

    /// Returns the plugin or MCP server that this is about as a whole.
    pub fn namespace(&self) -> Option<&str> {
        self.subject.as_ref()?.namespace.as_deref()
    }

    /// Returns the mount that this is about as a whole.
    pub fn mount(&self) -> Option<&str> {
        self.subject.as_ref()?.mount.as_deref()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}[{}]: ", self.severity.as_str(), self.code)?;
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(formatter, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(formatter, "{}: ", path.display())?,
            (None, _) => {}
        }
        formatter.write_str(&self.message)
    }
}
