//! The names that ShaderMake gives its outputs.

/// The path of a shader's outputs below the output folder, which it never leaves.
pub(super) fn shader(
    source: &str,
    entry: &str,
    suffix: &str,
    folder: Option<String>,
    flatten: bool,
) -> Result<String, String> {
    let (mut parts, _) = resolved(source);
    let file = parts.pop().unwrap_or_default();
    let stem = file.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(file);
    let name = if entry == "main" { format!("{stem}{suffix}") } else { format!("{stem}_{entry}{suffix}") };
    if name.contains(['/', '\\', ':']) || name.trim_matches(['.', ' ']).is_empty() {
        return Err(format!("`{name}` cannot be the name of an output file"));
    }
    if let Some(folder) = &folder {
        let climbs;
        (parts, climbs) = resolved(folder);
        if climbs || is_anchored(folder) {
            return Err(format!("`-o {folder}` leads out of the output folder"));
        }
    } else if flatten || is_anchored(source) {
        parts.clear();
    }
    parts.push(&name);
    Ok(parts.join("/"))
}

fn is_anchored(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.contains(':')
}

/// A path's components without `.` and `..`, and whether it climbed above its start.
fn resolved(path: &str) -> (Vec<&str>, bool) {
    let (mut parts, mut climbs) = (Vec::new(), false);
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => climbs |= parts.pop().is_none(),
            name => parts.push(name),
        }
    }
    (parts, climbs)
}

/// ShaderMake folds `std::hash`, so its names depend on the C++ library that is usual on the system.
pub(super) fn hash(key: &str) -> u32 {
    let hash = if cfg!(windows) { msvc_hash(key.as_bytes()) } else { libstdcxx_hash(key.as_bytes()) };
    (hash >> 32) as u32 ^ hash as u32
}

/// FNV-1a.
fn msvc_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

/// MurmurHash64A.
fn libstdcxx_hash(bytes: &[u8]) -> u64 {
    const SEED: u64 = 0xC70F_6907;
    let scale = |value: u64| value.wrapping_mul(0xC6A4_A793_5BD1_E995);
    let mix = |value: u64| value ^ (value >> 47);
    let mut hash = SEED ^ scale(bytes.len() as u64);
    for chunk in bytes.chunks(8) {
        let word = chunk.iter().rev().fold(0, |word, &byte| (word << 8) | u64::from(byte));
        hash = scale(hash ^ if chunk.len() == 8 { scale(mix(scale(word))) } else { word });
    }
    mix(scale(mix(hash)))
}
