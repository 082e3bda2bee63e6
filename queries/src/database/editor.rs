//! What an editor asks of one permutation. No answer is kept, since few questions are asked twice of one text.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::front_end::{Inputs, outline, source_key};
use super::{Candidates, Database, Db, Home, NameUse, Named, Permutation, Prediction};
use crate::analysis::model::{BoundSlice, Parts, TokenPlace};
use crate::base::symbol::Symbol;
use crate::formats::layout::{Content, Member};
use crate::syntax::declarations::Occurrence;
use crate::syntax::lex::{Position, Source};
use crate::syntax::preprocess::{self, Category, Files, Lookup, MacroValue, Outline, Unit};
use crate::syntax::slice;

/// A struct may be in many buffers. The offsets of a field are given for this many.
const MOST_OFFSETS: usize = 3;

/// The files, some of which have another text.
struct Overlay<'db> {
    inputs: Inputs<'db>,
    /// By the path that identifies the file.
    outlines: FxHashMap<Symbol, Lookup<Arc<Outline>>>,
}

impl<'db> Overlay<'db> {
    fn new(db: &'db Database, texts: &[Arc<Source>]) -> Self {
        let entry = |text: &Arc<Source>| (text.path, Lookup::Found(outline(db, source_key(db, text)).clone()));
        Self { inputs: Inputs(db), outlines: texts.iter().map(entry).collect() }
    }
}

impl Files for Overlay<'_> {
    fn open(&self, path: Symbol) -> &Lookup<Arc<Outline>> {
        let lookup = self.inputs.open(path);
        lookup.file().and_then(|file| self.outlines.get(&file.source.path)).unwrap_or(lookup)
    }
}

/// Finds the tokens of a unit's declarations in its files.
struct Locator<'u>(Vec<(&'u Occurrence, OnceCell<Vec<Position>>)>);

impl Locator<'_> {
    fn position(&self, place: TokenPlace) -> Option<Position> {
        let (occurrence, positions) = self.0.get(place.declaration)?;
        positions.get_or_init(|| occurrence.positions.iter().collect()).get(place.token as usize).copied()
    }

    fn all(&self, names: Vec<Named<TokenPlace>>) -> Vec<Named<Position>> {
        names.into_iter().map(|named| named.relocate(|place| self.position(place))).collect()
    }
}

