//! Signatures, bindings and requirements: each distinct one once, with the permutations that have it.

use std::cmp::Reverse;

use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;
use kiln_queries::base::options::{Options, RegisterClass, Stage};
use kiln_queries::database::Analysis;
use kiln_queries::stages::root_signature::RootSignature;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cut;
use super::scope::Scope;
use crate::base::Context;
use crate::base::error::Result;
use crate::base::memo::Memo;
use crate::base::progress::Phase;
use crate::base::records;
use crate::base::threads::Analyzer;
use crate::build::reflection;
use crate::world::{AnalyzedShader, GroupId};

/// Slices whose facts are held at once, before the repeated ones are dropped.
const BATCH: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Kind {
    Input,
    Output,
    PatchConstant,
    Binding,
    RootSignature,
    Requirement,
}

/// The report's list of one kind of fact.
struct List {
    kind: Kind,
    /// For a signature, also its field in the reflection.
    field: &'static str,
    most: usize,
}

const INPUTS: List = List { kind: Kind::Input, field: "inputs", most: 12 };
const OUTPUTS: List = List { kind: Kind::Output, field: "outputs", most: 12 };
const PATCH_CONSTANTS: List = List { kind: Kind::PatchConstant, field: "patch_constants", most: 12 };
const LISTS: [List; 6] = [
    INPUTS,
    OUTPUTS,
    PATCH_CONSTANTS,
    List { kind: Kind::Binding, field: "bindings", most: 96 },
    List { kind: Kind::RootSignature, field: "root_signatures", most: 8 },
    List { kind: Kind::Requirement, field: "requirements", most: 48 },
];

/// The text is a JSON object.
type Fact = (Kind, String);

#[derive(Default, Serialize, Deserialize)]
struct Facts {
    distinct: IndexSet<Fact>,
    by_slice: Vec<Vec<u32>>,
}

impl Memo for Facts {
    const KIND: records::Kind = records::Kind::ReportFacts;
    /// The shader's output name.
    type Key = str;
}

pub(super) fn describe(scope: &mut Scope, context: &Context) -> Result<Vec<(&'static str, Value)>> {
    let column = &scope.analyzed.groups.columns.slice;
    let mut slices = vec![Vec::new(); column.distinct().len()];
    scope.groups.iter().for_each(|&group| slices[column.value_id(group).index()].push(group));
    let digest = |groups: &[GroupId]| Some(column[*groups.first()?]?.digest);
    let mut slices: Vec<_> = slices.into_iter().filter_map(|groups| Some((digest(&groups)?, groups))).collect();
    slices.sort_unstable_by_key(|slice| slice.0);
    let facts = gather(scope.analyzed, &slices, context)?;
    let mut holders = vec![Vec::new(); facts.distinct.len()];
    for (own, (_, groups)) in facts.by_slice.iter().zip(&slices) {
        own.iter().for_each(|&fact| holders[fact as usize].extend(groups));
    }
    let list = |List { kind, field, most }: List| {
        let mut found: Vec<_> = facts.distinct.iter().zip(&holders).filter(|(fact, _)| fact.0 == kind).collect();
        found.sort_by_cached_key(|(fact, groups)| {
            let set = scope.set_of(groups);
            (Reverse(scope.sets.count(set)), &fact.1)
        });
        let describe = |(fact, groups): (&Fact, &Vec<GroupId>)| {
            scope.with_condition(serde_json::from_str(&fact.1).unwrap_or_default(), groups)
        };
        (field, cut(found.into_iter(), most, describe))
    };
    Ok(LISTS.map(list).into())
}

/// The world keeps none of this, so that a check does not pay for it. One group of each slice is analyzed again.
fn gather(analyzed: &AnalyzedShader, slices: &[(Digest, Vec<GroupId>)], context: &Context) -> Result<Facts> {
    let key = analyzed.shader.output_name("");
    let digests: Vec<Digest> = slices.iter().map(|slice| slice.0).collect();
    let inputs = Digest::of(&(analyzed.job.options.digest, digests));
    if let Some(stored) = Facts::recall(context.cache(), &key, inputs, |_, _| true) {
        return Ok(stored);
    }
    let mut facts = Facts::default();
    for batch in slices.chunks(BATCH) {
        let (done, total) = (facts.by_slice.len() as u64, slices.len() as u64);
        context.report(Phase::Analyzing, done, total);
        for own in context.threads.analyze(batch, |analyzer, (_, groups)| of_group(analyzer, analyzed, groups[0]))? {
            let own: IndexSet<u32> = own.into_iter().map(|fact| facts.distinct.insert_full(fact).0 as u32).collect();
            facts.by_slice.push(own.into_iter().collect());
        }
    }
    facts.remember(context.cache(), &key, inputs, &[]);
    Ok(facts)
}

