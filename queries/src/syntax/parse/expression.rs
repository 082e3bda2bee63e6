//! Expressions.

use super::{ExpressionKind as Kind, *};
use crate::syntax::builtins::Scalar;

/// The lowest precedence of all, and the lowest above `&&`.
pub const ANY_OPERATOR: u8 = 1;
pub(super) const ABOVE_LOGICAL: u8 = 3;

/// C's precedence of a binary operator; higher binds tighter.
pub fn binary_precedence(operator: Symbol) -> Option<u8> {
    Some(match operator {
        sym::OR => 1,
        sym::AND => 2,
        sym::PIPE => 5,
        sym::CARET => 6,
        sym::AMPERSAND => 7,
        sym::EQUAL | sym::NOT_EQUAL => 8,
        sym::LESS | sym::GREATER | sym::LESS_EQUAL | sym::GREATER_EQUAL => 9,
        sym::SHIFT_LEFT | sym::SHIFT_RIGHT => 10,
        sym::PLUS | sym::MINUS => 11,
        sym::STAR | sym::SLASH | sym::PERCENT => 12,
        _ => return None,
    })
}

pub fn is_assignment(operator: Symbol) -> bool {
    operator == sym::ASSIGN || compound_operator(operator).is_some()
}

/// The operator that a compound assignment applies, such as `+` for `+=`.
fn compound_operator(assignment: Symbol) -> Option<Symbol> {
    Some(match assignment {
        sym::PLUS_ASSIGN => sym::PLUS,
        sym::MINUS_ASSIGN => sym::MINUS,
        sym::STAR_ASSIGN => sym::STAR,
        sym::SLASH_ASSIGN => sym::SLASH,
        sym::PERCENT_ASSIGN => sym::PERCENT,
        sym::AMPERSAND_ASSIGN => sym::AMPERSAND,
        sym::PIPE_ASSIGN => sym::PIPE,
        sym::CARET_ASSIGN => sym::CARET,
        sym::SHIFT_LEFT_ASSIGN => sym::SHIFT_LEFT,
        sym::SHIFT_RIGHT_ASSIGN => sym::SHIFT_RIGHT,
        _ => return None,
    })
}

