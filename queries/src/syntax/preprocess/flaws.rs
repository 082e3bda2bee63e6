//! Finds what the compiler's preprocessor warns of in a file's own text, whichever macros are defined.

use super::outline::{Piece, PieceKind};
use crate::base::options::Warning;
use crate::base::symbol::{Class, sym};
use crate::syntax::lex::{Irregularity, Lexed, Position, SwallowedCode, Token};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum FlawKind {
    NestedComment,
    BlankAfterBackslash,
    UnclosedQuote,
    NoBlankAfterName,
    /// After a directive of this kind.
    ExtraTokens(PieceKind),
    /// One that Kiln has no words for, and leaves to the compiler.
    Rare(Warning),
    /// An error of Kiln's own, which no flag hides.
    SwallowedCode(SwallowedCode),
}

/// How the preprocessor comes to a piece.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Arrival {
    /// From the live piece before it.
    InOrder,
    /// By a jump to the branch that it opens, or past the conditional that it ends.
    Jump,
}

#[derive(Debug)]
pub(super) struct Flaw {
    pub kind: FlawKind,
    pub at: Position,
    /// The piece that it stands in or after. None is the start of the file.
    pub piece: Option<usize>,
    /// None if it counts either way.
    pub arrival: Option<Arrival>,
}

/// Sorted by their pieces.
pub(super) fn find(text: &str, lexed: &Lexed, pieces: &[Piece]) -> Vec<Flaw> {
    let kind = |irregularity| match irregularity {
        Irregularity::NestedComment => FlawKind::NestedComment,
        Irregularity::BlankAfterBackslash => FlawKind::BlankAfterBackslash,
        Irregularity::SplitCommentEnd => FlawKind::Rare(Warning::Comment),
        Irregularity::ContinuedLineComment => FlawKind::Rare(Warning::ContinuedLineComment),
        Irregularity::SwallowedCode(code) => FlawKind::SwallowedCode(code),
    };
    let mut found: Vec<_> = lexed.irregularities.iter().map(|&(irregularity, at)| (kind(irregularity), at)).collect();
    // Nearly all files have none of these, and their runs of text need no look.
    let has_odd_text = ["??", "\\u", "\\U"].iter().any(|odd| text.contains(odd));
    for piece in pieces.iter().filter(|piece| has_odd_text || piece.kind != PieceKind::Text) {
        let tokens = &lexed.tokens[piece.tokens.clone()];
        found.extend(of_directive(piece, tokens));
        let needs_a_look = match piece.kind {
            PieceKind::Error | PieceKind::Warning | PieceKind::Include => false,
            // A slice has the other pragmas, and draws their warnings itself.
            PieceKind::Pragma => tokens.first().is_some_and(|name| name.symbol.as_str().ends_with("region")),
            _ => true,
        };
        if needs_a_look {
            found.extend((0..tokens.len()).filter_map(|index| Some((of_token(&tokens[index..])?, tokens[index].at))));
        }
    }
    found.sort_by_key(|(_, at)| at.offset);
    found.into_iter().map(|(kind, at)| placed(kind, at, text, &lexed.tokens, pieces)).collect()
}

fn of_directive(piece: &Piece, tokens: &[Token]) -> Option<(FlawKind, Position)> {
    let extra = |wanted: usize| Some((FlawKind::ExtraTokens(piece.kind), tokens.get(wanted)?.at));
    let rare = |warning| Some((FlawKind::Rare(warning), piece.at));
    let is_literal = |token: &Token| token.symbol.as_str().starts_with(['"', '<']);
    match (piece.kind, tokens) {
        (PieceKind::Else | PieceKind::Endif, _) => extra(0),
        (PieceKind::IfDefined(_) | PieceKind::Undef(_), _) => extra(1),
        (PieceKind::Pragma, [name, ..]) if name.symbol.as_str() == "once" => extra(1),
        // A word here may be a macro that expands to nothing.
        (PieceKind::Include, [name, next, ..]) if is_literal(name) && next.symbol.is_identifier() => {
            rare(Warning::ExtraTokens)
        }
        (PieceKind::Include, [name, ..]) if is_literal(name) && name.symbol != sym::LESS => extra(1),
        (PieceKind::Line, [_, _, _, ..]) => rare(Warning::ExtraTokens),
        (PieceKind::Line, [number, ..]) if number.symbol.as_str().starts_with('0') => rare(Warning::Unnamed),
        (PieceKind::Define(..), [_, next, ..]) if !next.after_space() && next.symbol != sym::OPEN_PAREN => {
            Some((FlawKind::NoBlankAfterName, next.at))
        }
        _ => None,
    }
}

