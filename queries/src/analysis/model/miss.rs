//! A name that was not found, and how it is reported.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::symbol::Symbol;

/// One use of a name that does not resolve.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Miss<At = Anchor> {
    pub name: Symbol,
    pub kind: MissKind,
    pub at: At,
    /// A local or a member with nearly the same spelling.
    pub near: Option<Symbol>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MissKind {
    /// It is not spelled as any compiler's own names are, so the shader must declare it.
    Own,
    /// A function, a type or a constant in capitals, which a newer compiler may know.
    MaybeBuiltin,
    /// It is declared only further down.
    TooEarly,
    /// Of this struct.
    Member(Symbol),
    /// Of this namespace or enum.
    Qualified(Symbol),
    /// Of this built-in type.
    BuiltinMethod(Symbol),
    /// No overload takes as many arguments as are `given`. `taken` lists the numbers that would do.
    Arguments { given: usize, taken: Vec<usize> },
}

impl<At> Miss<At> {
    /// A finding with no place yet. `is_mistake` says that the name is surely none of a newer compiler's.
    pub fn finding<To>(&self, is_mistake: bool) -> Finding<To> {
        let name = self.name;
        let finding = match &self.kind {
            MissKind::MaybeBuiltin if !is_mistake => {
                Finding::new(Lint::UnknownName, format!("`{name}` is not declared, and is not built into DXC 1.9"))
            }
            MissKind::Own | MissKind::MaybeBuiltin => {
                Finding::new(Lint::UndeclaredName, format!("`{name}` is not declared"))
            }
            MissKind::TooEarly => Finding::new(Lint::UndeclaredName, format!("`{name}` is used before it is declared")),
            MissKind::BuiltinMethod(owner) if !is_mistake => {
                Finding::new(Lint::UnknownName, format!("`{name}` is not a method of `{owner}` in DXC 1.9"))
            }
            MissKind::Member(owner) | MissKind::Qualified(owner) | MissKind::BuiltinMethod(owner) => {
                // A struct without a name has an invented one, with spaces in it.
                let owner = if owner.as_str().contains(' ') { "its struct".into() } else { format!("`{owner}`") };
                Finding::new(Lint::MissingMember, format!("`{name}` is not a member of {owner}"))
            }
            MissKind::Arguments { given, taken } => {
                let noun = if taken == &[1] { "argument" } else { "arguments" };
                let taken = taken.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
                Finding::new(Lint::ArgumentCount, format!("`{name}` takes {taken} {noun}, and is given {given}"))
            }
        };
        finding.about(name)
    }

    pub fn relocate<To>(&self, at: To) -> Miss<To> {
        Miss { name: self.name, kind: self.kind.clone(), at, near: self.near }
    }
}
