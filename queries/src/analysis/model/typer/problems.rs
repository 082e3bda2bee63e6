//! Reports mistakes, and words those that several kinds of expression share.

use std::sync::Arc;

use super::{Access, Operand, Typer};
use crate::analysis::model::conversion::{self, Conversion};
use crate::analysis::model::{BindlessRead, Miss, MissKind, Node, Object, Shape, Type};
use crate::base::diagnostic::{Finding, Lint, Severity, closest};
use crate::base::symbol::Symbol;

pub(super) const PICK_COMPONENTS: &str = "pick the components that are meant, as in `.x`";

impl Typer<'_, '_> {
    #[cold]
    pub(super) fn report(&mut self, at: u32, finding: Finding) {
        let finding = finding.at(self.resolver.anchor(self.context, at));
        self.body.report.add_finding(finding);
    }

    pub(super) fn mismatch(&mut self, at: u32, message: String, help: &str) {
        self.report(at, Finding::new(Lint::TypeMismatch, message).help(help));
    }

    /// For what HLSL 2021 no longer allows. Without `-HV`, a DXC before 1.8 accepts it, so it is only a warning.
    pub(super) fn needs_older_hlsl(&mut self, at: u32, message: String, help: &str) {
        if self.is_hlsl_2021() {
            let severity = if self.setting.language.is_some() { Severity::Error } else { Severity::Warning };
            let finding = Finding::new(Lint::NeedsOlderHlsl, message).with_severity(severity);
            self.report(at, finding.help(format!("{help}, or pass `-HV 2018`")));
        }
    }

    /// `known` gives the names that the user may have meant.
    #[cold]
    pub(super) fn miss(&mut self, name: Symbol, kind: MissKind, at: u32, known: impl FnOnce(&Self) -> Vec<Symbol>) {
        let mut miss = Miss { name, kind, at: self.resolver.anchor(self.context, at), near: None };
        if self.body.report.has_room_for_miss(&miss) {
            miss.near = closest(name.as_str(), known(self).iter().map(|known| known.as_str())).map(Symbol::new);
            self.body.report.misses.push(miss);
        }
    }

    /// Checks an implicit conversion. `purpose` words where the value goes, as in "assigned to".
    #[inline]
    pub(super) fn convert(&mut self, operand: Operand, to: &Type, at: u32, purpose: &str) {
        self.check_bounds(operand);
        match conversion::implicit(self.ty(operand), to, self.setting) {
            Conversion::Ranked(_) => self.check_truncation(operand, to, at),
            Conversion::Unsure => self.note_heap_read(operand, to),
            Conversion::Outdated => self.outdated_conversion(operand, to, at),
            Conversion::Impossible => {
                let from = self.ty(operand);
                let (message, help) = (format!("`{from}` cannot be {purpose} `{to}`"), conversion_help(from, to));
                self.mismatch(at, message, &help);
            }
        }
    }

    /// For an implicit conversion that is allowed.
    #[inline]
    pub(super) fn check_truncation(&mut self, operand: Operand, to: &Type, at: u32) {
        let from = self.ty(operand);
        if self.setting.refuses_truncation && from.components().zip(to.components()).is_some_and(|(a, b)| a > b) {
            self.mismatch(at, format!("`{from}` is cut to `{to}`, and warnings are errors"), PICK_COMPONENTS);
        }
    }

    pub(super) fn outdated_conversion(&mut self, operand: Operand, to: &Type, at: u32) {
        let message = format!("`{}` does not convert to `{to}` in HLSL 2021", self.ty(operand));
        self.needs_older_hlsl(at, message, "cast it, if both have the same fields");
    }

    /// A buffer from the descriptor heap gets its type from where it goes.
    pub(super) fn note_heap_read(&mut self, operand: Operand, to: &Type) {
        if let Type::Object(buffer) = to
            && buffer.kind.has_layout()
            && self.may_be_from_heap(operand)
        {
            self.note_bindless_read(Some(buffer.clone()), &buffer.element);
        }
    }

