//! The text of a hover. What comes from the source stays text: a comment can bring no link, image or HTML.

use kiln_engine::editor::Section;

pub fn plain(sections: &[Section]) -> String {
    let lines = |section: &Section| {
        let all = [&section.code, &section.comment].into_iter().chain(&section.facts);
        Vec::from_iter(all.map(String::as_str).filter(|text| !text.is_empty())).join("\n")
    };
    Vec::from_iter(sections.iter().map(lines)).join("\n\n")
}

pub fn of(sections: &[Section]) -> String {
    let blocks = |section: &Section| {
        let facts = Vec::from_iter(section.facts.iter().map(|fact| escape(fact))).join("  \n");
        let comment = Vec::from_iter(section.comment.lines().map(escape)).join("  \n");
        let all = [fenced(&section.code), comment, facts];
        Vec::from_iter(all.into_iter().filter(|block| !block.is_empty())).join("\n\n")
    };
    Vec::from_iter(sections.iter().map(blocks)).join("\n\n---\n\n")
}

fn fenced(code: &str) -> String {
    let longest_run = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    if code.is_empty() { String::new() } else { format!("{fence}hlsl\n{code}\n{fence}") }
}

/// Only what could be markup gets a backslash, since some editors show the backslashes.
fn escape(line: &str) -> String {
    let letters: Vec<char> = line.chars().collect();
    let is_in_word = |index: Option<usize>| index.and_then(|it| letters.get(it)).is_some_and(|it| it.is_alphanumeric());
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_markup = match letter {
            '\\' | '`' | '*' | '[' | ']' | '<' | '&' | '|' | '~' => true,
            '_' => !is_in_word(index.checked_sub(1)) || !is_in_word(Some(index + 1)),
            '#' | '>' | '-' | '+' | '=' => index == 0,
            _ => false,
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([letter]));
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_stays_text() {
        let section = Section {
            code: "#define A ```".into(),
            comment: "# ![a](b) <img src=c>\n_d_ E_F".into(),
            facts: vec!["when G=*".into()],
        };
        let expected = "````hlsl\n#define A ```\n````\n\n\\# !\\[a\\](b) \\<img src=c>  \n\\_d\\_ E_F\n\nwhen G=\\*";
        assert_eq!(of(&[section]), expected);
    }
}
