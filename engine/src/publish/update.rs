//! Replaces the files of one archive or module, in an order that leaves each known as Kiln's if the build is killed.

use std::io::ErrorKind;
use std::path::Path;

use indexmap::IndexMap;
use kiln_queries::base::digest::Digest;

use super::output_list::Outputs;
use super::ownership::{Earlier, Kind};
use super::record::OutputRecord;
use super::replace_if_changed;
use crate::base::error::{Error, Result};

/// The files to write, and the record that will list them.
pub(crate) struct Update<'a> {
    earlier: &'a Earlier<'a>,
    record: OutputRecord,
    files: IndexMap<String, &'a [u8]>,
}

impl<'a> Update<'a> {
    /// `record` has no files yet.
    pub fn new(earlier: &'a Earlier<'a>, record: OutputRecord) -> Self {
        Self { earlier, record, files: IndexMap::new() }
    }

    /// Fails if a file that is not Kiln's has this name. Files are written in the order in which they are added.
    pub fn add(&mut self, name: String, kind: Kind, content: &'a [u8]) -> Result<()> {
        self.earlier.check(&name, kind, Some(content))?;
        self.files.insert(name, content);
        Ok(())
    }

    /// Removes Kiln's other files from `folder`, and the folder if they were all that it held.
    pub fn remove_others_in(&self, folder: &str) -> Result<()> {
        let path = self.earlier.root.join(folder);
        // Windows does not remove a folder while it is being listed.
        let entries: Vec<_> = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        for entry in entries {
            let name = format!("{folder}/{}", entry.to_string_lossy());
            if !self.files.contains_key(&name) && self.earlier.may_remove(&name) {
                remove(&path.join(entry))?;
                self.earlier.output_list.note_change(&name);
                // This fails as long as the folder holds anything.
                let _ = std::fs::remove_dir(&path);
            }
        }
        Ok(())
    }

    pub fn write(mut self) -> Result<Outputs> {
        let root = self.earlier.root;
        let mut outputs = Outputs::new();
        let mut meanwhile = self.earlier.record.clone().unwrap_or_default();
        for (name, content) in &self.files {
            let digest = Digest::of_bytes(content);
            self.record.add_file(name, digest);
            meanwhile.add_file(name, digest);
            outputs.insert(name.clone(), digest);
        }
        // The archive on disk is the old one or the new one, so the compiles of both are kept until the end.
        meanwhile.compiler = self.record.compiler;
        meanwhile.compiles.extend(self.record.compiles.clone());
        let record_name = OutputRecord::name_for(&self.earlier.name);
        replace_if_changed(&root.join(&record_name), &meanwhile.to_bytes()?)?;
        for (name, content) in &self.files {
            self.earlier.output_list.write(root, name, content)?;
        }
        let record = self.record.to_bytes()?;
        replace_if_changed(&root.join(&record_name), &record)?;
        outputs.insert(record_name, Digest::of_bytes(&record));
        Ok(outputs)
    }
}

/// Another build may have removed the file first.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("remove", path)(error)),
        _ => Ok(()),
    }
}