    fn may_be_from_heap(&self, operand: Operand) -> bool {
        let mut pending = vec![operand.id];
        while let Some(id) = pending.pop() {
            match self.body.node(id) {
                Node::Index([base, _]) if matches!(self.body.node(*base), Node::Heap) => return true,
                Node::Conditional([_, arms @ ..]) => pending.extend(arms),
                _ => {}
            }
        }
        false
    }

    pub(super) fn note_bindless_read(&mut self, buffer: Option<Arc<Object>>, element: &Type) {
        if matches!(element, Type::Record(record) if !record.is_generic) {
            self.body.report.bindless_reads.push(BindlessRead { buffer, element: element.clone() });
        }
    }

    /// False, with a finding, if the operand surely cannot be written to.
    pub(super) fn require_writable(&mut self, operand: Operand, at: u32) -> bool {
        let Some(finding) = self.why_not_writable(operand) else { return true };
        self.report(at, finding);
        false
    }

    /// A finding with no place yet.
    pub(super) fn why_not_writable(&self, operand: Operand) -> Option<Finding> {
        let subject = || self.root_name(operand).map_or("this".into(), |name| format!("`{name}`"));
        let (message, help) = match operand.access {
            Access::Writable | Access::Unsure => return None,
            Access::Const => (format!("{} is `const`, and cannot be written to", subject()), "write to a copy of it"),
            Access::Uniform => (
                format!("{} is in a constant buffer, and cannot be written to", subject()),
                "write to a copy of it, or make it `static` if the host does not set it",
            ),
            Access::ReadOnlyResource => (
                format!("{} is read-only, and cannot be written to", subject()),
                "only a resource whose type starts with `RW` can be written to",
            ),
            Access::RepeatedComponent => {
                ("a swizzle that repeats a component cannot be written to".into(), "name each component once")
            }
            Access::Temporary => {
                ("this is no variable, and cannot be written to".into(), "put the value in a variable first")
            }
        };
        Some(Finding::new(Lint::NotAssignable, message).help(help))
    }

    /// The variable that an expression is a part of.
    fn root_name(&self, operand: Operand) -> Option<Symbol> {
        let mut id = operand.id;
        loop {
            id = match *self.body.node(id) {
                Node::Local(local) => return Some(self.body.local(local).name),
                Node::Variable(entity) => return Some(self.resolver.model.entity(entity).kind.name()),
                Node::Field(base, _) | Node::Swizzle(base, _) | Node::Content(base) | Node::Part(base) => base,
                Node::Index([base, _]) => base,
                _ => return None,
            };
        }
    }

    /// The types of a call's arguments, as in "`float2`, `int`".
    pub(super) fn spell_types(&self, operands: &[Operand]) -> String {
        Vec::from_iter(operands.iter().map(|&operand| self.ty(operand).to_string())).join(", ")
    }
}

pub(super) fn conversion_help(from: &Type, to: &Type) -> String {
    match (from, to) {
        (Type::Numeric(_, Shape::Vector(given), _), Type::Numeric(_, Shape::Vector(needed), _)) if given < needed => {
            format!(
                "a vector does not grow by itself; add what is missing, as in `{to}(value{})`",
                ", 0".repeat((needed - given).min(3) as usize)
            )
        }
        (Type::Numeric(..), Type::Numeric(..)) => format!("build a `{to}` from the rows or the components"),
        (Type::Void, _) => "this gives no value".into(),
        (Type::Numeric(_, Shape::Scalar, _), Type::Record(_) | Type::Array(..)) => {
            format!("a cast, as in `({to})0`, gives every number in it one value")
        }
        (Type::Record(_), Type::Numeric(..)) => "name one of its fields".into(),
        (Type::Array(..) | Type::Object(_), Type::Numeric(..)) => "read one of its elements".into(),
        _ => "no conversion leads from the one to the other".into(),
    }
}

/// As in "1 number" and "3 numbers".
pub(super) fn numbers(count: u32) -> String {
    format!("{count} number{}", if count == 1 { "" } else { "s" })
}
