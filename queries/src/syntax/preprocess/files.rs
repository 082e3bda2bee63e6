//! Paths, and what the preprocessor may find at one.

use std::sync::Arc;

use super::outline::Outline;
use crate::base::digest::Digest;
use crate::base::symbol::Symbol;

/// The preprocessor reads files only through this trait.
pub trait Files {
    /// What is at a path, which has forward slashes and starts from the project's folder.
    fn open(&self, path: Symbol) -> &Lookup<Arc<Outline>>;
}

/// The answer for one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup<T> {
    Missing,
    Found(T),
    /// Found only by ignoring letter case.
    OtherCase(T, Spelling),
    /// Why the file cannot be used.
    Unreadable(String),
}

/// A path as the disk spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spelling {
    pub on_disk: String,
    /// Whether the volume ignores letter case, so that the compiler would find the file too.
    pub is_found_by_system: bool,
}

impl<T> Lookup<T> {
    pub fn file(&self) -> Option<&T> {
        match self {
            Self::Found(file) | Self::OtherCase(file, _) => Some(file),
            Self::Missing | Self::Unreadable(_) => None,
        }
    }

    pub fn map<U>(&self, convert: impl FnOnce(&T) -> U) -> Lookup<U> {
        match self {
            Self::Missing => Lookup::Missing,
            Self::Found(file) => Lookup::Found(convert(file)),
            Self::OtherCase(file, spelling) => Lookup::OtherCase(convert(file), spelling.clone()),
            Self::Unreadable(reason) => Lookup::Unreadable(reason.clone()),
        }
    }

    /// Changes whenever anything that the preprocessor could see at the path changes.
    pub fn state(&self, digest: impl FnOnce(&T) -> Digest) -> Digest {
        match self {
            Self::Missing => Digest::default(),
            Self::Found(file) => digest(file),
            Self::OtherCase(file, Spelling { on_disk, is_found_by_system }) => {
                let state = Digest::of(&(digest(file), on_disk));
                if *is_found_by_system { Digest::of(&state) } else { state }
            }
            Self::Unreadable(reason) => Digest::of(reason),
        }
    }
}

/// A path that was tried, and the [`Lookup::state`] that it had.
pub type Probe = (Symbol, Digest);

/// Joins two paths with forward slashes. `..` stays, since a folder may be a link.
pub fn join_path(folder: &str, name: &str) -> String {
    let name = name.replace('\\', "/");
    let absolute = name.starts_with('/') || name.as_bytes().get(1) == Some(&b':');
    let whole = if absolute || folder.is_empty() { name } else { format!("{folder}/{name}") };
    let relative = whole.trim_start_matches('/');
    let parts: Vec<&str> = relative.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    format!("{}{}", &whole[..whole.len() - relative.len()], parts.join("/"))
}

pub(super) fn folder_of(path: Symbol) -> &'static str {
    path.as_str().rfind('/').map_or("", |slash| &path.as_str()[..slash.max(1)])
}
