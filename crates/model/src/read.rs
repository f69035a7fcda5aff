//! Reads a skill's file, or the first bytes of it.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::layout::{Fenced, Layout};
use crate::limits::{MAX_DIAGNOSTICS, MAX_HEADER_BYTES};
use crate::lines::{line_at, split_line};
use crate::spelling::{excerpt, shorten};
use crate::yaml::{self, Entry};
use crate::{Diagnostic, Header, fields};

/// The longest description that is taken from the body.
const MAX_FALLBACK_CHARS: usize = 100;

/// What the first bytes of a skill's file say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one, and is unpacked at once")]
pub enum Head {
    /// The header, and what is wrong with it. The diagnostics have lines but no path.
    Read(Header, Vec<Diagnostic>),
    /// The bytes end before the header does, or before the line that stands in for a description.
    NeedMore,
    /// The skill does not load.
    Failed(Diagnostic),
}

/// A skill's whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkillFile {
    /// The header.
    pub header: Header,
    /// What follows the header, less leading white space; the whole text if no header closes.
    pub body: String,
    /// The line of the file, from 1, on which the body starts.
    pub body_line: u32,
    /// What is wrong with the file, with lines but no path.
    pub diagnostics: Vec<Diagnostic>,
    /// Each top-level key as written, with its line, in order and with repeats.
    pub keys: Vec<(String, u32)>,
    /// The whole file, decoded and without a byte order mark.
    pub text: String,
    /// The header's values before they were typed.
    pub(crate) values: Map<String, Value>,
}

/// Reads the header from the first bytes of a file; `complete` says that they are all of it.
///
/// The bytes may end anywhere, even inside a character. The header is the one that [`read_skill`] gives, and
/// so are the diagnostics, except that bad bytes further on are not seen.
///
/// ```
/// use skillrack_model::{Head, read_head};
///
/// assert_eq!(read_head(b"---\ndescription: Plan a tr", false), Head::NeedMore);
/// let head = read_head(b"---\ndescription: Plan a trip\n---\nFirst, a", false);
/// assert!(matches!(head, Head::Read(header, _) if header.description == "Plan a trip"));
/// ```
pub fn read_head(bytes: &[u8], complete: bool) -> Head {
    let read = || {
        let decoded = decode(bytes)?;
        let whole_lines = memchr::memrchr(b'\n', decoded.text.as_bytes()).map_or(0, |end| end + 1);
        // The last line may go on, unless it is already so long that it can only be past the limit.
        let is_endless_header = decoded.text.len() - whole_lines > MAX_HEADER_BYTES
            && matches!(Layout::of(&decoded.text[..whole_lines])?, Layout::Open(_));
        let text = if complete || is_endless_header { &decoded.text } else { &decoded.text[..whole_lines] };
        // A character that was cut in two would make an author's own U+FFFD look like bad bytes.
        if !complete
            && decoded.text.ends_with(char::REPLACEMENT_CHARACTER)
            && text.contains(char::REPLACEMENT_CHARACTER)
        {
            return Ok(Head::NeedMore);
        }
        let parts = Parts::read(text, decoded.malformed, complete, yaml::fast::read)?;
        Ok(parts.map_or(Head::NeedMore, |parts| Head::Read(parts.header, parts.diagnostics)))
    };
    read().unwrap_or_else(Head::Failed)
}

/// Reads a whole skill or command file.
///
/// # Errors
///
/// Fails if the bytes are not text, are only the target of a link, or have a header past one of the
/// [`limits`](crate::limits). Anything else loads, with diagnostics.
pub fn read_skill(bytes: &[u8]) -> Result<SkillFile, Diagnostic> {
    read_skill_with(bytes, yaml::fast::read)
}

/// Tells whether a file reads the same with and without the fast path for simple headers.
#[doc(hidden)]
pub fn readers_agree(bytes: &[u8]) -> bool {
    read_skill(bytes) == read_skill_with(bytes, |_, _| None)
}

/// Tells whether a file has a header that the fast path takes.
#[doc(hidden)]
pub fn takes_fast_path(bytes: &[u8]) -> bool {
    decode(bytes).is_ok_and(|decoded| match Layout::of(&decoded.text) {
        Ok(Layout::Closed(fenced, _)) => yaml::fast::read(fenced.yaml, 1).is_some(),
        _ => false,
    })
}

type FastPath = fn(&str, u32) -> Option<Vec<Entry<'_>>>;

fn read_skill_with(bytes: &[u8], fast_path: FastPath) -> Result<SkillFile, Diagnostic> {
    let Decoded { text, malformed } = decode(bytes)?;
    let Parts { header, entries, body, diagnostics } =
        Parts::read(&text, malformed, true, fast_path)?.unwrap_or_default();
    let keys = entries.iter().map(|entry| (entry.key.to_string(), entry.line)).collect();
    let values = fields::as_json(&entries);
    let (body, body_line) = (body.to_owned(), line_at(&text, text.len() - body.len()));
    Ok(SkillFile { header, body, body_line, diagnostics, keys, values, text: text.into_owned() })
}

struct Decoded<'a> {
    text: Cow<'a, str>,
    /// The encoding, if some bytes were not valid in it.
    malformed: Option<&'static str>,
}