fn step(operator: Symbol, operand: Expression, is_prefix: bool) -> Kind {
    Kind::Step(if operator == sym::INCREMENT { sym::PLUS } else { sym::MINUS }, operand.into(), is_prefix)
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Expression> {
        self.nested(|this| {
            let mut left = this.assignment()?;
            while this.peek() == sym::COMMA {
                let at = this.at();
                this.deepen()?;
                left = Kind::Binary(this.bump(), [left, this.assignment()?].into()).at(at);
            }
            Some(left)
        })
    }

    /// An expression without a top-level comma, or a braced list.
    pub(super) fn assignment(&mut self) -> Option<Expression> {
        let start = self.at();
        if self.eat(sym::OPEN_BRACE) {
            return Some(Kind::List(self.nested(|this| this.list(sym::CLOSE_BRACE, Self::assignment))?).at(start));
        }
        let left = self.binary(ANY_OPERATOR)?;
        let at = self.at();
        if self.eat(sym::QUESTION) {
            let then = self.enclosed(sym::COLON, Self::expression)?;
            return Some(Kind::Conditional([left, then, self.nested(Self::assignment)?].into()).at(at));
        }
        if !is_assignment(self.peek()) {
            return Some(left);
        }
        let operator = compound_operator(self.bump());
        Some(Kind::Assign(operator, [left, self.nested(Self::assignment)?].into()).at(at))
    }

    pub(super) fn binary(&mut self, lowest: u8) -> Option<Expression> {
        self.nested(|this| {
            let mut left = this.unary()?;
            while let Some(precedence) = binary_precedence(this.peek()).filter(|&precedence| precedence >= lowest) {
                if this.in_template && matches!(this.peek(), sym::GREATER | sym::SHIFT_RIGHT) {
                    break;
                }
                let at = this.at();
                let operator = this.bump();
                this.deepen()?;
                left = Kind::Binary(operator, [left, this.binary(precedence + 1)?].into()).at(at);
            }
            Some(left)
        })
    }

    fn unary(&mut self) -> Option<Expression> {
        let at = self.at();
        let kind = match self.peek() {
            sym::PLUS | sym::MINUS | sym::BANG | sym::TILDE => {
                Kind::Unary(self.bump(), self.nested(Self::unary)?.into())
            }
            sym::INCREMENT | sym::DECREMENT => step(self.bump(), self.nested(Self::unary)?, true),
            sym::SIZEOF => {
                self.bump();
                let operand = match self.eat(sym::OPEN_PAREN) {
                    true => self.enclosed(sym::CLOSE_PAREN, Self::type_or_value)?,
                    false => TemplateArgument::Value(self.nested(Self::unary)?),
                };
                return self.postfix(Kind::SizeOf(operand.into()).at(at));
            }
            sym::OPEN_PAREN if let Some(ty) = self.cast_type() => match self.peek() {
                sym::OPEN_BRACE => Kind::Cast(ty, self.assignment()?.into()),
                _ => Kind::Cast(ty, self.nested(Self::unary)?.into()),
            },
            _ => {
                let primary = self.primary()?;
                return self.postfix(primary);
            }
        };
        Some(kind.at(at))
    }

    /// `(name)` is a cast when an operand follows. Before `+` or `-`, only if the name is plainly a type.
    fn cast_type(&mut self) -> Option<Box<TypeId>> {
        let may_be_type = self.ahead(1) == sym::SCOPE
            || self.ahead(1).is_identifier()
                && (self.ahead(2).is_identifier()
                    || matches!(self.ahead(2), sym::CLOSE_PAREN | sym::LESS | sym::SCOPE | sym::OPEN_BRACKET));
        if !may_be_type {
            return None;
        }
        self.attempt(|this| {
            this.bump();
            let ty = this.enclosed(sym::CLOSE_PAREN, Self::type_id)?;
            let path = &ty.name.path;
            let is_cast = match this.peek() {
                sym::OPEN_PAREN if this.ahead(1) == sym::CLOSE_PAREN => false,
                sym::OPEN_PAREN | sym::OPEN_BRACE | sym::BANG | sym::TILDE | sym::SCOPE => true,
                sym::PLUS | sym::MINUS => Scalar::parse(path.name().as_str()).is_some() || !path.arguments().is_empty(),
                sym::INCREMENT | sym::DECREMENT => this.ahead(1).is_identifier(),
                next => next.class() != Class::Punctuation,
            };
            is_cast.then(|| ty.into())
        })
    }

    fn primary(&mut self) -> Option<Expression> {
        let (at, symbol) = (self.at(), self.peek());
        let kind = match symbol.class() {
            Class::Quoted if symbol.unquoted().is_some() => {
                Kind::Strings(std::iter::from_fn(|| self.peek().unquoted().map(|_| self.bump())).collect())
            }
            Class::Quoted | Class::Number => Kind::Literal(self.bump()),
            _ if matches!(symbol, sym::TRUE | sym::FALSE) => Kind::Literal(self.bump()),
            _ if self.eat(sym::OPEN_PAREN) => return self.enclosed(sym::CLOSE_PAREN, Self::expression),
            _ if matches!(symbol, sym::TYPENAME | sym::UNSIGNED)
                || self.ahead(1) == sym::LESS && symbol.as_str() == "static_cast" =>
            {
                self.named_cast()?
            }
            _ if self.is_at_plain_name() => Kind::Name(self.bump()),
            _ => {
                let path = self.value_path()?;
                if path.is_simple() { Kind::Name(symbol) } else { Kind::Path(path.into()) }
            }
        };
        Some(kind.at(at))
    }

    /// Most names have no qualifier and no template arguments, and are quicker to read than a path.
    fn is_at_plain_name(&self) -> bool {
        let name = self.peek();
        let is_name = name.is_identifier() && !types::is_reserved(name) && name != sym::TEMPLATE;
        is_name && !matches!(self.ahead(1), sym::LESS | sym::SCOPE)
    }

    /// `static_cast<T>(x)`, `unsigned int(x)` and `typename T::type(x)`.
    fn named_cast(&mut self) -> Option<Kind> {
        let ty = if self.ahead(1) == sym::LESS {
            self.bump();
            let TemplateArgument::Type(ty) = self.template_arguments()?.pop()? else { return None };
            ty
        } else {
            self.type_id()?.into()
        };
        let at = self.at();
        self.expect(sym::OPEN_PAREN)?;
        Some(Kind::Cast(ty, Kind::List(self.list(sym::CLOSE_PAREN, Self::assignment)?).at(at).into()))
    }

    fn postfix(&mut self, mut operand: Expression) -> Option<Expression> {
        loop {
            let at = self.at();
            operand = match self.peek() {
                sym::OPEN_PAREN => {
                    self.bump();
                    Kind::Call(operand.into(), self.list(sym::CLOSE_PAREN, Self::assignment)?).at(at)
                }
                sym::OPEN_BRACKET => {
                    self.bump();
                    Kind::Index([operand, self.enclosed(sym::CLOSE_BRACKET, Self::expression)?].into()).at(at)
                }
                sym::DOT => {
                    self.bump();
                    let at = self.at();
                    let member = if self.eat(sym::OPERATOR) {
                        Path::simple(self.operator_name()?, at)
                    } else if self.is_at_plain_name() {
                        Path::simple(self.bump(), at)
                    } else {
                        self.value_path()?
                    };
                    Kind::Member((operand, member).into()).at(at)
                }
                sym::INCREMENT | sym::DECREMENT => step(self.bump(), operand, false).at(at),
                _ => return Some(operand),
            };
            self.deepen()?;
        }
    }
}
