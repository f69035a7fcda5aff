//! Settings files and manifests.

use serde_json::Value;
use skillrack_json::JsonFile;

use crate::Diagnostic;

/// Parses a JSON file, in UTF-8 or, with a byte order mark, UTF-16.
///
/// # Errors
///
/// Returns an `invalid-json` error, with its line but no path, if the bytes are not text or not JSON.
pub fn read_json(bytes: &[u8]) -> Result<Value, Diagnostic> {
    JsonFile::decode(bytes).and_then(|file| file.parse(file.root())).map_err(|fault| {
        let mut diagnostic = Diagnostic::error("invalid-json", fault.message).on_line(fault.line);
        diagnostic.hint = fault.hint.map(Into::into);
        diagnostic
    })
}
