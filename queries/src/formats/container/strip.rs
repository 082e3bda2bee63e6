//! Takes the reflection out of a DXBC container, and gives the bytes that FXC's `/Qstrip_reflect` gives.

use super::Container;
use super::bytes::put_words;

const REFLECTION_PARTS: [&[u8; 4]; 2] = [b"RDEF", b"STAT"];
/// The checksum ends here, and covers all that follows.
const CHECKSUM_END: usize = 20;
const HEADER_SIZE: usize = 32;

impl Container {
    /// None unless FXC made it.
    pub fn without_dxbc_reflection(&self) -> Option<Vec<u8>> {
        self.dxbc_program()?;
        let kept: Vec<_> = self.parts.iter().filter(|(name, _)| !REFLECTION_PARTS.contains(&name)).collect();
        let start = HEADER_SIZE + 4 * kept.len();
        let mut offsets = Vec::new();
        let mut parts = Vec::new();
        for (name, range) in kept {
            offsets.push(u32::try_from(start + parts.len()).ok()?);
            parts.extend(name);
            put_words(&mut parts, [u32::try_from(range.len()).ok()?]);
            parts.extend(&self.bytes[range.clone()]);
        }
        // The magic, the checksum and the version come before the size.
        let mut bytes = self.bytes.get(..CHECKSUM_END + 4)?.to_vec();
        put_words(&mut bytes, [u32::try_from(start + parts.len()).ok()?, u32::try_from(offsets.len()).ok()?]);
        put_words(&mut bytes, offsets);
        bytes.extend(parts);
        let checksum = checksum(&bytes[CHECKSUM_END..]);
        bytes[4..CHECKSUM_END].copy_from_slice(checksum.map(u32::to_le_bytes).as_flattened());
        Some(bytes)
    }
}

/// MD5 with another last block, which starts with the length in bits and ends with a quarter of that, made odd.
fn checksum(data: &[u8]) -> [u32; 4] {
    const ROOM_IN_LAST_BLOCK: usize = 56;
    let (blocks, rest) = data.as_chunks::<64>();
    let bits = (data.len() as u32).wrapping_mul(8);
    let mut rest = [rest, &[0x80]].concat();
    let mut tail = Vec::new();
    if rest.len() > ROOM_IN_LAST_BLOCK {
        rest.resize(64, 0);
        tail.append(&mut rest);
    }
    rest.resize(ROOM_IN_LAST_BLOCK, 0);
    put_words(&mut tail, [bits]);
    tail.extend(rest);
    put_words(&mut tail, [bits >> 2 | 1]);
    let mut state = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476];
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, tail.as_chunks().0);
    state
}
