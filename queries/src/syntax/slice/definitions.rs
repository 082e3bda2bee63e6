//! An index from a name to the declarations that define it.

use crate::base::symbol::Symbol;
use crate::base::symbol_map::SymbolMap;

/// A linked list of declarations for each name, newest first. All lists share one vector, so that building the index
/// for a permutation needs no allocation per name.
#[derive(Clone)]
pub(super) struct Definitions {
    /// The start of each name's list.
    heads: SymbolMap<Link>,
    nodes: Vec<Node>,
}

#[derive(Clone)]
struct Node {
    declaration: u32,
    earlier: Link,
}

/// A position in [`Definitions::nodes`], counted from 1. The default, 0, is the end of a list.
#[derive(Clone, Copy, Default)]
struct Link(u32);

impl Definitions {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { heads: SymbolMap::with_capacity(2 * capacity), nodes: Vec::with_capacity(capacity) }
    }

    pub fn add(&mut self, name: Symbol, declaration: usize) {
        let head = self.heads.get_or_default(name);
        self.nodes.push(Node { declaration: declaration as u32, earlier: *head });
        *head = Link(self.nodes.len() as u32);
    }

    /// The declaration that was added last for this name.
    pub fn latest(&self, name: Symbol) -> Option<usize> {
        let head = *self.heads.get(name)?;
        Some(self.node(head)?.declaration as usize)
    }

    /// Removes a name and returns its declarations, so that no list is walked twice.
    pub fn take(&mut self, name: Symbol) -> impl Iterator<Item = usize> {
        let mut next = self.heads.get_mut(name).map(std::mem::take).unwrap_or_default();
        std::iter::from_fn(move || {
            let node = self.node(next)?;
            next = node.earlier;
            Some(node.declaration as usize)
        })
    }

    fn node(&self, link: Link) -> Option<&Node> {
        self.nodes.get(link.0.checked_sub(1)? as usize)
    }
}
