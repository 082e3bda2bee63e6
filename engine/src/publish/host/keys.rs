//! The numbers behind the names of a key's values.
//!
//! C lets any integer stand in an enum's place. So each axis of a project gets a run of large numbers that no other
//! has, and the lookup can tell the names of its own values from a macro's value and from any other name.

use std::collections::BTreeMap;
use std::ops::Range;

use kiln_queries::syntax::preprocess::Axis;

use crate::project::Shader;
use crate::project::space::Space;
use crate::publish::formats::archive;

/// Where a run may start. Small numbers are left out, and there is room above, since an enum's values are `int`s.
const STARTS: Range<u32> = 0x1000_0000..0x7000_0000;

/// The runs that have been given out: the end of each, by its start.
#[derive(Default)]
pub(super) struct Numbers(BTreeMap<u32, u32>);

impl Numbers {
    /// A number for each of the axis's values. The run starts at a digest of what it stands for, so other shaders move
    /// it only in the rare case that two runs would overlap.
    pub fn take(&mut self, shader: &Shader, axis: &Axis) -> Range<u32> {
        let meaning = archive::owner(shader) + &archive::names(std::slice::from_ref(axis));
        let [a, b, c, d, ..] = *blake3::hash(meaning.as_bytes()).as_bytes();
        let start = STARTS.start + u32::from_le_bytes([a, b, c, d]) % (STARTS.end - STARTS.start);
        self.take_from(start, axis.values.len() as u32)
    }

    fn take_from(&mut self, mut start: u32, count: u32) -> Range<u32> {
        while let Some((_, &end)) = self.0.range(..start + count).next_back()
            && end > start
        {
            start = end;
        }
        self.0.insert(start, start + count);
        start..start + count
    }
}

/// Whether a field that was left at 0 stands for the axis's first value. It does if that value is 0, or "undefined"
/// where no value is 0. For a macro of a list, it always stands for "undefined", so that a key can leave the macro out.
pub(super) fn zero_is_first(space: &Space, axis: usize) -> bool {
    let values = &space.axes()[axis].values;
    match values.first() {
        Some(Some(first)) => is_zero(first),
        Some(None) => axis >= space.crossed() || !values.iter().flatten().any(|value| is_zero(value)),
        None => false,
    }
}

/// Whether a macro's value is `false` or a literal zero, such as `0`, `0u`, `0x0` or `0.0f`.
fn is_zero(value: &str) -> bool {
    let digits = match value.strip_prefix("0x").or(value.strip_prefix("0X")) {
        Some(hexadecimal) => hexadecimal.trim_end_matches(['u', 'U', 'l', 'L']),
        None => value.trim_end_matches(['u', 'U', 'l', 'L', 'f', 'F', 'h', 'H']),
    };
    value == "false" || digits.parse::<f64>() == Ok(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_would_overlap_are_moved_apart() {
        let mut numbers = Numbers::default();
        let runs =
            [(10, 5), (16, 2), (12, 2), (8, 3), (15, 1), (7, 3)].map(|(start, count)| numbers.take_from(start, count));
        assert_eq!(runs, [10..15, 16..18, 18..20, 20..23, 15..16, 7..10]);
    }

    #[test]
    fn zero_has_several_spellings() {
        assert!(["0", "00", "0u", "0x0", "0.0f", "-0", "false"].into_iter().all(is_zero));
        assert!(!["", "1", "0xF", "0.5", "f", "OFF"].into_iter().any(is_zero));
    }
}
