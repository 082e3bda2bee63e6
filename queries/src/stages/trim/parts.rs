//! A slice as the parts that can be kept or dropped one by one: its declarations, and the members of those.

use std::ops::{Index, Range};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::model::{Body, Entity, RecordType, Scope, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::{Declaration, Retention};
use crate::syntax::parse::{Item, Modifiers, bracket_step, innermost};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PartId(pub usize);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A function or a method.
    Function,
    /// Globals or static members.
    Variables,
    /// The members of a struct or a `cbuffer` that one statement declares.
    Fields,
    /// A struct whose members are parts of their own.
    Struct,
    /// The same for a `cbuffer`.
    Buffer,
    /// A `;` that ends nothing.
    Nothing,
    /// Anything else. Only the names in it are read.
    Other,
}

pub(super) struct Part {
    pub kind: Kind,
    /// The index of its declaration in the slice.
    pub declaration: usize,
    pub tokens: Range<usize>,
    pub entities: SmallVec<[Entity; 1]>,
    /// The struct or `cbuffer` around it.
    pub owner: Option<PartId>,
    /// In source order. Their tokens are among its own.
    pub members: Vec<PartId>,
}

impl Part {
    /// The first that it declares. Only the kinds [`Kind::Nothing`] and [`Kind::Other`] may have none.
    pub fn entity(&self) -> Entity {
        self.entities[0]
    }
}

/// The parts that declare one name.
#[derive(Default)]
pub(super) struct Namesakes {
    /// Functions and methods.
    pub functions: SmallVec<[PartId; 1]>,
    /// Globals, the members of a `cbuffer` included.
    pub variables: SmallVec<[PartId; 1]>,
    /// The fields of structs.
    pub fields: SmallVec<[PartId; 1]>,
    /// Structs, and definitions such as `Name::member`.
    pub types: SmallVec<[PartId; 1]>,
    /// Those of the kind [`Kind::Other`].
    pub others: SmallVec<[PartId; 1]>,
}

pub(super) struct Parts<'a> {
    pub scope: &'a Scope<'a>,
    pub declarations: &'a [&'a Declaration],
    /// Whether a name may be found elsewhere than it seems to be, through a base or a `using`.
    pub has_indirect_names: bool,
    /// Whether a struct may turn into a type that is not its own, through a base or a conversion operator.
    pub has_struct_conversions: bool,
    parts: Vec<Part>,
    /// The part of each whole declaration.
    tops: Vec<PartId>,
    by_name: FxHashMap<Symbol, Namesakes>,
}

impl Index<PartId> for Parts<'_> {
    type Output = Part;

    fn index(&self, id: PartId) -> &Part {
        &self.parts[id.0]
    }
}

