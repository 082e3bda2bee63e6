//! The files behind Slang's `import`, `__include` and `implementing`.

/// The files that Slang's module declarations may stand for.
pub(super) fn candidates(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for keyword in ["import", "__include", "implementing"] {
        for rest in code.split(keyword).skip(1).filter(|rest| rest.starts_with(|c: char| c.is_whitespace() || c == '"'))
        {
            let operand = rest.split(';').next().unwrap_or_default().trim();
            let stem = match operand.strip_prefix('"') {
                Some(quoted) => quoted.trim_end_matches('"').to_owned(),
                None => operand.replace('.', "/").split_whitespace().collect(),
            };
            for stem in [stem.replace('_', "-"), stem] {
                names.extend(["", ".slang", ".slang-module"].map(|extension| format!("{stem}{extension}")));
            }
        }
    }
    names
}
