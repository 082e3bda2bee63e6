//! Statements.

use super::*;

/// The statements of a function's body. They are parsed one at a time, so that each reuses the memory of the one before.
pub struct Statements<'a>(Parser<'a>);

impl Function {
    /// `tokens` are those of the declaration that holds this function.
    pub fn statements<'a>(&self, tokens: &'a [Symbol]) -> Statements<'a> {
        Statements(Parser::new(
            tokens,
            self.body.as_ref().map_or(tokens.len()..tokens.len(), |body| body.start + 1..body.end),
        ))
    }
}

impl Iterator for Statements<'_> {
    type Item = Statement;

    fn next(&mut self) -> Option<Statement> {
        self.0.next_statement()
    }
}

impl<'a> Statements<'a> {
    /// The token at which the next one starts.
    pub fn next_token(&self) -> usize {
        self.0.position
    }

    /// The tokens of the next one, as far as brackets tell. None after the last.
    pub fn likely_next(&self) -> Option<&'a [Symbol]> {
        let rest = self.0.tokens.get(self.0.position..).filter(|_| !self.0.at_end_of_block())?;
        let mut depth = 0;
        let is_last = |(index, &symbol): (usize, &Symbol)| {
            depth += bracket_step(symbol);
            let goes_on = || matches!(rest.get(index + 1), Some(&(sym::ELSE | sym::SEMICOLON | sym::COMMA)));
            depth <= 0 && matches!(symbol, sym::SEMICOLON | sym::CLOSE_BRACE) && !goes_on()
        };
        Some(rest.iter().enumerate().position(is_last).map_or(rest, |last| &rest[..=last]))
    }

    pub fn skip_tokens(&mut self, count: usize) {
        self.0.position += count;
        self.0.skip_directives();
    }
}

impl Parser<'_> {
    /// None at the closing brace, which is left.
    fn next_statement(&mut self) -> Option<Statement> {
        (!self.at_end_of_block()).then(|| self.or_opaque(Self::statement).unwrap_or_else(Statement::Opaque))
    }

    fn block(&mut self) -> Option<Vec<Statement>> {
        self.expect(sym::OPEN_BRACE)?;
        self.enclosed(sym::CLOSE_BRACE, |this| Some(std::iter::from_fn(|| this.next_statement()).collect()))
    }

    fn statement(&mut self) -> Option<Statement> {
        self.nested(|this| {
            if let Some(declaration) = this.local_declaration(sym::SEMICOLON) {
                return Some(declaration);
            }
            this.attributes(&mut Vec::new())?;
            match this.peek() {
                sym::OPEN_BRACE => this.block().map(Statement::Block),
                sym::IF | sym::FOR | sym::WHILE | sym::DO | sym::SWITCH | sym::CASE | sym::DEFAULT => this.control(),
                _ => {
                    let statement = this.simple_statement()?;
                    this.expect(sym::SEMICOLON)?;
                    Some(statement)
                }
            }
        })
    }

    fn simple_statement(&mut self) -> Option<Statement> {
        let at = self.at();
        Some(match self.peek() {
            sym::SEMICOLON => Statement::Block(Vec::new()),
            _ if self.eat(sym::BREAK) => Statement::Break(at),
            _ if self.eat(sym::CONTINUE) => Statement::Continue(at),
            _ if self.eat(sym::DISCARD) => Statement::Discard,
            _ if self.eat(sym::RETURN) => {
                let value = if self.peek() == sym::SEMICOLON { None } else { Some(self.expression()?) };
                Statement::Return(value, at)
            }
            _ => Statement::Expression(self.expression()?),
        })
    }

    /// A declaration up to and including `end`, if the tokens read as one.
    fn local_declaration(&mut self, end: Symbol) -> Option<Statement> {
        let may_be_one = match self.peek() {
            sym::OPEN_BRACKET | sym::SCOPE | sym::STRUCT | sym::CLASS | sym::ENUM => true,
            first => {
                first.is_identifier()
                    && (self.ahead(1).is_identifier() || matches!(self.ahead(1), sym::LESS | sym::SCOPE))
            }
        };
        if !may_be_one {
            return None;
        }
        let mut items = Vec::with_capacity(1);
        self.attempt(|this| this.item(&mut items, end))?;
        Some(Statement::Declaration(items))
    }

    /// An expression or a declaration, up to and including `end`.
    fn clause(&mut self, end: Symbol) -> Option<Statement> {
        if let Some(declaration) = self.local_declaration(end) {
            return Some(declaration);
        }
        self.enclosed(end, Self::expression).map(Statement::Expression)
    }

    fn parenthesized_condition(&mut self) -> Option<Statement> {
        self.expect(sym::OPEN_PAREN)?;
        // An empty condition is an error. The `)` is read first, so that it is reported at the token that follows.
        if self.eat(sym::CLOSE_PAREN) {
            return None;
        }
        self.clause(sym::CLOSE_PAREN)
    }

    fn control(&mut self) -> Option<Statement> {
        let simple_loop = |condition, body, tests_first| {
            Statement::Loop(Loop { start: None, condition: Some(condition), step: None, body, tests_first }.into())
        };
        Some(match self.bump() {
            sym::IF => {
                let (condition, then) = (self.parenthesized_condition()?, self.statement()?);
                let otherwise = if self.eat(sym::ELSE) { Some(self.statement()?.into()) } else { None };
                Statement::If(condition.into(), then.into(), otherwise)
            }
            sym::FOR => {
                self.expect(sym::OPEN_PAREN)?;
                let start = if self.eat(sym::SEMICOLON) { None } else { Some(self.clause(sym::SEMICOLON)?) };
                let condition = if self.eat(sym::SEMICOLON) { None } else { Some(self.clause(sym::SEMICOLON)?) };
                let step = if self.eat(sym::CLOSE_PAREN) {
                    None
                } else {
                    Some(self.enclosed(sym::CLOSE_PAREN, Self::expression)?)
                };
                Statement::Loop(Loop { start, condition, step, body: self.statement()?, tests_first: true }.into())
            }
            sym::WHILE => simple_loop(self.parenthesized_condition()?, self.statement()?, true),
            sym::DO => {
                let body = self.statement()?;
                self.expect(sym::WHILE)?;
                let condition = self.parenthesized_condition()?;
                self.expect(sym::SEMICOLON)?;
                simple_loop(condition, body, false)
            }
            sym::SWITCH => {
                let (selector, body) = (self.parenthesized_condition()?, self.block()?);
                // A label below the top level of its switch enters the middle of a statement, which no stage follows.
                if body.iter().any(hides_label) {
                    return None;
                }
                Statement::Switch(selector.into(), body)
            }
            _ if self.eat(sym::COLON) => Statement::Case(None),
            _ => Statement::Case(Some(self.enclosed(sym::COLON, Self::assignment)?)),
        })
    }
}

fn hides_label(statement: &Statement) -> bool {
    let has_label = |statement: &Statement| matches!(statement, Statement::Case(_)) || hides_label(statement);
    match statement {
        Statement::Block(statements) => statements.iter().any(has_label),
        Statement::If(_, then, otherwise) => has_label(then) || otherwise.as_deref().is_some_and(has_label),
        Statement::Loop(repeated) => has_label(&repeated.body),
        _ => false,
    }
}
