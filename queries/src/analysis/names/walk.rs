//! Walks declarations and statements, keeping track of the names that are in scope.

use rustc_hash::FxHashSet;

use super::{Miss, MissKind};
use crate::analysis::semantic::{Argument, Bound, Context, Entity, Frame, Scope, Type};
use crate::base::diagnostic::closest;
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Attribute, Enum, Function, Item, Loop, Record, Statement, TemplateParameter, Variable};

/// Distinct misses reported for one slice. More than this means that a whole header is missing.
const MOST_MISSES: usize = 32;

/// Those whose arguments are expressions. Others may take bare words.
const NUMERIC_ATTRIBUTES: [&str; 8] = [
    "numthreads",
    "wavesize",
    "maxvertexcount",
    "outputcontrolpoints",
    "instance",
    "vk::binding",
    "vk::location",
    "vk::constant_id",
];

/// Looking at this many locals takes about as long as one step of resolving.
const LOCALS_PER_STEP: usize = 64;

pub(super) struct Walker<'s, 'a> {
    pub scope: &'s Scope<'a>,
    pub context: Context<'a>,
    /// The innermost last.
    locals: Vec<Local<'a>>,
    /// The variable whose type is being walked. It may have the name of that type, and is not yet in scope.
    pub declaring: Option<&'a Variable>,
    /// The type of `this`.
    pub this: Type<'a>,
    /// Inside a struct whose members are not all known, any name may be one of them.
    pub has_unknown_members: bool,
    /// Every word of the top-level code that was not understood. That code may declare any of them.
    pub unparsed_words: FxHashSet<Symbol>,
    pub misses: Vec<Miss>,
    is_clean: bool,
}

pub(super) struct Local<'a> {
    name: Symbol,
    /// None if it is not sure that the name means this variable, or any.
    pub variable: Option<Bound<'a, Variable>>,
}

impl<'s, 'a> Walker<'s, 'a> {
    pub fn new(scope: &'s Scope<'a>) -> Self {
        let unparsed =
            scope.opaque.iter().flat_map(|(opaque, context)| &scope.declaration(context).tokens[opaque.tokens.clone()]);
        Self {
            scope,
            context: Context::default(),
            locals: Vec::new(),
            declaring: None,
            this: Type::Unknown,
            has_unknown_members: false,
            unparsed_words: unparsed.copied().collect(),
            misses: Vec::new(),
            is_clean: true,
        }
    }

    /// True if the declaration misses no name.
    pub fn declaration(&mut self, index: u32) -> bool {
        (self.context, self.is_clean) = (Context::of_declaration(index), true);
        self.items(&self.scope.declaration(&self.context).items);
        self.is_clean
    }

    /// `known` has the names that the user may have meant.
    pub fn report(&mut self, name: Symbol, kind: MissKind, token: u32, known: &[Symbol]) {
        self.is_clean = false;
        let is_new = !self.misses.iter().any(|miss| miss.name == name && miss.kind == kind);
        if is_new && self.misses.len() < MOST_MISSES {
            let near = closest(name.as_str(), known.iter().map(|known| known.as_str())).map(Symbol::new);
            self.misses.push(Miss { name, kind, at: self.scope.anchor(&self.context, token), near });
        }
    }

