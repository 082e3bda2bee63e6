//! Reads the `[[module]]` tables.

use std::path::PathBuf;

use toml::Spanned;

use super::{Document, check_name, schema};
use crate::base::error::Result;
use crate::project::Module;

pub(super) fn read(tables: &[schema::ModuleTable], document: &Document) -> Result<Vec<Module>> {
    let mut modules: Vec<Module> = Vec::new();
    for table in tables {
        let file = PathBuf::from(table.file.get_ref());
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = table.name.clone().unwrap_or_else(|| Spanned::new(table.file.span(), stem));
        check_name(document, &name, &modules.iter().map(|module| module.name.as_str()).collect::<Vec<_>>())?;
        modules.push(Module { name: name.into_inner(), file, abi: table.abi.clone(), is_selected: true });
    }
    Ok(modules)
}
