//! The layouts that a build publishes.

use indexmap::IndexMap;
use kiln_queries::base::digest::Keyed;
use kiln_queries::stages::layout::Layout;

use super::{Scheduler, ShaderBuild};
use crate::base::error::Result;
use crate::world::{BufferUse, GroupId};

/// What the threads of one run share while they work out layouts.
#[derive(Default)]
pub(super) struct Layouts {}

/// One layout of a buffer that a shader declares, whether or not its code uses the buffer.
pub(crate) struct DeclaredLayout {
    pub name: String,
    pub layout: Keyed<Layout>,
    /// The groups in which the buffer has this layout.
    pub groups: Vec<GroupId>,
}

impl Scheduler<'_> {
    /// Each distinct layout of each buffer that these groups declare, in the order of their first permutations.
    pub fn declared_layouts(&self, build: &ShaderBuild, groups: &[GroupId]) -> Result<Vec<DeclaredLayout>> {
        let (analyzed, _) = (&build.analyzed, &self.layouts);
        let mut holders: IndexMap<BufferUse, Vec<GroupId>> = IndexMap::new();
        for &group in groups {
            for &used in &analyzed.groups.columns.declared_buffers[group] {
                holders.entry(used).or_default().push(group);
            }
        }
        holders.sort_by_cached_key(|_, groups| groups.iter().map(|&group| analyzed.representative(group)).min());
        let found = self.context.threads.analyze(&Vec::from_iter(holders), |analyzer, (used, groups)| {
            let layout = analyzed.buffer(*groups.first()?, *used, analyzer)?.layout;
            Some(DeclaredLayout { name: used.name.to_string(), layout, groups: groups.clone() })
        })?;
        Ok(found.into_iter().flatten().collect())
    }
}