    /// The innermost one of this name.
    pub fn local(&self, name: Symbol) -> Option<&Local<'a>> {
        self.scope.spend(self.locals.len() / LOCALS_PER_STEP)?;
        self.locals.iter().rfind(|local| local.name == name)
    }

    pub fn local_names(&self) -> Vec<Symbol> {
        self.locals.iter().map(|local| local.name).collect()
    }

    /// Forgets the names that `walk` brings into scope.
    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let (locals, context) = (self.locals.len(), self.context.clone());
        walk(self);
        self.locals.truncate(locals);
        self.context = context;
    }

    fn items(&mut self, items: &'a [Item]) {
        for item in items {
            self.scoped(|this| this.item(item));
        }
    }

    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Variable(variable) => self.inside(&variable.owner, |this| this.variable(variable)),
            Item::Function(function) => self.inside(&function.owner, |this| this.function(function)),
            Item::Record(record) => self.record(record),
            Item::Enum(enumeration) => self.enumeration(enumeration),
            Item::Alias(alias) => {
                self.enter_template(alias.template.as_deref());
                self.variable(&alias.variable);
            }
            Item::Buffer(buffer) => {
                self.attributes(buffer.attributes.iter());
                self.items(&buffer.items);
            }
            Item::Namespace(name, inner) => {
                self.context = self.scope.in_namespace(*name, &self.context);
                self.items(inner);
            }
            Item::UsingNamespace(_) | Item::Using(_) | Item::Ignored | Item::Opaque(_) => {}
        }
    }

    /// For a definition such as `Outer::name`, which sees the members of `Outer`.
    fn inside(&mut self, owner: &[Symbol], walk: impl FnOnce(&mut Self)) {
        let outer = self.this.clone();
        let is_known = owner.iter().all(|&name| self.enter_owner(name));
        if is_known {
            walk(self);
        }
        self.this = outer;
    }

    fn enter_owner(&mut self, name: Symbol) -> bool {
        let found = self.scope.lookup(name, &self.context);
        if let [Entity::Namespace(namespace), ..] = *found {
            self.context = self.context.in_namespace(namespace);
            return true;
        }
        self.this = self.scope.type_of_entities(&found, &[], &self.context).unwrap_or_default();
        match &self.this {
            Type::Record(record) if record.has_known_members() => {
                self.context = record.context.in_declaration(self.context.declaration);
                true
            }
            _ => false,
        }
    }

    /// The parameters stay unknown, whatever their defaults are.
    fn enter_template(&mut self, parameters: Option<&'a [TemplateParameter]>) {
        if let Some(parameters) = parameters {
            let unknown = parameters.iter().map(|parameter| (parameter.name, Argument::Type(Type::Unknown)));
            self.context = self.context.with(Frame::Template(unknown.collect()));
        }
    }

    fn record(&mut self, record: &'a Record) {
        let Some(items) = &record.items else { return };
        self.enter_template(record.template.as_deref());
        let mut bases = Vec::new();
        for base in &record.bases {
            self.type_path(base);
            if let Some(Type::Record(base)) = self.scope.path_type(base, &self.context) {
                bases.push(base);
            }
        }
        let knows_bases = bases.len() == record.bases.len() && bases.iter().all(|base| base.has_known_members());
        let this = if self.context.is_in_template() {
            None
        } else {
            self.scope.type_of_entities(&[Entity::Record((record, self.context.clone()))], &[], &self.context)
        };
        let outer = (std::mem::replace(&mut self.this, this.unwrap_or_default()), self.has_unknown_members);
        self.has_unknown_members |= !knows_bases || record.may_hide_members();
        self.context = self.context.with(Frame::Record(record, bases));
        self.items(items);
        (self.this, self.has_unknown_members) = outer;
    }

    fn enumeration(&mut self, enumeration: &'a Enum) {
        self.locals.extend(enumeration.members.iter().map(|member| Local { name: member.name, variable: None }));
        for value in enumeration.members.iter().filter_map(|member| member.value.as_ref()) {
            self.expression(value);
        }
    }

    fn attributes(&mut self, attributes: impl Iterator<Item = &'a Attribute>) {
        for attribute in attributes.filter(|attribute| NUMERIC_ATTRIBUTES.iter().any(|name| attribute.is(name))) {
            self.expressions(&attribute.arguments);
        }
    }

    fn variable(&mut self, variable: &'a Variable) {
        self.attributes_and_type(variable);
        self.lengths_and_initializer(variable);
    }

    fn attributes_and_type(&mut self, variable: &'a Variable) {
        self.attributes(variable.attributes());
        self.declaring = Some(variable);
        self.type_path(&variable.ty.path);
        self.declaring = None;
    }

    fn lengths_and_initializer(&mut self, variable: &'a Variable) {
        for expression in variable.dimensions.iter().flatten().chain(&variable.initializer) {
            self.expression(expression);
        }
    }

    fn declare(&mut self, variable: &'a Variable) {
        self.attributes_and_type(variable);
        self.locals.push(Local { name: variable.name, variable: Some((variable, self.context.clone())) });
        self.lengths_and_initializer(variable);
    }

    fn function(&mut self, function: &'a Function) {
        self.enter_template(function.template.as_deref());
        self.variable(&function.result);
        for parameter in &function.parameters {
            self.declare(parameter);
        }
        self.statements(self.scope.statements(function, &self.context));
    }

    fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Expression(expression)
            | Statement::Case(Some(expression))
            | Statement::Return(Some(expression)) => self.expression(expression),
            Statement::Declaration(items) => self.local_items(items),
            Statement::Block(statements) => self.scoped(|this| this.statements(statements)),
            Statement::If(condition, then, otherwise) => self.control(|this| {
                this.statement(condition);
                for branch in [then].into_iter().chain(otherwise) {
                    this.control(|this| this.statement(branch));
                }
            }),
            Statement::Loop(repeated) => self.control(|this| this.repeat(repeated)),
            Statement::Switch(selector, body) => self.scoped(|this| {
                this.statement(selector);
                this.statements(body);
            }),
            Statement::Opaque(opaque) => {
                let words = &self.scope.declaration(&self.context).tokens[opaque.tokens.clone()];
                self.locals.extend(words.iter().map(|&name| Local { name, variable: None }));
            }
            Statement::Case(None) | Statement::Return(None) => {}
            Statement::Break | Statement::Continue | Statement::Discard => {}
        }
    }

    /// Before HLSL 2021, a loop's variable outlives the loop. Without `-HV`, the compiler's release decides.
    fn control(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.scope.options.language.is_some_and(|year| year >= 2021) {
            return self.scoped(walk);
        }
        let (locals, context) = (self.locals.len(), self.context.clone());
        walk(self);
        for local in &mut self.locals[locals..] {
            local.variable = None;
        }
        self.context = context;
    }

    fn repeat(&mut self, repeated: &'a Loop) {
        for clause in repeated.start.iter().chain(&repeated.condition) {
            self.statement(clause);
        }
        if let Some(step) = &repeated.step {
            self.expression(step);
        }
        self.statement(&repeated.body);
    }

    fn local_items(&mut self, items: &'a [Item]) {
        let has_types = items.iter().any(|item| !matches!(item, Item::Variable(_)));
        if has_types && self.scope.spend(self.context.depth()).is_some() {
            self.context = self.context.with(Frame::Items(items));
        }
        for item in items {
            match item {
                Item::Variable(variable) => self.declare(variable),
                Item::Alias(alias) => self.variable(&alias.variable),
                _ => {}
            }
        }
    }
}
