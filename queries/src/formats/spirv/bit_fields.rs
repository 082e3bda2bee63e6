//! Finds the bit fields that a module's code reads. Its types show only the integers that hold them.

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::HEADER_WORDS;
use super::module::{Module, Target};
use super::types::{ScalarType, Type};

/// For each member of a struct, the shift and the width of each run of bits that is taken out of it.
pub(super) type BitsRead = FxHashMap<Target, FxHashSet<(u32, u32)>>;

/// `module` has been read from these `words`.
pub(super) fn bits_read(words: &[u32], module: &Module) -> BitsRead {
    let mut tracer = Tracer { module, places: FxHashMap::default(), bits_read: BitsRead::default() };
    for variable in &module.variables {
        if let Some(ty) = module.pointee(variable) {
            tracer.places.insert(variable.id, Place { ty, member: None, shifted_left: None });
        }
    }
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(first) = rest.first()
        && let Some(([_, operands @ ..], after)) = rest.split_at_checked((first >> 16) as usize)
    {
        if let Some(op) = Op::from_u32(first & 0xffff) {
            tracer.follow(op, operands);
        }
        rest = after;
    }
    tracer.bits_read
}

/// What a pointer points to, or where a value was loaded from.
#[derive(Clone, Copy)]
struct Place<'a> {
    ty: Type<'a>,
    /// None unless it is a whole member of a struct.
    member: Option<Target>,
    /// By how many bits the value has been shifted since it was loaded.
    shifted_left: Option<u32>,
}

struct Tracer<'a> {
    module: &'a Module<'a>,
    /// By the id of the pointer or the value.
    places: FxHashMap<u32, Place<'a>>,
    bits_read: BitsRead,
}

impl<'a> Tracer<'a> {
    /// None if the instruction has nothing to do with bit fields.
    fn follow(&mut self, op: Op, operands: &[u32]) -> Option<()> {
        let &[_, result, base, ref rest @ ..] = operands else { return None };
        let place = *self.places.get(&base)?;
        let number = |index: usize| self.module.number(*rest.get(index)?);
        let bits = match (op, place.shifted_left) {
            (Op::AccessChain | Op::InBoundsAccessChain, None) => {
                let inner = rest.iter().try_fold(place, |outer, &index| self.part(outer, self.module.number(index)))?;
                self.places.insert(result, inner);
                return Some(());
            }
            (Op::CompositeExtract, None) => {
                let inner = rest.iter().try_fold(place, |outer, &index| self.part(outer, Some(index)))?;
                self.places.insert(result, inner);
                return Some(());
            }
            (Op::Load, None) => {
                self.places.insert(result, place);
                return Some(());
            }
            (Op::ShiftLeftLogical, None) => {
                self.places.insert(result, Place { shifted_left: Some(number(0)?), ..place });
                return Some(());
            }
            (Op::BitFieldUExtract | Op::BitFieldSExtract, None) => (number(0)?, number(1)?),
            // Vulkan extracts bits only from 32-bit integers, so DXC shifts the others up and down again.
            (Op::ShiftRightLogical | Op::ShiftRightArithmetic, Some(left)) => {
                let (ScalarType::Signed(size) | ScalarType::Unsigned(size)) = place.ty.scalar else { return None };
                let right = number(0)?;
                (right.checked_sub(left)?, size.checked_sub(right)?)
            }
            _ => return None,
        };
        self.bits_read.entry(place.member?).or_default().insert(bits);
        Some(())
    }

    /// An item of an array, or a member of a struct. `index` is None unless it is a constant.
    fn part(&self, outer: Place<'a>, index: Option<u32>) -> Option<Place<'a>> {
        if let Some(element) = outer.ty.element {
            return Some(Place { ty: self.module.type_of(element), member: None, shifted_left: None });
        }
        let index = index.filter(|_| outer.ty.op == Op::TypeStruct)?;
        let ty = self.module.type_of(*outer.ty.operands.get(index as usize)?);
        Some(Place { ty, member: Some((outer.ty.id, Some(index))), shifted_left: None })
    }
}
