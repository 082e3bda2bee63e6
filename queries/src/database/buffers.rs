//! The buffers that a program declares: their predicted layouts, and what it takes to ask a compiler for the true ones.

use rustc_hash::FxHashMap;

use super::stages::{self, DefinitionKey, SliceKey};
use super::{Database, Db};
use crate::base::diagnostic::Anchor;
use crate::base::digest::Keyed;
use crate::base::options::Options;
use crate::base::symbol::Symbol;
use crate::formats::layout::ReflectedBuffer;
use crate::stages::layout::{self, Bindless, DeclaredBuffer, Form, Layout, Probe, settle, without_indices};
use crate::syntax::declarations::DeclarationId;
use crate::syntax::slice::{self, Slice};

/// By name. A name may stand for several, as it does in two namespaces.
#[derive(Debug, Default, PartialEq)]
pub struct Buffers(FxHashMap<String, Vec<Prediction>>);

/// What Kiln makes of one buffer's declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub name: Symbol,
    /// The same, unless it is a [bindless](Bindless) struct's stand-in.
    name_in_binary: Symbol,
    pub at: Anchor,
    form: Form,
    /// None if a type is not understood.
    pub layout: Option<Keyed<Layout>>,
}

/// A buffer with its predicted layout.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: Symbol,
    pub at: Anchor,
    pub layout: Keyed<Layout>,
}

/// A buffer with the shader that asks a compiler about it.
#[derive(Debug, PartialEq)]
pub struct ProbedBuffer {
    pub prediction: Prediction,
    /// None if there is no way to use the buffer.
    pub probe: Option<Keyed<Probe>>,
}

impl Buffers {
    /// `name` is as a compiler gives it. None if there is no such buffer, or if it has no one known layout.
    pub fn get(&self, name: &str) -> Option<Buffer> {
        let (first, others) = self.named(name).split_first()?;
        let layout = first.layout.clone().filter(|_| others.iter().all(|other| other.layout == first.layout))?;
        Some(Buffer { name: first.name, at: first.at, layout })
    }

    /// In no order.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The declarations that a name may stand for. `name` is as a compiler gives it.
    pub fn named(&self, name: &str) -> &[Prediction] {
        self.0.get(&*without_indices(name)).map_or(&[], Vec::as_slice)
    }
}

impl Prediction {
    /// Its layout in a binary that describes these buffers. None if the binary does not tell.
    pub fn settled_by(&self, buffers: &[ReflectedBuffer]) -> Option<Layout> {
        // An array of buffers may be described item by item. Namesakes that differ cannot be told apart.
        let mut namesakes =
            buffers.iter().filter(|buffer| without_indices(&buffer.name) == self.name_in_binary.as_str());
        let first = namesakes.next()?;
        if namesakes.any(|other| other.members != first.members || other.size != first.size) {
            return None;
        }
        settle(first, self.form, self.layout.as_deref())
    }

    /// Whether it is known to hold no number, so that there is nothing to ask about.
    pub fn is_empty(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| !layout.members.iter().any(|member| member.holds_data()))
    }
}

impl Database {
    /// `resources` is that part of the slice. Many slices share it, but it may lack a `bindless` struct.
    pub(super) fn buffers<'db>(
        &'db self,
        slice: &Slice,
        resources: SliceKey<'db>,
        bindless: &[Bindless],
    ) -> &'db Buffers {
        if bindless.is_empty() {
            return buffers(self, buffers_among(self, resources));
        }
        buffers(self, self.buffers_key(slice.declarations.iter().copied(), bindless, &slice.options))
    }

    /// Each buffer among these declarations, whether or not code uses it, and one for each of the `bindless` structs.
    pub fn probed_buffers(
        &self,
        declarations: impl Iterator<Item = DeclarationId>,
        bindless: &[Bindless],
        options: &Keyed<Options>,
    ) -> &[ProbedBuffer] {
        probed_buffers(self, self.buffers_key(declarations, bindless, options))
    }

    /// The same without probes and bindless structs.
    pub(super) fn declared_buffers(
        &self,
        declarations: impl Iterator<Item = DeclarationId>,
        options: &Keyed<Options>,
    ) -> &Buffers {
        buffers(self, self.buffers_key(declarations, &[], options))
    }

    fn buffers_key(
        &self,
        declarations: impl Iterator<Item = DeclarationId>,
        bindless: &[Bindless],
        options: &Keyed<Options>,
    ) -> SliceKey<'_> {
        let declarations = declarations.chain(bindless.iter().map(|each| each.stand_in(self.pool())));
        SliceKey::new(self, slice::buffers(declarations, options, self.pool()))
    }
}

#[salsa::tracked(returns(copy))]
fn buffers_among<'db>(db: &'db dyn Db, resources: SliceKey<'db>) -> SliceKey<'db> {
    let resources = resources.input(db);
    SliceKey::new(db, slice::buffers(resources.declarations.iter().copied(), &resources.options, db.shared_pool()))
}

#[salsa::tracked]
fn buffers<'db>(db: &'db dyn Db, key: SliceKey<'db>) -> Buffers {
    let mut buffers = Buffers::default();
    for buffer in &stages::buffers(db, key).buffers {
        let prediction = predict(db, buffer);
        buffers.0.entry(prediction.name.to_string()).or_default().push(prediction);
    }
    buffers
}

#[salsa::tracked]
fn probed_buffers<'db>(db: &'db dyn Db, key: SliceKey<'db>) -> Vec<ProbedBuffer> {
    let declared = stages::buffers(db, key);
    let probes = layout::probes(declared, key.input(db), db.shared_pool());
    declared
        .buffers
        .iter()
        .zip(probes)
        .map(|(buffer, probe)| ProbedBuffer { prediction: predict(db, buffer), probe })
        .collect()
}

fn predict(db: &dyn Db, buffer: &DeclaredBuffer) -> Prediction {
    let layout = buffer.definition.as_ref().map(|definition| stages::layout(db, DefinitionKey::new(db, definition)));
    let layout = layout.map(|layout| Keyed::clone(layout));
    let (name, at) = buffer.shown.as_ref().map_or((&buffer.name, buffer.at), |(name, at)| (name, *at));
    Prediction { name: Symbol::new(name), name_in_binary: Symbol::new(&buffer.name), at, form: buffer.form, layout }
}
