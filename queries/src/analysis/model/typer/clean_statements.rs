//! Spares a check the statements of an entry point that it has found no mistake in before.
//!
//! An ubershader's entry is long and differs in each slice, but most of its statements do not. A statement is known by its
//! tokens and by all that its names lead to, as a declaration is by its environment.

use std::sync::Arc;

use super::Typer;
use super::names::Meaning;
use crate::analysis::model::environment::{Heads, Setting};
use crate::analysis::model::namespace::NamespaceId;
use crate::analysis::model::{Constant, ConstantBits, Local, Report, Type};
use crate::base::interner::Interner;
use crate::base::symbol::{Symbol, sym};
use crate::base::symbol_map::SymbolMap;
use crate::syntax::parse::{Function, Statements};

#[derive(Default)]
pub struct CleanStatements(Interner<Arc<Key>, Effects>);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Key {
    tokens: Vec<Symbol>,
    /// For each name among them, the declarations outside the function that have it.
    heads: Vec<Option<Heads>>,
    locals: Vec<SeenLocal>,
    setting: Setting,
    result: Type,
    is_surely_reached: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SeenLocal {
    name: Symbol,
    ty: Type,
    is_const: bool,
    varies: bool,
    constant: Option<ConstantBits>,
    is_taken: bool,
}

/// What a statement leaves behind for the later ones, and for the report.
struct Effects {
    /// Each with whether its name is then taken.
    locals: Vec<(Local, bool)>,
    loop_variables: Vec<Symbol>,
    is_end_surely_reached: bool,
    may_return: bool,
    report: Report,
}

impl Typer<'_, '_> {
    /// Whether the function's statements depend on nothing that a [`Key`] lacks.
    pub(super) fn can_share_statements(&self) -> bool {
        let (key, data) = (&self.resolver.environment_of(self.context).key, self.own_data());
        let declaration = self.resolver.declaration_of(self.context);
        let is_plain = data.place.parent.is_none() && !data.place.is_open && data.arguments.is_empty();
        is_plain
            && declaration.offers.names.len() == 1
            && data.place.namespace == NamespaceId::GLOBAL
            && key.later.is_empty()
            && key.usings.is_empty()
            && declaration.matrix_pragmas.is_empty()
    }

    /// Adds to the report what typing the whole body would, and leaves the typed code incomplete.
    pub(super) fn check_statements(&mut self, function: &Function) {
        let mut heads = SymbolMap::default();
        for &(name, declared) in &self.resolver.environment_of(self.context).key.earlier {
            heads.insert(name, declared);
        }
        let known = &self.resolver.model.clean_statements.0;
        let mut key = Key { setting: self.setting, result: self.result.clone(), ..Key::default() };
        let mut statements = function.statements(self.tokens());
        while let Some(tokens) = statements.likely_next() {
            let end = statements.next_token() + tokens.len();
            // The function itself is not among the heads.
            let has_key = !tokens.contains(&function.name) && self.fill_key(&mut key, tokens, &heads).is_some();
            if let Some(index) = has_key.then(|| known.find(&key)).flatten() {
                statements.skip_tokens(tokens.len());
                self.apply(&known[index]);
            } else if let Some(effects) = self.check_next(&mut statements, tokens.len()).filter(|_| has_key) {
                known.insert(key.clone().into(), effects);
            }
            // The brackets may have spanned several statements, and to search them again for each would be quadratic.
            while statements.next_token() < end
                && let Some(statement) = statements.next()
            {
                self.statement(&statement, &mut Vec::new());
            }
        }
    }

    /// None if a name means something that a key cannot hold.
    fn fill_key(&self, key: &mut Key, tokens: &[Symbol], heads: &SymbolMap<Heads>) -> Option<()> {
        tokens.clone_into(&mut key.tokens);
        key.heads.clear();
        key.locals.clear();
        key.is_surely_reached = self.reachability.is_sure();
        let mut before = sym::END;
        for &name in tokens {
            // A member is found through its struct.
            if std::mem::replace(&mut before, name) == sym::DOT || !name.is_identifier() {
                continue;
            }
            key.heads.push(heads.get(name).copied());
            if let Some(meaning) = self.names.local(name) {
                let Local { ty, is_const, varies, constant, .. } = self.as_local(meaning)?;
                let (constant, is_taken) = (constant.as_ref().map(Constant::bits), self.names.is_taken(name));
                key.locals.push(SeenLocal {
                    name,
                    ty: ty.clone(),
                    is_const: *is_const,
                    varies: *varies,
                    constant,
                    is_taken,
                });
            }
        }
        (!self.names.has_usings()).then_some(())
    }

    fn as_local(&self, meaning: &Meaning) -> Option<&Local> {
        if let Meaning::Local(id) = meaning { Some(self.body.local(*id)) } else { None }
    }

    /// Types one statement. Gives its effects if it has `length` tokens, and nothing in its report has a place.
    fn check_next(&mut self, statements: &mut Statements, length: usize) -> Option<Effects> {
        let (start, declared, loops) =
            (statements.next_token(), self.names.count(), self.names.ended_loop_variables.len());
        let statement = statements.next()?;
        let earlier_report = std::mem::take(&mut self.body.report);
        let might_return = std::mem::take(&mut self.reachability.may_return);
        self.statement(&statement, &mut Vec::new());
        let may_return = self.reachability.may_return;
        self.reachability.may_return |= might_return;
        let report = std::mem::replace(&mut self.body.report, earlier_report);
        self.body.report.add(&report);

        let has_places = !report.misses.is_empty() || !report.findings.is_empty() || !report.instances.is_empty();
        let is_understood = !report.has_unclear_code && !self.resolver.has_passed_limit();
        if has_places || !is_understood || self.names.has_usings() || statements.next_token() != start + length {
            return None;
        }
        let local = |name| Some((self.as_local(self.names.local(name)?)?.clone(), self.names.is_taken(name)));
        Some(Effects {
            locals: self.names.declared_since(declared).map(local).collect::<Option<_>>()?,
            loop_variables: self.names.ended_loop_variables[loops..].to_vec(),
            is_end_surely_reached: self.reachability.is_sure(),
            may_return,
            report,
        })
    }

    fn apply(&mut self, effects: &Effects) {
        for (local, is_taken) in &effects.locals {
            let id = self.body.add_local(local.clone());
            self.names.declare(local.name, Meaning::Local(id), 0, *is_taken);
        }
        self.names.ended_loop_variables.extend(&effects.loop_variables);
        self.reachability.set(effects.is_end_surely_reached);
        self.reachability.may_return |= effects.may_return;
        self.body.report.add(&effects.report);
    }
}
