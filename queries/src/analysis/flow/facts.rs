//! What the conditions around some code say of one more condition.
//!
//! The optimizer decides `x < 3` inside `if (x > 5)`. A test of one value against a constant is kept exactly, and
//! counts as open if some value gives each outcome. Any other test of a value that was tested before is doubted.

use super::spread::{Spread, mirrored};
use super::value::Value;
use crate::analysis::model::{Constant, Scalar};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::arithmetic::compare;

/// Facts that are looked through for one condition. Past them, it is doubted. A guess.
const MOST_FACTS: usize = 128;

/// How a value was computed from others, which are named by their numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Relation {
    /// Nothing is known of how it relates to other values.
    #[default]
    Own,
    /// `subject & mask`.
    Masked {
        subject: u32,
        mask: u32,
    },
    Tested(Test),
    /// Computed from these values in a way that is not followed. Unused entries are 0.
    Involves([u32; 4]),
}

/// `(subject & mask) operator limit`.
#[derive(Clone, Copy, PartialEq)]
pub struct Test {
    subject: u32,
    mask: u32,
    operator: Symbol,
    limit: f64,
    scalar: Scalar,
}

impl Test {
    fn negated(self) -> Self {
        let operator = match self.operator {
            sym::EQUAL => sym::NOT_EQUAL,
            sym::NOT_EQUAL => sym::EQUAL,
            sym::LESS => sym::GREATER_EQUAL,
            sym::GREATER_EQUAL => sym::LESS,
            sym::GREATER => sym::LESS_EQUAL,
            _ => sym::GREATER,
        };
        Self { operator, ..self }
    }

    /// The value of the subject's type that is nearest to `value`.
    fn in_type(self, value: f64, mask: u32) -> f64 {
        match self.scalar {
            Scalar::Uint => f64::from(value as i64 as u32 & mask),
            Scalar::Int => f64::from((value as i64 as u32 & mask) as i32),
            Scalar::Bool => f64::from(value != 0.0),
            _ => value,
        }
    }

    fn holds_for(self, value: f64) -> bool {
        compare(self.operator, self.in_type(value, self.mask), self.in_type(self.limit, u32::MAX), 0.0) == Some(true)
    }
}

impl Relation {
    /// Of something computed from all of these, in a way that is not followed.
    pub fn involving<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        let mut subjects = [0; 4];
        let all = values.into_iter().flat_map(Value::subjects).filter(|&subject| subject != 0);
        for (place, subject) in subjects.iter_mut().zip(all) {
            *place = subject;
        }
        if subjects[0] == 0 { Self::Own } else { Self::Involves(subjects) }
    }

    /// Of `left operator right`, computed in the type `scalar`.
    pub fn of_operation(operator: Symbol, scalar: Option<Scalar>, left: &Value, right: &Value) -> Self {
        let is_logical = matches!(operator, sym::AND | sym::OR);
        let is_comparison = !is_logical && compare(operator, 0, 0, 0).is_some();
        let (value, operator, constant) = match (&left.constant, &right.constant) {
            (None, Some(constant)) => (left, operator, constant),
            (Some(constant), None) => (right, mirrored(operator), constant),
            _ if is_logical => return Self::involving([left, right]),
            // `a < b` and `b < a` get one subject, which is neither `a` nor `b`.
            _ if is_comparison && left.number != 0 && right.number != 0 => {
                return Self::Involves([left.number.wrapping_add(right.number), 0, 0, 0]);
            }
            _ => return Self::Own,
        };
        let exact = match (operator, constant) {
            _ if value.ty.scalar() != scalar => None,
            (sym::AMPERSAND, Constant::Integer(bits, _)) if matches!(scalar, Some(Scalar::Int | Scalar::Uint)) => {
                value.masked().map(|(subject, mask)| Self::Masked { subject, mask: mask & *bits as u32 })
            }
            _ if is_comparison => constant.as_float().and_then(|limit| value.test(operator, limit)).map(Self::Tested),
            _ => None,
        };
        exact.unwrap_or_else(|| Self::involving([value]))
    }
}

impl Value {
    fn subjects(&self) -> [u32; 4] {
        match self.relation {
            Relation::Own if self.constant.is_some() => [0; 4],
            Relation::Own => [self.number, 0, 0, 0],
            Relation::Masked { subject, .. } | Relation::Tested(Test { subject, .. }) => [subject, 0, 0, 0],
            Relation::Involves(subjects) => subjects,
        }
    }

