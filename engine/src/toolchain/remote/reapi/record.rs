//! One compile's result as one blob. Other releases read it from a shared cache: a change needs a new `FORMAT`.

use kiln_queries::base::digest::{Digest, decode, encode};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::toolchain::{CompileResult, FinishedAction};

/// It is also part of each action's digest, so releases with different formats never meet.
pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct SharedRecord {
    format: u32,
    /// A digest shows that a blob is intact; this shows that it answers the question asked.
    key: Digest,
    /// The run that published it. A later run's blob thus has another digest, and replaces one that has rotted.
    run: [u8; 16],
    milliseconds: u32,
    result: CompileResult,
}

pub(super) fn write(finished: FinishedAction, run: Uuid) -> Result<Vec<u8>, postcard::Error> {
    let FinishedAction { key, result, milliseconds } = finished;
    encode(&SharedRecord { format: FORMAT, key, run: run.into_bytes(), milliseconds, result })
}

/// None unless it is a result for this key that a compiler could have given.
pub(super) fn read(bytes: &[u8], key: Digest) -> Option<FinishedAction> {
    let record: SharedRecord = decode(bytes)?;
    if record.format != FORMAT || record.key != key {
        return None;
    }
    let CompileResult { binary, messages, pdb } = record.result;
    let result = match binary {
        Some(binary) => CompileResult::accepted(binary, messages, pdb),
        None => CompileResult::refused(messages, ""),
    };
    Some(FinishedAction { key, result: result.ok()?, milliseconds: record.milliseconds })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_and_only_for_its_own_key() {
        let bytes = [&[1][..], &[7; 32], &[9; 16], &[42, 1, 4], b"DXBC", &[2], b"hi", &[0]].concat();
        let finished = read(&bytes, Digest([7; 32])).unwrap();
        assert_eq!(finished.result, CompileResult { binary: Some(b"DXBC".into()), messages: "hi".into(), pdb: None });
        assert_eq!(write(finished, Uuid::from_bytes([9; 16])).unwrap(), bytes);
        assert!(read(&bytes, Digest([8; 32])).is_none());
    }
}
