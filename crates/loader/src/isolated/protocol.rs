//! What a host and its child say to each other.
//!
//! A frame is a mark, a length and a message with the number of its call. A call is one [`Request`],
//! answered by any number of [`Reply`]s, of which the last is [`Reply::Done`].

use std::io::{self, Read};
use std::path::PathBuf;

use abi_stable::std_types::{ROption, RString, RVec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use skillrack_abi::{self as abi, Bytes, Extra};
use skillrack_sdk::__boundary::Wire;
use skillrack_sdk::{Context, Description, Document, Entry, Error, FileInfo, Problem, Watch};

use crate::error::Cause;

/// The child's first argument.
pub(super) const COMMAND: &str = "__source";
/// Its second. Raise it with any change to this file or to [`Cause`]: a host may name a program of another release.
pub(super) const VERSION: &str = "1";

/// Tells a frame from what a library writes to a descriptor that is not its own.
const MARK: [u8; 4] = *b"\xf5skr";
const MAX_MESSAGE_BYTES: usize = 272 << 20;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Load {
        path: Sent<PathBuf>,
        log_level: u32,
        memory_limit: u64,
    },
    Open(Sent<Context>),
    List {
        nested: Option<Sent<PathBuf>>,
        wants_heads: bool,
        wants_watches: bool,
    },
    /// Answered by one `Document` or `NoDocument` for each key, in order.
    Get(Vec<String>),
    Find(String),
    Files(String),
    ReadFile {
        key: String,
        revision: String,
        path: String,
    },
    Close,
    Destroy,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// Belongs to no call.
    Log {
        level: u32,
        module: String,
        message: String,
    },
    /// Belongs to no call.
    Changed,
    Loaded(Result<Sent<Description>, Cause>),
    Entries(Vec<Sent<Entry>>),
    Problem(Sent<Problem>),
    Watches(Vec<Sent<Watch>>),
    Document(Sent<Document>),
    NoDocument(Sent<Error>),
    Files(Vec<Sent<FileInfo>>),
    Done(Option<Sent<Error>>),
}

impl Reply {
    /// Counts the values that a host may keep of it.
    pub(super) fn items(&self) -> usize {
        match self {
            Self::Entries(entries) => entries.len(),
            Self::Watches(watches) => watches.len(),
            _ => 1,
        }
    }
}

/// Appends a frame to `out`, unless the message is too large.
pub(super) fn encode(call: u64, message: &impl Serialize, out: &mut Vec<u8>) -> skillrack_sdk::Result<()> {
    let start = out.len();
    out.extend(MARK.into_iter().chain([0; 4]));
    let is_encoded = postcard::to_io(&(call, message), &mut *out).is_ok();
    let length = out.len() - start - 8;
    if !is_encoded || length > MAX_MESSAGE_BYTES {
        out.truncate(start);
        let limit = MAX_MESSAGE_BYTES >> 20;
        let message = format!("one message to or from an isolated library is limited to {limit} MiB");
        return Err(Error::new(skillrack_sdk::ErrorKind::TooLarge, message));
    }
    out[start + 4..start + 8].copy_from_slice(&(length as u32).to_le_bytes());
    Ok(())
}

/// Reads one frame, and returns its call, its message and its length. Anything else is `InvalidData`.
pub(super) fn decode<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<(u64, T, usize)> {
    let (mut mark, mut length) = ([0; 4], [0; 4]);
    input.read_exact(&mut mark)?;
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if mark != MARK || length > MAX_MESSAGE_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes)?;
    let (call, message) = postcard::from_bytes(&bytes).map_err(|_| io::ErrorKind::InvalidData)?;
    Ok((call, message, length))
}

/// A value in its ABI form, so that a field which the ABI gains crosses with no change here.
pub(super) struct Sent<T: Wire>(T::Abi);

impl<T: Wire> Sent<T> {
    pub(super) fn new(value: T) -> Self {
        Self(value.into_abi())
    }

    pub(super) fn all(values: Vec<T>) -> Vec<Self> {
        values.into_iter().map(Self::new).collect()
    }

    pub(super) fn take(self) -> T {
        T::from_abi(self.0)
    }

    pub(super) fn take_all(values: Vec<Self>) -> Vec<T> {
        values.into_iter().map(Self::take).collect()
    }
}

macro_rules! sent_with {
    ($($plain:ty => $codec:ident),* $(,)?) => {$(
        impl Serialize for Sent<$plain> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $codec::serialize(&self.0, serializer)
            }
        }

        impl<'de> Deserialize<'de> for Sent<$plain> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $codec::deserialize(deserializer).map(Self)
            }
        }
    )*};
}

sent_with! {
    PathBuf => bytes,
    Context => ContextFields,
    Description => DescriptionFields,
    Entry => EntryFields,
    Problem => ProblemFields,
    Watch => WatchFields,
    Document => DocumentFields,
    FileInfo => FileFields,
    Error => ErrorFields,
}

/// Copies bytes as one block, where serde would take them one by one.
mod bytes {
    use super::{Bytes, Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        <&[u8]>::deserialize(deserializer).map(Bytes::from_slice)
    }
}

mod fields {
    use super::{Bytes, Deserialize, Deserializer, Extra, RString, Serializer, abi};

    pub(super) fn serialize<S: Serializer>(fields: &Extra, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(fields.iter().map(|field| (&field.name, &field.value)))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Extra, D::Error> {
        let pairs = Vec::<(RString, Bytes)>::deserialize(deserializer)?;
        Ok(pairs.into_iter().map(|(name, value)| abi::Field { name, value }).collect())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::OpenRequest")]
struct ContextFields {
    options: RString,
    working_dir: ROption<Bytes>,
    cache_dir: ROption<Bytes>,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::Description")]
struct DescriptionFields {
    id: RString,
    version: RString,
    requires_host: RString,
    nested: bool,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::Entry")]
struct EntryFields {
    key: RString,
    name: RString,
    namespace: ROption<RString>,
    kind: u32,
    order: u32,
    revision: RString,
    volatile: bool,
    path: ROption<Bytes>,
    real_path: ROption<Bytes>,
    folder: ROption<Bytes>,
    origin: ROption<RString>,
    #[serde(with = "fields")]
    variables: RVec<abi::Field>,
    #[serde(with = "bytes")]
    head: Bytes,
    complete: bool,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::Problem")]
struct ProblemFields {
    code: RString,
    severity: u32,
    message: RString,
    path: ROption<Bytes>,
    line: u32,
    hint: ROption<RString>,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::Watch")]
struct WatchFields {
    #[serde(with = "bytes")]
    path: Bytes,
    folder: bool,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::Document")]
struct DocumentFields {
    #[serde(with = "bytes")]
    bytes: Bytes,
    revision: RString,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::FileInfo")]
struct FileFields {
    path: RString,
    size: u64,
    executable: bool,
    #[serde(with = "fields")]
    extra: Extra,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "abi::Error")]
struct ErrorFields {
    status: u32,
    message: RString,
    #[serde(with = "fields")]
    extra: Extra,
}
