//! Member names that pick components: `zyx` of a vector, `_m01_m10` of a matrix.

use super::Shape;

/// Up to four components, by their indices in row order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle {
    picked: [u8; 4],
    count: u8,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BadSwizzle {
    NoSwizzle,
    MixedStyles,
    TooLong,
    OutOfRange,
}

/// The row and the column of a component, and whether it is written as in `rgba` or `_m00`.
type Pick = (u32, u32, bool);

impl Swizzle {
    pub(super) fn parse(name: &str, shape: Shape) -> Result<Self, BadSwizzle> {
        match shape {
            Shape::Matrix { rows, columns } => {
                let cells = name.strip_prefix('_').ok_or(BadSwizzle::NoSwizzle)?;
                Self::of(cells.split('_').map(cell), rows, columns)
            }
            _ => Self::of(name.bytes().map(letter), 1, shape.components()),
        }
    }

    fn of(picks: impl Iterator<Item = Option<Pick>>, rows: u32, columns: u32) -> Result<Self, BadSwizzle> {
        let mut swizzle = Self { picked: [0; 4], count: 0 };
        let mut first_style = None;
        let mut fault = None;
        for pick in picks {
            let (row, column, style) = pick.ok_or(BadSwizzle::NoSwizzle)?;
            match swizzle.picked.get_mut(usize::from(swizzle.count)) {
                None => fault = Some(BadSwizzle::TooLong),
                Some(_) if *first_style.get_or_insert(style) != style => fault = Some(BadSwizzle::MixedStyles),
                Some(_) if row >= rows || column >= columns => fault = fault.or(Some(BadSwizzle::OutOfRange)),
                Some(place) => {
                    *place = (row * columns + column) as u8;
                    swizzle.count += 1;
                }
            }
        }
        match fault {
            None if swizzle.count == 0 => Err(BadSwizzle::NoSwizzle),
            None => Ok(swizzle),
            Some(fault) => Err(fault),
        }
    }

    pub fn components(&self) -> &[u8] {
        &self.picked[..usize::from(self.count)]
    }

    pub(super) fn has_repeats(&self) -> bool {
        let components = self.components();
        (1..components.len()).any(|index| components[..index].contains(&components[index]))
    }
}

fn letter(letter: u8) -> Option<Pick> {
    Some(match letter {
        b'x' => (0, 0, false),
        b'y' => (0, 1, false),
        b'z' => (0, 2, false),
        b'w' => (0, 3, false),
        b'r' => (0, 0, true),
        b'g' => (0, 1, true),
        b'b' => (0, 2, true),
        b'a' => (0, 3, true),
        _ => return None,
    })
}

fn cell(cell: &str) -> Option<Pick> {
    // A `0` among the digits that count from 1 becomes too large, and so is out of range.
    let index = |digit: u8, first: u8| u32::from(digit.wrapping_sub(first));
    match *cell.as_bytes() {
        [b'm', row @ b'0'..=b'9', column @ b'0'..=b'9'] => Some((index(row, b'0'), index(column, b'0'), true)),
        [row @ b'0'..=b'9', column @ b'0'..=b'9'] => Some((index(row, b'1'), index(column, b'1'), false)),
        _ => None,
    }
}
