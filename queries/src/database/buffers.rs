//! The layout of each buffer that a program declares.

use rustc_hash::FxHashMap;

use super::stages::{self, DefinitionKey, SliceKey};
use super::{Database, Db};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::digest::Keyed;
use crate::base::options::Options;
use crate::base::symbol::Symbol;
use crate::formats::spirv;
use crate::stages::layout::{DeclaredBuffer, Layout, without_indices};
use crate::syntax::declarations::DeclarationId;
use crate::syntax::slice;

/// By name. A name that stands for two different things, as it may in two namespaces, has None.
#[derive(Debug, Default, PartialEq)]
pub struct Buffers(FxHashMap<String, Option<Buffer>>);

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: Symbol,
    pub at: Anchor,
    pub layout: Keyed<Layout>,
}

impl Buffers {
    /// `name` is as a compiler gives it. None if there is no such buffer, or if its layout is not known.
    pub fn get(&self, name: &str) -> Option<&Buffer> {
        self.0.get(&*without_indices(name))?.as_ref()
    }

    /// The layout of each buffer of a SPIR-V module. One that is not as predicted also gets a finding.
    pub fn settled_by_module(&self, bytecode: &[u8], findings: &mut Vec<Finding>) -> Vec<(String, Layout)> {
        let mut layouts = Vec::new();
        for (name, placement) in spirv::placements(bytecode).unwrap_or_default() {
            let Some(predicted) = self.get(&name) else { continue };
            let settled = predicted.layout.settled_by(&placement);
            if settled.as_ref() != Some(&*predicted.layout) {
                let message = format!("this compiler does not lay `{name}` out as DXC 1.9 does");
                let help = "host structs follow DXC 1.9; pad the struct by hand, or use that release";
                findings.push(Finding::new(Lint::LayoutDiffers, message).at(predicted.at).help(help));
            }
            layouts.extend(settled.map(|layout| (name, layout)));
        }
        layouts
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = &Buffer> {
        self.0.values().flatten()
    }
}

impl Database {
    pub(super) fn buffers(
        &self,
        declarations: impl Iterator<Item = DeclarationId>,
        options: &Keyed<Options>,
    ) -> &Buffers {
        buffers(self, SliceKey::new(self, slice::buffers(declarations, options, self.pool())))
    }
}

#[salsa::tracked]
fn buffers<'db>(db: &'db dyn Db, key: SliceKey<'db>) -> Buffers {
    let (declared, mut buffers) = (stages::buffers(db, key), Buffers::default());
    for DeclaredBuffer { name, at, definition } in &declared.buffers {
        let layout = definition.as_ref().map(|definition| stages::layout(db, DefinitionKey::new(db, definition)));
        let buffer = layout.map(|layout| Buffer { name: Symbol::new(name), at: *at, layout: Keyed::clone(layout) });
        let known = buffers.0.entry(name.clone()).or_insert_with(|| buffer.clone());
        known.take_if(|known| buffer.is_none_or(|buffer| buffer.layout != known.layout));
    }
    buffers
}
