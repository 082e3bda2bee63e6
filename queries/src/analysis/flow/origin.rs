//! The declaration that a resource comes from.

use crate::analysis::model::{Entity, Global, Scope};
use crate::base::diagnostic::Anchor;
use crate::syntax::parse::{Annotation, Attribute, Register};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ResourceOrigin {
    /// The implicit `$Globals` buffer.
    Globals,
    /// An index into the scope's buffers.
    Buffer(usize),
    /// An index into the scope's globals.
    Variable(usize),
}

/// What the three kinds of origin have in common.
pub struct Declarator<'a> {
    pub name: &'static str,
    pub attributes: Vec<&'a Attribute>,
    annotations: &'a [Annotation],
    pub context: Entity,
    /// Of the name. `$Globals` stands at its first member.
    pub token: u32,
}

impl ResourceOrigin {
    /// For a variable, the `cbuffer` or `tbuffer` that it is declared in.
    pub fn enclosing_buffer(self, scope: &Scope) -> Option<usize> {
        match self {
            Self::Variable(index) => scope.globals[index].buffer,
            Self::Globals | Self::Buffer(_) => None,
        }
    }

    /// None for a `$Globals` that has no member.
    pub fn declarator<'a>(self, scope: &Scope<'a>) -> Option<Declarator<'a>> {
        Some(match self {
            Self::Globals => {
                let &Global { variable, context, .. } =
                    scope.globals.iter().find(|global| scope.is_in_globals_buffer(global))?;
                Declarator { name: "$Globals", attributes: Vec::new(), annotations: &[], context, token: variable.at }
            }
            Self::Buffer(index) => {
                let (buffer, context) = scope.buffers[index];
                let (attributes, annotations) = (buffer.attributes.iter().collect(), &buffer.annotations);
                Declarator { name: buffer.name.as_str(), attributes, annotations, context, token: buffer.at }
            }
            Self::Variable(index) => {
                let Global { variable, context, .. } = scope.globals[index];
                let (attributes, annotations) = (variable.attributes().collect(), &variable.annotations);
                Declarator { name: variable.name.as_str(), attributes, annotations, context, token: variable.at }
            }
        })
    }
}

impl<'a> Declarator<'a> {
    pub fn anchor(&self, scope: &Scope) -> Anchor {
        scope.anchor(self.context, self.token)
    }

    pub fn registers(&self) -> impl Iterator<Item = &'a Register> {
        self.annotations.iter().filter_map(|annotation| match annotation {
            Annotation::Register(register) => Some(register),
            _ => None,
        })
    }
}
