//! Root signatures 1.0 to 1.2: the language, its static checks, and the RTS0 bytes.

mod check;
mod keywords;
mod parse;
mod scan;
mod serialize;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Finding;
use crate::base::options::{RegisterClass, Stage, Version};
use crate::formats::container::BoundResource;
use crate::stages::attributes::Text;

/// `unbounded`, and the offset that appends.
const MAX: u32 = u32::MAX;

/// The narrowest input of this stage, which any number of shaders can share.
#[derive(Debug, Serialize)]
pub struct Source {
    pub text: String,
    pub version: Version,
    /// A library's entries may have local root signatures.
    pub may_be_local: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    /// None after a syntax error.
    pub signature: Option<RootSignature>,
    /// They point at bytes of the text.
    pub findings: Vec<Finding<u32>>,
}

/// A root signature, and the text that a shader gave it as.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Attached {
    pub compiled: Arc<Compiled>,
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootSignature {
    version: Version,
    flags: u32,
    flags_at: u32,
    parameters: Vec<Parameter>,
    samplers: Vec<StaticSampler>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Parameter {
    kind: ParameterKind,
    visibility: u32,
    /// Constants and root descriptors have just one.
    ranges: Vec<Range>,
    at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum ParameterKind {
    Table,
    Constants(u32),
    Descriptor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Range {
    class: RegisterClass,
    register: u32,
    space: u32,
    count: u32,
    flags: u32,
    offset: u32,
    at: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StaticSampler {
    range: Range,
    visibility: u32,
    filter: u32,
    address: [u32; 3],
    bias: f32,
    anisotropy: u32,
    comparison: u32,
    border: u32,
    lods: [f32; 2],
}

/// Registers that a root signature binds.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub class: RegisterClass,
    pub space: u32,
    pub registers: (u32, u32),
    pub is_root_descriptor: bool,
    /// None if every stage sees it.
    pub visibility: Option<Stage>,
    pub at: u32,
}

impl Item {
    /// Whether it binds all of these registers. Adjoining items do not add up.
    pub fn covers(&self, class: RegisterClass, space: u32, (first, last): (u32, u32)) -> bool {
        (self.class, self.space) == (class, space) && self.registers.0 <= first && last <= self.registers.1
    }

    pub fn is_visible_to(&self, stage: Stage) -> bool {
        self.visibility.is_none_or(|only| only == stage)
    }
}

pub fn compile(source: &Source) -> Compiled {
    match parse::parse(&source.text, source.version) {
        Ok(signature) => {
            Compiled { findings: check::check(&signature, source.may_be_local), signature: Some(signature) }
        }
        Err(finding) => {
            let offset = finding.labels.first().map_or(0, |(offset, _)| *offset as usize);
            let help = format!("with its macros expanded, the text reads `{}`", excerpt(&source.text, offset));
            Compiled { signature: None, findings: vec![finding.help(help)] }
        }
    }
}

/// The part of `text` around a byte.
fn excerpt(text: &str, offset: usize) -> String {
    const REACH: usize = 60;
    let (start, end) =
        (text.floor_char_boundary(offset.saturating_sub(REACH)), text.ceil_char_boundary(offset + REACH));
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let words: Vec<&str> = text[start..end].split_whitespace().collect();
    format!("{}{}{}", dots(start > 0), words.join(" "), dots(end < text.len()))
}

impl Compiled {
    /// None if it has errors.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        if self.findings.iter().any(Finding::is_error) {
            return None;
        }
        self.signature.as_ref().map(serialize::serialize)
    }
}

impl RootSignature {
    pub fn items(&self) -> impl Iterator<Item = Item> {
        let item = |range: &Range, visibility: u32, is_root_descriptor| Item {
            class: range.class,
            space: range.space,
            registers: (
                range.register,
                if range.count == MAX { MAX } else { range.register.saturating_add(range.count.saturating_sub(1)) },
            ),
            is_root_descriptor,
            visibility: keywords::STAGES.get((visibility as usize).wrapping_sub(1)).map(|(stage, _)| *stage),
            at: range.at,
        };
        let parameters = self.parameters.iter().flat_map(move |parameter| {
            parameter
                .ranges
                .iter()
                .map(move |range| item(range, parameter.visibility, parameter.kind == ParameterKind::Descriptor))
        });
        parameters.chain(self.samplers.iter().map(move |sampler| item(&sampler.range, sampler.visibility, false)))
    }

    /// Whether the validator accepts it for a shader of this stage with these resources.
    pub fn binds(&self, resources: &[BoundResource], stage: Stage) -> bool {
        let items: Vec<Item> = self.items().filter(|item| item.is_visible_to(stage)).collect();
        let is_bound = |resource: &BoundResource| {
            let Some((space, first)) = resource.space.zip(resource.register) else { return false };
            // Of an unbounded array, only the start need be bound.
            let last = first.saturating_add(resource.count.map_or(0, |count| count.saturating_sub(1)));
            items.iter().any(|item| {
                item.covers(resource.class, space, (first, last))
                    && !(item.is_root_descriptor && (resource.is_typed || resource.has_counter))
            })
        };
        resources.iter().all(is_bound) && (resources.is_empty() || self.denial(stage).is_none())
    }

    /// Where the flags deny this stage all access, if they do.
    pub fn denial(&self, stage: Stage) -> Option<u32> {
        keywords::STAGES
            .iter()
            .any(|&(denied, flag)| denied == stage && self.flags & flag != 0)
            .then_some(self.flags_at)
    }
}
