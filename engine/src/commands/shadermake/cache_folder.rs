//! Where `kiln shadermake` keeps its cache. That holds source, and games ship ShaderMake's whole output folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::disk::{canonical_folder, read_text};
use crate::base::error::{Error, Result};
use crate::base::store::DEFAULT_FOLDER;

/// A build system that runs us as ShaderMake cannot add a flag. It names the cache in a file beside the program.
pub fn cache_folder_of(program: &Path) -> Result<Option<PathBuf>> {
    let path = program.with_file_name("kiln-cache-dir.txt");
    match read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => Ok(Some(program.with_file_name("").join(text.map_err(Error::io("read", &path))?.trim()))),
    }
}

/// Beside the config, unless that is in the output folder. `config_folder` is a real path.
pub(super) fn by_default(config_folder: &Path, output_folder: &Path) -> PathBuf {
    let Ok(output_folder) = canonical_folder(output_folder) else { return config_folder.join(DEFAULT_FOLDER) };
    let outside = config_folder.ancestors().find(|folder| !folder.starts_with(&output_folder));
    let cache = outside.unwrap_or(config_folder).join(DEFAULT_FOLDER);
    move_out_of(&output_folder, &cache);
    cache
}

/// Release 0.1.0 kept the cache in the output folder. It becomes the new one if there is none yet, and is otherwise
/// removed, which loses only time.
fn move_out_of(output_folder: &Path, cache: &Path) {
    let earlier = output_folder.join(DEFAULT_FOLDER);
    let is_of_a_manifest = output_folder.join("kiln.toml").exists();
    if earlier != cache
        && earlier.join("cache.db").is_file()
        && !is_of_a_manifest
        && fs::rename(&earlier, cache).is_err()
    {
        let _ = fs::remove_dir_all(&earlier);
    }
}
