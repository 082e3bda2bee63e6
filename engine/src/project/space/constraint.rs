//! `where` expressions: `#if` arithmetic over the axes, in which a word equals only itself.

use kiln_queries::base::symbol::{Symbol, sym};
use kiln_queries::syntax::lex::{lex, literal};
use kiln_queries::syntax::preprocess::condition::{self, ConditionError};
use rustc_hash::FxHashMap;

use super::{Region, Set, Sets, Space};
use crate::base::text::suggest;

/// Tokens read for one expression. Each term of its top-level `&&` is read once for each case that it splits into.
const MOST_TOKENS: usize = 1 << 26;
/// However short its term, a case is kept in memory and sorted.
const LEAST_CASE_COST: usize = 32;
/// Steps in building its decision diagram.
const MOST_STEPS: usize = 1 << 22;

#[derive(Debug)]
pub(crate) struct ConstraintError {
    pub message: String,
    pub help: String,
}

impl ConstraintError {
    fn too_complex() -> Self {
        Self {
            message: "this expression ties too many axes together".into(),
            help: "write it as small rules joined by `&&`, and list the axes of each rule next to each other".into(),
        }
    }
}

enum Meaning {
    Fixed(i64),
    /// An axis, and what each of its values stands for.
    Varying(usize, Vec<i64>),
    /// An axis, and the one value at which this is 1 and not 0.
    Keyword(usize, usize),
}

pub(crate) fn constraint(
    text: &str,
    space: &Space,
    defines: &[(String, String)],
    sets: &mut Sets,
) -> Result<Set, ConstraintError> {
    let meanings = meanings(space, defines);
    let (tokens, unknown) = resolve(text, space, &meanings);
    if let Some(name) = unknown.first() {
        return Err(ConstraintError {
            message: format!("`{name}` is not an axis, a value or a define of this shader"),
            help: suggest(name.as_str(), &known_names(space, defines)),
        });
    }
    let mut tokens_left = MOST_TOKENS;
    let solve_all = |sets: &mut Sets| {
        terms(&tokens).into_iter().try_fold(Set::ALL, |all, term| {
            let term = solve(term, &meanings, all, &mut tokens_left, sets)?;
            Ok(sets.and(all, term))
        })
    };
    sets.within(MOST_STEPS, solve_all).ok_or_else(ConstraintError::too_complex)?
}

/// The names in `text` that mean nothing to this shader.
pub(crate) fn unknown_names(text: &str, space: &Space, defines: &[(String, String)]) -> Vec<Symbol> {
    resolve(text, space, &meanings(space, defines)).1
}

pub(crate) fn known_names<'a>(space: &'a Space, defines: &'a [(String, String)]) -> Vec<&'a str> {
    let axes = space
        .axes()
        .iter()
        .flat_map(|axis| axis.values.iter().flatten().filter(|value| number(value).is_none()).chain([&axis.name]));
    axes.chain(defines.iter().map(|(name, _)| name)).map(String::as_str).collect()
}

/// The tokens to evaluate, and the names that have no meaning.
fn resolve(text: &str, space: &Space, meanings: &FxHashMap<Symbol, Meaning>) -> (Vec<Symbol>, Vec<Symbol>) {
    let (mut tokens, mut unknown) = (Vec::new(), Vec::new());
    let written: Vec<Symbol> = lex(sym::END, text).tokens.iter().map(|token| token.symbol).collect();
    let mut rest = written.as_slice();
    while let [first, after_first @ ..] = rest {
        let (name, token, after) = match rest {
            [sym::DEFINED, sym::OPEN_PAREN, name, sym::CLOSE_PAREN, after @ ..] | [sym::DEFINED, name, after @ ..] => {
                (*name, defined(name.as_str()), after)
            }
            _ => {
                let word = word(first.unquoted().unwrap_or(first.as_str()));
                let before = &written[..written.len() - rest.len()];
                let is_macro = meanings.contains_key(first) && !names_a_value(*first, before, after_first, space);
                let is_word = !is_macro && meanings.contains_key(&word);
                (*first, if is_word { word } else { *first }, after_first)
            }
        };
        if token.is_identifier() && !matches!(token, sym::TRUE | sym::FALSE) && !meanings.contains_key(&token) {
            unknown.push(name);
        }
        tokens.push(token);
        rest = after;
    }
    (tokens, unknown)
}

/// Whether a keyword is compared with its own axis, as in `fog == FOG_EXP`. Anywhere else it stands for its macro.
fn names_a_value(name: Symbol, before: &[Symbol], after: &[Symbol], space: &Space) -> bool {
    let Some((axis, _)) = space.keyword(name.as_str()) else { return false };
    let compares = |outward: &mut dyn Iterator<Item = &Symbol>| {
        let mut words = outward.map(|token| token.as_str()).filter(|word| !matches!(*word, "(" | ")"));
        matches!(words.next(), Some("==" | "!=")) && words.next() == Some(&space.axes()[axis].name)
    };
    compares(&mut before.iter().rev()) || compares(&mut after.iter())
}

