//! What the backends share whose flags Kiln hands on as they are written.

use kiln_queries::base::options::{CommandLine, FlagError, Profile};

/// A command line, with the flags that Kiln knows set apart.
#[derive(Default)]
pub(super) struct Flags<'a> {
    pub profile: &'a str,
    pub entry: &'a str,
    /// As `NAME` or `NAME=VALUE`.
    pub defines: Vec<&'a str>,
    pub include_folders: Vec<&'a str>,
    pub others: Vec<&'a str>,
}

impl<'a> Flags<'a> {
    /// `signs` are the characters that can begin a flag.
    pub fn split(words: &'a [String], signs: &[char]) -> Self {
        let mut flags = Self { entry: "main", ..Self::default() };
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut value = |joined: &'a str| if joined.is_empty() { words.next().unwrap_or_default() } else { joined };
            match word.strip_prefix(signs).and_then(|flag| flag.split_at_checked(1)) {
                Some(("T", "")) => flags.profile = value(""),
                Some(("E", "")) => flags.entry = value(""),
                Some(("D", joined)) => flags.defines.push(value(joined)),
                Some(("I", joined)) => flags.include_folders.push(value(joined)),
                _ => flags.others.push(word),
            }
        }
        flags
    }

    /// `bare_value` is what the compiler defines a macro as when `-D` gives it no value. `like_dxc` are those of its
    /// other flags that mean what they do to DXC.
    pub fn to_command_line(&self, bare_value: &str, like_dxc: &[&str]) -> Result<CommandLine, FlagError> {
        // The compiler has profiles that DXC lacks. Like a root signature's, they are of no stage that Kiln knows.
        let known_profile = if Profile::parse(self.profile).is_some() { self.profile } else { "rootsig_1_1" };
        let mut known = vec!["-T", known_profile, "-E", self.entry];
        known.extend(like_dxc);
        let mut line = CommandLine::parse(&owned(&known))?;
        line.compiler_flags = vec![owned(&["-T", self.profile]), owned(&["-E", self.entry]), owned(&self.others)];
        line.include_folders = owned(&self.include_folders);
        for define in &self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, bare_value));
            line.defines.push((name.into(), value.into()));
        }
        Ok(line)
    }

    /// `-D` and `-I` with their values, each as a word of its own.
    pub fn defines_and_includes(&self) -> Vec<&'a str> {
        let defines = self.defines.iter().flat_map(|&define| ["-D", define]);
        defines.chain(self.include_folders.iter().flat_map(|&folder| ["-I", folder])).collect()
    }
}

pub(super) fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// Rewords a line such as `a.hlsl(3,4-9): error X3004: text`. None if it is no such message.
pub(super) fn reword_numbered(line: &str) -> Option<String> {
    const SEVERITIES: [&str; 4] = ["fatal error", "error", "warning", "note"];
    let starts = std::iter::once(0).chain(line.match_indices(": ").map(|(index, _)| index + 2));
    for start in starts {
        let (place, rest) = line.split_at(start);
        let Some((label, text)) = rest.split_once(':') else { continue };
        let Some(severity) = SEVERITIES.into_iter().find(|severity| label.starts_with(severity)) else { continue };
        let number = label[severity.len()..].trim_matches([' ', '[', ']']);
        if number.contains(' ') {
            continue;
        }
        let number = if number.is_empty() { String::new() } else { format!(" [{number}]") };
        return Some(format!("{}{severity}: {}{number}\n", without_range(place), text.trim()));
    }
    None
}

/// `file(line,first-last): ` as `file(line,first): `. A message with no file has no place.
fn without_range(place: &str) -> String {
    match place.strip_suffix("): ").and_then(|place| place.rsplit_once('(')) {
        Some(("", _)) => String::new(),
        Some((file, numbers)) => format!("{file}({}): ", numbers.split('-').next().unwrap_or(numbers)),
        None => place.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbered_messages_are_reworded() {
        for (line, reworded) in [
            (
                "C:\\a (x).hlsl(3,4-9): error X3004: no 'y': here",
                Some("C:\\a (x).hlsl(3,4): error: no 'y': here [X3004]\n"),
            ),
            ("a.slang(7): warning 30081: narrowing", Some("a.slang(7): warning: narrowing [30081]\n")),
            ("(0): error 38000: no entry point", Some("error: no entry point [38000]\n")),
            ("error X3501: 'main': not found", Some("error: 'main': not found [X3501]\n")),
            ("compilation failed; no code produced", None),
            ("error while loading shared libraries: libslang.so", None),
        ] {
            assert_eq!(reword_numbered(line).as_deref(), reworded);
        }
    }
}
