//! The `[remote]` table. It has no key for a secret.

use super::{Document, schema};
use crate::base::error::{RemoteError, Result};
use crate::toolchain::remote::{Address, RemoteSettings};

pub(super) fn read(table: &schema::RemoteTable, document: &Document) -> Result<RemoteSettings> {
    for address in table.cache.iter().chain(&table.executor).filter(|address| !address.get_ref().is_empty()) {
        Address::parse(address.get_ref()).map_err(|help| match address.get_ref().contains('@') {
            // Showing the line would show the password.
            true => {
                RemoteError::Address { which: format!("an address in `{}`", document.path), help: help.into() }.into()
            }
            false => document.error(address.span(), "this is not a remote's address", help),
        })?;
    }
    Ok(RemoteSettings {
        cache: table.cache.as_ref().map(|address| address.get_ref().clone()),
        executor: table.executor.as_ref().map(|address| address.get_ref().clone()),
        instance: table.instance.clone(),
        read_only: table.read_only,
        share_source: table.share_source,
        platform: table.platform.clone(),
        compiler: table.compiler.clone(),
        jobs: table.jobs.map(|jobs| jobs.get().into()),
        ..RemoteSettings::default()
    })
}
