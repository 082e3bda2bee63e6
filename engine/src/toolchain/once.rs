//! `#pragma once` as an include guard, for a compiler that would not take it as Kiln does.

/// The text with the same line numbers, guarded by this macro. None if it has no such pragma.
pub(crate) fn as_guard(text: &str, name: &str) -> Option<String> {
    text.lines().any(|line| after_pragma(line).is_some()).then(|| {
        // A comment may start after the pragma, and go on in the next line.
        let rewritten = |line: &str| after_pragma(line).map_or(line.into(), |rest| format!("#define {name}{rest}"));
        let lines: Vec<String> = text.lines().map(rewritten).collect();
        format!("#ifndef {name}\n#line 1\n{}\n\n#endif\n", lines.join("\n"))
    })
}

/// What follows `#pragma once` on this line.
fn after_pragma(line: &str) -> Option<&str> {
    let rest = ["#", "pragma", "once"].into_iter().try_fold(line, |rest, word| rest.trim_start().strip_prefix(word))?;
    (!rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')).then_some(rest)
}
