//! Gives each declaration of a slice its environments.
//!
//! One pass in source order is enough for most slices. Where a later declaration completes an earlier one, a second pass
//! refers to the later one as the first pass saw it, so that no environment contains itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::environment::{EnvironmentId, Heads, Key, Setting, Using};
use super::namespace::NamespaceId;
use super::resolver::Resolver;
use crate::base::digest::Digest;
use crate::base::options::Switches;
use crate::base::symbol::{Class, Symbol};
use crate::base::symbol_map::SymbolMap;
use crate::syntax::declarations::{Declaration, DeclarationId, Retention};
use crate::syntax::parse::{Item, innermost};
use crate::syntax::slice::Program;

pub(super) struct BoundDeclaration {
    pub head: EnvironmentId,
    /// The head as the first pass saw it.
    pub first_head: EnvironmentId,
    /// The head again if bodies were not asked for.
    pub whole: EnvironmentId,
}

/// Which parts of a slice are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    Heads,
    /// The bodies too, but only for their mistakes.
    Reports,
    Bodies,
}

pub(super) fn bind(program: &Program, parts: Parts, resolver: &Resolver) -> Vec<BoundDeclaration> {
    let setting = setting_of(program, resolver);
    let mut first = Binder::new(program, setting, resolver, None);
    let bound: Vec<_> = program.declarations.iter().map(|&id| first.declaration(id, parts)).collect();
    if !first.is_completed_later() {
        return bound;
    }
    let mut second = Binder::new(program, setting, resolver, Some(&first));
    let pairs = program.declarations.iter().zip(bound);
    pairs.map(|(&id, early)| BoundDeclaration { first_head: early.head, ..second.declaration(id, parts) }).collect()
}

impl Resolver<'_> {
    /// The environment of a declaration that names nothing but built-in types.
    pub(super) fn lone_environment(&self, tokens: &[Symbol]) -> EnvironmentId {
        let id = self.pool.intern_declaration(tokens);
        self.model.intern_environment(&Key { text: self.pool.declaration(id).digest, ..Key::default() }, id, true)
    }
}

fn setting_of(program: &Program, resolver: &Resolver) -> Setting {
    let options = &program.options;
    let mentions = |name| {
        let name = Symbol::new(name);
        program.declarations.iter().any(|&id| resolver.pool.declaration(id).names.mentions().contains(&name))
    };
    Setting {
        language: options.language,
        is_fxc: options.has(Switches::DXBC),
        has_16_bit_types: options.has(Switches::NATIVE_16_BIT),
        has_writable_uniforms: options.has(Switches::BACKWARDS_COMPATIBLE) || options.language == Some(2016),
        allows_bad_returns: options.has(Switches::ALLOWS_BAD_RETURNS),
        refuses_truncation: options.has(Switches::REFUSES_TRUNCATION) && !options.has(Switches::DXBC),
        is_vulkan: options.vulkan.is_some(),
        has_requirements: options.vulkan.is_some() && (mentions("ext_extension") || mentions("ext_capability")),
        ..Setting::default()
    }
}

/// The declarations of one name so far.
#[derive(Clone, Copy)]
struct Declared {
    heads: Heads,
    count: u32,
}

struct Binder<'b, 'a> {
    resolver: &'b Resolver<'a>,
    names: SymbolMap<Declared>,
    /// For each namespace, those that have a `using namespace` line for it.
    users: FxHashMap<NamespaceId, FxHashSet<NamespaceId>>,
    opened_namespaces: FxHashMap<DeclarationId, EnvironmentId>,
    open_structs: FxHashSet<Symbol>,
    /// Names that a later declaration would complete, each with its count at the time. Only the first pass has any.
    awaited: Vec<(Symbol, u32)>,
    first_pass: Option<&'b Self>,
    /// Reused for every declaration, since few keys are new.
    key: Key,
}

impl<'b, 'a> Binder<'b, 'a> {
    fn new(program: &Program, setting: Setting, resolver: &'b Resolver<'a>, first_pass: Option<&'b Self>) -> Self {
        Self {
            resolver,
            names: SymbolMap::with_capacity(4 * program.declarations.len()),
            users: FxHashMap::default(),
            opened_namespaces: FxHashMap::default(),
            open_structs: FxHashSet::default(),
            awaited: Vec::new(),
            first_pass,
            key: Key { setting, ..Key::default() },
        }
    }

    fn count(&self, name: Symbol) -> u32 {
        self.names.get(name).map_or(0, |declared| declared.count)
    }

    fn is_completed_later(&self) -> bool {
        self.awaited.iter().any(|&(name, count)| self.count(name) > count)
    }

    fn declaration(&mut self, id: DeclarationId, parts: Parts) -> BoundDeclaration {
        let declaration = self.resolver.pool.declaration(id);
        let Declaration { names, offers, .. } = declaration;
        // Opening a namespace again declares nothing.
        if names.opens_namespace
            && let Some(&head) = self.opened_namespaces.get(&id)
        {
            return BoundDeclaration { head, first_head: head, whole: head };
        }
        self.read_directives(declaration);
        self.open_structs.extend(&offers.open_structs);
        self.key.earlier.clear();
        self.key.later.clear();
        let (in_head, in_body) = names.mentions().split_at(names.head_mentions().len());
        self.add_names(in_head, declaration);
        let (head, whole);
        if offers.is_template || declaration.head_length == declaration.tokens.len() {
            self.add_names(in_body, declaration);
            head = self.intern(declaration.digest, id, true);
            whole = head;
        } else {
            head = self.intern(declaration.head_digest, id, false);
            whole = match parts {
                Parts::Heads => head,
                Parts::Reports | Parts::Bodies => {
                    self.add_names(in_body, declaration);
                    self.intern(declaration.digest, id, true)
                }
            };
        }
        self.declare(id, declaration, head);
        BoundDeclaration { head, first_head: head, whole }
    }

