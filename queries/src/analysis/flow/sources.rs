//! The bits that stand for resources and inputs.
//!
//! A set of sources is one integer, so that it is cheap to copy. A shader with more sources than that has bits is
//! followed several times, and each run gives the bits to the next of them.

/// A bit for each source that this run tells apart.
pub type Sources = u128;

/// Every input of the shader has this bit, besides any of its own.
pub const INPUT: Sources = 1;

/// The resources that have no bit of their own in this run share this one.
pub const OTHER_RESOURCE: Sources = 1 << 1;

const SHARED_BITS: u32 = 2;
const OWN_BITS: u32 = Sources::BITS - SHARED_BITS;

/// Gives out the bits of one run, to the sources in the order in which the code comes to them.
#[derive(Clone, Copy, Default)]
pub struct SourceBits {
    /// How many sources earlier runs have told apart.
    skipped: u32,
    count: u32,
}

impl SourceBits {
    /// The next source's own bit. Empty if it gets one in another run.
    pub fn take(&mut self) -> Sources {
        let index = self.count.checked_sub(self.skipped).filter(|&index| index < OWN_BITS);
        self.count += 1;
        index.map_or(0, |index| 1 << (SHARED_BITS + index))
    }

    /// None if every source has had a bit by the end of this run.
    pub fn next_run(self) -> Option<Self> {
        let skipped = self.skipped + OWN_BITS;
        (self.count > skipped).then_some(Self { skipped, count: 0 })
    }
}
