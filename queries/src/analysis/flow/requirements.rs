//! Which `vk::ext_extension` and `vk::ext_capability` attributes running code reaches.

use super::Flow;
use crate::analysis::semantic::{Context, Entity, Type};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Attribute, Path, TemplateArgument, TypeName};

pub struct Reached<'a> {
    pub attribute: &'a Attribute,
    pub context: Context<'a>,
    /// The calls from the entry point, and last the declaration that carries the attribute.
    pub chain: Vec<Symbol>,
    /// Every DXC honours it on a variable, a parameter or an instruction; older ones not on anything else.
    pub is_portable: bool,
}

fn is_requirement(attribute: &Attribute) -> bool {
    attribute.is("vk::ext_extension") || attribute.is("vk::ext_capability")
}

impl<'a> Flow<'_, 'a> {
    /// Running code has come to the declaration of `name`, and so to its type.
    pub(super) fn reach(&mut self, name: Symbol, declared: &'a TypeName, context: &Context<'a>, is_portable: bool) {
        if !self.has_requirements || !self.reached_declarations.insert(std::ptr::from_ref(declared)) {
            return;
        }
        self.chain.push(name);
        for attribute in declared.attributes.iter().filter(|attribute| is_requirement(attribute)) {
            self.reached.push(Reached { attribute, context: context.clone(), chain: self.chain.clone(), is_portable });
        }
        self.chain.pop();
        self.reach_type(&declared.path, context);
    }

    pub(super) fn reach_type(&mut self, path: &'a Path, context: &Context<'a>) {
        if !self.has_requirements || self.depth >= crate::base::limits::NESTING {
            return;
        }
        self.depth += 1;
        for argument in path.arguments() {
            if let TemplateArgument::Type(id) = argument {
                self.reach_type(&id.name.path, context);
            }
        }
        if let Some(Entity::Alias((alias, place))) = self.scope.lookup_path(path, context).last() {
            self.reach(alias.variable.name, &alias.variable.ty, place, false);
        }
        if let Some(Type::Record(record)) = self.scope.path_type(path, context) {
            for field in &record.fields {
                self.reach(field.variable.name, &field.variable.ty, &field.context, false);
            }
        }
        self.depth -= 1;
    }
}
