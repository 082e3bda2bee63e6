//! `#pragma once` as an include guard, for a compiler that would not take it as Kiln does.

/// The text with the same line numbers, guarded by this macro. None if it has no such pragma.
pub(crate) fn as_guard(text: &str, name: &str) -> Option<String> {
    let is_once = |line: &str| {
        line.trim_start().strip_prefix('#').is_some_and(|rest| rest.split_whitespace().take(2).eq(["pragma", "once"]))
    };
    text.lines().any(is_once).then(|| {
        let definition = format!("#define {name}");
        let lines: Vec<&str> = text.lines().map(|line| if is_once(line) { &definition } else { line }).collect();
        format!("#ifndef {name}\n#line 1\n{}\n\n#endif\n", lines.join("\n"))
    })
}
