//! Why a body cannot be rendered.

/// Why a body cannot be parsed or filled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// No quoting would keep a value as text in the place where a command puts it.
    #[error("the value of {placeholder} cannot be quoted safely {hazard}")]
    #[non_exhaustive]
    UnsafePlace {
        /// The placeholder, as written.
        placeholder: String,
        /// Its line in the body, counted from 1.
        line: usize,
        /// What makes the place unsafe.
        hazard: Hazard,
    },
    /// The body has more than [`MAX_COMMANDS`](crate::MAX_COMMANDS) embedded commands.
    #[error("the body has more than {limit} embedded commands")]
    #[non_exhaustive]
    TooManyCommands {
        /// The most that a body may have.
        limit: usize,
    },
    /// The body, the arguments, a command or the filled text is past its limit.
    #[error("{what} is over the limit of {limit} {unit}")]
    #[non_exhaustive]
    TooLarge {
        /// What was measured, as a phrase.
        what: &'static str,
        /// The limit.
        limit: usize,
        /// What the limit counts.
        unit: &'static str,
    },
}

impl RenderError {
    pub(crate) fn check_size(what: &'static str, bytes: usize, limit: usize) -> Result<(), Self> {
        if bytes > limit { Err(Self::TooLarge { what, limit, unit: "bytes" }) } else { Ok(()) }
    }
}

/// Why the shell could read a value as code in some place, however it is quoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Hazard {
    /// Arithmetic or an array subscript, which bash evaluates. Whole numbers are accepted.
    #[error("in arithmetic, where only a whole number is accepted")]
    Arithmetic,
    /// The name of a variable, as after `read` or `test -v`. Plain names are accepted.
    #[error("where the shell expects the name of a variable")]
    VariableName,
    /// Text that the shell parses a second time, as after `eval` or `bash -c`. Plain words are accepted.
    #[error("in text that the shell runs as code, where only a plain word is accepted")]
    Evaluated,
    /// Code for an interpreter, as after `python -c`. Plain words and spaces are accepted.
    #[error("in another language's code, where only plain words are accepted; pass it as an argument")]
    OtherLanguage,
    /// Among the commands of a `sed`, Perl or Ruby script. Whole numbers are accepted.
    #[error("among a script's commands, where only a whole number is accepted")]
    ScriptCommand,
    /// The part of a `sed` or Perl script that this delimiter ends. Whatever cannot end it is accepted.
    #[error("in a part of a script that it could end, with {0:?}, a backslash, a `[` or a line break")]
    Pattern(char),
    /// The file that a shell or an interpreter runs, where an option could bring code. No option is accepted.
    #[error("where a script's name is expected, since it starts like an option")]
    ScriptName,
    /// Inside `${...}` or backticks, whose quoting rules vary. Plain words and spaces are accepted.
    #[error("inside an expansion, where only plain words are accepted")]
    Expansion,
    /// The value looks like `a[$(...)]`, which bash runs if it reaches arithmetic through a variable.
    #[error("in a command that could evaluate it as an array subscript")]
    Subscript,
    /// Straight after an escape character or a `$`, which would take the value's first character.
    #[error("straight after an escape character or a dollar sign")]
    AfterPrefix,
    /// The value would end a here-document or here-string early, or is part of its delimiter.
    #[error("in a here-document that it could end")]
    HereDocument,
    /// In PowerShell, outside quotes and touching code that it cannot be joined to.
    #[error("where it touches other code outside quotes")]
    Adjacent,
    /// The value or the command holds a NUL character, which no command line can carry.
    #[error("because of a NUL character")]
    Nul,
    /// The command uses syntax that shells read in different ways, or nests too deeply.
    #[error("in a command whose quoting cannot be followed")]
    UnknownSyntax,
}
