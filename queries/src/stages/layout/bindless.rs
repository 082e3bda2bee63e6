//! Structs that code reads through the descriptor heap or with `Load<T>`. No declaration gives them a buffer, so each gets
//! a stand-in that does, and is then laid out and probed like any other.

use serde::{Deserialize, Serialize};

use crate::analysis::model::{BindlessRead, BoundSlice, ObjectKind, Type};
use crate::base::digest::Digest;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::DeclarationId;
use crate::syntax::lex::lex;
use crate::syntax::pool::Pool;

const HEAP_PREFIX: &str = "kiln_heap_";
const LOAD_PREFIX: &str = "kiln_load_";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bindless {
    /// The struct's name, with its namespaces.
    element: String,
    access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Access {
    Constant,
    Texture,
    Structured,
    Load,
}

impl Bindless {
    /// Sorted, and without repeats. A struct that has no name outside its function is left out.
    pub(crate) fn list(reads: &[BindlessRead], slice: &BoundSlice) -> Vec<Self> {
        let describe = |read: &BindlessRead| Self::new(read.buffer.as_ref().map(|it| it.kind), &read.element, slice);
        let mut all: Vec<Self> = reads.iter().filter_map(describe).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn new(buffer: Option<ObjectKind>, element: &Type, slice: &BoundSlice) -> Option<Self> {
        let access = match buffer {
            None => Access::Load,
            Some(ObjectKind::ConstantBuffer) => Access::Constant,
            Some(ObjectKind::TextureBuffer) => Access::Texture,
            Some(_) => Access::Structured,
        };
        Some(Self { element: slice.source_name(element)?, access })
    }

    /// The one that a global stands in for. None for a global of the shader's own.
    pub(super) fn of_stand_in(name: Symbol, ty: &Type, slice: &BoundSlice) -> Option<Self> {
        let is_load = name.as_str().starts_with(LOAD_PREFIX);
        let buffer = ty.object().filter(|_| is_load || name.as_str().starts_with(HEAP_PREFIX))?;
        Self::new((!is_load).then_some(buffer.kind), &buffer.element, slice)
    }

    /// The name that users see, such as `StructuredBuffer<Material>` or `Load<Vertex>`.
    pub fn name(&self) -> String {
        format!("{}<{}>", if self.is_load() { "Load" } else { self.buffer_type() }, self.element)
    }

    /// `Load<T>` reads a struct as Direct3D's structured buffers hold it, also on Vulkan.
    pub(super) fn is_load(&self) -> bool {
        self.access == Access::Load
    }

    fn buffer_type(&self) -> &'static str {
        match self.access {
            Access::Constant => "ConstantBuffer",
            Access::Texture => "TextureBuffer",
            Access::Structured | Access::Load => "StructuredBuffer",
        }
    }

    pub(super) fn stand_in_text(&self) -> String {
        let prefix = if self.is_load() { LOAD_PREFIX } else { HEAP_PREFIX };
        format!("{}< {} > {prefix}{:?};\n", self.buffer_type(), self.element, Digest::of(self))
    }

    /// A declaration to put after the shader's own.
    pub(crate) fn stand_in(&self, pool: &Pool) -> DeclarationId {
        let tokens: Vec<Symbol> =
            lex(sym::END, &self.stand_in_text()).tokens.iter().map(|token| token.symbol).collect();
        pool.intern_declaration(&tokens)
    }
}
