//! Summaries of functions that touch no global state, shared between slices so that each is followed only once.

use std::cell::RefCell;
use std::rc::Rc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Flow;
use super::facts::Relation;
use super::sources::{INPUT, SourceBits, Sources};
use super::spread::Spread;
use super::value::{Taint, Value, number_of_call};
use crate::analysis::model::{Constant, ConstantBits, Entity, Scalar, Signature};
use crate::base::interner::Interner;
use crate::base::limits::CALL_DEPTH;
use crate::base::symbol::Symbol;

const MOST_PARAMETERS: usize = 32;

#[derive(Default)]
pub struct Summaries {
    /// Each function that calls others, with the code of those.
    callers: Interner<(Entity, SmallVec<[Code; 4]>), ()>,
    /// None for a call that has no summary.
    calls: DashMap<(Code, SmallVec<[ArgumentKey; 3]>), Option<Summary>, FxBuildHasher>,
}

/// A function together with all that it calls. The model knows only the heads of those, so their bodies are added here.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Code {
    Alone(Entity),
    Caller(u32),
}

/// The code of each function of one slice. None if it touches global state.
pub(super) type Codes = RefCell<FxHashMap<Entity, Option<Code>>>;

/// All that a summary knows of an argument.
#[derive(PartialEq, Eq, Hash)]
struct ArgumentKey {
    has_sure_source: bool,
    has_even_sources: bool,
    spread: Spread,
    constant: Option<ConstantBits>,
}

/// What a call does, in terms of its arguments. Each argument is given two placeholder sources: one for those that all
/// its components have, and one for those that only some have.
#[derive(Clone, Copy)]
struct Summary {
    result: Taint,
    constant: Option<(u64, Scalar)>,
    live: Taint,
    has_effects: bool,
    /// Each use counts them again, so that the limit is met at the same place whoever made the summary.
    steps: u32,
}

fn bits(index: usize) -> [Sources; 2] {
    [INPUT << (2 * index + 1), INPUT << (2 * index + 2)]
}

fn symbolic(index: usize, argument: &Value) -> Value {
    let ([all, part], taint) = (bits(index), argument.taint);
    let every = if taint.every == 0 { 0 } else { all };
    let some = every | if taint.some == taint.every { 0 } else { part };
    Value {
        constant: argument.constant.clone(),
        ..Value::new(argument.ty.clone(), Taint { may: all | part, some, every, spread: taint.spread })
    }
}

fn substitute(summary: Taint, arguments: &[Value]) -> Taint {
    let mut taint =
        Taint { may: summary.may & INPUT, some: summary.some & INPUT, every: summary.every & INPUT, ..summary };
    for (index, Value { taint: own, .. }) in arguments.iter().enumerate() {
        let [all, part] = bits(index);
        let sure = |set: Sources| {
            if set & part != 0 {
                own.some
            } else if set & all != 0 {
                own.every
            } else {
                0
            }
        };
        let may = if summary.may & (all | part) == 0 { 0 } else { own.may };
        taint = taint.with(Taint { may, some: sure(summary.some), every: sure(summary.every), ..summary });
    }
    taint.spread_as(summary.spread)
}