fn of_group(analyzer: &Analyzer, analyzed: &AnalyzedShader, group: GroupId) -> Vec<Fact> {
    let Some(slice) = analyzed.permutation(analyzer, analyzed.representative(group)).slice() else {
        return Vec::new();
    };
    let analysis = analyzer.database.analyze_with_flow(slice);
    let reflected = reflection::describe(&analysis, slice, &analyzer.database, None);
    let mut facts = Vec::new();
    for entry in [&reflected].into_iter().chain(items(&reflected["entries"])) {
        for List { kind, field, .. } in [INPUTS, OUTPUTS, PATCH_CONSTANTS] {
            if !items(&entry[field]).is_empty() {
                facts.push((kind, json!({ "entry": entry["entry"], "elements": entry[field] })));
            }
        }
    }
    let vulkan = &reflected["vulkan"];
    for List { kind, field, .. } in [INPUTS, OUTPUTS] {
        if !items(&vulkan[field]).is_empty() {
            facts.push((kind, json!({ "entry": reflected["entry"], "variables": vulkan[field] })));
        }
    }
    facts.extend(items(&vulkan["descriptors"]).iter().map(|descriptor| (Kind::Binding, descriptor.clone())));
    let resources = items(&reflected["resources"]).iter();
    facts.extend(resources.map(|resource| (Kind::Binding, binding(resource, &analysis, &slice.options))));
    let attached = analysis.interface.root_signature.iter();
    facts.extend(attached.map(|attached| (Kind::RootSignature, json!({ "text": attached.text.value }))));
    let requirements = analysis.vulkan.iter().flat_map(|vulkan| &vulkan.requirements).flatten();
    facts.extend(requirements.map(|it| (Kind::Requirement, json!({ "need": it.need.to_string(), "chain": it.chain }))));
    facts.into_iter().map(|(kind, fact)| (kind, fact.to_string())).collect()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A reflected resource, with `root` added.
fn binding(resource: &Value, analysis: &Analysis, options: &Options) -> Value {
    let signature = analysis.interface.root_signature.as_ref().and_then(|it| it.compiled.signature.as_ref());
    let root = signature.zip(options.profile.stage()).and_then(|(signature, stage)| root(resource, signature, stage));
    let mut resource = resource.clone();
    resource["root"] = root.unwrap_or_default();
    resource
}

/// None if the resource has no register yet.
fn root(resource: &Value, signature: &RootSignature, stage: Stage) -> Option<Value> {
    let class = RegisterClass::deserialize(&resource["class"]).ok()?;
    let (space, first) = (resource["space"].as_u64()?, resource["register"].as_u64()?);
    // Of an unbounded array, only the start need be bound.
    let last = first + resource["count"].as_u64().unwrap_or(1).saturating_sub(1);
    let covering = signature.items().filter(|item| {
        (item.class, u64::from(item.space)) == (class, space)
            && u64::from(item.registers.0) <= first
            && last <= u64::from(item.registers.1)
    });
    let is_visible = |only: Option<Stage>| only.is_none_or(|only| only == stage);
    let item = covering.min_by_key(|item| !is_visible(item.visibility));
    let status = match item {
        _ if signature.denial(stage).is_some() => "denied",
        None => "unbound",
        Some(item) if is_visible(item.visibility) => "bound",
        Some(_) => "hidden",
    };
    let by = item.map(|item| {
        json!({
            "first": item.registers.0,
            "last": (item.registers.1 != u32::MAX).then_some(item.registers.1),
            "is_root_descriptor": item.is_root_descriptor,
            "visibility": item.visibility,
        })
    });
    Some(json!({ "status": status, "by": by }))
}
