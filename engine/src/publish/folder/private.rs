//! The form of Kiln's hidden files: a line with the format and its version, a checksum, and a value in postcard.

use kiln_queries::base::digest::{Digest, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};

pub(crate) fn to_bytes(first_line: &str, value: &impl Serialize) -> Result<Vec<u8>> {
    let body = encode(value).map_err(Error::system("encode a hidden file of the output folder"))?;
    Ok([first_line.as_bytes(), b"\n", &Digest::of_bytes(&body).0, &body].concat())
}

/// None if the bytes are damaged, or of another format or version.
pub(crate) fn from_bytes<T: DeserializeOwned>(first_line: &str, bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.strip_prefix(first_line.as_bytes())?.strip_prefix(b"\n")?.split_first_chunk()?;
    if Digest::of_bytes(body) != Digest(*checksum) {
        return None;
    }
    decode(body)
}
