//! An editor's two questions to the model: what a word means where it stands, and what could stand at a cursor.

use rustc_hash::FxHashMap;

use super::entity::Kind;
use super::lookup::Wanted;
use super::members::Member;
use super::namespace::NamespaceId;
use super::typer::{Lookout, Target, Typer};
use super::{BoundSlice, Entity, Named, TokenPlace, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::is_builtin;
use crate::syntax::parse::{Item, Variable};
use crate::syntax::preprocess::Category;

/// One place of a word in a permutation's code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NameUse<At> {
    pub at: At,
    /// There are several for a function with a prototype, or whose overload is not sure, and none if Kiln cannot tell.
    pub meanings: Vec<Named<At>>,
}

/// What could stand at a cursor.
pub struct Candidates<At> {
    pub names: Vec<Named<At>>,
    /// The structs whose members are among them. Other permutations may give these more.
    pub owners: Vec<At>,
    /// The namespaces likewise, each by its path. The global one has the empty path.
    pub namespaces: Vec<String>,
}

impl<At> Candidates<At> {
    /// The meanings of a name that hide its others, as a local does a global.
    pub fn nearest(mut self, name: Symbol) -> Vec<Named<At>> {
        self.names.retain(|named| named.name == name);
        let nearest = self.names.iter().map(|named| named.category).min();
        self.names.retain(|named| Some(named.category) == nearest);
        if self.names.is_empty() && !self.namespaces.is_empty() && is_builtin(name) {
            Named::builtin(name)
        } else {
            self.names
        }
    }
}

