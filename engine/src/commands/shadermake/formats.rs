//! The bytes of ShaderMake's headers and blobs.

use super::options::Platform;

const SIGNATURE: &[u8] = b"NVSP";
/// A line of a header ends once it is longer than this.
const LINE_LENGTH: usize = 128;
const NEWLINE: &str = if cfg!(windows) { "\r\n" } else { "\n" };

/// None if a length does not fit its field.
pub(super) fn blob(entries: &[(String, &[u8])]) -> Option<Vec<u8>> {
    let mut bytes = SIGNATURE.to_vec();
    for (key, data) in entries {
        bytes.extend(u32::try_from(key.len()).ok()?.to_le_bytes());
        bytes.extend(u32::try_from(data.len()).ok()?.to_le_bytes());
        bytes.extend_from_slice(key.as_bytes());
        bytes.extend_from_slice(data);
    }
    Some(bytes)
}

/// Neither `name` nor `key` can become code: one is made an identifier, and the other cannot end its comment.
pub(super) fn header(name: &str, key: &str, platform: Platform, data: &[u8]) -> Vec<u8> {
    let symbol = name.rsplit('/').next().unwrap_or(name).replace(|c: char| !c.is_alphanumeric(), "_");
    let key = key.replace(char::is_control, " ");
    let mut text = format!("// {{{key}}}{NEWLINE}const uint8_t g_{symbol}_{}[] = {{", platform.name());
    let mut line_start = None;
    for byte in data {
        if line_start.is_none_or(|start| text.len() - start > LINE_LENGTH) {
            text.extend([NEWLINE, "    "]);
            line_start = Some(text.len());
        }
        text.extend([byte.to_string().as_str(), ","]);
    }
    text.extend([NEWLINE, "};", NEWLINE]);
    text.into_bytes()
}
