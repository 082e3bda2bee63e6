//! The macros in force, and which of them each recorded stretch of source has read and written.

use super::macros::MacroId;
use crate::base::symbol::Symbol;

/// A slot per symbol. A read is logged only if the innermost recording has not yet touched that name, so the log
/// holds exactly what that expansion depends on from outside.
#[derive(Default)]
pub(super) struct MacroTable {
    slots: Vec<Slot>,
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
        Self { slots: vec![Slot::default(); 2048], writes: Vec::with_capacity(256), ..Self::default() }
    }

    fn slot(&mut self, name: Symbol) -> &mut Slot {
        if name.index() >= self.slots.len() {
            self.slots.resize((name.index() + 1).next_power_of_two(), Slot::default());
        }
        &mut self.slots[name.index()]
    }

    /// Looks without logging.
    pub fn peek(&self, name: Symbol) -> MacroId {
        self.slots.get(name.index()).map_or(MacroId::UNDEFINED, |slot| slot.value)
    }

    /// Whether each name has its value. Looks without logging.
    pub fn holds(&self, values: &[(Symbol, MacroId)]) -> bool {
        values.iter().all(|&(name, value)| self.peek(name) == value)
    }

    pub fn read(&mut self, name: Symbol) -> MacroId {
        let (clock, entered) = (self.clock, self.entered);
        let slot = self.slot(name);
        let Slot { value, touched } = *slot;
        if touched < entered {
            slot.touched = clock;
            self.reads.push(Read { name, value, previously_touched: touched });
        }
        value
    }

    pub fn write(&mut self, name: Symbol, value: MacroId) {
        *self.slot(name) = Slot { value, touched: self.clock };
        self.writes.push(name);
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
