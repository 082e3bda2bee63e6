//! Telling one compiler from another by content, without reading tens of megabytes on every run.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::Installation;
use crate::base::error::CompilerError;
use crate::base::memo::Memo;
use crate::base::records::Kind;

/// A file younger than this could change again without its times moving: FAT counts in two seconds.
const SETTLING_TIME: Duration = Duration::from_secs(2);

impl Installation {
    /// A digest of the files' contents, and of what a wrapper runs. Paths stay out of it, so a moved compiler keeps its cached results.
    pub(super) fn identity(&self, cache: &Cache) -> Result<Digest, CompilerError> {
        let mut hasher = blake3::Hasher::new_derive_key("Shaderkiln compiler identity");
        for path in &self.files {
            let digest = file_digest(path, cache, SystemTime::now());
            hasher.update(&digest.map_err(|error| CompilerError::Unreadable { path: path.clone(), error })?);
        }
        if let Some(wrapped) = self.wrapped {
            hasher.update(&wrapped.digest.0);
        }
        Ok(Digest(hasher.finalize().into()))
    }

    /// Cheap, and differs after any of the files has been written or replaced.
    pub(super) fn stamp(&self) -> Vec<u8> {
        let stamps = self.files.iter().filter_map(|path| Stamp::of(&fs::metadata(path).ok()?));
        stamps.flat_map(|stamp| stamp.bytes).collect()
    }
}

/// It differs after the file has been written or replaced.
pub(crate) fn stamp_of(path: &Path) -> Digest {
    Digest::of(&fs::metadata(path).ok().and_then(|metadata| Some(Stamp::of(&metadata)?.bytes)))
}

/// A file's digest, which holds as long as the file has the same stamp.
#[derive(Serialize, Deserialize)]
struct HashedFile([u8; 32]);

impl Memo for HashedFile {
    const KIND: Kind = Kind::CompilerFile;
    /// The file's path.
    type Key = std::ffi::OsStr;
}

pub(super) fn file_digest(path: &Path, cache: &Cache, now: SystemTime) -> io::Result<[u8; 32]> {
    let stamp = Stamp::of(&fs::metadata(path)?);
    let recall = |stamp: &Stamp| HashedFile::recall(cache, path.as_os_str(), Digest::of(&stamp.bytes), |_, _| true);
    if let Some(HashedFile(known)) = stamp.as_ref().and_then(recall) {
        return Ok(known);
    }
    let digest: [u8; 32] = blake3::Hasher::new().update_reader(File::open(path)?)?.finalize().into();
    if let Some(stamp) = stamp
        && now.duration_since(stamp.changed).is_ok_and(|age| age >= SETTLING_TIME)
    {
        HashedFile(digest).remember(cache, path.as_os_str(), Digest::of(&stamp.bytes), &[]);
    }
    Ok(digest)
}

struct Stamp {
    bytes: Vec<u8>,
    changed: SystemTime,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Option<Stamp> {
        let modified = metadata.modified().ok()?;
        let (status_changed, inode) = status_change_and_inode(metadata)?;
        let nanoseconds = |time: SystemTime| Some(time.duration_since(UNIX_EPOCH).ok()?.as_nanos());
        let fields = [metadata.len().into(), nanoseconds(modified)?, nanoseconds(status_changed)?, inode.into()];
        Some(Stamp { bytes: fields.map(u128::to_le_bytes).concat(), changed: modified.max(status_changed) })
    }
}

/// Unpacking an archive can restore a size and a modification time, but not these.
#[cfg(unix)]
fn status_change_and_inode(metadata: &Metadata) -> Option<(SystemTime, u64)> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some((UNIX_EPOCH.checked_add(since_epoch)?, metadata.ino()))
}

#[cfg(not(unix))]
fn status_change_and_inode(metadata: &Metadata) -> Option<(SystemTime, u64)> {
    Some((metadata.created().unwrap_or(UNIX_EPOCH), 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_settled_file_is_remembered_and_only_until_it_changes() {
        let folder = tempfile::tempdir().unwrap();
        let (path, cache) = (folder.path().join("dxc"), Cache::in_memory());
        fs::write(&path, "one").unwrap();
        let Stamp { bytes, changed: written } = Stamp::of(&fs::metadata(&path).unwrap()).unwrap();
        let is_known = || HashedFile::recall(&cache, path.as_os_str(), Digest::of(&bytes), |_, _| true).is_some();

        file_digest(&path, &cache, written + SETTLING_TIME / 2).unwrap();
        assert!(!is_known());

        file_digest(&path, &cache, written + SETTLING_TIME).unwrap();
        assert!(is_known());
        HashedFile([7; 32]).remember(&cache, path.as_os_str(), Digest::of(&bytes), &[]);
        assert_eq!(file_digest(&path, &cache, written).unwrap(), [7; 32]);

        fs::write(&path, "other").unwrap();
        assert_eq!(file_digest(&path, &cache, written).unwrap(), *blake3::hash(b"other").as_bytes());
    }
}
