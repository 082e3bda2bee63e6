//! Direct3D's register classes, and how messages spell a range of registers.

use serde::{Deserialize, Serialize};

/// The four kinds of register, in the order in which DXC lists resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RegisterClass {
    Cbv,
    Sampler,
    Srv,
    Uav,
}

impl RegisterClass {
    pub fn letter(self) -> char {
        ['b', 's', 't', 'u'][self as usize]
    }

    pub fn from_letter(letter: char) -> Option<Self> {
        [Self::Cbv, Self::Sampler, Self::Srv, Self::Uav].into_iter().find(|class| class.letter() == letter)
    }

    /// Splits a register such as `t3` or `T3`.
    pub fn parse_register(text: &str) -> Option<(Self, u32)> {
        let class = Self::from_letter(text.chars().next()?.to_ascii_lowercase())?;
        Some((class, text.get(1..)?.parse().ok()?))
    }
}

/// Such as `t3 to t5, space 1`.
pub(crate) fn describe_range(letter: char, (first, last): (u32, u32), space: u32) -> String {
    let range = match last {
        _ if first == last => format!("{letter}{first}"),
        u32::MAX => format!("{letter}{first} and up"),
        _ => format!("{letter}{first} to {letter}{last}"),
    };
    if space == 0 { range } else { format!("{range}, space {space}") }
}
