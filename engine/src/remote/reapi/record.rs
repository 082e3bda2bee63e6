//! One compile's answer as one blob. Other releases read it from a shared cache: a change needs a new `FORMAT`.

use kiln_queries::base::digest::{Digest, decode, encode};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::compiler::Outcome;
use crate::remote::Answer;

/// It is also part of each action's digest, so releases with different formats never meet.
pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// A digest shows that a blob is intact; this shows that it answers the question asked.
    key: Digest,
    /// The run that published it. A later run's blob thus has another digest, and replaces one that has rotted.
    run: [u8; 16],
    milliseconds: u32,
    binary: Option<Vec<u8>>,
    messages: String,
    debug: Option<(String, Vec<u8>)>,
}

pub(super) fn write(Answer { key, outcome, milliseconds }: Answer, run: Uuid) -> Result<Vec<u8>, postcard::Error> {
    let Outcome { binary, messages, debug } = outcome;
    encode(&Record { format: FORMAT, key, run: run.into_bytes(), milliseconds, binary, messages, debug })
}

/// None unless it is an answer for this key that a compiler could have given.
pub(super) fn read(bytes: &[u8], key: Digest) -> Option<Answer> {
    let record: Record = decode(bytes).filter(|record: &Record| record.format == FORMAT && record.key == key)?;
    let outcome = match record.binary {
        Some(binary) => Outcome::accepted(binary, record.messages, record.debug),
        None => Outcome::refused(record.messages, ""),
    };
    Some(Answer { key, outcome: outcome.ok()?, milliseconds: record.milliseconds })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_and_only_for_its_own_key() {
        let bytes = [&[1][..], &[7; 32], &[9; 16], &[42, 1, 4], b"DXBC", &[2], b"hi", &[0]].concat();
        let answer = read(&bytes, Digest([7; 32])).unwrap();
        assert_eq!(answer.outcome, Outcome { binary: Some(b"DXBC".into()), messages: "hi".into(), debug: None });
        assert_eq!(write(answer, Uuid::from_bytes([9; 16])).unwrap(), bytes);
        assert!(read(&bytes, Digest([8; 32])).is_none());
    }
}
