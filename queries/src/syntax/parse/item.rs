//! Declarations, at any level.

use std::sync::Arc;

use super::*;

type Template = Option<Vec<TemplateParameter>>;

/// The `A::B::name<...>` in a declaration.
struct DeclaredName {
    owner: Vec<Symbol>,
    name: Symbol,
    at: u32,
    arguments: Vec<TemplateArgument>,
}

/// DXC skips the techniques of Direct3D's old effect files.
pub fn is_technique(keyword: Symbol) -> bool {
    matches!(keyword.as_str(), "technique" | "Technique" | "technique10" | "technique11")
}

impl Parser<'_> {
    /// Up to the closing brace, which is left.
    pub(super) fn items(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        while !self.at_end_of_block() {
            let count = items.len();
            if let Err(opaque) = self.or_opaque(|this| this.nested(|this| this.item(&mut items, sym::SEMICOLON))) {
                items.truncate(count);
                items.push(Item::Opaque(opaque));
            }
        }
        items
    }

    fn braced_items(&mut self) -> Option<Vec<Item>> {
        self.expect(sym::OPEN_BRACE)?;
        self.enclosed(sym::CLOSE_BRACE, |this| Some(this.items()))
    }

    /// One declaration, up to and including `end`.
    pub(super) fn item(&mut self, items: &mut Vec<Item>, end: Symbol) -> Option<()> {
        if self.eat(sym::SEMICOLON) {
            return Some(());
        }
        let mut template = None;
        let mut attributes = Vec::new();
        self.attributes(&mut attributes)?;
        while self.eat(sym::TEMPLATE) {
            // An explicit instantiation has no `<`.
            template = Some(if self.peek() == sym::LESS { self.template_parameters()? } else { Vec::new() });
        }
        let (more_attributes, mut modifiers) = self.specifiers()?;
        attributes.extend(more_attributes);
        let mut is_alias = self.eat(sym::TYPEDEF);
        if is_alias {
            let (more_attributes, more_modifiers) = self.specifiers()?;
            attributes.extend(more_attributes);
            modifiers |= more_modifiers;
        }
        let path = match self.peek() {
            sym::NAMESPACE => return self.namespace().map(|item| items.push(item)),
            sym::USING => return self.using(template).map(|item| items.push(item)),
            sym::CBUFFER | sym::TBUFFER => return self.buffer(attributes).map(|item| items.push(item)),
            sym::STRUCT | sym::CLASS | sym::INTERFACE => self.record(items, &mut template)?,
            sym::ENUM => self.enumeration(items)?,
            sym::OPERATOR => Path::simple(sym::END, self.at()),
            _ if self.skip_ignored() => {
                items.push(Item::Ignored);
                return Some(());
            }
            _ => self.type_path()?,
        };
        let ty = Arc::new(self.finish_type_name(attributes, modifiers, path));
        is_alias |= self.eat(sym::TYPEDEF);
        if matches!(items.last(), Some(Item::Record(_) | Item::Enum(_))) && self.eat(sym::SEMICOLON) {
            return Some(());
        }
        loop {
            let declared = self.declared_name()?;
            if self.peek() == sym::OPEN_PAREN {
                let function = self.function(declared, ty.clone(), template.take())?;
                let has_body = function.body.is_some();
                items.push(Item::Function(function.into()));
                if has_body || self.eat(sym::SEMICOLON) {
                    return Some(());
                }
                self.expect(sym::COMMA)?;
                continue;
            }
            let mut variable = self.declarator(declared.name, declared.at, ty.clone())?;
            (variable.owner, variable.is_template) = (declared.owner, template.is_some());
            items.push(match is_alias {
                true => Item::Alias(Alias { template: None, variable }.into()),
                false => Item::Variable(variable.into()),
            });
            if !self.eat(sym::COMMA) {
                return self.expect(end);
            }
        }
    }

    fn skip_ignored(&mut self) -> bool {
        let last = match self.peek().as_str() {
            "static_assert" | "_Static_assert" => sym::SEMICOLON,
            "public" | "private" | "protected" if self.ahead(1) == sym::COLON => sym::COLON,
            _ if is_technique(self.peek()) => sym::OPEN_BRACE,
            _ => return false,
        };
        while !self.at_end_of_block() && self.peek() != last {
            self.skip_group();
        }
        self.skip_group();
        true
    }

    fn declared_name(&mut self) -> Option<DeclaredName> {
        let mut owner = Vec::new();
        loop {
            let at = self.at();
            if self.eat(sym::OPERATOR) {
                return Some(DeclaredName { owner, name: self.operator_name()?, at, arguments: Vec::new() });
            }
            let name = self.identifier().filter(|name| !types::is_reserved(*name))?;
            let arguments = self.likely_template_arguments().unwrap_or_default();
            if !self.eat(sym::SCOPE) {
                return Some(DeclaredName { owner, name, at, arguments });
            }
            owner.push(name);
        }
    }

    /// What follows `operator`. A conversion is named `:`, which no expression calls by name.
    pub(super) fn operator_name(&mut self) -> Option<Symbol> {
        let name = self.peek();
        if name.is_identifier() {
            return self.type_name().map(|_| sym::COLON);
        }
        self.skip_group();
        Some(name)
    }

    /// All that follows a declared name.
    fn declarator(&mut self, name: Symbol, at: u32, ty: Arc<TypeName>) -> Option<Variable> {
        let mut variable = Variable::new(name, at, ty, self.dimensions()?, Vec::new());
        self.attributes(&mut variable.late_attributes)?;
        variable.annotations = self.annotations()?;
        if self.eat(sym::ASSIGN) {
            let start = self.position;
            if self.ahead(1) == sym::OPEN_BRACE && self.peek().as_str() == "sampler_state" {
                self.bump();
                self.skip_group();
            } else {
                variable.initializer = Some(self.assignment()?);
            }
            variable.initializer_tokens = start..self.position;
        } else if self.peek() == sym::OPEN_BRACE {
            // An effect's state block.
            self.skip_group();
        }
        Some(variable)
    }

    fn function(&mut self, declared: DeclaredName, ty: Arc<TypeName>, template: Template) -> Option<Function> {
        let DeclaredName { owner, name, at, arguments: specialization } = declared;
        self.expect(sym::OPEN_PAREN)?;
        let mut parameters = self.list(sym::CLOSE_PAREN, |this| {
            let ty = this.type_name()?.into();
            let at = this.at();
            let name = this.identifier().unwrap_or(sym::END);
            this.declarator(name, at, ty)
        })?;
        parameters.retain(|parameter| parameter.ty.path.name().as_str() != "void");
        self.eat(sym::CONST);
        let (dimensions, annotations) = (self.dimensions()?, self.annotations()?);
        let result = Variable::new(name, at, ty, dimensions, annotations);
        let start = self.position;
        let body = if self.peek() == sym::OPEN_BRACE {
            self.skip_group();
            Some(start..self.position)
        } else {
            None
        };
        Some(Function { name, owner, at, template, specialization, result, parameters, body })
    }

    /// An unnamed type is named after its position and its first variable, which no identifier can spell.
    fn name_or_invented(&self, name: Option<Symbol>) -> Symbol {
        name.unwrap_or_else(|| Symbol::new(&format!("unnamed type {} {}", self.position, self.peek())))
    }

    /// Adds a definition to `items`, and returns the type's name for any variables that follow.
    fn record(&mut self, items: &mut Vec<Item>, template: &mut Template) -> Option<Path> {
        self.bump();
        self.attributes(&mut Vec::new())?;
        if self.peek().as_str() == "alignas" {
            self.bump();
            self.skip_group();
        }
        let at = self.at();
        let mut path = if matches!(self.peek(), sym::OPEN_BRACE | sym::COLON) { None } else { Some(self.type_path()?) };
        if !matches!(self.peek(), sym::OPEN_BRACE | sym::COLON | sym::SEMICOLON) {
            return path;
        }
        let mut bases = Vec::new();
        while self.eat(if bases.is_empty() { sym::COLON } else { sym::COMMA }) {
            if matches!(self.peek().as_str(), "public" | "private" | "protected") {
                self.bump();
            }
            bases.push(self.type_path()?);
        }
        let members = if self.peek() == sym::OPEN_BRACE { Some(self.braced_items()?) } else { None };
        let name = self.name_or_invented(path.as_ref().map(Path::name));
        let specialization = path.as_mut().and_then(|path| path.segments.last_mut()?.arguments.take());
        let tokens = at as usize..self.position;
        items.push(Item::Record(
            Record { name, tokens, template: template.take(), specialization, bases, items: members }.into(),
        ));
        Some(Path::simple(name, at))
    }

    fn enumeration(&mut self, items: &mut Vec<Item>) -> Option<Path> {
        self.bump();
        let scoped = self.eat(sym::CLASS) || self.eat(sym::STRUCT);
        let at = self.at();
        let path = if self.peek().is_identifier() { Some(self.type_path()?) } else { None };
        if !matches!(self.peek(), sym::OPEN_BRACE | sym::COLON | sym::SEMICOLON) {
            return path;
        }
        let underlying = if self.eat(sym::COLON) { Some(self.type_name()?) } else { None };
        let enumerator = |this: &mut Self| {
            let at = this.at();
            let name = this.identifier()?;
            Some(Enumerator { name, at, value: if this.eat(sym::ASSIGN) { Some(this.assignment()?) } else { None } })
        };
        let members = if self.eat(sym::OPEN_BRACE) { self.list(sym::CLOSE_BRACE, enumerator)? } else { Vec::new() };
        let name = self.name_or_invented(path.map(|path| path.name()));
        items.push(Item::Enum(Enum { name, tokens: at as usize..self.position, scoped, underlying, members }.into()));
        Some(Path::simple(name, at))
    }

    fn buffer(&mut self, attributes: Vec<Attribute>) -> Option<Item> {
        let is_texture_buffer = self.bump() == sym::TBUFFER;
        let (at, name) = (self.at(), self.identifier().unwrap_or(sym::END));
        let (annotations, items) = (self.annotations()?, self.braced_items()?);
        Some(Item::Buffer(Buffer { name, at, is_texture_buffer, attributes, annotations, items }.into()))
    }

    fn namespace(&mut self) -> Option<Item> {
        self.bump();
        let name = self.identifier().unwrap_or(sym::END);
        let items = if self.peek() == sym::SCOPE { vec![self.nested(Self::namespace)?] } else { self.braced_items()? };
        Some(Item::Namespace(name, items))
    }

    fn using(&mut self, template: Template) -> Option<Item> {
        self.bump();
        let item = if self.eat(sym::NAMESPACE) {
            Item::UsingNamespace(self.type_path()?)
        } else if matches!(self.ahead(1), sym::ASSIGN | sym::OPEN_BRACKET) {
            let (at, name) = (self.at(), self.bump());
            self.attributes(&mut Vec::new())?;
            self.expect(sym::ASSIGN)?;
            let ty = self.type_name()?.into();
            Item::Alias(Alias { template, variable: self.declarator(name, at, ty)? }.into())
        } else {
            Item::Using(self.type_path()?.into())
        };
        self.expect(sym::SEMICOLON).map(|()| item)
    }
}
