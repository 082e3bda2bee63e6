//! Folders that includes reach by a name, as in `#include "/Engine/common.hlsli"`.

use serde::Serialize;

use super::join_path;
use crate::base::symbol::sym;
use crate::syntax::lex::{TokenFlags, lex};

/// An include that starts with this names no mount. It still leads to the same file as it would without.
const BYPASS: &str = "././";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Mount {
    /// One or more parts of a path, with no slash before or after them.
    pub name: String,
    pub folder: String,
}

/// The longest names come first, so that `Engine/Generated` is tried before `Engine`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Mounts(Vec<Mount>);

/// An include that starts with a mount's name.
pub struct Mounted<'a> {
    /// The mount's place among all.
    pub index: usize,
    pub mount: &'a Mount,
    /// What follows that name.
    pub rest: String,
}

impl Mounted<'_> {
    pub fn path(&self) -> String {
        join_path(&self.mount.folder, &self.rest)
    }
}

impl Mount {
    /// None unless `name` is a path without `..`. A leading `/` or `./` does not count.
    pub fn new(name: &str, folder: String) -> Option<Self> {
        let name = join_path("", name).trim_start_matches('/').to_owned();
        let is_plain =
            |part: &str| !matches!(part, "" | "..") && !part.contains(|c: char| c.is_control() || "\"<>:=".contains(c));
        name.split('/').all(is_plain).then_some(Self { name, folder })
    }
}

impl Mounts {
    /// It takes the place of a mount with the same name in any letter case, which is returned.
    pub fn insert(&mut self, mount: Mount) -> Option<Mount> {
        let replaced = self.0.extract_if(.., |other| other.name.eq_ignore_ascii_case(&mount.name)).last();
        let place = self.0.partition_point(|other| other.name.len() >= mount.name.len());
        self.0.insert(place, mount);
        replaced
    }

    pub fn all(&self) -> &[Mount] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Spells a relative path so that no mount takes it after `#include`.
    pub fn bypass(&self, path: &str) -> String {
        if self.resolve(path).is_some() { format!("{BYPASS}{path}") } else { path.into() }
    }

    /// `include` is what stands between the quotes or the angle brackets. The letter case of a mount's name does not count.
    pub fn resolve(&self, include: &str) -> Option<Mounted<'_>> {
        if self.is_empty() || include.starts_with(BYPASS) {
            return None;
        }
        let path = join_path("", include);
        let path = path.strip_prefix('/').unwrap_or(&path);
        self.0.iter().enumerate().find_map(|(index, mount)| {
            let (start, rest) = path.split_at_checked(mount.name.len())?;
            let rest = rest.strip_prefix('/').filter(|_| start.eq_ignore_ascii_case(&mount.name))?;
            Some(Mounted { index, mount, rest: rest.into() })
        })
    }
}

/// The text with other names for some of its includes. `rename` is asked about all that stands in quotes or angle
/// brackets where it could name a file: in an `#include`, in a condition, and in the body of a macro.
pub fn rename_includes(text: &str, rename: impl Fn(&str) -> Option<String>) -> String {
    let tokens = lex(sym::END, text).tokens;
    let (mut renamed, mut copied) = (String::new(), 0);
    for line in tokens.chunk_by(|_, next| !next.flags.contains(TokenFlags::LINE_START)) {
        let [hash, directive, operands @ ..] = line else { continue };
        if hash.symbol != sym::HASH || !matches!(directive.symbol.as_str(), "include" | "define" | "if" | "elif") {
            continue;
        }
        for start in operands.iter().map(|token| token.at.offset as usize) {
            let Some(name) = text.get(start..).filter(|_| start >= copied).and_then(delimited) else { continue };
            if let Some(other) = rename(name) {
                renamed.extend([&text[copied..=start], &other]);
                copied = start + 1 + name.len();
            }
        }
    }
    renamed + &text[copied..]
}

/// What stands between the quotes or the angle brackets that `text` starts with.
fn delimited(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(['"', '<'])?;
    let closer = if text.starts_with('"') { '"' } else { '>' };
    let end = rest.find([closer, '<', '\n'])?;
    rest[end..].starts_with(closer).then(|| &rest[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_that_ends_at_a_slash_counts() {
        let mut mounts = Mounts::default();
        for (name, folder) in [("Engine", "old"), ("/Engine/Made/", "made"), ("./engine", "../e"), ("Here", "")] {
            mounts.insert(Mount::new(name, folder.into()).unwrap());
        }
        let path = |include| mounts.resolve(include).map(|found| found.path());
        for include in ["Engine/a.h", "./Engine/a.h", "/Engine/a.h", ".\\ENGINE\\a.h", "Engine//a.h"] {
            assert_eq!(path(include).unwrap(), "../e/a.h");
        }
        assert_eq!(path("/Engine/Made/a.h").unwrap(), "made/a.h");
        assert_eq!(path("Here/a.h").unwrap(), "a.h");
        assert_eq!(
            ["Engines/a.h", "Engine", "x/Engine/a.h", "../Engine/a.h", "Enginé/a.h"].map(path),
            [const { None }; 5]
        );
    }

    #[test]
    fn only_what_could_name_a_file_is_renamed() {
        let text = "/**/ # include \"A\" // \"A\"\n#include <A>\n#define M \\\n \"A\" <A>\n#if 1 < 2 && __has_include(<A>)\n\
                    printf(\"A\");\n#line 1 \"A\"\n#include \"B\"\n";
        let expected = "/**/ # include \"x/é\" // \"A\"\n#include <x/é>\n#define M \\\n \"x/é\" <x/é>\n\
                        #if 1 < 2 && __has_include(<x/é>)\nprintf(\"A\");\n#line 1 \"A\"\n#include \"B\"\n";
        assert_eq!(rename_includes(text, |name| (name == "A").then(|| "x/é".into())), expected);
    }
}
