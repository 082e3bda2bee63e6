//! Type names, paths, templates and attributes.

use smallvec::SmallVec;

use super::expression::ABOVE_LOGICAL;
use super::*;
use crate::syntax::builtins::Scalar;

/// What a path names, which decides how a `<` after a name is read.
#[derive(Clone, Copy)]
enum PathKind {
    /// It always opens template arguments.
    Type,
    /// It may also be a comparison.
    Value,
}

/// Words that never name a type or a value.
pub(super) fn is_reserved(symbol: Symbol) -> bool {
    use sym::*;
    matches!(symbol, IF | ELSE | FOR | WHILE | DO | SWITCH | CASE | DEFAULT | BREAK | CONTINUE | RETURN | DISCARD)
        || matches!(
            symbol,
            TRUE | FALSE | SIZEOF | OPERATOR | STRUCT | CLASS | ENUM | TYPEDEF | USING | NAMESPACE | CONST
        )
}

impl Parser<'_> {
    /// `[name(...)]` and `[[scope::name(...)]]`, any number of them.
    pub(super) fn attributes(&mut self, attributes: &mut Vec<Attribute>) -> Option<()> {
        while self.eat(sym::OPEN_BRACKET) {
            let double = self.eat(sym::OPEN_BRACKET);
            attributes.extend(self.list(sym::CLOSE_BRACKET, Self::attribute)?);
            if double {
                self.expect(sym::CLOSE_BRACKET)?;
            }
        }
        Some(())
    }

    fn attribute(&mut self) -> Option<Attribute> {
        let start = self.position;
        let mut scope = None;
        if self.ahead(1) == sym::SCOPE {
            scope = Some(self.bump());
            self.bump();
        }
        let (at, name) = (self.at(), self.identifier()?);
        let arguments =
            if self.eat(sym::OPEN_PAREN) { self.list(sym::CLOSE_PAREN, Self::assignment)? } else { Vec::new() };
        Some(Attribute { is_vulkan: scope == Some(sym::VK), name, arguments, at, tokens: start..self.position })
    }

    /// Attributes and modifier keywords, in any order.
    pub(super) fn specifiers(&mut self) -> Option<(Vec<Attribute>, Modifiers)> {
        let (mut attributes, mut modifiers) = (Vec::new(), Modifiers::empty());
        loop {
            self.attributes(&mut attributes)?;
            // Words like `sample` and `point` are modifiers only when a type follows.
            let type_follows = self.ahead(1).is_identifier()
                || matches!(self.ahead(1), sym::SCOPE)
                || (self.ahead(1), self.ahead(2)) == (sym::OPEN_BRACKET, sym::OPEN_BRACKET);
            match type_follows.then(|| Modifiers::of_keyword(self.peek().as_str())).flatten() {
                Some(Modifiers::UNSIGNED) if Scalar::parse(self.ahead(1).as_str()).is_none() => break,
                Some(modifier) => modifiers |= modifier,
                None => break,
            }
            self.bump();
        }
        Some((attributes, modifiers))
    }

    pub(super) fn type_name(&mut self) -> Option<TypeName> {
        let (attributes, modifiers) = self.specifiers()?;
        if matches!(self.peek(), sym::STRUCT | sym::CLASS | sym::ENUM) {
            self.bump();
        }
        let path = self.type_path()?;
        Some(self.finish_type_name(attributes, modifiers, path))
    }

    /// Takes modifiers that stand after the type, as in `float const x`.
    pub(super) fn finish_type_name(
        &mut self,
        attributes: Vec<Attribute>,
        mut modifiers: Modifiers,
        path: Path,
    ) -> TypeName {
        while self.peek() == sym::CONST || self.ahead(1).is_identifier() {
            let Some(modifier) = Modifiers::of_keyword(self.peek().as_str()) else { break };
            modifiers |= modifier;
            self.bump();
        }
        TypeName { attributes, modifiers, path }
    }

    pub(super) fn type_id(&mut self) -> Option<TypeId> {
        Some(TypeId { name: self.type_name()?, dimensions: self.dimensions()? })
    }

    pub(super) fn dimensions(&mut self) -> Option<Vec<Option<Expression>>> {
        let mut dimensions = Vec::new();
        while self.peek() == sym::OPEN_BRACKET && self.ahead(1) != sym::OPEN_BRACKET {
            self.bump();
            let unsized_ = self.eat(sym::CLOSE_BRACKET);
            dimensions.push(if unsized_ { None } else { Some(self.enclosed(sym::CLOSE_BRACKET, Self::expression)?) });
        }
        (dimensions.len() <= limits::NESTING).then_some(dimensions)
    }

    pub(super) fn type_path(&mut self) -> Option<Path> {
        self.path(PathKind::Type)
    }

    pub(super) fn value_path(&mut self) -> Option<Path> {
        self.path(PathKind::Value)
    }

    /// Outside a type, `<` opens template arguments only if they parse and `(` or `::` follows.
    pub(super) fn likely_template_arguments(&mut self) -> Option<Vec<TemplateArgument>> {
        self.attempt(|this| {
            let arguments = this.template_arguments()?;
            if matches!(this.peek(), sym::OPEN_PAREN | sym::SCOPE) { Some(arguments) } else { None }
        })
    }

    fn path(&mut self, kind: PathKind) -> Option<Path> {
        let rooted = self.eat(sym::SCOPE);
        let mut segments = SmallVec::new();
        loop {
            self.eat(sym::TEMPLATE);
            let at = self.at();
            let name = self.identifier().filter(|name| !is_reserved(*name))?;
            let arguments = match kind {
                _ if self.peek() != sym::LESS => None,
                PathKind::Type => Some(self.template_arguments()?),
                PathKind::Value => self.likely_template_arguments(),
            };
            segments.push(Segment { name, at, arguments });
            if self.peek() != sym::SCOPE || self.ahead(1) == sym::OPERATOR {
                return Some(Path { rooted, segments, at });
            }
            self.bump();
        }
    }

    fn angle_list<T>(&mut self, element: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.expect(sym::LESS)?;
        let outer = std::mem::replace(&mut self.in_template, true);
        let mut elements = Vec::new();
        while !self.at_closing_angle() {
            if !elements.is_empty() {
                self.expect(sym::COMMA)?;
            }
            elements.push(self.nested(&element)?);
        }
        self.in_template = outer;
        if !self.eat(sym::GREATER) {
            self.half_shift = true;
        }
        Some(elements)
    }

    fn at_closing_angle(&self) -> bool {
        matches!(self.peek(), sym::GREATER | sym::SHIFT_RIGHT)
    }

    pub(super) fn template_arguments(&mut self) -> Option<Vec<TemplateArgument>> {
        self.angle_list(Self::type_or_value)
    }

    pub(super) fn type_or_value(&mut self) -> Option<TemplateArgument> {
        let ends = |this: &Self| {
            this.in_template && this.at_closing_angle() || matches!(this.peek(), sym::COMMA | sym::CLOSE_PAREN)
        };
        let ty = self.attempt(|this| {
            let ty = this.type_id()?;
            if ends(this) { Some(ty) } else { None }
        });
        match ty {
            Some(ty) => Some(TemplateArgument::Type(ty.into())),
            // Stop at a logical operator: `a < b && c > (d)` is far likelier than a template with `&&`.
            None if self.in_template => self.binary(ABOVE_LOGICAL).map(TemplateArgument::Value),
            None => self.expression().map(TemplateArgument::Value),
        }
    }

    pub(super) fn template_parameters(&mut self) -> Option<Vec<TemplateParameter>> {
        self.angle_list(|this| {
            if this.eat(sym::TEMPLATE) {
                this.template_parameters()?;
            }
            let is_type =
                matches!(this.peek(), sym::TYPENAME | sym::CLASS) && !matches!(this.ahead(2), sym::SCOPE | sym::LESS);
            let ty = if is_type {
                this.bump();
                None
            } else {
                Some(this.type_name()?)
            };
            let name = this.identifier().unwrap_or(sym::END);
            let default = if this.eat(sym::ASSIGN) { Some(this.type_or_value()?) } else { None };
            Some(TemplateParameter { name, ty, default })
        })
    }
}
