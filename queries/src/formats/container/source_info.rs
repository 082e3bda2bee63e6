//! The SRCI part: a compile's sources and arguments.

use std::io::Read;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use zerocopy::FromBytes;
use zerocopy::little_endian::{U16, U32};

use super::bytes::put_words;
use super::{Bytes, ContainerError};
use crate::base::limits::INFLATED_BYTES;

const CONTENTS: u16 = 0;
const NAMES: u16 = 1;
const ARGUMENTS: u16 = 2;
/// Bytes before the text of an entry.
const NAME_HEADER: usize = 16;
const CONTENT_HEADER: usize = 12;
const DAMAGED: ContainerError = ContainerError::Damaged("SRCI part");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceInfo {
    /// Names and contents, the main file first.
    pub files: Vec<(String, String)>,
    /// Names without their dash, and values. The input file has an empty name.
    pub arguments: Vec<(String, String)>,
}

#[derive(FromBytes)]
#[repr(C)]
struct PartHeader {
    _size: U32,
    _flags: U16,
    section_count: U16,
}

#[derive(FromBytes)]
#[repr(C)]
struct SectionHeader {
    _size: U32,
    _flags: U16,
    kind: U16,
}

#[derive(FromBytes)]
#[repr(C)]
struct ContentsHeader {
    _size: U32,
    _flags: U16,
    compression: U16,
    stored_size: U32,
    unpacked_size: U32,
    count: U32,
}

