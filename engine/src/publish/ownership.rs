//! Which files of the output folder are Kiln's, and so may be replaced or removed.
//!
//! Archives, JSON and headers say so in their first bytes. Bytecode and PDBs do not, and go by the record. Where that
//! is missing, as after a build by release 0.1.0, they go by the archive beside them and by the cache's list of outputs.

use std::cell::OnceCell;
use std::io::ErrorKind;
use std::path::Path;

use kiln_queries::base::digest::Digest;
use serde_json::{Map, Value};

use super::Archive;
use super::damage::{contains, could_be_text, is_blank, is_remnant_of, opens_with};
use super::formats::{archive, loose, pack};
use super::host::header;
use super::output_list::OutputList;
use super::record::OutputRecord;
use crate::base::disk::read_bytes;
use crate::base::error::{Error, Result};

const JSON_OPENINGS: [&[u8]; 2] =
    [b"{\n  \"version\": 1,\n  \"shader\": \"", b"{\n  \"version\": 2,\n  \"shader\": \""];
const BYTECODE_OPENINGS: [&[u8]; 2] = [b"DXBC", &0x0723_0203_u32.to_le_bytes()];

/// What a file is for.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    Archive,
    Json,
    Header,
    Loose,
    /// With the name that the compiler gave it.
    Pdb(&'a str),
    Module,
    Pack,
}

/// What is known of the files that earlier builds wrote for one archive or module.
pub(crate) struct Earlier<'a> {
    pub root: &'a Path,
    /// The name of the archive or module.
    pub name: String,
    pub record: Option<OutputRecord>,
    pub output_list: &'a OutputList,
    archive: OnceCell<Option<Archive>>,
}

impl<'a> Earlier<'a> {
    pub fn read(root: &'a Path, name: String, output_list: &'a OutputList) -> Self {
        Self { root, record: OutputRecord::read(root, &name), name, output_list, archive: OnceCell::new() }
    }

