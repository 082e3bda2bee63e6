//! Name lookup. It starts from the few declarations that have the name, and asks which of them are visible.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Entity;
use super::entity::{Genericity, Kind, Place};
use super::members::{Member, Members};
use super::namespace::NamespaceId;
use super::resolver::Resolver;
use crate::base::symbol::Symbol;

/// Looking at this many declarations of a name takes about as long as one step of resolving.
const HEADS_PER_STEP: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Anything,
    /// A type or a namespace. Variables and functions of the same name do not hide it.
    Type,
    /// As `Type`, but inside a struct template its own name means the template, and not the instance.
    Template,
    Function,
}

#[derive(Clone, Default)]
pub(super) struct Found {
    /// In source order.
    pub members: SmallVec<[Member; 2]>,
    /// Functions of this name that only the types of a call's arguments can lead to.
    pub hidden: Vec<Entity>,
    /// Whether code that was not understood may declare the name too.
    pub is_partial: bool,
    /// Whether a nearer scope may have the name unseen.
    pub may_be_hidden: bool,
}

/// The place that a name is looked up from, as far as namespaces go.
pub(super) struct Viewpoint<'v> {
    place: Place,
    own: &'v Members,
    /// The namespaces that `using namespace` lines inside a function have named.
    local_usings: Option<&'v FxHashSet<NamespaceId>>,
}

impl<'v> Viewpoint<'v> {
    /// `own` are the members of the place's own declaration.
    pub fn with_members(place: Place, own: &'v Members) -> Self {
        Self { place, own, local_usings: None }
    }

    pub fn and_usings(self, usings: &'v FxHashSet<NamespaceId>) -> Self {
        Self { local_usings: (!usings.is_empty()).then_some(usings), ..self }
    }
}

impl Found {
    pub fn unsure() -> Self {
        Self { is_partial: true, may_be_hidden: true, ..Self::default() }
    }

    fn of(member: Member) -> Self {
        Self { members: smallvec![member], ..Self::default() }
    }

    pub fn entities(&self) -> impl DoubleEndedIterator<Item = Entity> {
        self.members.iter().filter_map(Member::entity)
    }

    /// Whether an empty result means that there is no such name.
    pub fn is_complete(&self) -> bool {
        !self.is_partial && !self.may_be_hidden
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn viewpoint(&self, context: Entity) -> Viewpoint<'a> {
        let place = self.model.entity(context).place;
        Viewpoint::with_members(place, self.top_level(place.environment))
    }

    /// All that an unqualified name means in the innermost scope that has it.
    pub(super) fn lookup(&self, name: Symbol, wanted: Wanted, context: Entity, viewpoint: &Viewpoint) -> Found {
        let mut may_be_hidden = false;
        let mut next = Some(context);
        while let Some(entity) = next {
            let data = self.model.entity(entity);
            if let Some((_, argument)) = data.arguments.iter().find(|(parameter, _)| *parameter == name) {
                return Found::of(Member::Argument(argument.clone()));
            }
            // A struct is the context of nothing but its bases, which do not see its members.
            if entity != context && matches!(data.kind, Kind::Record(_) | Kind::Enum(_)) {
                let found = self.lookup_member(name, wanted, entity);
                if !found.members.is_empty() {
                    return Found { may_be_hidden, ..found };
                }
                may_be_hidden |= !found.is_complete();
            }
            may_be_hidden |= data.place.is_open;
            next = data.place.parent;
        }
        Found { may_be_hidden, ..self.lookup_outward(name, wanted, viewpoint) }
    }

