//! Trims a slice to the text that the compiler gets, so that fewer edits change that text.
//!
//! A slice goes by names, and keeps whole declarations. [`parts`] splits those into their members, and [`liveness`]
//! follows the typed code to find the parts that are needed. [`padding`] keeps the members that remain at their offsets.
//! [`spelling`] gives equal code one spelling, and [`root_signature`] finds one that can be attached after the compile.

mod liveness;
mod paddable;
mod padding;
mod parts;
mod registers;
mod root_signature;
mod spelling;
mod unread_locals;
mod uses;

use std::ops::Range;

use liveness::Liveness;
use paddable::Paddable;
use padding::Pad;
pub use padding::is_padding;
use parts::{Kind, Parts};
use rustc_hash::FxHashSet;
use unread_locals::UnreadLocals;

use crate::analysis::model::Scope;
use crate::base::diagnostic::Anchor;
use crate::base::digest::Keyed;
use crate::base::options::{Options, Switches};
use crate::base::symbol::{Symbol, sym};
use crate::stages::root_signature::Attached;
use crate::syntax::declarations::{Declaration, Retention};
use crate::syntax::slice::{Excerpt, Program, Token};

/// What is left of a slice.
#[derive(Default)]
pub struct Trimmed {
    /// In source order.
    pub declarations: Vec<Excerpt>,
    /// The constant buffers that have lost members, each by the place of its name.
    pub padded_buffers: Vec<Anchor>,
    /// The root signature, if it was left out.
    pub root_signature: Option<Keyed<Attached>>,
    /// The members that the code may read, each with the name of its struct or `cbuffer`.
    pub read_members: FxHashSet<(Symbol, Symbol)>,
}

/// Whether a slice with these options may be trimmed at all. A debugger shows the text, and whoever links to a library
/// may use any of it.
pub fn is_allowed(options: &Options) -> bool {
    options.profile.stage().is_some() && !options.is_library() && !options.has(Switches::DEBUG_INFORMATION)
}

/// Whether constant buffers lose their unread members. Only FXC's reflection can be made whole again afterwards.
pub fn pads_buffers(options: &Options) -> bool {
    let is_reflection_safe = options.switches.intersects(Switches::DXBC | Switches::STRIPS_REFLECTION);
    // Without optimization, a copy of a struct also copies its padding.
    let moves_or_copies = options.switches.intersects(Switches::UNOPTIMIZED | Switches::OTHER_BUFFER_LAYOUT);
    is_allowed(options) && is_reflection_safe && !moves_or_copies && options.vulkan.is_none()
}

/// `roots` tells of each declaration why it stays even if nothing names it. None if the slice must stay as it is.
pub(crate) fn trim(
    program: &Program,
    scope: &Scope,
    roots: &[Retention],
    attached: Option<&Keyed<Attached>>,
) -> Option<Trimmed> {
    let declarations: Vec<&Declaration> = scope.slice.all_declarations().collect();
    if declarations.iter().any(|declaration| has_unseen_uses(declaration)) {
        return None;
    }
    let parts = Parts::new(scope, &declarations, roots);
    let paddable = if pads_buffers(scope.options) { Paddable::find(&parts) } else { Paddable::default() };
    let unread = UnreadLocals::find(&parts);
    let liveness = Liveness::find(&parts, &paddable, &unread, roots);
    let padding = padding::pad(&liveness)?;
    if scope.has_passed_limit() {
        return None;
    }

    let mut edits: Vec<Edits> = declarations.iter().map(|_| Edits::default()).collect();
    let mut trimmed = Trimmed { padded_buffers: padding.buffers, ..Trimmed::default() };
    for (id, part) in parts.iter() {
        if !liveness.is_live(id) {
            edits[part.declaration].omitted.push(part.tokens.clone());
        } else if let (Kind::Fields, Some(owner), true) = (part.kind, part.owner, liveness.is_named(id)) {
            let names = part.entities.iter().map(|&field| (parts.name(owner), scope.name(field)));
            trimmed.read_members.extend(names);
        }
    }
    if let Some(entry) = unread.entry {
        edits[parts[entry].declaration].omitted.extend_from_slice(&unread.statements);
    }
    for pad in padding.pads {
        edits[pad.declaration].pads.push(pad);
    }
    let live: Vec<usize> = (0..declarations.len()).filter(|&index| liveness.is_live(parts.top(index))).collect();
    if let Some((index, tokens)) = attached.and_then(|it| root_signature::find(it, &declarations, &live, scope.options))
    {
        edits[index].omitted.push(tokens);
        trimmed.root_signature = attached.cloned();
    }
    for index in live {
        let mut tokens = edits[index].apply(&declarations[index].tokens);
        if !declarations[index].is_macro_definition() {
            tokens = spelling::normalize(&tokens);
        }
        if !tokens.is_empty() {
            trimmed.declarations.push(Excerpt { declaration: program.declarations[index], tokens });
        }
    }
    Some(trimmed)
}

/// Whether code that nothing calls may count. It does if it instantiates a static template, and FXC's interfaces call
/// the methods of every class.
fn has_unseen_uses(declaration: &Declaration) -> bool {
    declaration.names.is_static_template || declaration.names.mentions().contains(&sym::INTERFACE)
}

/// What becomes of one declaration's tokens.
#[derive(Default)]
struct Edits {
    omitted: Vec<Range<usize>>,
    pads: Vec<Pad>,
}

impl Edits {
    fn apply(&mut self, tokens: &[Symbol]) -> Vec<Token> {
        let mut is_omitted = vec![false; tokens.len()];
        for range in &self.omitted {
            is_omitted[range.clone()].fill(true);
        }
        self.pads.sort_by_key(|pad| pad.before);
        let mut pads = self.pads.iter().peekable();
        let mut kept = Vec::with_capacity(tokens.len());
        for (index, &symbol) in tokens.iter().enumerate() {
            let at = index as u32;
            while let Some(pad) = pads.next_if(|pad| pad.before == index) {
                kept.extend(pad.tokens.iter().map(|&symbol| Token { symbol, at }));
            }
            if !is_omitted[index] {
                kept.push(Token { symbol, at });
            }
        }
        kept
    }
}