/// The flaw of the first of these tokens.
fn of_token(tokens: &[Token]) -> Option<FlawKind> {
    const TRIGRAPH_ENDS: [char; 9] = ['=', '/', '\'', '(', ')', '!', '<', '>', '-'];
    let (first, rest) = tokens.split_first()?;
    let touches =
        |index: usize| rest.get(index).filter(|token| !token.after_space()).map_or("", |token| token.symbol.as_str());
    if matches!(first.symbol.class(), Class::Identifier | Class::Number) {
        return None;
    }
    Some(match first.symbol.as_str() {
        "?" if touches(0) == "?" && touches(1).starts_with(TRIGRAPH_ENDS) => FlawKind::Rare(Warning::Trigraphs),
        "\\" if touches(0).starts_with(['u', 'U']) => FlawKind::Rare(Warning::Unicode),
        "''" => FlawKind::Rare(Warning::InvalidToken),
        quoted if !quoted.starts_with(['"', '\'']) => return None,
        quoted if quoted.len() == 1 || !quoted.ends_with(&quoted[..1]) => FlawKind::UnclosedQuote,
        quoted if quoted.split("??").skip(1).any(|after| after.trim_start_matches('?').starts_with(TRIGRAPH_ENDS)) => {
            FlawKind::Rare(Warning::Trigraphs)
        }
        _ => return None,
    })
}

fn placed(kind: FlawKind, at: Position, text: &str, tokens: &[Token], pieces: &[Piece]) -> Flaw {
    let piece = pieces.partition_point(|piece| piece.at.offset <= at.offset).checked_sub(1);
    let arrival = piece.map(|index| &pieces[index]).filter(|piece| piece.branch.is_some()).and_then(|opener| {
        let last = tokens[opener.with_name()].last().map_or(opener.at, |token| token.at);
        let between = text.get(last.offset as usize..at.offset as usize).unwrap_or_default();
        match opener.kind {
            // What follows the directive's line is in the branch that it opens.
            _ if between.contains('\n') || matches!(kind, FlawKind::SwallowedCode(_)) => Some(Arrival::Jump),
            PieceKind::Elif | PieceKind::Else => None,
            _ => Some(Arrival::InOrder),
        }
    });
    Flaw { kind, at, piece, arrival }
}

/// The name in `#ifndef` and the one in `#define`, if the file has an include guard in which the two nearly agree.
pub(super) fn mistyped_guard(tokens: &[Token], pieces: &[Piece]) -> Option<[Token; 2]> {
    let [test, define, ..] = pieces else { return None };
    let tested = match (test.kind, &tokens[test.tokens.clone()]) {
        (PieceKind::IfDefined(false), [name, ..]) => *name,
        (PieceKind::If, [not, defined, name] | [not, defined, _, name, _])
            if (not.symbol, defined.symbol) == (sym::BANG, sym::DEFINED) =>
        {
            *name
        }
        _ => return None,
    };
    let defined = *tokens.get(define.tokens.start)?;
    let [a, b] = [tested, defined].map(|name| name.symbol.as_str());
    let longer = a.len().max(b.len());
    let is_guard = matches!(define.kind, PieceKind::Define(..)) && test.next + 1 == pieces.len();
    // Edit distance costs the product of the two lengths, and no guard is this long.
    let is_near = || a != b && longer <= 1024 && strsim::levenshtein(a, b) <= longer / 2;
    (is_guard && is_near()).then_some([tested, defined])
}
