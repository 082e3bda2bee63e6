//! Where a table is written: in the manifest, in a file that it imports, or in what a generator printed.

use kiln_queries::syntax::preprocess::join_path;

use crate::base::document::Document;

pub(super) struct Origin {
    pub document: Document,
    /// The folder that its paths start from, as a path from the project's folder that passes through no link.
    pub folder: String,
}

impl Origin {
    /// A path that is written here, from the project's folder. A leading `..` is resolved, since `#pragma once` and the
    /// cache know a file by its path, which should not depend on the fragment that names it.
    pub fn path(&self, written: &str) -> String {
        let written = join_path("", written) + "/";
        let (mut folder, mut rest) = (self.folder.as_str(), written.as_str());
        while let Some(after) = rest.strip_prefix("../")
            && let (above, last) = folder.rsplit_once('/').unwrap_or(("", folder))
            && !matches!(last, "" | "..")
        {
            (folder, rest) = (above, after);
        }
        join_path(folder, rest.strip_suffix('/').unwrap_or(rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_start_from_the_origins_folder() {
        for (folder, written, expected) in [
            ("", "../a", "../a"),
            ("x/y", "a\\b", "x/y/a/b"),
            ("x/y", "./../a", "x/a"),
            ("x/y", "../../../a", "../a"),
            ("x", "..", ""),
            ("x", ".", "x"),
            ("../x", "../../a", "../../a"),
            ("x", "/a", "/a"),
        ] {
            let origin =
                Origin { document: Document { path: String::new(), text: String::new() }, folder: folder.into() };
            assert_eq!(origin.path(written), expected);
        }
    }
}