impl SourceInfo {
    pub fn write(&self, compress: bool) -> Vec<u8> {
        let count = self.files.len() as u32;
        let (mut names, mut contents, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (name, content) in &self.files {
            put_entry(&mut names, &[name.len() as u32 + 1, content.len() as u32 + 1], name);
            put_entry(&mut contents, &[content.len() as u32 + 1], content);
        }
        pairs.extend(
            self.arguments.iter().flat_map(|(name, value)| [name, value]).flat_map(|text| text.bytes().chain([0])),
        );
        let mut deflated = Vec::new();
        let compress = compress
            && ZlibEncoder::new(contents.as_slice(), Compression::default()).read_to_end(&mut deflated).is_ok();
        let stored = if compress { &deflated } else { &contents };

        let mut part = vec![0; 8];
        // The names' header ends in a 16-bit size, which wraps; readers walk the entries instead.
        put_section(&mut part, NAMES, &[0, count], &[&(names.len() as u16).to_le_bytes(), &names]);
        put_section(
            &mut part,
            CONTENTS,
            &[0, u32::from(compress) << 16, stored.len() as u32, contents.len() as u32, count],
            &[stored],
        );
        put_section(&mut part, ARGUMENTS, &[0, pairs.len() as u32, self.arguments.len() as u32], &[&pairs]);
        let header = [(part.len() as u32).to_le_bytes(), (3u32 << 16).to_le_bytes()];
        part[..8].copy_from_slice(header.as_flattened());
        part
    }

    pub fn read(part: &[u8]) -> Result<Self, ContainerError> {
        let (header, rest) = Bytes(part).split::<PartHeader>().ok_or(DAMAGED)?;
        let sections = entries(rest, header.section_count.into()).ok_or(DAMAGED)?;
        let section = |kind: u16| {
            let mut all = sections.iter().filter_map(|section| section.split::<SectionHeader>());
            all.find(|(header, _)| header.kind == kind).map(|(_, body)| body)
        };
        let names = section(NAMES)
            .map_or(Some(Vec::new()), |names| read_texts(&mut names.from(10)?.0, names.word(4)? as usize, NAME_HEADER));
        let names = names.ok_or(DAMAGED)?;
        let contents = section(CONTENTS).map_or(Ok(Vec::new()), |contents| read_contents(contents, names.len()))?;
        let arguments = section(ARGUMENTS).map_or(Some(Vec::new()), |section| {
            let mut texts = section
                .slice(12, section.word(4)?)?
                .0
                .split(|&byte| byte == 0)
                .map(|text| String::from_utf8_lossy(text).into_owned());
            (0..section.word(8)?).map(|_| Some((texts.next()?, texts.next()?))).collect()
        });
        Ok(Self { files: names.into_iter().zip(contents).collect(), arguments: arguments.ok_or(DAMAGED)? })
    }
}

fn put_entry(bytes: &mut Vec<u8>, sizes: &[u32], text: &str) {
    let (start, size) = (bytes.len(), (8 + sizes.len() * 4 + text.len() + 1).next_multiple_of(4));
    put_words(bytes, [size as u32, 0].iter().chain(sizes).copied());
    bytes.extend(text.bytes());
    bytes.resize(start + size, 0);
}

fn put_section(part: &mut Vec<u8>, kind: u16, header: &[u32], data: &[&[u8]]) {
    let (start, data) = (part.len(), data.concat());
    let size = (8 + header.len() * 4 + data.len()).next_multiple_of(4);
    put_words(part, [size as u32, u32::from(kind) << 16].iter().chain(header).copied());
    part.extend(data);
    part.resize(start + size, 0);
}

/// Consecutive blocks that each start with their own size.
fn entries(mut bytes: Bytes<'_>, count: u32) -> Option<Vec<Bytes<'_>>> {
    let mut next = || {
        let entry = bytes.slice(0, bytes.word(0).filter(|&size| size >= 8)?)?;
        bytes = bytes.from(entry.0.len())?;
        Some(entry)
    };
    (0..count).map(|_| next()).collect()
}

/// Reads entries one by one, so that damage is met before much has been unpacked.
fn read_texts(stream: &mut dyn Read, count: usize, header_bytes: usize) -> Option<Vec<String>> {
    let mut header = vec![0; header_bytes];
    let mut next = || {
        stream.read_exact(&mut header).ok()?;
        let rest = (Bytes(&header).word(0)? as usize).checked_sub(header_bytes)?;
        let length = (Bytes(&header).word(8)? as usize).checked_sub(1).filter(|&length| length <= rest)?;
        let mut text = Vec::new();
        stream.take(rest as u64).read_to_end(&mut text).ok().filter(|&read| read == rest)?;
        text.truncate(length);
        Some(String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    };
    (0..count).map(|_| next()).collect()
}

/// Contents past the last name belong to no file.
fn read_contents(section: Bytes, names: usize) -> Result<Vec<String>, ContainerError> {
    let (header, rest) = section.split::<ContentsHeader>().ok_or(DAMAGED)?;
    let Bytes(stored) = rest.slice(0, header.stored_size.get()).ok_or(DAMAGED)?;
    let size = header.unpacked_size.get();
    if u64::from(size) > INFLATED_BYTES {
        return Err(ContainerError::TooLarge);
    }
    let mut stream: Box<dyn Read> = match header.compression.get() {
        0 => Box::new(stored),
        1 => Box::new(ZlibDecoder::new(stored).take(size.into())),
        _ => return Err(DAMAGED),
    };
    read_texts(&mut stream, names.min(header.count.get() as usize), CONTENT_HEADER).ok_or(DAMAGED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(content: &str) -> SourceInfo {
        SourceInfo { files: vec![("a.hlsl".into(), content.into())], arguments: vec![("E".into(), "main".into())] }
    }

    #[test]
    fn sections_have_their_sizes_and_order() {
        let part = sample("x").write(false);
        let words = [0, 4, 8, 12, 52, 56, 96, 100].map(|offset| Bytes(&part).word(offset).unwrap());
        assert_eq!(words, [124, 3 << 16, 44, 1 << 16, 44, 0, 28, 2 << 16]);
    }

    #[test]
    fn both_compressions_round_trip_even_when_the_size_of_the_names_wraps() {
        let mut info = sample("é\n");
        info.files.extend((0..3000).map(|index| (format!("include/{index}.hlsli"), "x".repeat(index % 7))));
        assert!(info.write(true).len() < info.write(false).len());
        assert_eq!(SourceInfo::read(&info.write(true)).as_ref(), Ok(&info));
        assert_eq!(SourceInfo::read(&info.write(false)), Ok(info));
    }

    #[test]
    fn a_stream_that_goes_on_past_its_stated_size_is_damaged() {
        let mut part = sample(&"x".repeat(1000)).write(true);
        part[72..76].copy_from_slice(&100u32.to_le_bytes());
        assert_eq!(SourceInfo::read(&part), Err(DAMAGED));
    }

    #[test]
    fn a_huge_stated_size_is_refused_before_inflating() {
        let mut part = sample("x").write(true);
        part[72..76].copy_from_slice(&u32::MAX.to_le_bytes());
        assert_eq!(SourceInfo::read(&part), Err(ContainerError::TooLarge));
    }
}
