//! The `mounts` tables.

use std::path::Path;

use kiln_queries::syntax::preprocess::{Mount, Mounts};

use super::Placed;
use super::schema::MountTable;
use crate::base::error::Result;
use crate::project::portable;

/// Each include is compared with each mount.
const MOST_MOUNTS: usize = 1024;

/// A later table overrides an earlier one. `root` is the project's folder, absolute.
pub(super) fn read<'a>(tables: impl Iterator<Item = Placed<'a, MountTable>>, root: &Path) -> Result<Mounts> {
    let mut mounts = Mounts::default();
    for (table, origin) in tables {
        let mut own = Mounts::default();
        for (name, folder) in table {
            let error = |message: String, help: &str| origin.document.error(name.span(), message, help);
            let mount = Mount::new(name.get_ref(), portable(root, &origin.path(folder))).ok_or_else(|| {
                error(
                    format!("`{name}` cannot be the name of a mount"),
                    "write the start of an include, such as `Engine`",
                )
            })?;
            if own.insert(mount.clone()).is_some() {
                return Err(error(format!("`{name}` is mounted twice"), "letter case and a leading `/` do not count"));
            }
            mounts.insert(mount);
            if mounts.all().len() > MOST_MOUNTS {
                return Err(error(
                    format!("a shader may have at most {MOST_MOUNTS} mounts"),
                    "mount a folder above these",
                ));
            }
        }
    }
    Ok(mounts)
}
