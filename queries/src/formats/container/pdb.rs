//! DXC's PDB files: a multi-stream file with a container in one stream.

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::Bytes;

const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00";
const CONTAINER_STREAM: usize = 5;

#[derive(FromBytes)]
#[repr(C)]
struct Header {
    _magic: [u8; 32],
    block_size: U32,
    _free_block_map: U32,
    block_count: U32,
    directory_size: U32,
    _reserved: U32,
    /// The block that lists the blocks of the directory.
    directory_list: U32,
}

pub(super) fn is_pdb(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Whether these bytes are only the start of a PDB. Its header gives the size of a block, and their number.
pub fn is_cut_pdb(bytes: &[u8]) -> bool {
    let size =
        || Bytes(bytes).read().map(|header: Header| u64::from(header.block_size) * u64::from(header.block_count));
    MAGIC.starts_with(bytes) || (is_pdb(bytes) && size().is_none_or(|size| (bytes.len() as u64) < size))
}

pub(super) fn container(bytes: &[u8]) -> Option<Vec<u8>> {
    let file = Bytes(bytes);
    let header: Header = file.read()?;
    let block_size = Some(header.block_size.get()).filter(|size| size.is_power_of_two() && *size >= 512)?;
    let block = |index: u32| file.from((index as usize).checked_mul(block_size as usize)?);
    // A stream is its size, and a list of the blocks that hold it.
    let gather = |list: Bytes, size: u32| {
        if size as usize > bytes.len() {
            return None;
        }
        let blocks = list.records(size.div_ceil(block_size), 4)?;
        let mut stream = Vec::new();
        for index in blocks {
            stream.extend(block(index.word(0)?)?.slice(0, block_size.min(size - stream.len() as u32))?.0);
        }
        Some(stream)
    };
    let directory = gather(block(header.directory_list.get())?, header.directory_size.get())?;
    let directory = Bytes(&directory);
    let size = |stream: usize| directory.word(4 + stream * 4).map(|size| if size == u32::MAX { 0 } else { size });
    let earlier: usize =
        (0..CONTAINER_STREAM).map(|stream| Some(size(stream)?.div_ceil(block_size) as usize)).sum::<Option<_>>()?;
    gather(directory.from(4 + (directory.word(0)? as usize + earlier) * 4)?, size(CONTAINER_STREAM)?)
}
