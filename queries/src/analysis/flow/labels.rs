//! The labels of a `switch`, and which of them its selector can reach.

use super::spread::Spread;
use super::value::Value;
use crate::analysis::model::{Constant, Scalar};

/// A label is named by its index among the statements of the switch's body.
#[derive(Default)]
pub(super) struct Labels {
    /// Those whose value is known.
    pub cases: Vec<Case>,
    pub has_unknown_case: bool,
    pub default: Option<usize>,
}

pub(super) struct Case {
    pub index: usize,
    pub value: u32,
}

/// Where a switch jumps to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SwitchTarget {
    /// The selector or one of the labels is not a known constant.
    Unknown,
    Label(usize),
    /// No label matches, and there is no `default`.
    End,
}

impl Labels {
    pub fn target(&self, selector: &Value) -> SwitchTarget {
        if self.has_unknown_case {
            return SwitchTarget::Unknown;
        }
        let Some(value) = selector.constant.as_ref().and_then(Constant::as_integer) else {
            return SwitchTarget::Unknown;
        };
        match self.cases.iter().find(|case| case.value == value as u32) {
            Some(case) => SwitchTarget::Label(case.index),
            None => self.default.map_or(SwitchTarget::End, SwitchTarget::Label),
        }
    }

    /// Whether the selector can take the value of each case, and some other value if there is a `default`.
    pub fn are_all_reachable(&self, selector: &Value) -> bool {
        if self.has_unknown_case {
            return false;
        }
        match selector.spread_in(Some(Scalar::Uint)) {
            Spread::Full => true,
            Spread::Bits(bits) => {
                let is_exhausted = self.cases.len() as u64 >= 1 << bits.count_ones();
                self.cases.iter().all(|case| case.value & !bits == 0) && !(self.default.is_some() && is_exhausted)
            }
            Spread::Limited => false,
        }
    }
}
