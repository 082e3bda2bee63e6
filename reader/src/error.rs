//! Why a file cannot be read, or has no binary to give.

use std::io;
use std::path::{Path, PathBuf};

/// Why an [`Archive`](crate::Archive) or a [`Pack`](crate::Pack) cannot be read, or has no binary to give.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArchiveError {
    /// It does not start as an archive does.
    #[error("this is not a Kiln archive")]
    NotAnArchive,
    /// A later release wrote it.
    #[error("this archive has format version {0}, which needs a newer Kiln")]
    Newer(u32),
    /// It is cut short, or fails its checksum.
    #[error("this archive is damaged; run `kiln build` to write it again")]
    Damaged,
    /// The request names no permutation.
    #[error("{0}")]
    BadKey(String),
    /// The shader's list lacks the permutation, or its `where` rules it out.
    #[error("the shader's `permutations` or `where` excludes this permutation")]
    Excluded,
    /// The permutation had errors.
    #[error("this permutation failed in the last build")]
    Failed,
    /// The last build was partial, and did not cover the permutation.
    #[error("the last build left this permutation out")]
    NotBuilt,
}

/// Why a file could not be opened as an archive or a pack.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The file could not be read.
    #[error("cannot read `{}`: {source}", path.display())]
    #[allow(missing_docs)]
    Io { path: PathBuf, source: io::Error },
    /// Its content is wrong.
    #[error(transparent)]
    Archive(#[from] ArchiveError),
}

/// Reads only a regular file, since a device may have no end.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, OpenError> {
    let read = || match path.metadata()?.is_file() {
        true => std::fs::read(path),
        false => Err(io::Error::other("it is not a regular file")),
    };
    read().map_err(|source| OpenError::Io { path: path.into(), source })
}

/// Says that `name` is none of the `known` things, and which of them is spelled most like it.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> ArchiveError {
    /// Comparing two spellings costs the product of their lengths.
    const COMPARED_CHARACTERS: usize = 64;
    let start = |text: &str| text.chars().take(COMPARED_CHARACTERS).collect::<String>().to_lowercase();
    let hint = match known.min_by_key(|other| strsim::damerau_levenshtein(&start(name), &start(other))) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "there are none".into(),
    };
    ArchiveError::BadKey(format!("there is no {what} `{name}`; {hint}"))
}
