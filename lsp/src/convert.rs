//! From the editor's answers to the protocol's types.

use kiln_engine::editor::{self, Category, Completion, DeclaredSymbol, Level, Point, Problem, Signatures, Span};
use lsp_types::{
    BaseSymbolInformation, CompletionItem, CompletionItemKind, CompletionItemLabelDetails, Diagnostic,
    DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, DocumentSymbol, Hover, Location, MarkupContent,
    MarkupKind, ParameterInformation, Position, Range, SignatureHelp, SignatureInformation, SymbolInformation,
    SymbolKind,
};

use crate::client::Client;
use crate::markdown;

pub fn range(span: &Span) -> Range {
    let position = |point: Point| Position { line: point.line, character: point.column };
    Range { start: position(span.start), end: position(span.end) }
}

pub fn location(span: &Span, client: &Client) -> Location {
    Location { uri: client.uri_of(&span.file), range: range(span) }
}

/// None for a hint, if the client would show it as if it were a problem.
pub fn diagnostic(problem: &Problem, client: &Client) -> Option<Diagnostic> {
    let severity = match problem.level {
        Level::Error => DiagnosticSeverity::Error,
        Level::Warning => DiagnosticSeverity::Warning,
        Level::Note => DiagnosticSeverity::Information,
        Level::Hint | Level::Inactive => client.can_grey.then_some(DiagnosticSeverity::Hint)?,
    };
    let when = if problem.condition.is_empty() { "" } else { " when " };
    let details: String = problem.details.iter().map(|detail| format!("\n{detail}")).collect();
    let related = |(span, message): &(Span, String)| DiagnosticRelatedInformation {
        location: location(span, client),
        message: if message.is_empty() { "also here".into() } else { message.clone() },
    };
    Some(Diagnostic {
        range: range(&problem.span),
        severity: Some(severity),
        code: Some(problem.name.to_owned().into()),
        code_description: None,
        source: Some("kiln".into()),
        message: format!("{}{when}{}{details}", problem.message, problem.condition).into(),
        tags: (problem.level == Level::Inactive).then(|| vec![DiagnosticTag::Unnecessary]),
        related_information: Some(problem.related.iter().map(related).collect()),
        data: None,
    })
}

pub fn hover(hover: &editor::Hover, client: &Client) -> Hover {
    let contents = match client.takes_markdown {
        true => MarkupContent { kind: MarkupKind::Markdown, value: markdown::of(&hover.sections) },
        false => MarkupContent { kind: MarkupKind::PlainText, value: markdown::plain(&hover.sections) },
    };
    Hover { contents: contents.into(), range: Some(range(&hover.span)) }
}

fn kinds(category: Category) -> (CompletionItemKind, SymbolKind) {
    use {CompletionItemKind as Item, SymbolKind as Symbol};
    match category {
        Category::Local | Category::Parameter | Category::Variable | Category::MacroArgument => {
            (Item::Variable, Symbol::Variable)
        }
        Category::Field | Category::Swizzle => (Item::Field, Symbol::Field),
        Category::Method => (Item::Method, Symbol::Method),
        Category::Function | Category::Intrinsic => (Item::Function, Symbol::Function),
        Category::Enumerator => (Item::EnumMember, Symbol::EnumMember),
        Category::Struct | Category::Buffer | Category::BuiltinType => (Item::Struct, Symbol::Struct),
        Category::Enum => (Item::Enum, Symbol::Enum),
        Category::Alias => (Item::TypeParameter, Symbol::TypeParameter),
        Category::Namespace => (Item::Module, Symbol::Namespace),
        Category::Macro => (Item::Constant, Symbol::Constant),
        Category::Keyword => (Item::Keyword, Symbol::Key),
    }
}

fn with_restriction(completion: &Completion) -> String {
    match completion.restriction.as_str() {
        "" => completion.label.clone(),
        restriction => format!("{} ({restriction})", completion.label),
    }
}

pub fn completion(completion: Completion) -> CompletionItem {
    let description = Some(completion.restriction.clone()).filter(|restriction| !restriction.is_empty());
    CompletionItem {
        kind: Some(kinds(completion.category).0),
        detail: Some(with_restriction(&completion)),
        label_details: description.map(|it| CompletionItemLabelDetails { detail: None, description: Some(it) }),
        sort_text: Some(format!("{:02}{}", completion.category as u8, completion.name)),
        label: completion.name,
        ..CompletionItem::default()
    }
}

pub fn signature_help(Signatures { overloads, argument }: Signatures, client: &Client) -> SignatureHelp {
    let fitting = overloads.iter().position(|overload| overload.parameters.len() > argument as usize);
    let signature = |overload: Completion| {
        // A parameter is best given by its place, since two may be spelled alike, as in `T lerp(T, T, T)`.
        let mut next = overload.label.find('(').unwrap_or(0);
        let parameter = |text: &String| {
            let start = next + overload.label[next..].find(text.as_str())?;
            next = start + text.len();
            let [start, end] = [start, next].map(|byte| overload.label[..byte].encode_utf16().count() as u32);
            let label = if client.takes_label_offsets { (start, end).into() } else { text.clone().into() };
            Some(ParameterInformation { label, documentation: None })
        };
        SignatureInformation {
            parameters: Some(overload.parameters.iter().filter_map(parameter).collect()),
            label: with_restriction(&overload),
            documentation: Some(overload.comment).filter(|comment| !comment.is_empty()).map(Into::into),
            active_parameter: None,
        }
    };
    SignatureHelp {
        signatures: overloads.into_iter().map(signature).collect(),
        active_signature: Some(fitting.unwrap_or(0) as u32),
        active_parameter: Some(argument.into()),
    }
}

#[expect(deprecated, reason = "the protocol's types have no default for the field `deprecated`")]
pub fn nested_symbol(symbol: DeclaredSymbol) -> DocumentSymbol {
    DocumentSymbol {
        kind: kinds(symbol.category).1,
        range: range(&symbol.extent),
        selection_range: range(&symbol.span),
        name: symbol.name,
        detail: Some(symbol.label),
        tags: None,
        deprecated: None,
        children: Some(symbol.children.into_iter().map(nested_symbol).collect()),
    }
}

#[expect(deprecated, reason = "the protocol's types have no default for the field `deprecated`")]
pub fn flat_symbols(symbols: Vec<DeclaredSymbol>, client: &Client) -> Vec<SymbolInformation> {
    let mut flat = Vec::new();
    for DeclaredSymbol { name, category, container, span, children, .. } in symbols {
        let container_name = Some(container).filter(|container| !container.is_empty());
        let base_symbol_information =
            BaseSymbolInformation { name, kind: kinds(category).1, tags: None, container_name };
        flat.push(SymbolInformation { deprecated: None, location: location(&span, client), base_symbol_information });
        flat.extend(flat_symbols(children, client));
    }
    flat
}
