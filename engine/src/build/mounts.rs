//! Mounts in the snapshot of an original. No compiler knows of mounts, and none could find `/Engine/a.h` in a snapshot.
//!
//! So the files below a mounted folder get a second copy, and each include that names the mount is given the name of
//! that copy: `kiln-mount-0/Engine/a.h`, in the include folder `kiln-mounts`. No other folder has such a name, so the
//! compiler finds what Kiln found, and the copy has the same neighbours as the file.

use std::path::Path;

use kiln_queries::syntax::preprocess::{Mount, Mounts, join_path, rename_includes};
use rustc_hash::FxHashSet;

use crate::toolchain::{Action, Link, climb};

const FOLDER: &str = "kiln-mounts";
/// With a mount's index after it, this is the folder in `FOLDER` that holds that mount's copy.
const COPY: &str = "kiln-mount-";
/// A copy stands below this once for each `..` that leads out of its mount, so that no such path reaches another copy.
const PADDING: &str = "kiln-padding/";

/// `tried` has the paths that the includes tried, found or not.
pub(super) fn apply(action: &mut Action, mounts: &Mounts, tried: &[&str]) {
    let found: FxHashSet<String> = action.files.iter().map(|(path, _)| path.clone()).collect();
    let padding = |mount: &Mount| tried.iter().filter_map(|path| Some(climb(Path::new(below(mount, path)?)))).max();
    let paddings: Vec<usize> = mounts.all().iter().map(|mount| padding(mount).unwrap_or(0)).collect();
    let copy_of = |index: usize, mount: &Mount, rest: &str| {
        format!("{COPY}{index}/{}{}/{rest}", PADDING.repeat(paddings[index]), mount.name)
    };
    let rename = |include: &str| {
        let mounted = mounts.resolve(include).filter(|mounted| found.contains(&mounted.path()))?;
        Some(copy_of(mounted.index, mounted.mount, &mounted.rest))
    };
    for (_, text) in &mut action.files {
        *text = rename_includes(text, rename).into();
    }
    for at in (1..action.arguments.len()).filter(|&at| action.arguments[at - 1] == "-D").collect::<Vec<_>>() {
        let renamed = rename_includes(&format!("#define {}", action.arguments[at]), rename);
        action.arguments[at] = renamed.trim_start_matches("#define ").into();
    }

    let (mut files, mut links, mut folders) = (Vec::new(), Vec::new(), vec![FOLDER.to_owned()]);
    for (index, mount) in mounts.all().iter().enumerate() {
        let copied = |path: &str| Some(format!("{FOLDER}/{}", copy_of(index, mount, below(mount, path)?)));
        let earlier = files.len();
        files.extend(action.files.iter().filter_map(|(path, text)| Some((copied(path)?, text.clone()))));
        links.extend(action.links.iter().filter_map(|link| Some(Link { path: copied(&link.path)?, ..link.clone() })));
        // This serves the names that no text spells: those that `#` makes, and Slang's imports.
        if files.len() > earlier && paddings[index] == 0 {
            folders.push(format!("{FOLDER}/{COPY}{index}"));
        }
    }
    if !files.is_empty() {
        action.files.extend(files);
        action.links.extend(links);
        let first_folder = action.arguments.iter().position(|word| word == "-I").unwrap_or(action.arguments.len());
        action.arguments.splice(first_folder..first_folder, folders.into_iter().flat_map(|it| ["-I".into(), it]));
    }
}

/// The rest of a path that starts with the mount's folder.
fn below<'a>(mount: &Mount, path: &'a str) -> Option<&'a str> {
    match mount.folder.as_str() {
        "" => Some(path).filter(|path| Path::new(path).is_relative()),
        folder => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// The path in the project of a file that the compiler names, if that is a copy.
pub(super) fn original_path(path: &str, mounts: &Mounts) -> Option<String> {
    let (index, rest) = path.split_once(COPY)?.1.split_once('/')?;
    let mount = mounts.all().get(index.parse::<usize>().ok()?)?;
    let rest = rest.trim_start_matches(PADDING).strip_prefix(&mount.name)?.strip_prefix('/')?;
    Some(join_path(&mount.folder, rest))
}
