//! FXC's flags, and what its library is given in their place.

use kiln_queries::base::options::{CommandLine, FlagError, Switches};

use crate::toolchain::verbatim::Flags;

pub(super) const SIGNS: [char; 2] = ['-', '/'];

/// The `D3DCOMPILE_` bit of each switch.
const COMPILE_BITS: [(&str, u32); 19] = [
    ("nologo", 0),
    ("Zi", 1 << 0),
    ("Vd", 1 << 1),
    ("Od", 1 << 2),
    ("Zpr", 1 << 3),
    ("Zpc", 1 << 4),
    ("Gpp", 1 << 5),
    ("Op", 1 << 8),
    ("Gfa", 1 << 9),
    ("Gfp", 1 << 10),
    ("Ges", 1 << 11),
    ("Gec", 1 << 12),
    ("Gis", 1 << 13),
    ("WX", 1 << 18),
    ("res_may_alias", 1 << 19),
    ("enable_unbounded_descriptor_tables", 1 << 20),
    ("all_resources_bound", 1 << 21),
    ("Zss", 1 << 22),
    ("Zsb", 1 << 23),
];
const LEVEL_BITS: [(&str, u32); 4] = [("O0", 1 << 14), ("O1", 0), ("O2", 3 << 14), ("O3", 1 << 15)];
/// The `D3DCOMPILER_STRIP_` bit of each.
const STRIP_BITS: [(&str, u32); 4] =
    [("Qstrip_reflect", 1), ("Qstrip_debug", 2), ("Qstrip_priv", 8), ("Qstrip_rootsignature", 16)];
const ROOT_SIGNATURE_BITS: [(&str, u32); 2] = [("rootsig_1_0", 1 << 4), ("rootsig_1_1", 1 << 5)];

/// The flags that Kiln's analysis reads. They mean to FXC what they do to DXC.
const LIKE_DXC: [&str; 8] = ["Zi", "Vd", "Od", "Zpr", "Zpc", "Gec", "WX", "force_rootsig_ver"];

/// The flags besides `-T`, `-E`, `-D` and `-I`.
#[derive(Default)]
pub(super) struct Settings<'a> {
    pub compile_bits: u32,
    pub root_signature_bits: u32,
    pub strip_bits: u32,
    pub writes_pdb: bool,
    like_dxc: Vec<&'a str>,
}

impl<'a> Settings<'a> {
    /// An error is the first word that Kiln does not know.
    pub fn read(words: &[&'a str]) -> Result<Self, &'a str> {
        let (mut settings, mut level) = (Self::default(), 0);
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            let name = word.strip_prefix(SIGNS).ok_or(word)?;
            let bits = |table: &[(&str, u32)], name| table.iter().find(|row| row.0 == name).map(|row| row.1);
            if LIKE_DXC.contains(&name) {
                settings.like_dxc.push(word);
            }
            if let Some(bit) = bits(&COMPILE_BITS, name) {
                settings.compile_bits |= bit;
            } else if let Some(bit) = bits(&STRIP_BITS, name) {
                settings.strip_bits |= bit;
            } else if let Some(bits) = bits(&LEVEL_BITS, name) {
                level = bits;
            } else if name == "force_rootsig_ver" {
                let version = words.next().ok_or(word)?;
                settings.root_signature_bits = bits(&ROOT_SIGNATURE_BITS, version).ok_or(version)?;
                settings.like_dxc.push(version);
            } else if name == "Fd" {
                settings.writes_pdb = words.next().is_some();
            } else {
                return Err(word);
            }
        }
        settings.compile_bits |= level;
        Ok(settings)
    }
}

pub(super) fn parse(words: &[String]) -> Result<CommandLine, FlagError> {
    let flags = Flags::split(words, &SIGNS);
    let settings = Settings::read(&flags.others);
    let mut line = flags.to_command_line("1", settings.as_ref().map_or(&[], |settings| &settings.like_dxc))?;
    // These profiles also compile the source for Direct3D 9.
    if settings.is_err() || flags.profile.contains("_level_") {
        line.options.switches |= Switches::NEEDS_ORIGINAL | Switches::READS_ANY_MACRO;
    }
    Ok(line)
}

fn is_named(word: &str, name: &str) -> bool {
    word.strip_prefix(SIGNS) == Some(name)
}

fn has(words: &[String], name: &str) -> bool {
    words.iter().any(|word| is_named(word, name))
}

pub(super) fn for_symbols(words: &[String], is_wanted: bool) -> Vec<&'static str> {
    let mut flags = Vec::new();
    if is_wanted && !has(words, "Zi") {
        flags.push("-Zi");
    }
    if is_wanted && !has(words, "Fd") {
        flags.extend(["-Fd", "PDB/"]);
    }
    flags
}

/// Whether the output is one shader in a container. Libraries, effects, root signatures and Direct3D 9 shaders are
/// not, and FXC can neither strip them nor give them a PDB.
fn makes_one_container(words: &[String]) -> bool {
    let (stage, model) = Flags::split(words, &SIGNS).profile.split_once('_').unwrap_or_default();
    ["vs", "ps", "gs", "hs", "ds", "cs"].contains(&stage) && model.starts_with(['4', '5'])
}

/// Only the reflection tells which registers FXC gave out, so Kiln reads it and then strips it.
pub(super) fn leaves_stripping_to_kiln(words: &[String]) -> bool {
    has(words, "Qstrip_reflect") && makes_one_container(words)
}

/// The manifest may have been written for DXC, and FXC chosen only on the command line. So this is where FXC is made to
/// treat a PDB as DXC does.
pub(super) fn to_compile_with(mut words: Vec<String>) -> Vec<String> {
    if leaves_stripping_to_kiln(&words) {
        words.retain(|word| !is_named(word, "Qstrip_reflect"));
    }
    if has(&words, "Fd") && !makes_one_container(&words) {
        // With no PDB to take it, debug information would put the source into the binary.
        while let Some(position) = words.iter().position(|word| is_named(word, "Fd")) {
            words.drain(position..words.len().min(position + 2));
        }
        words.retain(|word| !["Zi", "Zss", "Zsb", "Qstrip_debug"].iter().any(|name| is_named(word, name)));
    } else if has(&words, "Fd") && has(&words, "Zi") {
        // Unlike DXC, FXC names a PDB only if it is asked for a hash, and leaves the source in the binary as well.
        if !has(&words, "Zss") && !has(&words, "Zsb") {
            words.push("-Zsb".into());
        }
        if !has(&words, "Qstrip_debug") {
            words.push("-Qstrip_debug".into());
        }
    }
    words
}
