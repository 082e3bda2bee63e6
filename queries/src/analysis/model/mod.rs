//! The typed model: what each declaration means, worked out once for all the slices that share it.
//!
//! [`bind`] gives each declaration of a slice an *environment*: its tokens, and the heads of the earlier declarations that
//! its names lead to. Environments are interned, and all else is cached in them or in their *entities*. Lookup sees
//! nothing but an environment, so a cached answer holds wherever that environment comes up again.
//!
//! What cannot be told has the type `Unknown`, which draws no finding.

mod bind;
mod bit_fields;
mod body;
mod constant;
mod conversion;
mod entity;
mod environment;
#[cfg(test)]
pub(super) mod fixture;
mod fold;
mod link;
mod lookup;
mod members;
mod miss;
mod named;
mod namespace;
mod report;
mod resolver;
mod scope;
mod slice;
mod swizzle;
#[cfg(test)]
mod tests;
mod typer;
mod types;
mod uses;

use std::sync::Arc;

pub use bind::Parts;
pub use bit_fields::BitFieldPacker;
pub use body::{Body, Call, Condition, ExpressionId, List, Local, LocalId, Loop, Node, Requirement, Statement};
pub use constant::{Constant, ConstantBits};
use dashmap::DashMap;
pub use entity::{Argument, Entity, Parameter, Signature};
pub use miss::{Miss, MissKind};
pub use named::{Home, Named, TokenPlace};
pub use report::{BindlessRead, Report};
use rustc_hash::FxBuildHasher;
pub use scope::{Bound, Global, Scope};
pub use slice::BoundSlice;
pub use swizzle::Swizzle;
pub use types::{Detail, Field, Object, RecordType, Type};
pub use uses::{Candidates, NameUse};

use crate::base::interner::Interner;
pub use crate::syntax::builtins::{ObjectKind, Scalar, Shape};

/// Append-only and addressed by content, as the pool is, so that nothing in it can go stale.
#[derive(Default)]
pub struct Model {
    environments: Interner<Arc<environment::Key>, environment::Environment>,
    recent_environments: environment::RecentEnvironments,
    clean_statements: typer::CleanStatements,
    chains: Interner<environment::Link, environment::Link>,
    namespaces: namespace::Namespaces,
    entities: boxcar::Vec<entity::EntityData>,
    /// By the template, its struct and its arguments.
    instances: DashMap<(Entity, Option<Entity>, Vec<Argument>), Entity, FxBuildHasher>,
}
