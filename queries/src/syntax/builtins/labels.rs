//! The signatures of intrinsics and methods, as a reader would write them.

use super::table::{Builtin, BuiltinParameter, Extent, Pattern};
use super::{Scalar, Shape, TextureShape};
use crate::base::symbol::Symbol;

impl Builtin {
    /// Its result and its parameters. For a method, `object` is the object's name and `element` what it holds.
    pub fn labels(&self, object: Option<Symbol>, element: &str) -> (String, Vec<String>) {
        let texture = object.and_then(TextureShape::of);
        let exists = |parameter: &&BuiltinParameter| {
            parameter.pattern != Pattern::Numbers(Some(Scalar::Int), Extent::Offset)
                || !texture.is_some_and(|texture| texture.is_cube)
        };
        let label = |parameter: &BuiltinParameter| {
            let direction = if parameter.is_written { "out " } else { "" };
            let label = format!("{direction}{}{}", spell(parameter.pattern, texture, element), role(parameter.pattern));
            if parameter.is_optional { format!("[{label}]") } else { label }
        };
        (spell(self.result, texture, element), self.parameters.iter().filter(exists).map(label).collect())
    }
}

fn role(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::Numbers(_, Extent::Coordinates | Extent::Texel | Extent::TexelAndMip) => " location",
        Pattern::Numbers(_, Extent::Offset) => " offset",
        _ => "",
    }
}

/// `T` is any numeric type, and an `N` in a type's name any number of components.
fn spell(pattern: Pattern, texture: Option<TextureShape>, element: &str) -> String {
    let (scalar, extent) = match pattern {
        Pattern::Numbers(scalar, extent) => (scalar, extent),
        Pattern::Element => return element.into(),
        Pattern::Element4 => return format!("{}4", element.trim_end_matches(['1', '2', '3', '4'])),
        Pattern::Sampler | Pattern::AnySampler => return "SamplerState".into(),
        Pattern::ComparisonSampler => return "SamplerComparisonState".into(),
        Pattern::Void => return "void".into(),
        Pattern::Rest => return "...".into(),
        Pattern::Sizes => return "out uint sizes...".into(),
        Pattern::Given | Pattern::Object | Pattern::Struct | Pattern::Unknown => return "U".into(),
    };
    let count = |count: fn(TextureShape) -> u32| texture.map_or(1, count);
    let suffix = match extent {
        Extent::Shared | Extent::Factor | Extent::Product if scalar.is_none() => return "T".into(),
        Extent::Fixed(Shape::Scalar) => String::new(),
        Extent::Fixed(Shape::Vector(count)) => count.to_string(),
        Extent::Fixed(Shape::Matrix { rows, columns }) => format!("{rows}x{columns}"),
        Extent::Shared | Extent::SharedVector | Extent::Factor | Extent::Product => "N".into(),
        Extent::SharedMatrix => "RxC".into(),
        Extent::Transposed => "CxR".into(),
        Extent::Coordinates | Extent::Texel => count(TextureShape::coordinates).to_string(),
        Extent::Direction | Extent::Offset => count(|texture| texture.dimensions).to_string(),
        Extent::TexelAndMip => count(|texture| texture.coordinates() + 1).to_string(),
    };
    let name = scalar.map_or_else(|| "number".into(), |scalar| scalar.spelled(Shape::Scalar));
    if suffix == "1" { name } else { name + &suffix }
}
