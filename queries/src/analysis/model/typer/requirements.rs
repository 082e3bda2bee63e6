//! The declarations with `vk::ext_extension` and `vk::ext_capability` attributes that a name or a type leads to.

use rustc_hash::FxHashSet;

use super::{Operand, Typer};
use crate::analysis::model::entity::Kind;
use crate::analysis::model::lookup::Wanted;
use crate::analysis::model::{Entity, Node, Requirement, Statement, Type};
use crate::syntax::parse::{Path, TemplateArgument, Variable};

/// The requirements found so far, and the aliases and fields that have been searched.
#[derive(Default)]
struct Search {
    found: Vec<Requirement>,
    seen: FxHashSet<Entity>,
}

impl Typer<'_, '_> {
    pub fn requirements_of(&mut self, variable: &Variable, is_portable: bool) -> Vec<Requirement> {
        let mut search = Search::default();
        self.search_variable(variable, is_portable, &mut search);
        search.found
    }

    /// For a local declaration.
    pub(super) fn add_requirements(&mut self, variable: &Variable, is_portable: bool, typed: &mut Vec<Statement>) {
        if self.setting.has_requirements {
            let found = self.requirements_of(variable, is_portable);
            let nothing = self.unknown(Node::Unknown, variable.at);
            typed.push(Statement::Expression(self.requiring(nothing, found).id));
        }
    }

    /// For a cast to the type that `path` names.
    pub(super) fn with_requirements_of_type(&mut self, operand: Operand, path: &Path) -> Operand {
        let mut search = Search::default();
        if self.setting.has_requirements {
            self.search_type(path, &mut search);
        }
        self.requiring(operand, search.found)
    }

    fn requiring(&mut self, operand: Operand, found: Vec<Requirement>) -> Operand {
        if found.is_empty() {
            return operand;
        }
        let (ty, at) = (self.ty(operand).clone(), self.token(operand));
        Operand { id: self.body.push(Node::Requires(found.into(), operand.id), ty, at), ..operand }
    }

    fn search_variable(&mut self, variable: &Variable, is_portable: bool, search: &mut Search) {
        if variable.ty.attributes.iter().any(|attribute| attribute.is_requirement()) {
            let declared = variable.ty.clone();
            search.found.push(Requirement { name: variable.name, declared, context: self.context, is_portable });
        }
        self.search_type(&variable.ty.path, search);
    }

    fn search_type(&mut self, path: &Path, search: &mut Search) {
        for argument in path.arguments() {
            if let TemplateArgument::Type(id) = argument {
                self.search_type(&id.name.path, search);
            }
        }
        // Whoever types the path reports its mistakes.
        let report = std::mem::take(&mut self.body.report);
        let mut entities = Vec::from_iter(self.lookup_path(path, Wanted::Type).entities().next_back());
        if let Type::Record(record) = self.path_type(path) {
            entities.extend(record.fields.iter().map(|field| field.context));
        }
        self.body.report = report;
        for entity in entities {
            let variable = match &self.resolver.model.entity(entity).kind {
                Kind::Alias(alias) => &alias.variable,
                Kind::Variable(field, _) => field,
                _ => continue,
            };
            if search.seen.insert(entity) {
                self.resolver.nested(|| Typer::new(self.resolver, entity).search_variable(variable, false, search));
            }
        }
    }
}
