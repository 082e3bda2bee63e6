//! The signatures of intrinsic functions and of the methods of built-in objects, read from two text tables.
//!
//! A parameter is a [`Pattern`]. Before it, `?` says that the call may end here, `out:` that the argument is written, and
//! `ref:` that it is read and written.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Scalar, Shape};
use crate::base::symbol::Symbol;

#[derive(Debug)]
pub struct Builtin {
    pub behavior: Behavior,
    pub family: Family,
    pub result: Pattern,
    pub parameters: Vec<BuiltinParameter>,
    /// For a method, the objects that have it.
    objects: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltinParameter {
    pub pattern: Pattern,
    pub is_optional: bool,
    pub is_written: bool,
}

/// What a result is made of, as far as slicing and the flow analysis care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    /// `each`: a component comes from the same component of the arguments.
    PerComponent,
    /// `sum`: one scalar, which no single component can decide.
    Sum,
    /// `mix`: a component comes from several of each argument.
    Mix,
    /// `pure`: some of the arguments may not matter.
    Pure,
    /// `writes`: it writes all but its first argument, and does nothing else.
    WritesArguments,
    /// `effect`: it may do more than compute.
    Effect,
}

/// The scalar types that `S`, `V`, `M` and `T` stand for in one signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Any,
    /// All but `bool`.
    Number,
    /// Floats of at most 32 bits. Other types are converted.
    Real,
    /// All floats. Other types are converted.
    Float,
    /// Other types are converted.
    Integer,
    /// This one and those below take no other type.
    Unsigned,
    Double,
    Bits16,
    Bits32,
    /// Integers of 32 or 64 bits.
    Atomic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Numbers of a fixed scalar type, or with None of the signature's [`Family`].
    Numbers(Option<Scalar>, Extent),
    /// What the object holds.
    Element,
    /// Four of the scalars that the object holds.
    Element4,
    /// The method's template argument.
    Given,
    Sampler,
    ComparisonSampler,
    AnySampler,
    Object,
    Struct,
    Void,
    /// Any one argument, or a result whose type is not modelled.
    Unknown,
    /// `...`: any number of arguments.
    Rest,
    /// One `out` number for each dimension of the texture.
    Sizes,
}

/// How many numbers a [`Pattern::Numbers`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// As in `float3`, `S` or `S3`.
    Fixed(Shape),
    /// `T`: any shape, the same for all that share it.
    Shared,
    /// `V`: as `T`, but no matrix.
    SharedVector,
    /// `M`: as `T`, but no vector.
    SharedMatrix,
    /// The shape of `M`, turned over.
    Transposed,
    /// Any shape, as an argument of `mul`.
    Factor,
    /// The shape that two factors give.
    Product,
    /// A place to sample, with the array's index.
    Coordinates,
    /// The same without the index.
    Direction,
    /// A shift in texels. The methods of a cube lack this parameter.
    Offset,
    Texel,
    TexelAndMip,
}

type Table = FxHashMap<Symbol, Vec<Builtin>>;

static INTRINSICS: LazyLock<Table> = LazyLock::new(|| read_table(include_str!("intrinsics.txt")));
static METHODS: LazyLock<Table> = LazyLock::new(|| read_table(include_str!("methods.txt")));

/// The signatures of an intrinsic function. Empty if there is none of this name.
pub fn intrinsic(name: Symbol) -> &'static [Builtin] {
    INTRINSICS.get(&name).map_or(&[], Vec::as_slice)
}

/// The signatures that any object has for a method of this name.
pub fn method(name: Symbol) -> &'static [Builtin] {
    METHODS.get(&name).map_or(&[], Vec::as_slice)
}

pub fn intrinsic_names() -> impl Iterator<Item = Symbol> {
    INTRINSICS.keys().copied()
}

/// The names of an object's methods. There are none for an object whose methods are not modelled.
pub fn method_names(object: Symbol) -> impl Iterator<Item = Symbol> {
    let has_it = move |signatures: &[Builtin]| signatures.iter().any(|signature| signature.belongs_to(object));
    METHODS.iter().filter(move |(_, signatures)| has_it(signatures)).map(|(name, _)| *name)
}

/// Whether the usual form of an intrinsic only computes a value.
pub fn is_pure_intrinsic(name: Symbol) -> bool {
    intrinsic(name).first().is_some_and(|first| !matches!(first.behavior, Behavior::WritesArguments | Behavior::Effect))
}

impl Builtin {
    /// Whether the object of this name has this method.
    pub fn belongs_to(&self, object: Symbol) -> bool {
        let name = object.as_str();
        let name = name.strip_suffix("Array").unwrap_or(name);
        match name.strip_prefix("RasterizerOrdered") {
            Some(rest) => self.objects.iter().any(|known| known.strip_prefix("RW") == Some(rest)),
            None => self.objects.contains(&if name == "TextureCUBE" { "TextureCube" } else { name }),
        }
    }
}