    /// Fails if the file `name` exists and is not Kiln's. `wanted` is its new content, if that is known yet.
    pub fn check(&self, name: &str, kind: Kind, wanted: Option<&[u8]>) -> Result<()> {
        let path = self.root.join(name);
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(Error::io("write", &path)(error)),
            Ok(_) => {}
        }
        // A listed file that has changed is a damaged output. Only text could instead be a person's work.
        let is_text = matches!(kind, Kind::Json | Kind::Header);
        if path.is_file()
            && ((!is_text && self.is_listed(name)) || self.is_recognized(name, kind, &read_bytes(&path)?, wanted))
        {
            return Ok(());
        }
        let owner = if matches!(kind, Kind::Module) { "module" } else { "shader" };
        Err(Error::Usage(format!(
            "`{}` is not Kiln's and would be overwritten; move it, give the {owner} another `name`, or choose another `--out-dir`",
            path.display()
        )))
    }

    /// Whether the record or the list of outputs says that Kiln wrote a file of this name.
    fn is_listed(&self, name: &str) -> bool {
        let is_in = |record: &OutputRecord| {
            let ignores_case = !cfg!(target_os = "linux");
            record.files.contains_key(name)
                || (ignores_case && record.files.keys().any(|own| own.eq_ignore_ascii_case(name)))
        };
        self.record.as_ref().is_some_and(is_in) || self.output_list.digest_of(name).is_some()
    }

    /// Whether the content `found` is Kiln's, whole or damaged.
    fn is_recognized(&self, name: &str, kind: Kind, found: &[u8], wanted: Option<&[u8]>) -> bool {
        if is_blank(found) || wanted.is_some_and(|wanted| is_remnant_of(found, wanted)) {
            return true;
        }
        match kind {
            Kind::Archive => archive::openings().iter().any(|opening| opens_with(found, opening)) || self.has_json(),
            Kind::Json if JSON_OPENINGS.iter().any(|opening| opens_with(found, opening)) => true,
            Kind::Json => match serde_json::from_slice::<Value>(found) {
                Ok(Value::Object(fields)) => is_reflection(&fields),
                Ok(_) => false,
                Err(_) => self.is_listed(name) || (!could_be_text(found) && self.was_built()),
            },
            Kind::Header if opens_with(found, header::FIRST_LINE.as_bytes()) => true,
            Kind::Header => {
                let is_damaged = !could_be_text(found) || contains(found, header::GUARD_PREFIX.as_bytes());
                is_damaged && (self.is_listed(name) || self.was_built())
            }
            Kind::Loose => {
                // Without the archive, only the new content or the JSON can tell whose bytecode this is.
                let is_bytecode = BYTECODE_OPENINGS.iter().any(|opening| found.starts_with(opening));
                let is_unrecorded = self.record.is_none() && self.archive().is_none() && self.has_json();
                self.is_from_archive(name, found) || (is_bytecode && (wanted.is_none() || is_unrecorded))
            }
            // A binary holds the name of its PDB.
            Kind::Pdb(debug_name) => self.binaries().any(|binary| contains(binary, debug_name.as_bytes())),
            Kind::Pack => opens_with(found, pack::MAGIC),
            Kind::Module => wanted.is_some_and(|wanted| self.is_earlier_lowering(found, wanted)),
        }
    }

    /// Whether the file `name` holds what Kiln wrote there. Removal asks more than replacement does, since a file
    /// that is no longer an output is not expected to be Kiln's.
    pub fn may_remove(&self, name: &str) -> bool {
        let Ok(found) = read_bytes(&self.root.join(name)) else { return false };
        let digest = Digest::of_bytes(&found);
        let is_recorded = self.record.as_ref().is_some_and(|record| {
            record.has_file(name, digest) || (record.files.contains_key(name) && is_blank(&found))
        });
        is_recorded || self.output_list.digest_of(name) == Some(digest) || self.is_from_archive(name, &found)
    }

    /// Whether an earlier build left an archive here, even a damaged one.
    pub fn was_built(&self) -> bool {
        self.root.join(&self.name).exists() && self.check(&self.name, Kind::Archive, None).is_ok()
    }

    fn has_json(&self) -> bool {
        let path = self.root.join(&self.name).with_extension("json");
        read_bytes(&path).is_ok_and(|found| JSON_OPENINGS.iter().any(|opening| found.starts_with(opening)))
    }

    pub fn archive(&self) -> Option<&Archive> {
        self.archive.get_or_init(|| Archive::open(self.root.join(&self.name)).ok()).as_ref()
    }

    fn binaries(&self) -> impl Iterator<Item = &[u8]> {
        self.archive().into_iter().flat_map(Archive::binaries)
    }

    /// Whether this is a loose file of the present archive, which a release that kept no record wrote.
    fn is_from_archive(&self, name: &str, found: &[u8]) -> bool {
        let Some(archive) = self.archive() else { return false };
        if self.record.as_ref().is_some_and(|record| record.has_file(&self.name, archive.digest())) {
            return false;
        }
        let is_copy_of = |binary: &[u8]| is_remnant_of(found, binary) || differs_in_one_byte(found, binary);
        loose::could_be_named(archive.axes(), name) && archive.binaries().any(is_copy_of)
    }

    /// Release 0.1.0 kept no record of a module. Its lowering has the entry points that the ABI gives the new one.
    fn is_earlier_lowering(&self, found: &[u8], wanted: &[u8]) -> bool {
        self.record.is_none() && entry_points(wanted).is_some_and(|wanted| Some(wanted) == entry_points(found))
    }
}

/// Whether these are the fields of Kiln's JSON, perhaps formatted anew.
fn is_reflection(fields: &Map<String, Value>) -> bool {
    ["version", "shader", "axes", "binaries"].iter().all(|name| fields.contains_key(*name))
        && (fields.contains_key("slots") || fields.contains_key("rows"))
}

fn differs_in_one_byte(found: &[u8], intact: &[u8]) -> bool {
    found.len() == intact.len() && found.iter().zip(intact).filter(|(found, intact)| found != intact).nth(1).is_none()
}

/// The names of a SPIR-V module's entry points and graph entry points, as words. None if it has none.
fn entry_points(module: &[u8]) -> Option<Vec<Vec<u32>>> {
    const HEADER_WORDS: usize = 5;
    const OP_ENTRY_POINT: u32 = 15;
    const OP_GRAPH_ENTRY_POINT: u32 = 4182;
    let words: Vec<u32> = module.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let mut rest = words.get(HEADER_WORDS..)?;
    let mut names = Vec::new();
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..(first >> 16).max(1) as usize)?;
        let name = match first & 0xFFFF {
            OP_ENTRY_POINT => instruction.get(3..)?,
            OP_GRAPH_ENTRY_POINT => instruction.get(2..)?,
            _ => continue,
        };
        let last = name.iter().position(|word| word >> 24 == 0)?;
        names.push(name[..=last].to_vec());
    }
    (!names.is_empty()).then_some(names)
}
