//! One query per stage, keyed on the digest of that stage's narrowest input.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, Work};
use crate::digest::{self, Digest, Keyed};
use crate::semantic::Scope;
use crate::slice::Program;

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
    FactsKey(crate::metadata::Facts)
    DeclaredKey(crate::signature::Declared)
    RootSignatureKey(crate::root_signature::Source)
    SubjectKey(crate::validation::Subject)
    LoweringKey(crate::lowering::Request)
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
    move |db, program| Scope::with(program, db.shared_pool(), run)
}

stage!(attributes, Attributes, SliceKey -> crate::attributes::Collected, in_scope(crate::attributes::collect));
stage!(parameters, Parameters, SliceKey -> Vec<crate::signature::EntryParameters>, in_scope(crate::signature::parameters));
stage!(bindings, Bindings, SliceKey -> crate::bindings::Bindings, in_scope(crate::bindings::bindings));
stage!(metadata, Metadata, FactsKey -> crate::metadata::Analyzed, |_, facts| crate::metadata::analyze(facts));
stage!(signature, Signature, DeclaredKey -> crate::signature::Signature, |_, declared| crate::signature::resolve(declared));
stage!(lowering, Lowering, LoweringKey -> crate::lowering::Lowered, |_, request| crate::lowering::lower(request));
stage!(validation, Validation, SubjectKey -> crate::validation::Validated, |_, subject| crate::validation::validate(subject));
stage!(root_signature, RootSignature, RootSignatureKey -> crate::root_signature::Compiled, |_, source| crate::root_signature::compile(source));
stage!(vulkan, Vulkan, SliceKey -> crate::vulkan::Resources, in_scope(crate::vulkan::resources));
