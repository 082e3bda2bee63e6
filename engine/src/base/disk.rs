//! Paths and files on the disk.

use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf, Prefix};

use kiln_queries::base::limits::FILE_BYTES;

use crate::base::error::{Error, Result};

/// The absolute path with links followed, in the form that other programs accept.
pub(crate) fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = path.as_ref();
    match path.canonicalize() {
        Ok(real) => Ok(without_verbatim_prefix(real)),
        // The drivers of some RAM disks cannot tell a file's final name.
        Err(error) if cfg!(windows) && error.kind() != ErrorKind::NotFound && path.exists() => {
            std::path::absolute(path)
        }
        Err(error) => Err(error),
    }
}

/// `\\?\C:\a` as `C:\a`, and `\\?\UNC\host\share` as `\\host\share`. Rust puts the prefix back where a path is too long.
pub(crate) fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    let mut components = path.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return path };
    let root = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)),
        Prefix::VerbatimUNC(host, share) => format!(r"\\{}\{}", host.display(), share.display()),
        _ => return path,
    };
    [root.as_ref()].into_iter().chain(components.map(Component::as_os_str)).collect()
}

pub(crate) fn canonical_folder(folder: &Path) -> Result<PathBuf> {
    real_path(Path::new(".").join(folder)).map_err(Error::io("open", folder))
}

pub(crate) fn read_text(file: &Path) -> io::Result<String> {
    let file = std::fs::File::open(file)?;
    let size = file.metadata()?.len();
    check_size(size)?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    // A pipe tells no size.
    file.take(FILE_BYTES + 1).read_to_end(&mut bytes)?;
    decode_text(&bytes)
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", FILE_BYTES >> 20)));
    }
    Ok(())
}

/// UTF-8, or UTF-16 with a byte order mark. Other bytes become U+FFFD, which is harmless in a comment.
pub(crate) fn decode_text(bytes: &[u8]) -> io::Result<String> {
    check_size(bytes.len() as u64)?;
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.trim_end_matches('\0').contains('\0') {
        return Err(io::Error::other("it holds NUL bytes; save it as UTF-8, or as UTF-16 with a byte order mark"));
    }
    Ok(text.into_owned())
}

/// Only of a regular file, since a device may have no end.
pub(crate) fn read_bytes(file: &Path) -> Result<Vec<u8>> {
    let read = || match file.metadata()?.is_file() {
        true => std::fs::read(file),
        false => Err(io::Error::other("it is not a regular file")),
    };
    read().map_err(Error::io("read", file))
}

/// The way from `root` to an absolute path, so that no key depends on where a checkout is.
pub(crate) fn relative_to(root: &Path, path: &Path) -> String {
    if !path.is_absolute() {
        return slashed(path);
    }
    slashed(&pathdiff::diff_paths(path, root).unwrap_or_else(|| path.into()))
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_lose_the_verbatim_prefix() {
        for (verbatim, plain) in [(r"\\?\C:\a\b", r"C:\a\b"), (r"\\?\UNC\host\share\a", r"\\host\share\a")] {
            assert_eq!(without_verbatim_prefix(verbatim.into()).as_os_str(), plain);
        }
    }
}
