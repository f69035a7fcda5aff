//! Names content by its hash.

use std::fmt::Write;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// Returns the SHA-256 of the parts, in hex. Where one part ends and the next begins counts.
pub(crate) fn digest(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().fold(String::with_capacity(64), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Returns the digest of a value, whatever the order of its keys.
pub(crate) fn digest_json(mut value: Value) -> String {
    value.sort_all_objects();
    digest(&[value.to_string().as_bytes()])
}
