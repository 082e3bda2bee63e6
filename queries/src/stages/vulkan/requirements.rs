//! The extensions and capabilities that live code asks for, and the slice that asks for no others.

use std::ops::Range;

use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};

use crate::analysis::flow::Usage;
use crate::analysis::model::Scope;
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::VulkanOptions;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::literal;
use crate::syntax::pool::Pool;
use crate::syntax::slice::{Excerpt, Rendered, render};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Need {
    Extension(String),
    Capability(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub need: Need,
    /// From the entry point to the declaration that carries it.
    pub chain: Vec<String>,
    pub at: Anchor,
    is_portable: bool,
}

/// A capability's number, from its name in the SPIR-V specification.
pub fn capability_named(name: &str) -> Option<u32> {
    name.parse::<Capability>().ok().map(|capability| capability as u32)
}

impl std::fmt::Display for Need {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Extension(name) => write!(f, "the extension {name}"),
            Self::Capability(number) => match Capability::from_u32(*number) {
                Some(name) => write!(f, "the capability {name:?} ({number})"),
                None => write!(f, "the capability {number}"),
            },
        }
    }
}

impl Need {
    /// None if the target allows it.
    pub fn refusal<At>(&self, options: &VulkanOptions) -> Option<Finding<At>> {
        let (is_allowed, key) = match self {
            Self::Extension(name) => (options.extensions.as_ref()?.contains(name), "extensions"),
            // Every Vulkan device has Matrix and Shader.
            Self::Capability(number) => {
                (*number <= 1 || options.capabilities.as_ref()?.contains(number), "capabilities")
            }
        };
        let finding = Finding::new(
            Lint::RequirementNotAllowed,
            format!("the shader needs {self}, which the target does not allow"),
        );
        (!is_allowed).then(|| {
            finding
                .about(self)
                .help(format!("add it to the target's `{key}`, or exclude these permutations with `where`"))
        })
    }
}

/// None if some live attribute could not be followed, so that none may be taken out.
pub(super) fn live(scope: &Scope, usage: &Usage) -> Option<Vec<Requirement>> {
    let requirements =
        usage.reached.iter().flat_map(|reached| reached.attributes().map(move |attribute| (reached, attribute)));
    let requirements = requirements.map(|(reached, attribute)| {
        let argument = attribute.arguments.first()?;
        let need = scope
            .string(argument)
            .map(Need::Extension)
            .or_else(|| scope.count(argument, reached.context).map(Need::Capability))?;
        let chain = reached.chain.iter().map(Symbol::to_string).collect();
        Some(Requirement {
            need,
            chain,
            at: scope.anchor(reached.context, attribute.at),
            is_portable: reached.is_portable,
        })
    });
    let has_late_attribute =
        |tokens: &[Symbol]| attributes(tokens).any(|attribute| !stands_before_a_name(&tokens[attribute.end..]));
    if usage.lost_at.is_some()
        || scope.slice.all_declarations().any(|declaration| has_late_attribute(&declaration.tokens))
    {
        return None;
    }
    requirements.collect()
}

/// Whether a declaration starts after the attributes that `rest` is inside of. Only such attributes are followed.
fn stands_before_a_name(rest: &[Symbol]) -> bool {
    let mut depth = 2;
    for &token in rest {
        match token {
            sym::OPEN_BRACKET => depth += 1,
            sym::CLOSE_BRACKET => depth -= 1,
            _ if depth <= 0 => return token.is_identifier() || token == sym::SCOPE,
            _ => {}
        }
    }
    false
}

/// The tokens of each `vk::ext_extension(...)` and `vk::ext_capability(...)`.
fn attributes(tokens: &[Symbol]) -> impl Iterator<Item = Range<usize>> {
    let starts = tokens.windows(4).enumerate().filter(|(_, window)| match window {
        [sym::VK, sym::SCOPE, name, sym::OPEN_PAREN] => matches!(name.as_str(), "ext_extension" | "ext_capability"),
        _ => false,
    });
    starts.filter_map(|(start, _)| {
        let mut depth = 0;
        let length = tokens[start + 3..].iter().position(|&token| {
            depth += i32::from(token == sym::OPEN_PAREN) - i32::from(token == sym::CLOSE_PAREN);
            depth == 0
        })?;
        Some(start..start + 4 + length)
    })
}

/// The compiler's input. DXC records requirements before it removes dead code, so the dead ones are left out, and
/// live ones that not every DXC honours in place move to a variable of their own.
pub fn render_for_compiler(excerpts: &[Excerpt], requirements: Option<&[Requirement]>, pool: &Pool) -> Rendered {
    let mut omitted = rustc_hash::FxHashSet::default();
    if let Some(requirements) = requirements {
        for excerpt in excerpts {
            let declaration = pool.declaration(excerpt.declaration);
            for tokens in attributes(&declaration.tokens) {
                // The name follows `vk` and `::`.
                let name = declaration.anchor(tokens.start as u32 + 2);
                let stays = requirements.iter().any(|live| live.is_portable && live.at == name);
                if !stays {
                    omitted.extend(tokens.map(|token| declaration.anchor(token as u32)));
                }
            }
        }
    }
    let mut rendered = render(excerpts, |anchor| omitted.contains(&anchor), pool);
    let moved: std::collections::BTreeSet<_> =
        requirements.into_iter().flatten().filter(|live| !live.is_portable).map(|live| &live.need).collect();
    for need in &moved {
        rendered.text += &match need {
            Need::Extension(name) => format!("[[vk::ext_extension({})]]\n", literal::quote(name)),
            Need::Capability(number) => format!("[[vk::ext_capability({number})]]\n"),
        };
    }
    if !moved.is_empty() {
        rendered.text += "static int kiln_requirements;\n";
    }
    rendered
}
