//! Writes down what has been asked for, as the lines of a `--used` file.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::base::disk::read_bytes;
use crate::base::document::Document;
use crate::base::error::{Error, Result};

pub(super) struct Recorder {
    path: PathBuf,
    lines: FxHashSet<String>,
}

impl Recorder {
    /// Keeps the lines that the file has. It need not exist.
    pub fn open(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(Error::io("open", path))?;
        let mut text = if path.exists() { Document::read(&path)?.with_plain_line_ends().text } else { String::new() };
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        // Lines are appended in UTF-8, so a file that an editor has saved in another form is first put into that.
        if read_bytes(&path).ok().as_deref() != Some(text.as_bytes()) {
            fs::write(&path, &text).map_err(Error::io("write", &path))?;
        }
        Ok(Self { lines: text.lines().map(String::from).collect(), path })
    }

    /// Each line is one write at the file's end, so several programs can record to one file.
    pub fn add(&mut self, line: &str) -> Result<()> {
        if !self.lines.contains(line) {
            let file = File::options().append(true).create(true).open(&self.path);
            file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
                .map_err(Error::io("write", &self.path))?;
            self.lines.insert(line.into());
        }
        Ok(())
    }
}