    /// Whether both are computed from one value, as `x` and `x & 1` are.
    pub fn is_related_to(&self, other: &Value) -> bool {
        let theirs = other.subjects();
        self.subjects().iter().any(|subject| *subject != 0 && theirs.contains(subject))
    }

    /// The subject and the mask, if the value is no more than that.
    fn masked(&self) -> Option<(u32, u32)> {
        match self.relation {
            Relation::Own if self.number != 0 && self.whole().spread == Spread::Full => Some((self.number, u32::MAX)),
            Relation::Masked { subject, mask } => Some((subject, mask)),
            _ => None,
        }
    }

    fn test(&self, operator: Symbol, limit: f64) -> Option<Test> {
        let ((subject, mask), scalar) = (self.masked()?, self.ty.scalar()?);
        let is_followed = matches!(scalar, Scalar::Bool | Scalar::Int | Scalar::Uint | Scalar::Float);
        (is_followed && self.ty.components() == Some(1)).then_some(Test { subject, mask, operator, limit, scalar })
    }

    /// The relation of this value as a condition that has this outcome.
    pub fn as_condition(&self, outcome: bool) -> Relation {
        let test = match self.relation {
            Relation::Tested(test) => Some(test),
            _ => self.test(sym::NOT_EQUAL, 0.0),
        };
        match test {
            Some(test) if outcome => Relation::Tested(test),
            Some(test) => Relation::Tested(test.negated()),
            None => Relation::involving([self]),
        }
    }
}

/// Lists of conditions that hold. They share their tails, so that one index stands for a whole list.
#[derive(Default)]
pub struct Facts(Vec<FactNode>);

struct FactNode {
    fact: Relation,
    rest: FactList,
}

#[derive(Clone, Copy, Default)]
pub struct FactList(Option<u32>);

impl Facts {
    pub fn add(&mut self, list: FactList, fact: Relation) -> FactList {
        if fact == Relation::Own {
            return list;
        }
        self.0.push(FactNode { fact, rest: list });
        FactList(Some(self.0.len() as u32 - 1))
    }

    /// Whether any fact of `list` may be about this value.
    pub fn concern(&self, list: FactList, value: &Value) -> bool {
        let subjects = value.subjects();
        let is_shared = |subject: &u32| *subject != 0 && subjects.contains(subject);
        let node = |list: FactList| list.0.map(|index| &self.0[index as usize]);
        std::iter::successors(node(list), |earlier| node(earlier.rest)).enumerate().any(|(count, node)| {
            match &node.fact {
                _ if count == MOST_FACTS => true,
                Relation::Tested(test) => is_shared(&test.subject),
                Relation::Involves(others) => others.iter().any(is_shared),
                _ => false,
            }
        })
    }

    /// Whether the optimizer may work out `condition` from the facts of `list`.
    pub fn may_decide(&self, mut list: FactList, condition: &Value) -> bool {
        let subjects = condition.subjects();
        let is_shared = |subject: &u32| *subject != 0 && subjects.contains(subject);
        let mut earlier = Vec::new();
        for _ in 0..MOST_FACTS {
            let Some(FactNode { fact, rest }) = list.0.map(|index| &self.0[index as usize]) else {
                return match condition.as_condition(true) {
                    _ if earlier.is_empty() => false,
                    Relation::Tested(test) => !can_hold(test, &earlier) || !can_hold(test.negated(), &earlier),
                    _ => true,
                };
            };
            match fact {
                Relation::Tested(test) if is_shared(&test.subject) => earlier.push(*test),
                Relation::Involves(others) if others.iter().any(is_shared) => return true,
                _ => {}
            }
            list = *rest;
        }
        true
    }
}

/// Whether a value was found that passes `test` and all of `earlier`. Only those near the limits are tried.
fn can_hold(test: Test, earlier: &[Test]) -> bool {
    // A test of other bits says nothing of these.
    let mut related: Vec<Test> = earlier.iter().copied().filter(|other| other.mask & test.mask != 0).collect();
    if related.iter().any(|other| other.scalar != test.scalar) {
        return false;
    }
    related.push(test);
    let step = if test.scalar.is_float() { 1.0 / 1024.0 } else { 1.0 };
    let near = related.iter().rev().flat_map(|one| [one.limit, one.limit - step, one.limit + step, one.mask.into()]);
    near.into_iter().any(|value| related.iter().all(|one| one.holds_for(value)))
}
