//! Finds a root signature that can be left out of the text, since the code does not depend on it.

use std::ops::Range;

use crate::base::options::{Options, Switches, Version};
use crate::base::symbol::{Class, Symbol, sym};
use crate::stages::root_signature::Attached;
use crate::syntax::declarations::Declaration;

/// The index of its declaration, and its tokens there. `live` has the indices of the declarations that stay.
pub(super) fn find(
    attached: &Attached,
    declarations: &[&Declaration],
    live: &[usize],
    options: &Options,
) -> Option<(usize, Range<usize>)> {
    // An older validator does not list the resources that the root signature must be checked against.
    let lists_resources = options.validator.is_none_or(|version| version >= Version(1, 1));
    let is_plain = !options.switches.intersects(Switches::DXBC | Switches::SEPARATES_ROOT_SIGNATURE);
    if !is_plain || !lists_resources || !attached.compiled.findings.is_empty() {
        return None;
    }
    let start = attached.text.anchor(0)?;
    let index = live.iter().copied().find(|&index| declarations[index].owns(start))?;
    let tokens = &declarations[index].tokens;
    // With a second root signature, the compiler would take that one in its place.
    let attributes =
        live.iter().flat_map(|&index| declarations[index].names.mentions()).filter(|name| is_attribute(name));
    if declarations[index].is_macro_definition() {
        return (attributes.count() == 0).then_some((index, 0..tokens.len()));
    }
    let first = (start.token as usize).checked_sub(3)?;
    let strings = tokens[first + 3..].iter().take_while(|token| token.class() == Class::Quoted).count();
    match *tokens.get(first..first + strings + 5)? {
        [sym::OPEN_BRACKET, _, sym::OPEN_PAREN, .., sym::CLOSE_PAREN, sym::CLOSE_BRACKET]
            if attributes.count() == 1 && tokens.iter().filter(|token| is_attribute(token)).count() == 1 =>
        {
            Some((index, first..first + strings + 5))
        }
        _ => None,
    }
}

fn is_attribute(name: &Symbol) -> bool {
    name.as_str().eq_ignore_ascii_case("rootsignature")
}