impl<'a> Parts<'a> {
    pub fn new(scope: &'a Scope<'a>, declarations: &'a [&'a Declaration], roots: &[Retention]) -> Self {
        let has_bases = declarations.iter().any(|declaration| has_bases(&declaration.items));
        let has_using = |declaration: &&Declaration| declaration.names.mentions().contains(&sym::USING);
        let has_conversion = |declaration: &&Declaration| {
            declaration.tokens.windows(2).any(|pair| pair[0] == sym::OPERATOR && pair[1].is_identifier())
        };
        let mut parts = Self {
            scope,
            declarations,
            has_indirect_names: has_bases || declarations.iter().any(has_using),
            has_struct_conversions: has_bases || declarations.iter().any(has_conversion),
            parts: Vec::new(),
            tops: Vec::new(),
            by_name: FxHashMap::default(),
        };
        for (index, root) in roots.iter().enumerate() {
            let top = parts.add_declaration(index, root.intersects(Retention::DIRECTIVE | Retention::ALWAYS));
            parts.tops.push(top);
        }
        parts
    }

    pub fn len(&self) -> usize {
        self.parts.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (PartId, &Part)> {
        self.parts.iter().enumerate().map(|(index, part)| (PartId(index), part))
    }

    pub fn top(&self, declaration: usize) -> PartId {
        self.tops[declaration]
    }

    pub fn named(&self, name: Symbol) -> Option<&Namesakes> {
        self.by_name.get(&name)
    }

    /// All the tokens of the declaration that a part is in.
    pub fn tokens_around(&self, id: PartId) -> &'a [Symbol] {
        &self.declarations[self[id].declaration].tokens
    }

    pub fn name(&self, id: PartId) -> Symbol {
        self[id].entities.first().map_or(sym::END, |&entity| self.scope.name(entity))
    }

    /// None unless the typed code shows all that the entity does.
    pub fn clear_body(&self, entity: Entity) -> Option<&'a Body> {
        self.scope.slice.body(entity).filter(|body| !body.report.has_unclear_code)
    }

    /// The innermost part that declares an entity. None for one of the compiler's own.
    pub fn of(&self, entity: Entity) -> Option<PartId> {
        let at = self.scope.token(entity) as usize;
        let mut id = self.tops[self.scope.slice.position(entity)?];
        loop {
            let members = &self[id].members;
            match members.get(members.partition_point(|&member| self[member].tokens.end <= at)) {
                Some(&member) if self[member].tokens.contains(&at) => id = member,
                _ => return Some(id),
            }
        }
    }

    /// None unless the struct's members are parts of their own.
    pub fn of_struct(&self, record: &RecordType) -> Option<PartId> {
        self.of(record.entity).filter(|&id| self[id].kind == Kind::Struct)
    }

    fn add_declaration(&mut self, index: usize, stays_whole: bool) -> PartId {
        let declaration = self.declarations[index];
        let entities = self.scope.entities_in(index);
        let kind = match (self.kind_of(entities), innermost(&declaration.items)) {
            (_, Some(Item::Buffer(buffer))) if !stays_whole && self.is_splittable_buffer(entities, &buffer.items) => {
                Kind::Buffer
            }
            (Kind::Struct, _) if stays_whole => Kind::Other,
            (Kind::Nothing, _) | (_, Some(Item::Buffer(_))) => Kind::Other,
            _ if declaration.names.is_used_unnamed => Kind::Other,
            (kind, _) => kind,
        };
        let own = if kind == Kind::Buffer { &entities[..1] } else { entities };
        let id = self.add(kind, index, 0..declaration.tokens.len(), own, None);
        match kind {
            Kind::Buffer => self.add_members(id, &entities[1..]),
            Kind::Other => declaration.names.defines.iter().for_each(|&name| self.namesakes(name).others.push(id)),
            _ => {}
        }
        id
    }

    fn is_splittable_buffer(&self, entities: &[Entity], items: &[Item]) -> bool {
        let is_member = |item: &Item| matches!(item, Item::Variable(variable) if !variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED));
        entities.len() == items.len() + 1 && items.iter().all(is_member)
    }

    /// `entities` are all that one statement declares.
    fn kind_of(&self, entities: &[Entity]) -> Kind {
        let scope = self.scope;
        match *entities {
            [] => Kind::Nothing,
            [only] if scope.function(only).is_some() => Kind::Function,
            [only] if let Some(record) = scope.record(only) => {
                let is_understood =
                    |item: &Item| !matches!(item, Item::Opaque(_) | Item::Ignored | Item::UsingNamespace(_));
                let has_members = record.items.as_ref().is_some_and(|items| items.iter().all(is_understood));
                let has_type = matches!(scope.type_of(only), Type::Record(_));
                let has_name = !record.name.as_str().contains(' ');
                if has_members && has_type && has_name { Kind::Struct } else { Kind::Other }
            }
            _ if entities.iter().all(|&entity| scope.variable(entity).is_some()) => Kind::Variables,
            _ => Kind::Other,
        }
    }

    fn add(
        &mut self,
        kind: Kind,
        declaration: usize,
        tokens: Range<usize>,
        entities: &[Entity],
        owner: Option<PartId>,
    ) -> PartId {
        let (id, scope) = (PartId(self.parts.len()), self.scope);
        self.parts.push(Part { kind, declaration, tokens, entities: entities.into(), owner, members: Vec::new() });
        let is_in_struct = owner.is_some_and(|owner| self[owner].kind == Kind::Struct);
        for &entity in entities {
            let name = scope.name(entity);
            match kind {
                Kind::Function => self.namesakes(name).functions.push(id),
                Kind::Fields | Kind::Variables if is_in_struct => self.namesakes(name).fields.push(id),
                Kind::Fields | Kind::Variables => self.namesakes(name).variables.push(id),
                Kind::Struct => self.namesakes(name).types.push(id),
                Kind::Buffer | Kind::Nothing | Kind::Other => continue,
            }
            let written_owner =
                scope.function(entity).map(|it| &it.owner).or(scope.variable(entity).map(|it| &it.owner));
            if let Some(&name) = written_owner.and_then(|owner| owner.last()) {
                self.namesakes(name).types.push(id);
            }
        }
        if kind == Kind::Struct {
            self.add_members(id, scope.members(entities[0]));
        }
        id
    }

    fn namesakes(&mut self, name: Symbol) -> &mut Namesakes {
        self.by_name.entry(name).or_default()
    }

    /// Adds a part for each statement between the braces of a struct or a `cbuffer`.
    fn add_members(&mut self, owner: PartId, mut entities: &[Entity]) {
        let (scope, tokens, declaration) = (self.scope, self.tokens_around(owner), self[owner].declaration);
        let name = scope.token(self[owner].entity()) as usize;
        let mut start =
            tokens[name..].iter().position(|&it| it == sym::OPEN_BRACE).map_or(tokens.len(), |at| name + at + 1);
        let mut depth = 0;
        for (at, &token) in tokens.iter().enumerate().skip(start) {
            depth += bracket_step(token);
            let ends_body = || {
                let body = entities.first().and_then(|&first| scope.function(first)?.body.as_ref());
                body.is_some_and(|body| body.end == at + 1)
            };
            if depth < 0 {
                return;
            } else if depth > 0 || !(token == sym::SEMICOLON || ends_body()) {
                continue;
            }
            let own;
            (own, entities) = entities.split_at(entities.partition_point(|&it| scope.token(it) as usize <= at));
            let is_static = |&entity: &Entity| scope.variable(entity).is_some_and(|it| it.has(Modifiers::STATIC));
            let kind = match self.kind_of(own) {
                Kind::Nothing if start < at => Kind::Other,
                Kind::Variables if !own.iter().any(is_static) => Kind::Fields,
                kind => kind,
            };
            let member = self.add(kind, declaration, start..at + 1, own, Some(owner));
            self.parts[owner.0].members.push(member);
            start = at + 1;
        }
    }
}

fn has_bases(items: &[Item]) -> bool {
    items.iter().any(|item| match item {
        Item::Namespace(_, inner) => has_bases(inner),
        Item::Buffer(buffer) => has_bases(&buffer.items),
        Item::Record(record) => !record.bases.is_empty() || has_bases(record.items.as_deref().unwrap_or_default()),
        _ => false,
    })
}
