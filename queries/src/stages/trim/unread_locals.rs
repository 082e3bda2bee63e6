//! Finds locals of the entry point that take a value from a buffer and are never read. An ubershader has many, since it
//! declares them outside the `#if` that uses them, and each would have it compiled again when that member moves.
//!
//! They are dropped only for FXC. DXC puts its instructions in another order without them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::parts::{Kind, PartId, Parts};
use crate::analysis::model::{Body, ExpressionId, Node, ObjectKind, Type};
use crate::base::options::Switches;
use crate::base::symbol::{Class, Symbol};
use crate::syntax::builtins::table::is_pure_intrinsic;
use crate::syntax::parse::{Item, Modifiers, Statement};

/// The statements that declare them.
#[derive(Default)]
pub(super) struct UnreadLocals {
    pub entry: Option<PartId>,
    /// In source order.
    pub statements: Vec<Range<usize>>,
}

impl UnreadLocals {
    pub fn find(parts: &Parts) -> Self {
        let options = parts.scope.options;
        // A warning about such a statement must still fail the compile.
        let keeps_all = options.switches.intersects(Switches::UNOPTIMIZED | Switches::WARNINGS_ARE_ERRORS);
        let entry = parts.scope.entry_function().and_then(|&(_, entity)| parts.of(entity));
        let entry = entry.filter(|&id| options.has(Switches::DXBC) && !keeps_all && parts[id].kind == Kind::Function);
        Self { entry, statements: entry.and_then(|id| statements_in(id, parts)).unwrap_or_default() }
    }

    pub fn contains(&self, part: PartId, token: usize) -> bool {
        self.entry == Some(part) && index_of(token, &self.statements).is_some()
    }
}

fn index_of(token: usize, statements: &[Range<usize>]) -> Option<usize> {
    let index = statements.partition_point(|statement| statement.end <= token);
    statements.get(index)?.contains(&token).then_some(index)
}

/// Only those outside any branch or loop, where a derivative could make FXC flatten or unroll that.
fn statements_in(entry: PartId, parts: &Parts) -> Option<Vec<Range<usize>>> {
    let (entity, tokens) = (parts[entry].entity(), parts.tokens_around(entry));
    let body = parts.clear_body(entity)?;
    let mut counts: FxHashMap<Symbol, u32> = FxHashMap::default();
    for &token in tokens.iter().filter(|token| token.is_identifier()) {
        *counts.entry(token).or_default() += 1;
    }
    if !body.locals.iter().any(|local| counts.get(&local.name) == Some(&1)) {
        return None;
    }
    let mut candidates = Vec::new();
    let mut statements = parts.scope.function(entity)?.statements(tokens);
    loop {
        let start = statements.next_token();
        let Some(statement) = statements.next() else { break };
        let range = start..statements.next_token();
        if let Statement::Declaration(items) = statement
            && let [Item::Variable(local)] = &items[..]
            && counts.get(&local.name) == Some(&1)
            && !local.has(Modifiers::STATIC)
            && !tokens[range.clone()].iter().any(|it| it.class() == Class::Directive || it.as_str() == "precise")
        {
            candidates.push(range);
        }
    }
    let (mut reads_buffer, mut has_effect) = (vec![false; candidates.len()], vec![false; candidates.len()]);
    for id in body.expressions() {
        if let Some(index) = index_of(body.token(id) as usize, &candidates) {
            has_effect[index] |= !is_pure(id, body);
            reads_buffer[index] |= matches!(body.node(id), Node::Variable(variable)
                if parts.of(*variable).is_some_and(|part| parts[part].kind == Kind::Fields));
        }
    }
    let is_dropped = |index: usize| reads_buffer[index] && !has_effect[index];
    Some(candidates.into_iter().enumerate().filter(|(index, _)| is_dropped(*index)).map(|(_, it)| it).collect())
}

fn is_pure(id: ExpressionId, body: &Body) -> bool {
    match body.node(id) {
        Node::Constant(_) | Node::Local(_) | Node::Variable(_) | Node::Field(..) | Node::Swizzle(..) => true,
        Node::Index(_) | Node::Unary(..) | Node::Binary(..) | Node::Conditional(_) => true,
        Node::Cast(_) | Node::Construct(_) => true,
        Node::Intrinsic(name, _) => is_pure_intrinsic(*name),
        // The longer overloads give a status through their last argument.
        Node::Method(name, operands) => match (name.as_str(), body.list(*operands)) {
            ("Load", &[texture, _])
            | ("Sample", &[texture, _, _])
            | ("SampleBias" | "SampleLevel", &[texture, _, _, _]) => {
                matches!(body.ty(texture), Type::Object(object) if object.kind == ObjectKind::Texture)
            }
            _ => false,
        },
        _ => false,
    }
}
