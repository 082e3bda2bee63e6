mod layout;
// These stand shell scripts in for programs.
#[cfg(unix)]
mod processes;

use crate::toolchain::Action;

fn action(files: &[(&str, &str)], arguments: &str) -> Action {
    Action {
        files: files.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect(),
        main: files[0].0.to_owned(),
        arguments: words(arguments),
        ..Action::default()
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