fn decode(bytes: &[u8]) -> Result<Decoded<'_>, Diagnostic> {
    let (mut text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if let Some(offset) = memchr::memchr(0, text.as_bytes()) {
        return Err(Diagnostic::error("not-text", "the file is not text: it holds a NUL byte")
            .on_line(line_at(&text, offset))
            .with_hint("save it as UTF-8"));
    }
    // With a lone CR for a line break, the header and its restrictions would pass for body.
    let after_fence =
        text.trim_start().strip_prefix("---").unwrap_or_default().trim_start_matches([' ', '\t']);
    if after_fence.starts_with('\r') && after_fence.trim_start_matches('\r').starts_with(|next| next != '\n')
    {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    Ok(Decoded { text, malformed: is_malformed.then(|| encoding.name()) })
}

#[derive(Default)]
struct Parts<'a> {
    header: Header,
    entries: Vec<Entry<'a>>,
    body: &'a str,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Parts<'a> {
    /// Reads whole lines. `None`, which a `complete` text never gives, asks for more of them.
    fn read(
        text: &'a str,
        malformed: Option<&str>,
        complete: bool,
        fast_path: FastPath,
    ) -> Result<Option<Self>, Diagnostic> {
        if complete && is_link_target(text) {
            let message = format!(
                "the file is a link to {} that was saved as text, so it is not loaded",
                excerpt(text)
            );
            let hint = "turn on git's `core.symlinks` and check the file out again, or copy its target here";
            return Err(Diagnostic::warning("link-as-text", message).on_line(1).with_hint(hint));
        }
        let mut parts = Self { body: text, ..Self::default() };
        match Layout::of(text)? {
            Layout::Undecided | Layout::Open(_) if !complete => return Ok(None),
            Layout::Undecided | Layout::Bare => {}
            Layout::Unfenced(line) => {
                let message =
                    "the file seems to have a header, but no `---` opens it, so its keys have no effect";
                let warning = Diagnostic::warning("unopened-header", message).on_line(line);
                parts.diagnostics.push(warning.with_hint("start the file with a line that holds only `---`"));
            }
            Layout::Open(fenced) => parts.read_unclosed(&fenced)?,
            Layout::Closed(fenced, body) => {
                parts.body = body;
                parts.read_closed(&fenced, fast_path)?;
            }
        }
        if !parts.header.has_description {
            let line = split_line(parts.body.trim_start()).0;
            if line.is_empty() && !complete {
                return Ok(None);
            }
            parts.header.description = fallback_description(line);
        }
        parts.order_diagnostics();
        if let Some(encoding) = malformed
            && let Some(offset) = text.find(char::REPLACEMENT_CHARACTER)
        {
            let message = format!("the file is not valid {encoding}; the bad bytes are read as U+FFFD");
            let warning = Diagnostic::warning("bad-encoding", message).on_line(line_at(text, offset));
            parts.diagnostics.push(warning.with_hint("save it as UTF-8"));
        }
        Ok(Some(parts))
    }

    fn read_closed(&mut self, fenced: &Fenced<'a>, fast_path: FastPath) -> Result<(), Diagnostic> {
        if fenced.is_late {
            let message = "the header does not start the file, so other agents will not see it";
            let warning = Diagnostic::warning("late-header", message).on_line(fenced.fence_line);
            self.diagnostics.push(warning.with_hint("make `---` the very first line"));
        }
        let first_line = fenced.fence_line.saturating_add(1);
        self.entries = match fast_path(fenced.yaml, first_line) {
            Some(entries) => entries,
            None => yaml::read(fenced.yaml, first_line, &mut self.diagnostics)?,
        };
        self.header = fields::read(&self.entries, &mut self.diagnostics)?;
        Ok(())
    }

    /// Where the header ends is a guess, so only what describes or restricts the skill is taken from it.
    fn read_unclosed(&mut self, fenced: &Fenced<'a>) -> Result<(), Diagnostic> {
        let lines = fenced.yaml.trim_start().split_inclusive('\n');
        let paragraph: String = lines.take_while(|line| !line.trim().is_empty()).collect();
        let mut ignored = Vec::new();
        let entries = yaml::read(&paragraph, fenced.fence_line.saturating_add(1), &mut ignored)?;
        let Header { description, has_description, user_invocable, disallowed_tools, shell, .. } =
            fields::read(&entries, &mut ignored)?;
        self.header = Header {
            description,
            has_description,
            user_invocable,
            disallowed_tools,
            shell,
            disable_model_invocation: true,
            ..Header::default()
        };
        let message = "the header never closes, so the skill is withheld from the model";
        let error = Diagnostic::error("unclosed-header", message).on_line(fenced.fence_line);
        self.diagnostics.push(error.with_hint("end it with a line that holds only `---`"));
        Ok(())
    }

    fn order_diagnostics(&mut self) {
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        if let Some(line) = self.diagnostics.get(MAX_DIAGNOSTICS).map(|first_left_out| first_left_out.line) {
            let message = format!("{} more warnings are not shown", self.diagnostics.len() - MAX_DIAGNOSTICS);
            let summary =
                Diagnostic::warning("too-many-warnings", message).with_hint("mend the ones above first");
            self.diagnostics.truncate(MAX_DIAGNOSTICS);
            self.diagnostics.push(Diagnostic { line, ..summary });
            self.diagnostics.shrink_to_fit();
        }
    }
}

/// Where links cannot be made, git writes a file that holds the link's target and no line break.
fn is_link_target(text: &str) -> bool {
    let is_markdown = text.as_bytes().last_chunk::<3>().is_some_and(|end| end.eq_ignore_ascii_case(b".md"));
    // `@notes.md` is a command that attaches a file.
    is_markdown
        && !text.starts_with('@')
        && !text.contains(['\n', '`', '$'])
        && (text.starts_with("../") || !text.contains(' '))
}

fn fallback_description(line: &str) -> String {
    let line = line.trim();
    let title = line.trim_start_matches('#');
    match if title.starts_with(char::is_whitespace) { title.trim_start() } else { line } {
        "" => "Skill".to_owned(),
        text => shorten(text, MAX_FALLBACK_CHARS),
    }
}