    /// Looks in a struct and its bases, or in an enum.
    pub(super) fn lookup_member(&self, name: Symbol, wanted: Wanted, owner: Entity) -> Found {
        let members = self.members(owner);
        let mut found = Found { is_partial: members.is_partial, ..Found::default() };
        for member in members.named(name) {
            self.add_if_wanted(member, wanted, &mut found);
        }
        let Some(record) = self.model.entity(owner).record().filter(|_| found.members.is_empty()) else { return found };
        if record.name == name && matches!(wanted, Wanted::Anything | Wanted::Type) {
            return Found::of(Member::Entity(owner));
        }
        if record.bases.is_empty() {
            return found;
        }
        let Some(bases) = self.spend(1).and_then(|()| self.bases_of(owner)) else { return Found::unsure() };
        for base in bases {
            let inherited = self.lookup_member(name, wanted, base.entity);
            found.is_partial |= !inherited.is_complete() || base.is_generic;
            found.members.extend(inherited.members);
        }
        found
    }

    /// Looks in the viewpoint's namespace, and then in those around it.
    pub(super) fn lookup_outward(&self, name: Symbol, wanted: Wanted, viewpoint: &Viewpoint) -> Found {
        let mut found = self.nearest(name, wanted, viewpoint, |home| self.level_of(home, viewpoint));
        let key = &self.model.environment(viewpoint.place.environment).key;
        if viewpoint.place.genericity != Genericity::Plain && !key.later.is_empty() {
            let later = self.declared_later(name, viewpoint.place);
            found.hidden.extend(later.into_iter().filter(|&entity| self.model.entity(entity).function().is_some()));
        }
        found
    }

    /// Looks in one namespace, and if that lacks the name, in those that it uses.
    pub(super) fn lookup_in_namespace(
        &self,
        name: Symbol,
        namespace: NamespaceId,
        wanted: Wanted,
        viewpoint: &Viewpoint,
    ) -> Found {
        let level = |home| match home == namespace {
            true => Some(1),
            false => self.users_of(home, viewpoint).contains(&namespace).then_some(0),
        };
        Found { hidden: Vec::new(), ..self.nearest(name, wanted, viewpoint, level) }
    }

    /// The declarations of a name whose namespaces have the highest `level`. One that has none is not visible.
    fn nearest(
        &self,
        name: Symbol,
        wanted: Wanted,
        viewpoint: &Viewpoint,
        level: impl Fn(NamespaceId) -> Option<u32>,
    ) -> Found {
        let mut found = Found::default();
        let mut candidates: SmallVec<[(&Member, Option<u32>); 4]> = SmallVec::new();
        for member in self.declarations_of(name, viewpoint, &mut found.is_partial) {
            if self.may_be_wanted(member, wanted) {
                candidates.push((member, level(self.namespace_of(member))));
            }
        }
        let highest = candidates.iter().filter_map(|(_, level)| *level).max();
        let is_fxc = self.model.environment(viewpoint.place.environment).key.setting.is_fxc;
        for (member, level) in candidates {
            let kind = member.entity().map(|entity| &self.model.entity(entity).kind);
            match kind {
                _ if level.is_some() && level == highest => self.add_if_wanted(member, wanted, &mut found),
                Some(Kind::Function(_)) => found.hidden.extend(member.entity()),
                // DXC puts the members of a cbuffer into the global namespace, wherever the cbuffer stands.
                Some(Kind::Variable(_, Some(_))) if highest.is_none() && !is_fxc => found.members.push(member.clone()),
                _ => {}
            }
        }
        found
    }

