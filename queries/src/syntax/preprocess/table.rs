//! The macros in force, and which of them each recorded stretch of source has read and written.

use super::macros::MacroId;
use crate::base::symbol::Symbol;
use crate::base::symbol_map::SymbolMap;

/// A read is logged only if the innermost recording has not yet touched that name, so the log holds
/// exactly what that expansion depends on from outside.
#[derive(Default)]
pub(super) struct MacroTable {
    slots: SymbolMap<Slot>,
    reads: Vec<Read>,
    writes: Vec<Symbol>,
    /// Counts the recordings started so far.
    clock: u32,
    /// The clock when the innermost recording started.
    entered: u32,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    value: MacroId,
    touched: u32,
}

#[derive(Clone, Copy)]
struct Read {
    name: Symbol,
    value: MacroId,
    previously_touched: u32,
}

/// Where the logs stood when a recording started.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    reads: usize,
    writes: usize,
    outer_entered: u32,
}

impl MacroTable {
    pub fn with_room() -> Self {
        let slots = SymbolMap::with_capacity(400);
        Self { slots, writes: Vec::with_capacity(256), ..Self::default() }
    }

    /// Looks without logging.
    #[inline]
    pub fn peek(&self, name: Symbol) -> MacroId {
        self.slots.get(name).map_or(MacroId::UNDEFINED, |slot| slot.value)
    }

    /// Whether each name has its value. Looks without logging.
    pub fn holds(&self, values: &[(Symbol, MacroId)]) -> bool {
        values.iter().all(|&(name, value)| self.peek(name) == value)
    }

    #[inline]
    pub fn read(&mut self, name: Symbol) -> MacroId {
        if self.is_recording() { self.read_and_log(name) } else { self.peek(name) }
    }

    fn read_and_log(&mut self, name: Symbol) -> MacroId {
        let (clock, entered) = (self.clock, self.entered);
        let slot = self.slots.get_or_default(name);
        let Slot { value, touched } = *slot;
        if touched < entered {
            slot.touched = clock;
            self.reads.push(Read { name, value, previously_touched: touched });
        }
        value
    }

    pub fn write(&mut self, name: Symbol, value: MacroId) {
        self.slots.insert(name, Slot { value, touched: self.clock });
        if self.is_recording() {
            self.writes.push(name);
        }
    }

    pub fn is_recording(&self) -> bool {
        self.entered > 0
    }

    pub fn start_recording(&mut self) -> Mark {
        self.clock += 1;
        let outer_entered = std::mem::replace(&mut self.entered, self.clock);
        Mark { reads: self.reads.len(), writes: self.writes.len(), outer_entered }
    }

    pub fn reads_since(&self, mark: Mark) -> impl Iterator<Item = (Symbol, MacroId)> {
        self.reads[mark.reads..].iter().map(|read| (read.name, read.value))
    }

    pub fn writes_since(&self, mark: Mark) -> impl Iterator<Item = (Symbol, MacroId)> {
        self.writes[mark.writes..].iter().map(|&name| (name, self.peek(name)))
    }

    /// Ends the innermost recording. Its reads become reads of the enclosing recording, except for names that the
    /// enclosing one had already read or written.
    pub fn end_recording(&mut self, mark: Mark) {
        self.entered = mark.outer_entered;
        let mut kept = mark.reads;
        for index in mark.reads..self.reads.len() {
            let read = self.reads[index];
            if read.previously_touched < mark.outer_entered {
                self.reads[kept] = read;
                kept += 1;
            }
        }
        self.reads.truncate(kept);
    }
}
