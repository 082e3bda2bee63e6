//! Makes a declaration that breaks off at an editor's cursor into one that parses.
//!
//! Of the last statement, only the operand at the cursor stays, such as `lights[i].` before it. It becomes the
//! initializer of a new variable, which may stand in any scope.

use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::Position;
use crate::syntax::parse::{bracket_step, group_end};

type Placed = (Symbol, Position);

/// `written` ends with [`sym::CURSOR`], and `open` has the indices of its open brackets.
pub(super) fn finish(written: &[Placed], open: &[usize]) -> Vec<Placed> {
    let Some(&(_, cursor)) = written.last() else { return Vec::new() };
    let symbols: Vec<Symbol> = written.iter().map(|(symbol, _)| *symbol).collect();
    let blocks: Vec<usize> = open.iter().copied().take_while(|&index| opens_block(&symbols, index)).collect();
    let first_in_block = blocks.last().map_or(0, |brace| brace + 1);
    let operand = operand_start(&symbols, symbols.len() - 1);
    let limit = open.get(blocks.len()).map_or(operand, |&bracket| bracket.min(operand));
    let start = after_controls(&symbols, statement_start(&symbols[..limit], first_in_block), limit);

    // A `do` would need its `while`.
    let is_open_do = |index: usize| symbols[index] == sym::DO && blocks.contains(&(index + 1));
    let mut finished: Vec<Placed> =
        (0..start).filter(|&index| !is_open_do(index)).map(|index| written[index]).collect();
    let made_up = |symbols: &[Symbol]| symbols.iter().map(|&symbol| (symbol, cursor)).collect::<Vec<_>>();
    // The first clause of an unfinished `for` declares what its other clauses use.
    let is_in_for = symbols[start..].starts_with(&[sym::FOR, sym::OPEN_PAREN]) && start + 2 <= operand;
    if is_in_for && let Some(end) = symbols[start..operand].iter().position(|&symbol| symbol == sym::SEMICOLON) {
        finished.extend(made_up(&[sym::SEMICOLON]));
        finished.extend(&written[start + 2..=start + end]);
    }
    finished.extend(made_up(&[sym::STATIC, Symbol::new("int"), Symbol::new("__kiln_operand"), sym::ASSIGN]));
    finished.extend(&written[operand..]);
    finished.extend(made_up(&[sym::SEMICOLON]));
    finished.extend(made_up(&[sym::CLOSE_BRACE, sym::SEMICOLON].repeat(blocks.len())));
    finished
}

/// False for any other bracket, and for the brace of an initializer or an enum.
fn opens_block(symbols: &[Symbol], index: usize) -> bool {
    let head = symbols[..index].iter().rev();
    let mut head = head.take_while(|&&symbol| !matches!(symbol, sym::SEMICOLON | sym::OPEN_BRACE | sym::CLOSE_BRACE));
    symbols[index] == sym::OPEN_BRACE
        && symbols[..index].last() != Some(&sym::ASSIGN)
        && !head.any(|&symbol| symbol == sym::ENUM)
}

/// Where the statement starts that `symbols` end in. All their brackets from `first` on are closed.
fn statement_start(symbols: &[Symbol], first: usize) -> usize {
    let (mut start, mut depth) = (first.min(symbols.len()), 0);
    for (index, &symbol) in symbols.iter().enumerate().skip(first) {
        depth += bracket_step(symbol);
        if depth == 0 && matches!(symbol, sym::SEMICOLON | sym::CLOSE_BRACE) {
            start = index + 1;
        }
    }
    start
}

/// Steps over the attributes and the finished heads of loops and conditions before a statement, up to `limit`.
fn after_controls(symbols: &[Symbol], start: usize, limit: usize) -> usize {
    let (mut kept, mut next) = (start, start);
    loop {
        match symbols.get(next..limit).unwrap_or_default() {
            [sym::ELSE, ..] => next += 1,
            [sym::IF | sym::FOR | sym::WHILE, sym::OPEN_PAREN, ..] => next = group_end(symbols, next + 1),
            [sym::OPEN_BRACKET, ..] => {
                next = group_end(symbols, next);
                continue;
            }
            [sym::FOR] => return next,
            _ => return kept,
        }
        kept = next.min(limit);
    }
}

/// Where the operand starts that has a name at `index`: in `a + b[i].c`, the `b` for the `c`.
pub(crate) fn operand_start(symbols: &[Symbol], index: usize) -> usize {
    let mut start = index;
    while let Some(joint @ (sym::DOT | sym::SCOPE)) = symbols[..start].last().copied() {
        start -= 1;
        let after_operand = start;
        while let Some(opening) = opening_of_last(&symbols[..start], joint) {
            start = opening;
        }
        let is_keyword = |word| matches!(word, sym::RETURN | sym::ELSE | sym::CASE | sym::DO);
        match symbols[..start].last() {
            Some(&word) if word.is_identifier() && !is_keyword(word) => start -= 1,
            _ if start == after_operand => break,
            _ => {}
        }
    }
    start
}

/// Where the group of brackets opens that `symbols` end with. The head of an `if` or a loop is no part of an operand.
fn opening_of_last(symbols: &[Symbol], joint: Symbol) -> Option<usize> {
    let (opener, closer) = match *symbols.last()? {
        sym::CLOSE_PAREN if joint == sym::DOT => (sym::OPEN_PAREN, sym::CLOSE_PAREN),
        sym::CLOSE_BRACKET if joint == sym::DOT => (sym::OPEN_BRACKET, sym::CLOSE_BRACKET),
        // In `a > (b).c` the `>` compares, and no `<` comes before it in its statement.
        sym::GREATER => (sym::LESS, sym::GREATER),
        _ => return None,
    };
    let mut depth = 0;
    for (index, &symbol) in symbols.iter().enumerate().rev() {
        depth += i32::from(symbol == closer) - i32::from(symbol == opener);
        if depth == 0 {
            return (!matches!(symbols[..index].last(), Some(&(sym::IF | sym::FOR | sym::WHILE)))).then_some(index);
        }
        if closer == sym::GREATER
            && (bracket_step(symbol) != 0 || matches!(symbol, sym::SEMICOLON | sym::AND | sym::OR))
        {
            return None;
        }
    }
    None
}
