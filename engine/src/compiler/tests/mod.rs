mod layout;
// These stand shell scripts in for programs.
#[cfg(unix)]
mod processes;

use super::Request;

fn request(files: &[(&str, &str)], arguments: &str) -> Request {
    Request {
        files: files.iter().map(|&(name, text)| (name.to_owned(), text.into())).collect(),
        main: files[0].0.to_owned(),
        arguments: words(arguments),
        ..Request::default()
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