// Names that no identifier can spell.
fn defined(name: &str) -> Symbol {
    Symbol::new(&format!("defined {name}"))
}

fn word(text: &str) -> Symbol {
    Symbol::new(&format!("word {text}"))
}

fn number(text: &str) -> Option<i64> {
    match text {
        "true" | "false" => Some((text == "true").into()),
        _ => text.parse().ok().or_else(|| Some(literal::integer(text)?.value as i64)),
    }
}

fn meanings(space: &Space, defines: &[(String, String)]) -> FxHashMap<Symbol, Meaning> {
    let mut words = FxHashMap::default();
    let mut value_of = |text: &str| {
        let text = defines.iter().find(|(name, _)| name == text).map_or(text, |(_, value)| value);
        let next = i64::MIN + words.len() as i64;
        number(text).unwrap_or_else(|| *words.entry(word(text)).or_insert(next))
    };
    let mut meanings = FxHashMap::default();
    for (name, value) in defines {
        meanings.extend([(Symbol::new(name), Meaning::Fixed(value_of(value))), (defined(name), Meaning::Fixed(1))]);
    }
    for (index, axis) in space.axes().iter().enumerate() {
        let values = axis.values.iter().map(|value| value.as_deref().map_or(0, &mut value_of));
        meanings.insert(Symbol::new(&axis.name), Meaning::Varying(index, values.collect()));
        meanings.insert(
            defined(&axis.name),
            Meaning::Varying(index, axis.values.iter().map(|value| value.is_some().into()).collect()),
        );
        for (value, keyword) in axis.values.iter().enumerate().filter(|_| axis.is_one_of) {
            let names = keyword.iter().flat_map(|keyword| [Symbol::new(keyword), defined(keyword)]);
            meanings.extend(names.map(|name| (name, Meaning::Keyword(index, value))));
        }
    }
    meanings.extend(words.into_iter().map(|(word, value)| (word, Meaning::Fixed(value))));
    meanings
}

/// The operands of a top-level `&&`. Solving each alone keeps many independent rules cheap.
fn terms(tokens: &[Symbol]) -> Vec<&[Symbol]> {
    let (mut terms, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, &token) in tokens.iter().enumerate() {
        match token {
            sym::OPEN_PAREN => depth += 1,
            sym::CLOSE_PAREN => depth -= 1,
            sym::OR | sym::QUESTION if depth == 0 => return vec![tokens],
            sym::AND if depth == 0 => terms.push(&tokens[std::mem::replace(&mut start, index + 1)..index]),
            _ => {}
        }
    }
    terms.push(&tokens[start..]);
    terms
}

/// Splits on each axis as the evaluation asks for it. Errors count only within `relevant`, as after a short circuit.
fn solve(
    tokens: &[Symbol],
    meanings: &FxHashMap<Symbol, Meaning>,
    relevant: Set,
    tokens_left: &mut usize,
    sets: &mut Sets,
) -> Result<Set, ConstraintError> {
    let (space, cost) = (sets.space(), tokens.len().max(LEAST_CASE_COST));
    let (mut pending, mut holding) = (vec![Region::default()], Vec::new());
    while let Some(mut region) = pending.pop() {
        if (pending.len() + 1).saturating_mul(cost) > *tokens_left {
            return Err(ConstraintError::too_complex());
        }
        *tokens_left -= cost;
        let mut value_on = |axis: usize| {
            if region.cube.fixes(axis) {
                return Some(space.value(region.cube.index, axis));
            }
            let mut parts = space.split(&region, axis).into_iter();
            let (value, first) = parts.next()?;
            pending.extend(parts.map(|(_, part)| part));
            region = first;
            Some(value)
        };
        let result = condition::evaluate(tokens, &mut |name| match meanings.get(&name) {
            Some(Meaning::Varying(axis, values)) => value_on(*axis).map_or(0, |value| values[value]),
            Some(Meaning::Keyword(axis, value)) => (value_on(*axis) == Some(*value)).into(),
            Some(Meaning::Fixed(value)) => *value,
            None => 0,
        });
        match result {
            Ok(holds) => holding.extend(holds.then_some(region)),
            Err(ConditionError { message, .. }) if sets.first_in(relevant, &region).is_some() => {
                return Err(ConstraintError { message, help: "write it as you would after `#if`".into() });
            }
            Err(_) => {}
        }
    }
    Ok(sets.of_regions(&holding))
}
