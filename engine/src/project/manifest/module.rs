//! Reads the `[[module]]` tables.

use std::path::PathBuf;

use toml::Spanned;

use super::{Document, Names, schema};
use crate::base::error::Result;
use crate::project::Module;

pub(super) fn read(tables: &[schema::ModuleTable], document: &Document) -> Result<Vec<Module>> {
    let (mut modules, mut names) = (Vec::new(), Names::default());
    for table in tables {
        let file = PathBuf::from(table.file.get_ref());
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = table.name.clone().unwrap_or_else(|| Spanned::new(table.file.span(), stem));
        names.add(&name, document)?;
        modules.push(Module { name: name.into_inner(), file, abi: table.abi.clone(), is_selected: true });
    }
    Ok(modules)
}
