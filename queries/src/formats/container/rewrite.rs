//! Containers with a part taken out, replaced or added, in the bytes that the compiler itself would have written.

use super::bytes::put_words;
use super::{Bytes, Container, Definitions};

const REFLECTION_PARTS: [&[u8; 4]; 2] = [b"RDEF", b"STAT"];
/// The checksum covers all that follows it.
const CHECKSUM: std::ops::Range<usize> = 4..20;
const HEADER_SIZE: usize = 32;

type Part<'a> = ([u8; 4], &'a [u8]);

impl Container {
    /// As under FXC's `/Qstrip_reflect`. None unless FXC made it.
    pub fn without_dxbc_reflection(&self) -> Option<Vec<u8>> {
        self.dxbc_program()?;
        let kept: Vec<Part> = self.raw_parts().filter(|(name, _)| !REFLECTION_PARTS.contains(&name)).collect();
        self.with_parts(&kept).map(with_checksum)
    }

    /// FXC's reflection. None if it has none, or if that cannot be read whole.
    pub fn definitions(&self) -> Option<Definitions> {
        Definitions::read(Bytes(self.part("RDEF")?))
    }

    pub fn with_definitions(&self, definitions: &Definitions) -> Option<Vec<u8>> {
        let written = definitions.write();
        let parts = self.raw_parts().map(|(name, own)| (name, if &name == b"RDEF" { written.as_slice() } else { own }));
        self.with_parts(&Vec::from_iter(parts)).map(with_checksum)
    }

    /// For DXIL that has no root signature. The caller must have checked the two against each other, since the result
    /// is signed if this container is. None if it is signed in a way that is not known here.
    pub fn with_root_signature(&self, root_signature: &[u8]) -> Option<Vec<u8>> {
        let mut parts: Vec<Part> = self.raw_parts().collect();
        let state = parts.iter().position(|(name, _)| name == b"PSV0").filter(|_| self.part("RTS0").is_none())?;
        parts.insert(state + 1, (*b"RTS0", root_signature));
        self.signed_alike(self.with_parts(&parts)?)
    }

    /// With another name for its PDB. None if it names none, or is signed in a way that is not known here.
    pub fn with_debug_name(&self, name: &str) -> Option<Vec<u8>> {
        let flags = self.part("ILDN")?.get(..2)?;
        let mut written = [flags, &u16::try_from(name.len()).ok()?.to_le_bytes(), name.as_bytes(), &[0]].concat();
        written.resize(written.len().next_multiple_of(4), 0);
        let parts = self.raw_parts().map(|(name, own)| (name, if &name == b"ILDN" { written.as_slice() } else { own }));
        self.signed_alike(self.with_parts(&Vec::from_iter(parts))?)
    }

    /// Signs a container that was made of this one, if this one is signed.
    fn signed_alike(&self, bytes: Vec<u8>) -> Option<Vec<u8>> {
        // The validator signs with DXBC's checksum. One byte throughout stands for no signature, or for a preview's.
        let signature = self.bytes.get(CHECKSUM)?;
        if signature.iter().all(|&byte| byte == signature[0]) {
            return Some(bytes);
        }
        (with_checksum(self.bytes.clone()) == self.bytes).then(|| with_checksum(bytes))
    }

    fn raw_parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.parts.iter().map(|(name, range)| (*name, &self.bytes[range.clone()]))
    }

    /// It still has this container's checksum.
    fn with_parts(&self, parts: &[Part]) -> Option<Vec<u8>> {
        let start = HEADER_SIZE + 4 * parts.len();
        let mut offsets = Vec::new();
        let mut body = Vec::new();
        for &(name, content) in parts {
            offsets.push(u32::try_from(start + body.len()).ok()?);
            body.extend(name);
            put_words(&mut body, [u32::try_from(content.len()).ok()?]);
            body.extend(content);
        }
        // The magic, the checksum and the version come before the size.
        let mut bytes = self.bytes.get(..CHECKSUM.end + 4)?.to_vec();
        put_words(&mut bytes, [u32::try_from(start + body.len()).ok()?, u32::try_from(offsets.len()).ok()?]);
        put_words(&mut bytes, offsets);
        bytes.extend(body);
        Some(bytes)
    }
}

/// `container` has a whole header.
fn with_checksum(mut container: Vec<u8>) -> Vec<u8> {
    let checksum = checksum(&container[CHECKSUM.end..]);
    container[CHECKSUM].copy_from_slice(checksum.map(u32::to_le_bytes).as_flattened());
    container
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
