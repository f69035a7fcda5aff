//! Reads the JSON files that people edit: settings, manifests and lists of MCP servers.
//!
//! Every such file follows the same rules. It is UTF-8, or what its byte order mark says. A key matches whatever
//! its case, `-` and `_`. A boolean may be in quotes. A key that stands twice is a fault. Faults have lines.

mod file;
mod repeats;
mod spelling;

pub use file::{Invalid, JsonFile, JsonPart, Member, ReadError, is_absent};
pub use repeats::RepeatedKey;
pub use spelling::{AnyCase, boolean, deserialize_boolean, find, letters, same_key};

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;