    /// Every declaration of a name outside structs, in source order and in any namespace.
    pub(super) fn declarations_of<'v>(
        &self,
        name: Symbol,
        viewpoint: &Viewpoint<'v>,
        is_partial: &mut bool,
    ) -> SmallVec<[&'v Member; 4]>
    where
        'a: 'v,
    {
        let mut all: SmallVec<[&Member; 4]> = viewpoint.own.named(name).iter().rev().collect();
        let environment = self.model.environment(viewpoint.place.environment);
        *is_partial |= all.is_empty() && self.pool.declaration(environment.declaration).offers.has(name);
        for head in self.model.each_head(environment.key.earlier(name)) {
            let named = self.top_level(head).named(name);
            *is_partial |= named.is_empty();
            all.extend(named.iter().rev());
        }
        self.spend(all.len() / HEADS_PER_STEP);
        // A definition outside its struct is found through the struct.
        all.retain(|member| member.entity().is_none_or(|entity| !self.is_inside_record(entity)));
        all.reverse();
        all
    }

    fn is_inside_record(&self, entity: Entity) -> bool {
        self.model.entity(entity).place.parent.is_some_and(|parent| self.model.entity(parent).record().is_some())
    }

    /// The entities of this name that stand after a place and may complete what it sees.
    pub(super) fn declared_later(&self, name: Symbol, place: Place) -> Vec<Entity> {
        let key = &self.model.environment(place.environment).key;
        let Some(all) = key.later(name) else { return Vec::new() };
        let is_own = self.pool.declaration(self.model.environment(place.environment).declaration).offers.has(name);
        let heads: Vec<_> = self.model.each_head(Some(all)).collect();
        self.spend(heads.len() / HEADS_PER_STEP);
        let count = heads.len().saturating_sub(self.model.each_head(key.earlier(name)).count() + usize::from(is_own));
        heads[..count]
            .iter()
            .rev()
            .flat_map(|&head| self.top_level(head).named(name))
            .filter_map(Member::entity)
            .collect()
    }

    /// The depth of the namespace in which the names of `home` count as declared, seen from a viewpoint. For a namespace
    /// that is used, that is the nearest one around both it and the `using` line.
    fn level_of(&self, home: NamespaceId, viewpoint: &Viewpoint) -> Option<u32> {
        let (namespaces, here) = (&self.model.namespaces, viewpoint.place.namespace);
        if namespaces.encloses(home, here) {
            return Some(namespaces.depth(home));
        }
        let level = |user| {
            let line = match viewpoint.local_usings {
                Some(local) if local.contains(&user) => here,
                _ if namespaces.encloses(user, here) => user,
                _ => return None,
            };
            Some(namespaces.depth(namespaces.around_both(line, home)))
        };
        self.users_of(home, viewpoint).into_iter().filter_map(level).max()
    }

    /// A namespace, and all that use it directly or through others.
    fn users_of(&self, namespace: NamespaceId, viewpoint: &Viewpoint) -> SmallVec<[NamespaceId; 4]> {
        let usings = &self.model.environment(viewpoint.place.environment).key.usings;
        let mut users: SmallVec<[NamespaceId; 4]> = smallvec![namespace];
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(&used) = users.get(next) {
            let lines = &usings[usings.partition_point(|using| using.used < used)..];
            let direct = lines.iter().take_while(|using| using.used == used).map(|using| using.user);
            users.extend(direct.filter(|&user| seen.insert(user)));
            next += 1;
        }
        self.spend(users.len() / HEADS_PER_STEP);
        users
    }

    fn may_be_wanted(&self, member: &Member, wanted: Wanted) -> bool {
        let Some(entity) = member.entity() else { return wanted != Wanted::Function };
        match (&self.model.entity(entity).kind, wanted) {
            (Kind::Using(_), _) | (_, Wanted::Anything) => true,
            (kind, Wanted::Type | Wanted::Template) => kind.is_type(),
            (kind, Wanted::Function) => matches!(kind, Kind::Function(_)),
        }
    }

    /// A `using` declaration adds what it names.
    fn add_if_wanted(&self, member: &Member, wanted: Wanted, found: &mut Found) {
        let using = member.entity().filter(|&entity| matches!(self.model.entity(entity).kind, Kind::Using(_)));
        let Some(using) = using else {
            found.members.extend(self.may_be_wanted(member, wanted).then(|| member.clone()));
            return;
        };
        let target = self.target_of(using);
        found.is_partial |= target.is_none_or(|target| !target.is_complete() || target.members.is_empty());
        for member in target.iter().flat_map(|target| &target.members) {
            if self.may_be_wanted(member, wanted) && !found.members.contains(member) {
                found.members.push(member.clone());
            }
        }
    }
}