impl Flow<'_> {
    /// `definition` is `depth` calls below the one that was asked for.
    fn code_of(&self, definition: Entity, depth: usize) -> Option<Code> {
        if let Some(known) = self.codes.borrow().get(&definition) {
            return *known;
        }
        let body = self.scope.slice.body(definition).filter(|body| !body.touches_state && depth < CALL_DEPTH)?;
        // A function that leads back to itself finds this.
        self.codes.borrow_mut().insert(definition, None);
        let callee = |&callee: &Entity| self.code_of(self.scope.slice.definition_of(callee)?, depth + 1);
        let key = (definition, body.callees.iter().map(callee).collect::<Option<SmallVec<_>>>()?);
        let callers = &self.summaries.callers;
        let code = match key.1.is_empty() {
            true => Code::Alone(definition),
            false => Code::Caller(callers.find(&key).unwrap_or_else(|| callers.insert(key, ()))),
        };
        self.codes.borrow_mut().insert(definition, Some(code));
        Some(code)
    }

    /// The result of a call, if the function takes and gives plain numbers and has a summary.
    pub(super) fn summarized<'v>(
        &mut self,
        name: Symbol,
        definition: Entity,
        signature: &Signature,
        arguments: impl Iterator<Item = &'v Value>,
    ) -> Option<Value> {
        let is_plain = signature.result.scalar().is_some()
            && signature.parameters.len() <= MOST_PARAMETERS
            && signature.parameters.iter().all(|parameter| !parameter.is_output && parameter.ty.scalar().is_some());
        // A summary is made by a new analysis, which would not know that this one has given up.
        if !is_plain || self.has_requirements || self.lost_at.is_some() {
            return None;
        }
        let code = self.code_of(definition, 0)?;
        let mut converted: SmallVec<[Value; 3]> = SmallVec::new();
        for (argument, parameter) in arguments.zip(&signature.parameters) {
            // A summary takes its arguments to be different values, of which no condition has said anything.
            let is_repeated = argument.number != 0 && converted.iter().any(|earlier| earlier.number == argument.number);
            if is_repeated || self.facts.concern(self.control.facts, argument) {
                return None;
            }
            converted.push(argument.clone());
            converted.last_mut()?.convert(&parameter.ty);
        }
        let argument_key = |Value { taint, constant, .. }: &Value| ArgumentKey {
            has_sure_source: taint.every != 0,
            has_even_sources: taint.some == taint.every,
            spread: taint.spread,
            constant: constant.as_ref().map(Constant::bits),
        };
        let key = (code, converted.iter().map(argument_key).collect());
        let known = self.summaries.calls.get(&key).map(|summary| *summary);
        let summary = match known {
            Some(summary) => summary?,
            None => {
                let summary = self.summarize(definition, &converted);
                // The limits are shared with the callers, so giving up here must not be stored as the function's summary.
                if self.lost_at.is_some() || self.scope.has_passed_limit() {
                    return Some(Value::default());
                }
                self.summaries.calls.insert(key, summary);
                summary?
            }
        };
        self.spend(summary.steps);
        let live = substitute(summary.live, &converted);
        if summary.has_effects {
            self.sink(live);
        } else if summary.live.may != 0 {
            self.live.may |= live.may | self.control.sources.may;
        }
        let constant = summary.constant.map(|(bits, scalar)| {
            if scalar.is_float() {
                Constant::Float(f64::from_bits(bits), scalar)
            } else {
                Constant::Integer(bits as i64, scalar)
            }
        });
        // An integer or `bool` result is often tested together with the arguments, which the optimizer may exploit, so
        // that relation is kept. For floats it is rare.
        let is_float = signature.result.scalar().is_some_and(Scalar::is_float);
        let relation = if is_float || constant.is_some() { Relation::Own } else { Relation::involving(&converted) };
        let number = number_of_call(name.as_str(), &converted);
        Some(Value {
            constant,
            relation,
            number,
            ..Value::new(signature.result.clone(), substitute(summary.result, &converted))
        })
    }

    fn summarize(&mut self, definition: Entity, arguments: &[Value]) -> Option<Summary> {
        let mut flow = Flow::new(self.scope, self.summaries, self.codes, SourceBits::default());
        (flow.depth, flow.nesting, flow.steps) = (self.depth, self.nesting, self.steps);
        let symbols = arguments.iter().enumerate().map(|(index, argument)| Rc::new(symbolic(index, argument)));
        let result = flow.invoke(definition, None, symbols.collect()).result;
        let steps = flow.steps - self.steps;
        // Inlining would give up too, and would try again at each level of a recursion.
        self.lost_at = self.lost_at.or(flow.lost_at);
        let constant = match result.constant {
            Some(Constant::List(_)) => return None,
            Some(Constant::Integer(value, scalar)) => Some((value as u64, scalar)),
            Some(Constant::Float(value, scalar)) => Some((value.to_bits(), scalar)),
            None => None,
        };
        Some(Summary { result: result.taint, constant, live: flow.live, has_effects: flow.effects > 0, steps })
    }
}
