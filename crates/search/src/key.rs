//! Names content by a fast hash that is the same in every process and release.

use twox_hash::XxHash3_128;

/// The name of some content. It guards against accidents, not against forgery.
pub type Key = u128;

/// Returns the key of the parts. Where one part ends and the next begins counts.
pub fn key_of(parts: &[&[u8]]) -> Key {
    let hashes: Vec<_> = parts.iter().map(|part| XxHash3_128::oneshot(part).to_le_bytes()).collect();
    XxHash3_128::oneshot(hashes.as_flattened())
}