fn rows(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn read_table(text: &'static str) -> Table {
    let mut table = Table::default();
    for (name, signature) in rows(text).filter_map(read_row).flatten() {
        table.entry(name).or_default().push(signature);
    }
    table
}

/// None if a word is not known. A test requires that all are.
fn read_row(row: &'static str) -> Option<Vec<(Symbol, Builtin)>> {
    let columns: Vec<&str> = row.split('|').map(str::trim).collect();
    let (behavior, family, objects, [result, names, parameters]) = match columns[..] {
        [behavior, family, result, names, parameters] => (behavior, family, "", [result, names, parameters]),
        [objects, result, names, parameters] => ("effect", "any", objects, [result, names, parameters]),
        _ => return None,
    };
    let signature = |name| {
        let signature = Builtin {
            behavior: read_behavior(behavior)?,
            family: read_family(family)?,
            result: read_pattern(result)?,
            parameters: parameters.split_whitespace().map(read_parameter).collect::<Option<_>>()?,
            objects: objects.split_whitespace().collect(),
        };
        Some((Symbol::new(name), signature))
    };
    names.split_whitespace().map(signature).collect()
}

fn read_behavior(word: &str) -> Option<Behavior> {
    Some(match word {
        "each" => Behavior::PerComponent,
        "sum" => Behavior::Sum,
        "mix" => Behavior::Mix,
        "pure" => Behavior::Pure,
        "writes" => Behavior::WritesArguments,
        "effect" => Behavior::Effect,
        _ => return None,
    })
}

fn read_family(word: &str) -> Option<Family> {
    Some(match word {
        "any" => Family::Any,
        "number" => Family::Number,
        "real" => Family::Real,
        "float" => Family::Float,
        "integer" => Family::Integer,
        "unsigned" => Family::Unsigned,
        "double" => Family::Double,
        "bits16" => Family::Bits16,
        "bits32" => Family::Bits32,
        "atomic" => Family::Atomic,
        _ => return None,
    })
}

fn read_parameter(word: &str) -> Option<BuiltinParameter> {
    let required = word.trim_start_matches('?');
    let pattern = required.trim_start_matches("out:").trim_start_matches("ref:");
    Some(BuiltinParameter {
        pattern: read_pattern(pattern)?,
        is_optional: required != word,
        is_written: pattern != required,
    })
}

fn read_pattern(word: &str) -> Option<Pattern> {
    Some(match word {
        "element" => Pattern::Element,
        "element4" => Pattern::Element4,
        "given" => Pattern::Given,
        "sampler" => Pattern::Sampler,
        "comparison_sampler" => Pattern::ComparisonSampler,
        "any_sampler" => Pattern::AnySampler,
        "object" => Pattern::Object,
        "struct" => Pattern::Struct,
        "void" => Pattern::Void,
        "unknown" | "anything" => Pattern::Unknown,
        "..." => Pattern::Rest,
        "sizes" => Pattern::Sizes,
        "transposed" => Pattern::Numbers(None, Extent::Transposed),
        "factor" => Pattern::Numbers(None, Extent::Factor),
        "product" => Pattern::Numbers(None, Extent::Product),
        "coordinates" => Pattern::Numbers(Some(Scalar::Float), Extent::Coordinates),
        "direction" => Pattern::Numbers(Some(Scalar::Float), Extent::Direction),
        "offset" => Pattern::Numbers(Some(Scalar::Int), Extent::Offset),
        "texel" => Pattern::Numbers(Some(Scalar::Int), Extent::Texel),
        "texel_and_mip" => Pattern::Numbers(Some(Scalar::Int), Extent::TexelAndMip),
        "S" => Pattern::Numbers(None, Extent::Fixed(Shape::Scalar)),
        "S3" => Pattern::Numbers(None, Extent::Fixed(Shape::Vector(3))),
        "S4" => Pattern::Numbers(None, Extent::Fixed(Shape::Vector(4))),
        _ => match Scalar::parse(word) {
            Some((scalar, shape)) => Pattern::Numbers(Some(scalar), Extent::Fixed(shape)),
            None => read_shared_pattern(word)?,
        },
    })
}

/// `T`, `V` or `M`, perhaps after a scalar type.
fn read_shared_pattern(word: &str) -> Option<Pattern> {
    let (scalar, extent) = match word.split_at_checked(word.len().checked_sub(1)?)? {
        (scalar, "T") => (scalar, Extent::Shared),
        (scalar, "V") => (scalar, Extent::SharedVector),
        (scalar, "M") => (scalar, Extent::SharedMatrix),
        _ => return None,
    };
    Some(Pattern::Numbers(if scalar.is_empty() { None } else { Some(Scalar::parse(scalar)?.0) }, extent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_understood() {
        for row in rows(include_str!("intrinsics.txt")).chain(rows(include_str!("methods.txt"))) {
            assert!(read_row(row).is_some_and(|signatures| !signatures.is_empty()), "{row}");
        }
    }
}
