//! One query per stage, keyed on the digest of that stage's narrowest input.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Db, Work};
use crate::analysis::flow::{self, InterfaceUse, Listing, Usage};
use crate::analysis::model::{BoundSlice, Parts, Scope};
use crate::base::digest::{self, Digest, Keyed};
use crate::stages::ray_limits;
use crate::stages::type_check::{self, TypeCheck};
use crate::syntax::slice::Program;

/// Takes a result from the host, or computes it and hands it over.
fn stored<T: Serialize + DeserializeOwned>(db: &dyn Db, work: Work, input: Digest, compute: impl FnOnce() -> T) -> T {
    db.host().load(work, input).and_then(|bytes| digest::decode(&bytes)).unwrap_or_else(|| {
        db.host().executions().count(work);
        let result = compute();
        if let Ok(bytes) = digest::encode(&result) {
            db.host().save(work, input, bytes);
        }
        result
    })
}

macro_rules! keys {
    ($($key:ident($input:ty))*) => {$(
        #[salsa::interned]
        pub(super) struct $key<'db> {
            pub input: Keyed<$input>,
        }
    )*};
}

keys! {
    SliceKey(Program)
    FactsKey(crate::stages::metadata::Facts)
    DeclaredKey(crate::stages::signature::Declared)
    RootSignatureKey(crate::stages::root_signature::Source)
    SubjectKey(crate::stages::validation::Subject)
    DefinitionKey(crate::stages::layout::Definition)
    LinkKey(crate::stages::linkage::Link)
    LoweringKey(crate::stages::lowering::Input)
}

macro_rules! stage {
    ($name:ident, $work:ident, $key:ident -> $output:ty, $compute:expr) => {
        #[salsa::tracked]
        pub(super) fn $name<'db>(db: &'db dyn Db, key: $key<'db>) -> Arc<$output> {
            let input = key.input(db);
            stored(db, Work::$work, input.digest, || $compute(db, input)).into()
        }
    };
}

fn in_scope<T>(run: fn(&Scope) -> T) -> impl Fn(&dyn Db, &Program) -> T {
    move |db, program| Scope::of_heads(program, db.model(), db.shared_pool(), run)
}

/// What a stage that reads function bodies says, with all else that takes the whole slice. These are worked out
/// together, so that a slice's entry is typed once and it takes one row of the cache.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Followed<T> {
    pub value: Arc<T>,
    pub code: CodeFacts,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct CodeFacts {
    pub types: TypeCheck,
    pub interface_use: InterfaceUse,
    pub subobjects: Vec<ray_limits::Declared>,
}

fn bound<'a>(db: &'a dyn Db, program: &'a Program, parts: Parts) -> BoundSlice<'a> {
    BoundSlice::new(program, parts, db.model(), db.shared_pool())
}

fn checked(db: &dyn Db, slice: &BoundSlice) -> TypeCheck {
    let types = type_check::check(slice);
    db.host().executions().add(Work::TypedDeclarations, slice.newly_typed());
    types
}

fn followed<T>(run: fn(&Scope, &Usage) -> T) -> impl Fn(&dyn Db, &Program) -> Followed<T> {
    move |db, program| {
        let slice = bound(db, program, Parts::Bodies);
        let types = checked(db, &slice);
        let scope = Scope::new(&slice);
        let usage = flow::trace(&scope, db.summaries(), Listing::needed_by(scope.options));
        let value = run(&scope, &usage).into();
        Followed {
            value,
            code: CodeFacts { types, interface_use: usage.interface, subobjects: ray_limits::subobjects(&scope) },
        }
    }
}

stage!(attributes, Attributes, SliceKey -> crate::stages::attributes::Collected, in_scope(crate::stages::attributes::collect));
stage!(parameters, Parameters, SliceKey -> Vec<crate::stages::signature::EntryParameters>, in_scope(crate::stages::signature::parameters));
stage!(types, Types, SliceKey -> TypeCheck, |db, program| checked(db, &bound(db, program, Parts::Reports)));
stage!(bindings, Bindings, SliceKey -> Followed<crate::stages::bindings::Bindings>, followed(crate::stages::bindings::bindings));
stage!(metadata, Metadata, FactsKey -> crate::stages::metadata::Analyzed, |_, facts| crate::stages::metadata::analyze(facts));
stage!(signature, Signature, DeclaredKey -> crate::stages::signature::Signature, |_, declared| crate::stages::signature::resolve(declared));
stage!(lowering, Lowering, LoweringKey -> crate::stages::lowering::Lowered, |_, input| crate::stages::lowering::lower(input));
stage!(validation, Validation, SubjectKey -> crate::stages::validation::Validated, |_, subject| crate::stages::validation::validate(subject));
stage!(root_signature, RootSignature, RootSignatureKey -> crate::stages::root_signature::Compiled, |_, source| crate::stages::root_signature::compile(source));
stage!(buffers, Buffers, SliceKey -> crate::stages::layout::Declared, in_scope(crate::stages::layout::declared));
stage!(layout, Layout, DefinitionKey -> Keyed<crate::stages::layout::Layout>, |_, definition| Keyed::new(crate::stages::layout::lay_out(definition)));
stage!(vulkan, Vulkan, SliceKey -> Followed<crate::stages::vulkan::Resources>, followed(crate::stages::vulkan::resources));
stage!(linkage, Linkage, LinkKey -> Vec<crate::stages::linkage::Mismatch>, |_, link| crate::stages::linkage::check(link));
