//! A declaration together with all that its meaning depends on.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxBuildHasher;

use super::members::Members;
use super::namespace::NamespaceId;
use super::{Model, Report};
use crate::base::digest::Digest;
use crate::base::symbol::Symbol;
use crate::syntax::declarations::DeclarationId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct EnvironmentId(u32);

/// A function has two environments. Its *head* lacks the body, and is what other declarations see, so that an edit of
/// a body types no caller again. The *whole* one has the body. For any other declaration the two are one.
pub(super) struct Environment {
    pub key: Arc<Key>,
    /// For a head, any declaration that has this head. Its body must not be read.
    pub declaration: DeclarationId,
    pub is_whole: bool,
    pub members: OnceLock<Members>,
    pub report: OnceLock<Report>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Key {
    /// Of the tokens.
    pub text: Digest,
    pub setting: Setting,
    /// The earlier declarations of each name that it mentions, sorted by name.
    pub earlier: Vec<(Symbol, Heads)>,
    /// All declarations of the names that later ones complete, sorted by name: a struct that is defined or specialized
    /// further down, or a function that a template finds through its arguments.
    pub later: Vec<(Symbol, Heads)>,
    /// The `using namespace` lines that lead to any of those, sorted.
    pub usings: Vec<Using>,
}

/// What the flags and the directives before a declaration say of the language.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Setting {
    /// None without `-HV`, when the compiler's release decides.
    pub language: Option<u32>,
    pub is_fxc: bool,
    pub has_16_bit_types: bool,
    pub has_writable_uniforms: bool,
    pub allows_bad_returns: bool,
    pub refuses_truncation: bool,
    pub is_vulkan: bool,
    /// Whether the slice has attributes that ask for Vulkan extensions or capabilities.
    pub has_requirements: bool,
    pub has_free_operators: bool,
    /// Whether a `using namespace` has brought in names that are not listed, as those of `vk` are.
    pub has_unlisted_names: bool,
    /// What `#pragma pack_matrix` has said.
    pub is_row_major: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Using {
    pub used: NamespaceId,
    /// Where the line stands.
    pub user: NamespaceId,
}

/// The heads that declare one name. Several are an interned list, so that a key's size does not grow with them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Heads {
    One(EnvironmentId),
    Several(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Link {
    earlier: Heads,
    latest: EnvironmentId,
}

const RECENT_ENVIRONMENTS: usize = 1 << 13;

/// By the hash of a key, the last environment that was asked for, counted from 1. All threads ask for the same few, and
/// the interner's locks would make them wait for each other.
pub(super) struct RecentEnvironments(Box<[AtomicU32]>);

impl Default for RecentEnvironments {
    fn default() -> Self {
        Self(std::iter::repeat_with(AtomicU32::default).take(RECENT_ENVIRONMENTS).collect())
    }
}

/// Every slice looks up each of its keys, so only the parts in which keys often differ are hashed.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let word = |&(_, heads): &(Symbol, Heads)| match heads {
            Heads::One(EnvironmentId(index)) => index,
            Heads::Several(index) => !index,
        };
        state.write_u64(self.text.short());
        self.earlier.iter().chain(&self.later).map(word).for_each(|word| state.write_u32(word));
        state.write_usize(self.usings.len());
    }
}

impl Key {
    pub fn earlier(&self, name: Symbol) -> Option<Heads> {
        find(&self.earlier, name)
    }

    pub fn later(&self, name: Symbol) -> Option<Heads> {
        find(&self.later, name)
    }
}

fn find(names: &[(Symbol, Heads)], name: Symbol) -> Option<Heads> {
    names.binary_search_by_key(&name, |(known, _)| *known).ok().map(|index| names[index].1)
}

impl Model {
    pub(super) fn environment(&self, id: EnvironmentId) -> &Environment {
        &self.environments[id.0]
    }

    pub(super) fn intern_environment(&self, key: &Key, declaration: DeclarationId, is_whole: bool) -> EnvironmentId {
        let recent = &self.recent_environments.0[FxBuildHasher.hash_one(key) as usize % RECENT_ENVIRONMENTS];
        if let Some(id) = recent.load(Ordering::Acquire).checked_sub(1).map(EnvironmentId)
            && *self.environment(id).key == *key
        {
            return id;
        }
        let index = self.environments.find(key).unwrap_or_else(|| {
            let key = Arc::new(key.clone());
            let environment = Environment {
                key: key.clone(),
                declaration,
                is_whole,
                members: OnceLock::new(),
                report: OnceLock::new(),
            };
            self.environments.insert(key, environment)
        });
        recent.store(index + 1, Ordering::Release);
        EnvironmentId(index)
    }

    pub(super) fn extend_heads(&self, earlier: Heads, latest: EnvironmentId) -> Heads {
        let link = Link { earlier, latest };
        Heads::Several(self.chains.find(&link).unwrap_or_else(|| self.chains.insert(link, link)))
    }

    /// The latest comes first.
    pub(super) fn each_head(&self, heads: Option<Heads>) -> impl Iterator<Item = EnvironmentId> {
        let mut rest = heads;
        std::iter::from_fn(move || match rest.take()? {
            Heads::One(only) => Some(only),
            Heads::Several(index) => {
                rest = Some(self.chains[index].earlier);
                Some(self.chains[index].latest)
            }
        })
    }
}