impl Permutation<'_> {
    fn with_model<T>(self, unit: &Unit, work: impl FnOnce(&BoundSlice, &Locator) -> T) -> T {
        let program = slice::Program { declarations: unit.declarations().collect(), options: self.options().clone() };
        let bound = BoundSlice::new(&program, Parts::Bodies, self.db.model(), self.pool());
        work(&bound, &Locator(unit.occurrences().map(|occurrence| (occurrence, OnceCell::new())).collect()))
    }

    /// What a word means at one position. Empty if Kiln cannot tell, or if the code has no such word there.
    pub fn meanings_at(self, word: Symbol, at: Position) -> Vec<Named<Position>> {
        self.find_uses(word, |own| own == at, |own| own == at).into_iter().flat_map(|found| found.meanings).collect()
    }

    /// The places of a word in the permutation's code, live or not. Only those declarations are searched that have it
    /// at a position which passes the test. What a macro's body brings stands at the macro's call.
    pub fn uses(self, word: Symbol, is_searched: impl Fn(Position) -> bool) -> Vec<NameUse<Position>> {
        self.find_uses(word, is_searched, |_| true)
    }

    fn find_uses(
        self,
        word: Symbol,
        is_searched: impl Fn(Position) -> bool,
        is_wanted: impl Fn(Position) -> bool,
    ) -> Vec<NameUse<Position>> {
        let has_word = |occurrence: &Occurrence| {
            let tokens = &self.pool().declaration(occurrence.declaration).tokens;
            let mut placed = tokens.iter().zip(occurrence.positions.iter());
            tokens.contains(&word) && placed.any(|(token, at)| *token == word && is_searched(at))
        };
        let holders = self.unit().occurrences().enumerate().filter(|(_, occurrence)| has_word(occurrence));
        let holders: Vec<usize> = holders.map(|(index, _)| index).collect();
        if holders.is_empty() {
            return Vec::new();
        }
        self.with_model(self.unit(), |bound, locator| {
            let uses_in = |declaration| {
                let is_wanted = |token| locator.position(TokenPlace { declaration, token }).is_some_and(&is_wanted);
                bound.uses_in(declaration, word, is_wanted)
            };
            let place = |found: NameUse<TokenPlace>| {
                Some(NameUse { at: locator.position(found.at)?, meanings: locator.all(found.meanings) })
            };
            holders.into_iter().flat_map(uses_in).filter_map(place).collect()
        })
    }

    /// What could stand at the end of a file that is [cut](Outline::cut_at). None if the code does not get there.
    pub fn candidates(self, cut: &Arc<Source>, is_wanted: impl Fn(Symbol) -> bool) -> Option<Candidates<Position>> {
        let files = Overlay::new(self.db, std::slice::from_ref(cut));
        let unit = preprocess::preprocess_to_cursor(self.setup(), self.values(), &files, self.pool())?;
        self.with_model(&unit, |bound, locator| {
            let Candidates { names, owners, namespaces } = bound.candidates(is_wanted)?;
            let owners = owners.into_iter().filter_map(|owner| locator.position(owner)).collect();
            Some(Candidates { names: locator.all(names), owners, namespaces })
        })
    }

    /// The macro of this name at the end of a file that is [cut](Outline::cut_at).
    pub fn macro_at(self, cut: &Arc<Source>, name: Symbol) -> Option<MacroValue> {
        let files = Overlay::new(self.db, std::slice::from_ref(cut));
        preprocess::macro_at_cursor(name, self.setup(), self.values(), &files, self.pool())
    }

    /// Whether these texts give the same code as the files do, but for `new` in some places of `old`.
    pub fn differs_only_in_name(self, texts: &[Arc<Source>], [old, new]: [Symbol; 2]) -> bool {
        let (pool, before) = (self.pool(), self.unit());
        let after = preprocess::preprocess(self.setup(), self.values(), &Overlay::new(self.db, texts), pool);
        let is_alike = |(a, b)| {
            let (a, b) = (&pool.declaration(a).tokens, &pool.declaration(b).tokens);
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(&a, &b)| a == b || (a, b) == (old, new))
        };
        before.failed == after.failed
            && before.declarations().count() == after.declarations().count()
            && before.declarations().zip(after.declarations()).all(|(a, b)| a == b || is_alike((a, b)))
    }

    /// The predicted place of a uniform or a field, or a buffer's size, such as "offset 16 in Frame, 12 bytes".
    pub fn offsets(self, named: &Named<Position>) -> Vec<String> {
        let mut found = Vec::new();
        let buffers = self.db.declared_buffers(self.unit().declarations(), self.options());
        let mut names: Vec<&str> = buffers.names().collect();
        names.sort_unstable();
        // Two namespaces may each have a buffer of one name. That of a uniform is the last one before it.
        let is_before = |buffer: &&Prediction| {
            let places = self.unit().position_of(buffer.at, self.pool()).zip(named.at);
            places.is_some_and(|(own, at)| own.file == at.file && own.offset <= at.offset)
        };
        let is_own = |buffer: &Prediction| match buffers.named(buffer.name.as_str()) {
            [_] => true,
            namesakes => namesakes.iter().rfind(is_before) == Some(buffer),
        };
        for buffer in names.into_iter().flat_map(|name| buffers.named(name)) {
            let (name, Some(layout)) = (buffer.name.as_str(), &buffer.layout) else { continue };
            match named.home {
                Home::Buffer(home) if home == buffer.name && is_own(buffer) => {
                    let is_it = |member: &&Member| member.name.rsplit("::").next() == Some(named.name.as_str());
                    found.extend(layout.members.iter().filter(is_it).map(|member| offset_in(name, member)));
                }
                Home::Struct(owner) => {
                    let field = [owner.as_str(), named.name.as_str()];
                    add_offsets(field, name, layout.element_name.as_deref(), &layout.members, &mut found);
                }
                Home::Resource(_) if named.name == buffer.name && is_own(buffer) => {
                    let each =
                        if layout.element_name.is_some() && named.category != Category::Buffer { " each" } else { "" };
                    found.push(format!("{} bytes{each}", layout.size));
                }
                _ => {}
            }
        }
        found.truncate(MOST_OFFSETS);
        found
    }

    /// The predicted register or descriptor of a resource that is declared at this position.
    pub fn binding(self, declared: Position) -> Option<String> {
        let analysis = self.db.analyze_with_flow(self.slice()?);
        let is_it = |anchor| self.unit().position_of(anchor, self.pool()) == Some(declared);
        const UNUSED: &str = "not bound, since nothing uses it";
        if let Some(vulkan) = analysis.vulkan {
            let found = vulkan.bindings.iter().find(|binding| is_it(binding.at));
            return Some(found.map_or(UNUSED.into(), |it| format!("set {}, binding {}", it.set, it.binding)));
        }
        let mut slots = analysis.bindings.resources.iter().zip(&analysis.validated.slots);
        let Some((resource, slot)) = slots.find(|(resource, _)| is_it(resource.at)) else { return Some(UNUSED.into()) };
        let space = slot.space.filter(|&space| space > 0).map(|space| format!(", space{space}")).unwrap_or_default();
        let certainty = if resource.doubt.is_some() && resource.register.is_none() { "probably " } else { "" };
        Some(format!("{certainty}register({}{}{space})", resource.class.letter(), slot.register?))
    }
}

fn offset_in(buffer: &str, member: &Member) -> String {
    format!("offset {} in {buffer}, {} bytes", member.offset, member.size)
}

/// `field` is the name of a struct and of its field. `owner` is the struct whose `members` these are.
fn add_offsets(field: [&str; 2], path: &str, owner: Option<&str>, members: &[Member], found: &mut Vec<String>) {
    for member in members {
        if owner.and_then(|owner| owner.rsplit("::").next()) == Some(field[0]) && member.name == field[1] {
            found.push(offset_in(path, member));
        }
        if let (Content::Struct { name, members, .. }, true) = (&member.content, found.len() < MOST_OFFSETS) {
            add_offsets(field, path, Some(name), members, found);
        }
    }
}