impl BoundSlice<'_> {
    /// Each place of the word in the declaration with this index, among the tokens that are wanted.
    pub fn uses_in(
        &self,
        declaration: usize,
        word: Symbol,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Vec<NameUse<TokenPlace>> {
        let syntax = self.resolver.pool.declaration(self.program.declarations[declaration]);
        let mut notes: Vec<(u32, Vec<Target>)> = Vec::new();
        self.note_namespaces(&syntax.tokens, &syntax.items, &mut notes);
        for entity in self.entities_of(declaration) {
            self.note_own_names(entity, &syntax.tokens, &mut notes);
            notes.extend(Typer::new(&self.resolver, entity).own_notes(word).places);
        }
        let first_notes: FxHashMap<u32, Vec<Target>> = notes.into_iter().rev().collect();
        let places = (0..).zip(syntax.tokens.iter()).filter(|&(index, token)| *token == word && is_wanted(index));
        let name_use = |(token, _)| {
            let targets = first_notes.get(&token).map_or(&[][..], Vec::as_slice);
            let mut meanings: Vec<_> = targets.iter().flat_map(|it| self.describe(it, word, declaration)).collect();
            for definition in targets.iter().filter_map(|target| self.definition_apart(target)) {
                let named = self.describe_entity(definition);
                meanings.extend(meanings.iter().all(|known| known.at != named.at).then_some(named));
            }
            // The typer passes over the name of an attribute, such as `unroll`.
            let before = syntax.tokens[..token as usize].iter().rev().take(2).copied();
            if meanings.is_empty() && is_attribute(&Vec::from_iter(before)) {
                meanings.push(Named::new(word, Category::Keyword, word.to_string()));
            }
            NameUse { at: TokenPlace { declaration, token }, meanings }
        };
        places.map(name_use).collect()
    }

    fn definition_apart(&self, target: &Target) -> Option<Entity> {
        let Target::Entity(entity) = target else { return None };
        self.definition_of(*entity)
    }

    /// All that a declaration holds, with the members of its structs and enums.
    fn entities_of(&self, declaration: usize) -> Vec<Entity> {
        let mut entities = self.resolver.top_level(self.declarations[declaration].whole).all.clone();
        let mut next = 0;
        while let Some(&entity) = entities.get(next) {
            entities.extend(&self.resolver.members(entity).all);
            next += 1;
        }
        entities
    }

    /// Each declaration starts with its own copy of the openings of its namespaces.
    fn note_namespaces(&self, tokens: &[Symbol], mut items: &[Item], notes: &mut Vec<(u32, Vec<Target>)>) {
        let (namespaces, mut here, mut next) = (&self.resolver.model.namespaces, NamespaceId::GLOBAL, 0);
        while let [Item::Namespace(name, inner)] = items {
            if let Some(distance) = tokens[next..].iter().position(|token| token == name) {
                here = namespaces.child(here, *name);
                next += distance + 1;
                notes.push((next as u32 - 1, vec![Target::Namespace(here)]));
            }
            items = inner;
        }
        if let [Item::UsingNamespace(path)] = items {
            let mut around =
                std::iter::successors(Some(here), |&it| (it != NamespaceId::GLOBAL).then(|| namespaces.parent(it)));
            let is_declared =
                |&namespace: &NamespaceId| self.top_level_members().any(|it| *it == Member::Namespace(namespace));
            let inside =
                |outer| path.segments.iter().fold(outer, |outer, segment| namespaces.child(outer, segment.name));
            let mut used = around.find_map(|outer| Some(inside(outer)).filter(is_declared));
            for segment in path.segments.iter().rev() {
                notes.extend(used.map(|used| (segment.at, vec![Target::Namespace(used)])));
                used = used.map(|used| namespaces.parent(used));
            }
        }
    }

    /// The words of an entity's head that the typer does not look up: its name, its qualifiers and its semantics.
    fn note_own_names(&self, entity: Entity, tokens: &[Symbol], notes: &mut Vec<(u32, Vec<Target>)>) {
        let (model, data) = (self.resolver.model, self.resolver.model.entity(entity));
        if matches!(data.kind, Kind::Using(_)) {
            return;
        }
        let mut at = data.kind.at();
        let mut own = vec![Target::Entity(entity)];
        // A definition outside its struct belongs with the declaration inside.
        if let Some(owner) = data.place.parent.filter(|&owner| self.position(owner) != self.position(entity)) {
            let declared = self.resolver.lookup_member(data.kind.name(), Wanted::Anything, owner);
            let is_same =
                |&it: &Entity| self.definition_of(it).is_some_and(|it| self.place_of(it) == self.place_of(entity));
            own.extend(declared.entities().filter(is_same).map(Target::Entity));
        }
        // The token of an operator is its keyword.
        notes.extend((tokens.get(at as usize) != Some(&sym::OPERATOR)).then_some((at, own)));
        let (mut owner, mut namespace) = (data.place.parent, data.place.namespace);
        while let [.., qualifier, sym::SCOPE] = tokens[..at as usize]
            && qualifier.is_identifier()
            && !data.place.is_open
        {
            at -= 2;
            notes.push((at, vec![owner.map_or(Target::Namespace(namespace), Target::Entity)]));
            match owner {
                Some(record) => owner = model.entity(record).place.parent,
                None => namespace = model.namespaces.parent(namespace),
            }
        }
        let variables: Vec<&Variable> = match &data.kind {
            Kind::Variable(variable, _) => vec![variable],
            Kind::Function(function) => function.parameters.iter().chain([&function.result]).collect(),
            _ => Vec::new(),
        };
        let semantics = variables.iter().filter_map(|variable| variable.semantic());
        notes.extend(semantics.map(|(_, at)| (at, vec![Target::Builtin(None)])));
        for (index, parameter) in data.kind.template_parameters().iter().enumerate() {
            let first = tokens.iter().position(|token| *token == parameter.name).unwrap_or(index) as u32;
            let target = Target::Local { at: first, category: Category::Alias, ty: Type::Unknown, id: None };
            notes.push((first, vec![target]));
        }
    }

    fn top_level_members(&self) -> impl Iterator<Item = &Member> {
        self.declarations.iter().flat_map(|declaration| self.resolver.top_level(declaration.head).every())
    }

    /// For a slice whose last declaration has [`sym::CURSOR`]. None if that is in code that was not understood.
    pub fn candidates(&self, is_wanted: impl Fn(Symbol) -> bool) -> Option<Candidates<TokenPlace>> {
        let last = self.declarations.len().checked_sub(1)?;
        let lookout_in = |entity| Typer::new(&self.resolver, entity).own_notes(sym::CURSOR).lookout;
        let lookout = self.entities_of(last).into_iter().rev().find_map(lookout_in)?;
        let model = self.resolver.model;
        let (mut names, mut owners, mut namespaces) = (Vec::new(), Vec::new(), Vec::new());
        match lookout {
            Lookout::Value(Type::Record(record)) => owners.push(record.entity),
            Lookout::Value(builtin) => names = Named::builtin_members(&builtin),
            Lookout::Owner(owner) => owners.push(owner),
            Lookout::Namespace(namespace) => namespaces.push(namespace),
            Lookout::Bare { locals, context, used } => {
                names.extend(locals.iter().flat_map(|local| self.describe(local, sym::END, last)));
                let place = model.entity(context).place;
                owners.extend(std::iter::successors(place.parent, |&owner| model.entity(owner).place.parent));
                namespaces = self.namespaces_in_view(place.namespace, used);
            }
        }
        let mut next = 0;
        while let Some(&owner) = owners.get(next) {
            owners.extend(self.resolver.bases_of(owner).into_iter().flatten().map(|base| base.entity));
            next += 1;
        }
        let of_owners = owners.iter().flat_map(|&owner| self.resolver.members(owner).every());
        let is_in_view = |member: &&Member| namespaces.contains(&self.resolver.namespace_of(member));
        let outside_structs = |member: &&Member| {
            member.entity().is_none_or(|it| {
                model.entity(it).place.parent.is_none_or(|owner| model.entity(owner).record().is_none())
            })
        };
        let of_namespaces = self.top_level_members().take_while(|_| !namespaces.is_empty());
        for member in of_owners.chain(of_namespaces.filter(is_in_view).filter(outside_structs)) {
            match *member {
                Member::Entity(entity) if is_wanted(model.entity(entity).kind.name()) => {
                    names.push(self.describe_entity(entity));
                }
                Member::Namespace(namespace) => names.push(self.describe_namespace(namespace)),
                _ => {}
            }
        }
        let is_written = |name: &str| !name.contains(' ') && !name.starts_with("__kiln_");
        names.retain(|named| named.name.is_identifier() && is_written(named.name.as_str()) && is_wanted(named.name));
        Some(Candidates {
            names,
            owners: owners.iter().filter_map(|&owner| self.place_of(owner)).collect(),
            namespaces: namespaces.iter().map(|&namespace| self.describe_namespace(namespace).identity).collect(),
        })
    }

    /// Those whose members need no qualifier in `here`. `used` are those that the function itself has used.
    fn namespaces_in_view(&self, here: NamespaceId, mut used: Vec<NamespaceId>) -> Vec<NamespaceId> {
        let namespaces = &self.resolver.model.namespaces;
        let lines = self.declarations.iter().flat_map(|declaration| &self.resolver.top_level(declaration.head).usings);
        used.extend(lines.filter(|using| namespaces.encloses(using.user, here)).map(|using| using.used));
        used.extend(std::iter::successors(Some(here), |&it| {
            (it != NamespaceId::GLOBAL).then(|| namespaces.parent(it))
        }));
        used
    }
}

/// `before` has the two tokens before a word, the nearer first.
fn is_attribute(before: &[Symbol]) -> bool {
    use sym::*;
    matches!(
        before,
        [OPEN_BRACKET] | [OPEN_BRACKET, OPEN_BRACKET | OPEN_BRACE | CLOSE_BRACE | SEMICOLON | ELSE] | [SCOPE, VK]
    )
}
