//! Evaluates the attributes of each entry point, and ties each to the token that it came from.

use serde::{Deserialize, Serialize};

use crate::analysis::entry_points::{all_attributes, entry_functions, stage_of};
use crate::analysis::model::{Constant, Entity, Scope};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::Stage;
use crate::syntax::declarations::Declaration;
use crate::syntax::parse::{self, Expression, ExpressionKind};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collected {
    pub entries: Vec<EntryAttributes>,
    /// The macro that the compiler reads a root signature from.
    pub root_signature_macro: Option<Text>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryAttributes {
    pub name: String,
    pub stage: Stage,
    pub at: Anchor,
    pub attributes: Vec<(Attribute, Anchor)>,
    /// Kept apart, so that editing it changes the input of no other stage.
    pub root_signature: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// In lower case, with `vk::` where it has that.
    pub name: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Number(f64),
    Text(String),
    /// Not a constant that Kiln can work out.
    Unknown,
}

/// Adjacent string literals, joined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub value: String,
    /// Where in `value` each literal starts, and its token.
    pieces: Vec<(u32, Anchor)>,
}

impl Text {
    fn new(literals: impl Iterator<Item = (crate::base::symbol::Symbol, Anchor)>) -> Self {
        let mut text = Self { value: String::new(), pieces: Vec::new() };
        for (literal, anchor) in literals {
            text.pieces.push((text.value.len() as u32, anchor));
            text.value += &crate::syntax::lex::literal::unescape(literal.unquoted().unwrap_or(literal.as_str()));
        }
        text
    }

    /// The place of a byte of the value.
    pub fn anchor(&self, offset: u32) -> Option<Anchor> {
        let (start, anchor) = self.pieces.iter().rfind(|(start, _)| *start <= offset)?;
        Some(Anchor { inside: offset - start + 1, ..*anchor })
    }
}

pub fn collect(scope: &Scope) -> Collected {
    let mut collected = Collected { root_signature_macro: macro_text(scope), ..Collected::default() };
    for (function, context) in entry_functions(scope) {
        let at = scope.anchor(context, function.at);
        let Some(stage) = stage_of(scope, function) else {
            let finding = Finding::new(
                Lint::InvalidAttribute,
                format!("the `shader` attribute of `{}` names no stage", function.name),
            );
            collected.findings.push(finding.at(at).help("write a stage such as \"compute\" or \"raygeneration\""));
            continue;
        };
        let mut entry = EntryAttributes {
            name: function.name.to_string(),
            stage,
            at,
            attributes: Vec::new(),
            root_signature: None,
        };
        for (attribute, context) in all_attributes(scope, function) {
            match attribute.arguments.as_slice() {
                [Expression { kind: ExpressionKind::Strings(literals), at: first }]
                    if attribute.is("rootsignature") =>
                {
                    let anchors = (*first..).map(|token| scope.anchor(context, token));
                    entry.root_signature.get_or_insert_with(|| Text::new(literals.iter().copied().zip(anchors)));
                }
                _ => entry.attributes.push((evaluate(scope, attribute, context), scope.anchor(context, attribute.at))),
            }
        }
        collected.entries.push(entry);
    }
    if collected.entries.is_empty() && !scope.options.is_library() && scope.options.profile.stage().is_some() {
        collected.findings.push(missing_entry(scope));
    }
    if scope.options.profile.stage().is_none() && collected.root_signature_macro.is_none() {
        let finding =
            Finding::new(Lint::MissingEntryPoint, format!("the macro `{}` is not defined", scope.options.entry));
        collected
            .findings
            .push(finding.help("with a `rootsig` profile, the entry names the macro that holds the root signature"));
    }
    collected
}

fn evaluate<'a>(scope: &Scope<'a>, attribute: &'a parse::Attribute, context: Entity) -> Attribute {
    let argument = |expression| {
        let number = || scope.constant(expression, context).as_ref().and_then(Constant::as_float).map(Argument::Number);
        scope.string(expression).map(Argument::Text).or_else(number).unwrap_or(Argument::Unknown)
    };
    let scope_name = if attribute.is_vulkan { "vk::" } else { "" };
    Attribute {
        name: format!("{scope_name}{}", attribute.name.as_str().to_ascii_lowercase()),
        arguments: attribute.arguments.iter().map(argument).collect(),
    }
}

/// The preprocessor leaves this macro's expansion as the last declaration.
fn macro_text(scope: &Scope) -> Option<Text> {
    let definition = scope.slice.all_declarations().last().filter(|last| last.is_macro_definition())?;
    Some(Text::new(
        (0..).zip(definition.tokens.iter()).skip(1).map(|(index, token)| (*token, definition.anchor(index))),
    ))
}

fn missing_entry(scope: &Scope) -> Finding {
    let entry = &scope.options.entry;
    if let Some(&(function, context)) = scope.function_named(entry) {
        let finding =
            Finding::new(Lint::MissingEntryPoint, format!("the entry point `{entry}` is not at the top level"));
        return finding
            .at(scope.anchor(context, function.at))
            .help("DXC does not look inside namespaces; move the function out, and name it without `::`");
    }
    let may_hide_it = |(opaque, declaration): &&(&parse::Opaque, &Declaration)| {
        declaration.tokens[opaque.tokens.clone()].iter().any(|token| entry.ends_with(token.as_str()))
    };
    match scope.opaque.iter().find(may_hide_it) {
        Some((opaque, declaration)) => {
            Finding::new(Lint::NotUnderstood, format!("the declaration of `{entry}` was not understood"))
                .at(declaration.anchor(opaque.at))
                .help("its attributes and signatures go unchecked; the compiler will report any mistake here")
        }
        None => Finding::new(Lint::MissingEntryPoint, format!("the entry point `{entry}` is not defined"))
            .help("name the function with `entry` in kiln.toml, or with `-E`"),
    }
}