    fn read_directives(&mut self, declaration: &Declaration) {
        if declaration.names.retention.contains(Retention::DIRECTIVE) {
            let directives = declaration.tokens.iter().filter(|token| token.class() == Class::Directive);
            for pragma in directives.map(|directive| directive.as_str()).filter(|text| text.contains("diagnostic")) {
                let may_turn_off = |groups: &[&str]| groups.iter().any(|group| pragma.contains(group));
                self.key.setting.allows_bad_returns |= may_turn_off(&["return-type", "most", "all", "everything"]);
                self.key.setting.refuses_truncation &= !may_turn_off(&["conversion", "non-gcc", "everything"]);
            }
            self.key.setting.has_free_operators |= declaration.offers.has_free_operator;
        }
    }

    fn add_names(&mut self, mentions: &[Symbol], declaration: &Declaration) {
        for &name in mentions {
            if let Some(declared) = self.names.get(name) {
                self.key.earlier.push((name, declared.heads));
            }
        }
        if declaration.offers.is_template || !self.open_structs.is_empty() {
            for &name in mentions {
                if declaration.offers.is_template || self.open_structs.contains(&name) {
                    self.await_later(name, declaration);
                }
            }
        }
    }

    fn await_later(&mut self, name: Symbol, declaration: &Declaration) {
        let count = self.count(name) + u32::from(declaration.offers.has(name));
        let Some(first_pass) = self.first_pass else { return self.awaited.push((name, count)) };
        let Some(all) = first_pass.names.get(name).filter(|all| all.count > count) else { return };
        // A template's own words are often the names of later variables, which it cannot mean.
        let is_function = |head| {
            let declaration = self.resolver.pool.declaration(self.resolver.model.environment(head).declaration);
            matches!(innermost(&declaration.items), Some(Item::Function(_)))
        };
        if self.open_structs.contains(&name) || self.resolver.model.each_head(Some(all.heads)).any(is_function) {
            self.key.later.push((name, all.heads));
        }
    }

    fn intern(&mut self, text: Digest, id: DeclarationId, is_whole: bool) -> EnvironmentId {
        for names in [&mut self.key.earlier, &mut self.key.later] {
            // The names of the head and those of the body are each sorted already.
            names.sort_by_key(|(name, _)| *name);
            names.dedup();
        }
        self.key.text = text;
        if !self.users.is_empty() {
            self.key.usings = self.usings_in_reach();
        }
        self.resolver.model.intern_environment(&self.key, id, is_whole)
    }

    /// The lines that may make any of the key's names visible. Leaving the others out keeps keys short and stable.
    fn usings_in_reach(&self) -> Vec<Using> {
        let mut pending = Vec::new();
        for &(name, heads) in &self.key.earlier {
            for head in self.resolver.model.each_head(Some(heads)) {
                let members = self.resolver.top_level(head).named(name);
                pending.extend(members.iter().map(|member| self.resolver.namespace_of(member)));
            }
        }
        let mut seen = FxHashSet::default();
        let mut usings = Vec::new();
        while let Some(used) = pending.pop() {
            let Some(users) = self.users.get(&used).filter(|_| seen.insert(used)) else { continue };
            self.resolver.spend(users.len());
            usings.extend(users.iter().map(|&user| Using { used, user }));
            pending.extend(users);
        }
        usings.sort_unstable();
        usings
    }

    /// Makes a declaration visible to those after it.
    fn declare(&mut self, id: DeclarationId, declaration: &Declaration, head: EnvironmentId) {
        // A header without a guard may repeat `using a::b;` any number of times, which adds nothing.
        let (model, is_using) = (self.resolver.model, matches!(innermost(&declaration.items), Some(Item::Using(_))));
        let is_latest =
            |heads| model.each_head(Some(heads)).next().is_some_and(|it| model.environment(it).declaration == id);
        for &name in &declaration.offers.names {
            match self.names.get_mut(name) {
                Some(declared) if is_using && is_latest(declared.heads) => {}
                Some(declared) => {
                    declared.heads = model.extend_heads(declared.heads, head);
                    declared.count += 1;
                }
                None => self.names.insert(name, Declared { heads: Heads::One(head), count: 1 }),
            }
        }
        if declaration.names.opens_namespace {
            self.opened_namespaces.insert(id, head);
        }
        if declaration.offers.has_using_namespace {
            let members = self.resolver.top_level(head);
            self.key.setting.has_unlisted_names |= members.is_partial;
            for using in &members.usings {
                self.users.entry(using.used).or_default().insert(using.user);
            }
        }
        if let Some(pragma) = declaration.matrix_pragmas.last() {
            self.key.setting.is_row_major = Some(pragma.is_row_major);
        }
    }
}
