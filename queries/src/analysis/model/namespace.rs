//! Namespaces, interned by their paths.

use crate::base::interner::Interner;
use crate::base::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NamespaceId(Option<u32>);

impl NamespaceId {
    pub const GLOBAL: Self = Self(None);
}

struct Namespace {
    parent: NamespaceId,
    name: Symbol,
    depth: u32,
}

#[derive(Default)]
pub(super) struct Namespaces(Interner<(NamespaceId, Symbol), Namespace>);

impl Namespaces {
    pub fn child(&self, parent: NamespaceId, name: Symbol) -> NamespaceId {
        let insert = || self.0.insert((parent, name), Namespace { parent, name, depth: self.depth(parent) + 1 });
        NamespaceId(Some(self.0.find(&(parent, name)).unwrap_or_else(insert)))
    }

    pub fn parent(&self, namespace: NamespaceId) -> NamespaceId {
        namespace.0.map_or(NamespaceId::GLOBAL, |index| self.0[index].parent)
    }

    pub fn depth(&self, namespace: NamespaceId) -> u32 {
        namespace.0.map_or(0, |index| self.0[index].depth)
    }

    /// The innermost namespace that is, or holds, both of these.
    pub fn around_both(&self, mut a: NamespaceId, mut b: NamespaceId) -> NamespaceId {
        while a != b {
            if self.depth(a) > self.depth(b) {
                a = self.parent(a);
            } else {
                b = self.parent(b);
            }
        }
        a
    }

    pub fn encloses(&self, outer: NamespaceId, inner: NamespaceId) -> bool {
        outer == NamespaceId::GLOBAL || self.around_both(outer, inner) == outer
    }

    /// Its name and those of the namespaces around it, outermost first.
    pub fn path(&self, mut namespace: NamespaceId) -> Vec<Symbol> {
        let mut path = Vec::new();
        while let Some(index) = namespace.0 {
            path.push(self.0[index].name);
            namespace = self.0[index].parent;
        }
        path.reverse();
        path
    }
}
