//! Refuses a message that is too large, before it is parsed. Parsed, each of its values takes up to a hundred
//! times the two bytes that it can be written in, so values are counted as well as bytes.

use std::io::{self, Cursor};

use futures_util::{StreamExt, stream};
use rmcp::model::RequestId;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

use crate::limits::{MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES};

/// Outside the range that JSON-RPC reserves. A server that sends it only has its own answer refused.
pub(super) const TOO_LARGE_CODE: i32 = -413_413;

/// Counts keys too. Each but the first follows one of `[{,:` outside a string.
pub(super) fn has_too_many_values(json: &[u8]) -> bool {
    let (mut count, mut is_in_string, mut is_escaped) = (0, false, false);
    json.len() > MAX_MESSAGE_VALUES
        && json.iter().any(|&byte| {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = is_in_string,
                b'"' => is_in_string = !is_in_string,
                b'[' | b'{' | b',' | b':' if !is_in_string => count += 1,
                _ => {}
            }
            count > MAX_MESSAGE_VALUES
        })
}

/// The error that takes the place of the answer to this request.
pub(super) fn refusal(id: &RequestId) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": TOO_LARGE_CODE, "message": "too large"}}).to_string()
}

/// Returns what takes the place of a message with too many values: an error, if the message is an answer.
pub(super) fn replacement(json: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        /// Raw, since rmcp's type would first parse whatever stands here.
        #[serde(borrow)]
        id: &'a serde_json::value::RawValue,
        method: Option<IgnoredAny>,
    }
    let answer = serde_json::from_slice::<Envelope<'_>>(json).ok().filter(|it| it.method.is_none())?;
    Some(refusal(&RequestId::Number(answer.id.get().trim_matches('"').parse().ok()?)))
}

/// Passes lines on, but for those with too many values. One with too many bytes goes through in pieces, and
/// rmcp fails its request.
pub(super) fn screen_lines(
    output: impl AsyncRead + Send + Unpin + 'static,
) -> Box<dyn AsyncRead + Send + Unpin> {
    let lines = stream::try_unfold(BufReader::new(output), |mut output| async move {
        let mut line = Vec::new();
        let length = (&mut output).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await?;
        if line.ends_with(b"\n") && has_too_many_values(&line) {
            line = (replacement(&line).unwrap_or_default() + "\n").into_bytes();
        }
        io::Result::Ok((length > 0).then_some((Cursor::new(line), output)))
    });
    Box::new(StreamReader::new(lines.boxed()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_counts_only_outside_strings() {
        let many = "0,".repeat(MAX_MESSAGE_VALUES);
        for (json, expected) in [
            (format!("[{many}0]"), true),
            (format!(r#"["\\",{many}0]"#), true),
            (format!(r#"["{many}"]"#), false),
            (format!(r#"["\"{many}"]"#), false),
        ] {
            assert_eq!(has_too_many_values(json.as_bytes()), expected, "{}", &json[..10]);
        }
    }
}
