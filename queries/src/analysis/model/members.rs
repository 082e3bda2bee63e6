//! The entities that a declaration, a struct or an enum holds, by name.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::entity::{Genericity, Kind, Place};
use super::environment::{EnvironmentId, Using};
use super::lookup::{Viewpoint, Wanted};
use super::namespace::NamespaceId;
use super::resolver::Resolver;
use super::{Argument, Entity};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::is_builtin_namespace;
use crate::syntax::parse::{Item, Path};

/// One thing that a name may mean.
#[derive(Clone, PartialEq)]
pub(super) enum Member {
    Entity(Entity),
    Namespace(NamespaceId),
    Argument(Argument),
}

#[derive(Default)]
pub(super) struct Members {
    by_name: FxHashMap<Symbol, SmallVec<[Member; 1]>>,
    /// In source order. Those inside namespaces and cbuffers are among them, and those inside structs and enums are not.
    pub all: Vec<Entity>,
    pub usings: Vec<Using>,
    /// For a struct, whether it may have other members. For a `using namespace`, whether it may bring in names that are
    /// not listed.
    pub is_partial: bool,
}

impl Members {
    pub fn named(&self, name: Symbol) -> &[Member] {
        self.by_name.get(&name).map_or(&[], SmallVec::as_slice)
    }

    /// All that has a name, in no order.
    pub fn every(&self) -> impl Iterator<Item = &Member> {
        self.by_name.values().flatten()
    }

    fn add(&mut self, name: Symbol, member: Member) {
        self.by_name.entry(name).or_default().push(member);
    }
}

impl Member {
    pub fn entity(&self) -> Option<Entity> {
        if let Self::Entity(entity) = self { Some(*entity) } else { None }
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn top_level(&self, id: EnvironmentId) -> &'a Members {
        let environment = self.model.environment(id);
        environment.members.get_or_init(|| {
            let place = Place {
                environment: id,
                namespace: NamespaceId::GLOBAL,
                parent: None,
                genericity: Genericity::Plain,
                is_open: false,
            };
            let mut members = Members::default();
            self.add_items(&self.pool.declaration(environment.declaration).items, place, None, &mut members);
            members
        })
    }

    /// Of a struct or an enum.
    pub(super) fn members(&self, entity: Entity) -> &'a Members {
        let data = self.model.entity(entity);
        data.members.get_or_init(|| {
            let mut members = Members::default();
            match &data.kind {
                Kind::Record(record) => {
                    members.is_partial = record.items.is_none() || record.may_hide_members();
                    self.add_items(
                        record.items.as_deref().unwrap_or_default(),
                        data.inside(entity),
                        None,
                        &mut members,
                    );
                }
                Kind::Enum(enumeration) => {
                    let mut start = 0;
                    for (index, member) in enumeration.members.iter().enumerate() {
                        start = if member.value.is_some() { index } else { start };
                        let kind = Kind::Enumerator { enumeration: enumeration.clone(), index, start };
                        self.add_member(kind, data.inside(entity), &mut members);
                    }
                }
                _ => {}
            }
            members.into()
        })
    }

    fn add_member(&self, kind: Kind, place: Place, members: &mut Members) -> Entity {
        let name = kind.name();
        let entity = self.model.add_entity(kind, place);
        members.all.push(entity);
        members.add(name, Member::Entity(entity));
        entity
    }

    fn add_items(&self, items: &[Item], place: Place, buffer: Option<Entity>, members: &mut Members) {
        for item in items {
            match item {
                Item::Variable(variable) => {
                    let mut place = self.place_of_definition(&variable.owner, place, members);
                    if variable.is_template {
                        (place.is_open, place.genericity) = (true, Genericity::Generic);
                    }
                    self.add_member(Kind::Variable(variable.clone(), buffer), place, members);
                }
                Item::Function(function) => {
                    let place = self.place_of_definition(&function.owner, place, members);
                    self.add_member(Kind::Function(function.clone()), place, members);
                }
                Item::Record(record) => drop(self.add_member(Kind::Record(record.clone()), place, members)),
                Item::Alias(alias) => drop(self.add_member(Kind::Alias(alias.clone()), place, members)),
                Item::Using(path) => drop(self.add_member(Kind::Using(path.clone()), place, members)),
                Item::Enum(enumeration) => {
                    let entity = self.add_member(Kind::Enum(enumeration.clone()), place, members);
                    for &enumerator in self.members(entity).all.iter().filter(|_| !enumeration.scoped) {
                        members.add(self.model.entity(enumerator).kind.name(), Member::Entity(enumerator));
                    }
                }
                Item::Buffer(inner) => {
                    let entity = self.add_member(Kind::Buffer(inner.clone()), place, members);
                    self.add_items(&inner.items, place, Some(entity), members);
                }
                Item::Namespace(sym::END, inner) => self.add_items(inner, place, buffer, members),
                Item::Namespace(name, inner) => {
                    let namespace = self.model.namespaces.child(place.namespace, *name);
                    members.add(*name, Member::Namespace(namespace));
                    self.add_items(inner, Place { namespace, ..place }, buffer, members);
                }
                Item::UsingNamespace(path) => self.add_using(path, place, members),
                Item::Ignored | Item::Opaque(_) => {}
            }
        }
    }

    fn add_using(&self, path: &Path, place: Place, members: &mut Members) {
        let names: Vec<Symbol> = path.segments.iter().map(|segment| segment.name).collect();
        let start = if path.rooted { Place { namespace: NamespaceId::GLOBAL, ..place } } else { place };
        let target = self.place_of_definition(&names, start, members);
        let is_namespace = !target.is_open && target.parent.is_none();
        members.is_partial |= !is_namespace || names.first().is_some_and(|first| is_builtin_namespace(first.as_str()));
        if is_namespace {
            members.usings.push(Using { used: target.namespace, user: place.namespace });
        }
    }

    /// A definition such as `Outer::name` stands inside `Outer`. `own` are the members of its declaration so far.
    fn place_of_definition(&self, owner: &[Symbol], written: Place, own: &Members) -> Place {
        let mut place = written;
        for (index, &name) in owner.iter().enumerate() {
            let viewpoint = Viewpoint::with_members(written, own);
            let found = match place.parent {
                // The members of a struct are being listed, and must not be asked for.
                Some(_) if written.parent.is_some() => return Place { is_open: true, ..written },
                Some(parent) => self.members(parent).named(name).iter().cloned().collect(),
                None if index == 0 => self.lookup_outward(name, Wanted::Type, &viewpoint).members,
                None => self.lookup_in_namespace(name, place.namespace, Wanted::Type, &viewpoint).members,
            };
            let is_definition =
                |entity: &Entity| self.model.entity(*entity).record().is_some_and(|it| it.items.is_some());
            let mut records = found.iter().filter_map(Member::entity).filter(is_definition);
            place = match (found.first(), records.next(), records.next()) {
                (Some(Member::Namespace(namespace)), ..) => Place { namespace: *namespace, ..place },
                (_, Some(record), None) => {
                    Place { environment: written.environment, ..self.model.entity(record).inside(record) }
                }
                _ => return Place { is_open: true, genericity: Genericity::Generic, ..written },
            };
        }
        place
    }

    /// The namespace in which a member of a declaration's top level is declared.
    pub(super) fn namespace_of(&self, member: &Member) -> NamespaceId {
        match member {
            Member::Entity(entity) => self.model.entity(*entity).place.namespace,
            Member::Namespace(namespace) => self.model.namespaces.parent(*namespace),
            Member::Argument(_) => NamespaceId::GLOBAL,
        }
    }
}
