//! The bounds on what a configuration or a server can ask of this process.

use std::time::Duration;

use serde_json::Value;

/// Files in one skill, `SKILL.md` included: what the Skills extension obliges a host to accept.
pub(crate) const MAX_SKILL_FILES: usize = 512;
/// Bytes in all the files of one skill, likewise.
pub(crate) const MAX_SKILL_BYTES: u64 = 16 << 20;
/// The [`weight`] of a skill's entry. One with the most files has about an eighth of this.
pub(crate) const MAX_ENTRY_BYTES: usize = 1 << 20;
/// The URI of a skill.
pub(crate) const MAX_URI_BYTES: usize = 4 << 10;
/// One message from a server. A 16 MiB file grows by a third in base64, and up to threefold as
/// text with `\u` escapes.
pub(crate) const MAX_MESSAGE_BYTES: usize = 50 << 20;
/// Keys and values in one message, which is about 50,000 skills of one file.
pub(crate) const MAX_MESSAGE_VALUES: usize = 1_000_000;
/// Answers to a server's own requests, such as pings, that it has not read yet.
pub(crate) const MAX_UNSENT_ANSWERS: usize = 64;
/// The id of such a request.
pub(crate) const MAX_REQUEST_ID_BYTES: usize = 1 << 10;

/// Pages in one listing.
pub(crate) const MAX_PAGES: usize = 2_000;
/// Items in one listing.
pub(crate) const MAX_LISTED_ITEMS: usize = 50_000;
/// The [`weight`] of one listing, over all its pages.
pub(crate) const MAX_LISTING_BYTES: usize = 64 << 20;
/// Problems reported one by one for a listing. The rest are counted.
pub(crate) const MAX_PROBLEMS: usize = 20;
/// Characters of a server's own words that a message repeats.
pub(crate) const MAX_QUOTED_CHARS: usize = 600;

/// One configuration file.
pub(crate) const MAX_CONFIG_BYTES: u64 = 4 << 20;
/// Entries in one configuration file, or in the `servers` option.
pub(crate) const MAX_SERVERS: usize = 256;

/// Manifests of loaded skills that are held for each server.
pub(crate) const MAX_HELD_MANIFESTS: usize = 256;
/// Verified files kept in memory, over all servers.
pub(crate) const MAX_CACHE_BYTES: usize = 32 << 20;

/// How long a server that missed the deadline may go on trying. `npx` and `uvx` download first.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
/// The first pause between attempts to reach a server.
pub(crate) const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
/// The longest.
pub(crate) const MAX_BACK_OFF: Duration = Duration::from_secs(30);
/// The shortest wait for a `Retry-After`, so that one of 0 is no busy loop.
pub(crate) const MIN_RETRY_AFTER: Duration = Duration::from_millis(250);
/// The longest, so that a wrong one does not lose the server for good.
pub(crate) const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);

/// The length of the text in `value`, and a charge for each part, which keeps the memory that it takes within
/// a few times this. The parser has already bounded its depth.
pub(crate) fn weight(value: &Value) -> usize {
    const BYTES_PER_VALUE: usize = 24;
    BYTES_PER_VALUE
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
            _ => 0,
        }
}
