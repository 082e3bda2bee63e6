//! The layouts that a shader gives the host structs. They are those of its present source, and of each binary that is
//! kept from an earlier one, so the structs fit whatever the archive holds.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::stages::layout::Layout;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::binary::Part;
use super::earlier::Earlier;
use super::record::BinaryLayouts;
use crate::base::error::Result;
use crate::build::{Scheduler, ShaderBuild, Status};
use crate::project::space::{self, Suspects};
use crate::world::GroupId;

/// One layout of one of a shader's buffers.
#[derive(Serialize, Deserialize)]
pub(crate) struct BufferLayout {
    pub name: String,
    /// Which permutations have it. It is empty unless the shader gives the buffer several layouts.
    pub condition: String,
    pub layout: Keyed<Layout>,
}

/// By a buffer's name and one of its layouts, who has that layout.
#[derive(Default)]
pub(super) struct Layouts(IndexMap<(String, Keyed<Layout>), Holders>);

#[derive(Default)]
struct Holders {
    groups: BTreeSet<GroupId>,
    binaries: BTreeSet<Digest>,
}

impl Layouts {
    /// The layouts in the present source. They leave out a group that only stale binaries stand for.
    pub fn of_source(build: &ShaderBuild, parts: &[Part], scheduler: &Scheduler) -> Result<Self> {
        let stale = parts.iter().filter(|part| matches!(part.status, Status::Stale(_)));
        let stale: FxHashSet<GroupId> = stale.map(|part| part.group).collect();
        let groups: Vec<GroupId> = build.analyzed.groups.ids().filter(|group| !stale.contains(group)).collect();
        let mut binaries = FxHashMap::default();
        for part in parts {
            if let Status::Built(binary) = part.status {
                binaries.insert(part.group, binary);
            }
        }
        let mut layouts = Self::default();
        for declared in scheduler.declared_layouts(build, &groups)? {
            let holders = layouts.0.entry((declared.name, declared.layout)).or_default();
            holders.binaries.extend(declared.groups.iter().filter_map(|group| binaries.get(group)));
            holders.groups.extend(declared.groups);
        }
        Ok(layouts)
    }

    /// Adds the earlier layouts of the kept binaries. A current binary needs them only where its compiler is absent.
    pub fn add_kept(&mut self, parts: &[Part], earlier: &Earlier) {
        let mut known: FxHashSet<(String, GroupId)> = FxHashSet::default();
        for ((name, _), holders) in &self.0 {
            known.extend(holders.groups.iter().map(|&group| (name.clone(), group)));
        }
        for (name, layout, binaries) in earlier.layouts.iter().flatten() {
            for part in parts.iter().filter(|part| part.is_kept) {
                let binary = match part.status {
                    Status::Built(binary) => binary,
                    Status::Stale(index) => earlier.identity(index as usize),
                    Status::Failed | Status::NotBuilt => continue,
                };
                if binaries.contains(&binary) && !known.contains(&(name.clone(), part.group)) {
                    let holders = self.0.entry((name.clone(), layout.clone())).or_default();
                    holders.groups.insert(part.group);
                    holders.binaries.insert(binary);
                }
            }
        }
    }

    pub fn of_binaries(&self) -> BinaryLayouts {
        let each = self.0.iter().map(|((name, layout), it)| (name.clone(), layout.clone(), it.binaries.clone()));
        let mut layouts: BinaryLayouts = each.collect();
        layouts.sort_by(|a, b| (&a.0, a.1.digest).cmp(&(&b.0, b.1.digest)));
        layouts
    }

    pub fn with_conditions(self, build: &ShaderBuild) -> Vec<BufferLayout> {
        let shader = build.shader();
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        for (name, _) in self.0.keys() {
            *counts.entry(name.clone()).or_default() += 1;
        }
        let mut buffers = Vec::new();
        for ((name, layout), holders) in self.0 {
            let mut condition = String::new();
            if counts[&name] > 1 {
                let mut sets = shader.sets.clone();
                let set = build.analyzed.groups.set_of(&Vec::from_iter(holders.groups), &mut sets);
                condition = space::describe(set, shader.allowed, &Suspects::default(), &mut sets);
            }
            buffers.push(BufferLayout { name, condition, layout });
        }
        buffers
    }
}
