//! A file's text, and its values with their lines.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::repeats::{RepeatedKey, repeated_keys};
use crate::spelling::AnyCase;

/// Why a file gave no text.
#[derive(Debug)]
pub enum ReadError {
    /// The system refused, or the file is too large or is no regular file.
    Unreadable(io::Error),
    /// Its bytes are not text.
    Invalid(Invalid),
}

/// What is wrong with a file's contents.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invalid {
    /// The cause.
    pub message: String,
    /// The line, from 1.
    pub line: u32,
    /// What to do about it.
    pub hint: Option<&'static str>,
}

/// The text of a JSON file.
#[derive(Debug)]
pub struct JsonFile {
    text: String,
}

/// A value of a [`JsonFile`] that is parsed later, so that a fault in it spares the rest.
#[derive(Clone, Copy, Debug)]
pub struct JsonPart<'a>(&'a str);

/// A key of an object, with its value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member<'a> {
    /// The key, as written.
    pub key: String,
    /// The value.
    pub part: JsonPart<'a>,
    /// The line on which the value starts.
    pub line: u32,
}

/// Whether an error says that nothing is at a path.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl JsonFile {
    /// Reads a file of at most `limit` bytes, or returns `None` if there is none. A dangling link is an error.
    pub fn read(path: &Path, limit: u64) -> Result<Option<Self>, ReadError> {
        match read_bounded(path, limit) {
            Ok(bytes) => Self::decode(&bytes).map(Some).map_err(ReadError::Invalid),
            Err(error) if is_absent(&error) && !path.is_symlink() => Ok(None),
            Err(error) => Err(ReadError::Unreadable(error)),
        }
    }

    /// Takes the bytes of a file.
    pub fn decode(bytes: &[u8]) -> Result<Self, Invalid> {
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            // A rule with a replaced character would silently match nothing.
            let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(Invalid {
                message: format!("the file is not valid {}", encoding.name()),
                line: line_breaks(&text[..offset]).saturating_add(1),
                hint: Some("save it as UTF-8"),
            });
        }
        Ok(Self { text: text.into_owned() })
    }

    /// Whether the file holds only white space, which is not JSON.
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Whether a word in lower case stands anywhere in the text, in any case. The text need not be JSON.
    pub fn mentions(&self, word: &str) -> bool {
        self.text.to_lowercase().contains(word)
    }

    /// Returns the whole file as a part.
    pub fn root(&self) -> JsonPart<'_> {
        JsonPart(&self.text)
    }

    /// Parses a part. A struct's keys match whatever their case and separators.
    pub fn parse<'a, T: Deserialize<'a>>(&self, part: JsonPart<'a>) -> Result<T, Invalid> {
        serde_json::from_str(part.0).map(|AnyCase(value)| value).map_err(|error| self.invalid(part, &error))
    }

    /// Parses a part into a value whose objects are sorted, with or without serde_json's `preserve_order`.
    pub fn value(&self, part: JsonPart<'_>) -> Result<Value, Invalid> {
        let mut value: Value = serde_json::from_str(part.0).map_err(|error| self.invalid(part, &error))?;
        value.sort_all_objects();
        Ok(value)
    }

    /// Returns an object's members in the order in which they are written, or `None` if the part is no object.
    pub fn members<'a>(&'a self, object: JsonPart<'a>) -> Option<Vec<Member<'a>>> {
        let pairs = serde_json::Deserializer::from_str(object.0).deserialize_map(Pairs).ok()?;
        let (mut line, mut counted) = (1_u32, 0);
        let member = |(key, part)| {
            let offset = self.offset_of(part);
            line = line.saturating_add(line_breaks(self.text.get(counted..offset).unwrap_or_default()));
            counted = offset;
            Member { key, part, line }
        };
        Some(pairs.into_iter().map(member).collect())
    }

    /// Finds the keys that stand twice in one object, within those of `object`'s own keys that are in `read`.
    ///
    /// Deeper down, keys may be names, in which case and separators count. `settings_in` lists the own keys whose
    /// objects hold settings.
    pub fn repeated_keys(
        &self,
        object: JsonPart<'_>,
        read: &[&str],
        settings_in: &[&str],
    ) -> Vec<RepeatedKey> {
        let mut repeats = repeated_keys(object.0, read, settings_in);
        let before = if repeats.is_empty() { 0 } else { self.lines_before(object) };
        for repeat in &mut repeats {
            repeat.fault.line = repeat.fault.line.saturating_add(before);
        }
        repeats
    }

    /// A part is a slice of the text, so its address gives its place.
    fn offset_of(&self, part: JsonPart<'_>) -> usize {
        part.0.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr())
    }

    fn lines_before(&self, part: JsonPart<'_>) -> u32 {
        line_breaks(self.text.get(..self.offset_of(part)).unwrap_or_default())
    }

    fn invalid(&self, part: JsonPart<'_>, error: &serde_json::Error) -> Invalid {
        let line =
            u32::try_from(error.line().max(1)).unwrap_or(u32::MAX).saturating_add(self.lines_before(part));
        // serde_json counts from the start of the part.
        let cause =
            error.to_string().replace(&format!(" at line {} column {}", error.line(), error.column()), "");
        if error.is_data() {
            return Invalid { message: format!("cannot read the JSON: {cause}"), line, hint: None };
        }
        let hint = if self.is_blank() {
            "write `{}` for no settings"
        } else {
            "JSON takes double quotes, and no comments or trailing commas"
        };
        let message = format!("the file is not valid JSON: {cause} at line {line} column {}", error.column());
        Invalid { message, line, hint: Some(hint) }
    }
}

impl<'a> JsonPart<'a> {
    /// Parses the part where a fault does not matter, which saves working out its line.
    pub fn peek<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0).ok().map(|AnyCase(value)| value)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for JsonPart<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

/// Reads an object as a list, which keeps its order and its repeats.
struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Vec<(String, JsonPart<'de>)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn line_breaks(text: &str) -> u32 {
    text.matches('\n').count().try_into().unwrap_or(u32::MAX)
}

fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a FIFO would wait for a writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::new(
            ErrorKind::FileTooLarge,
            format!("it is larger than {} MiB", limit >> 20),
        ));
    }
    Ok(bytes)
}
