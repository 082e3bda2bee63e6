//! Which `vk::ext_extension` and `vk::ext_capability` attributes running code reaches.

use std::sync::Arc;

use super::Flow;
use crate::analysis::model::{Entity, Requirement};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Attribute, TypeName, Variable};

pub struct Reached {
    declared: Arc<TypeName>,
    pub context: Entity,
    /// The calls from the entry point, and last the declaration that carries the attributes.
    pub chain: Vec<Symbol>,
    /// Every DXC honours them on a variable, a parameter or an instruction; older ones not on anything else.
    pub is_portable: bool,
}

impl Reached {
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.declared.attributes.iter().filter(|attribute| attribute.is_requirement())
    }
}

impl Flow<'_> {
    /// Running code has come to a global, a parameter or a function's result, and so to its type.
    pub(super) fn reach(&mut self, variable: &Variable, context: Entity, is_portable: bool) {
        if self.has_requirements && self.searched.insert(self.scope.anchor(context, variable.at)) {
            self.require(&self.scope.requirements(variable, context, is_portable));
        }
    }

    pub(super) fn require(&mut self, requirements: &[Requirement]) {
        for Requirement { name, declared, context, is_portable } in requirements {
            let is_known = |known: &Reached| {
                known.declared.path.at == declared.path.at
                    && self.scope.anchor(known.context, 0) == self.scope.anchor(*context, 0)
            };
            if self.has_requirements && !self.reached.iter().any(is_known) {
                let chain = [&self.chain[..], &[*name]].concat();
                self.reached.push(Reached {
                    declared: declared.clone(),
                    context: *context,
                    chain,
                    is_portable: *is_portable,
                });
            }
        }
    }
}
