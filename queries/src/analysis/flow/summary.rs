//! Summaries of functions that touch no global state, shared between slices so that each is followed only once.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::Flow;
use super::facts::Relation;
use super::value::{INPUT, Sources, Taint, Value, number_of_call};
use crate::analysis::semantic::{Bound, Constant, Scalar};
use crate::syntax::parse::{Function, Modifiers};

const MOST_PARAMETERS: usize = 32;

/// By a hash of all that the function can reach, and of what is known of its arguments. None if it has no summary.
#[derive(Default)]
pub struct Summaries(DashMap<(u64, u64), Option<Summary>, FxBuildHasher>);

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

fn symbolic<'a>(index: usize, argument: &Value<'a>) -> Value<'a> {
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

fn hash_constant(constant: &Constant, hasher: &mut FxHasher) {
    match constant {
        Constant::Integer(value, _) => value.hash(hasher),
        Constant::Float(value, _) => value.to_bits().hash(hasher),
        Constant::List(items) => {
            for item in items.iter() {
                hash_constant(item, hasher);
            }
        }
    }
}

impl<'a> Flow<'_, 'a> {
    /// The result of a call, if the function takes and gives plain numbers and has a summary.
    pub(super) fn summarized<'v>(
        &mut self,
        bound @ (function, context): &Bound<'a, Function>,
        arguments: impl Iterator<Item = &'v Value<'a>>,
    ) -> Option<Value<'a>>
    where
        'a: 'v,
    {
        let is_plain =
            context.is_at_namespace_level() && !self.has_requirements && function.parameters.len() <= MOST_PARAMETERS;
        // A summary is made by a new analysis, which would not know that this one has given up.
        if !is_plain
            || self.lost_at.is_some()
            || function.parameters.iter().any(|parameter| parameter.has(Modifiers::OUT))
        {
            return None;
        }
        let reach = self.reach.key(function.name)?;
        let result_type =
            Some(self.scope.variable_type(&function.result, context)).filter(|ty| ty.scalar().is_some())?;
        let mut hasher = FxHasher::default();
        let options = self.scope.options;
        (self.scope.declaration(context).digest, function.at, options.language, options.switches.bits())
            .hash(&mut hasher);
        let mut converted: Vec<Value> = Vec::with_capacity(function.parameters.len());
        for (argument, parameter) in arguments.zip(&function.parameters) {
            let ty = Some(self.scope.variable_type(parameter, context)).filter(|ty| ty.scalar().is_some())?;
            // A summary takes its arguments to be different values, of which no condition has said anything.
            let is_repeated = argument.number != 0 && converted.iter().any(|earlier| earlier.number == argument.number);
            if is_repeated || self.facts.concern(self.control.facts, argument) {
                return None;
            }
            converted.push(argument.clone());
            converted.last_mut()?.convert(&ty);
        }
        for Value { taint, constant, .. } in &converted {
            (taint.every == 0, taint.some == taint.every, taint.spread, constant.is_some()).hash(&mut hasher);
            if let Some(constant) = constant {
                hash_constant(constant, &mut hasher);
            }
        }
        let (summaries, key) = (&self.summaries.0, (reach, hasher.finish()));
        let known = summaries.get(&key).map(|summary| *summary);
        let summary = match known {
            Some(summary) => summary?,
            None => {
                let summary = self.summarize(bound, &converted);
                // The limits are shared with the callers, so giving up here must not be stored as the function's summary.
                if self.lost_at.is_some() {
                    return Some(Value::default());
                }
                summaries.insert(key, summary);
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
        let is_float = result_type.scalar().is_some_and(Scalar::is_float);
        let relation = if is_float || constant.is_some() { Relation::Own } else { Relation::involving(&converted) };
        let number = number_of_call(function.name.as_str(), &converted);
        Some(Value { constant, relation, number, ..Value::new(result_type, substitute(summary.result, &converted)) })
    }

    fn summarize(&mut self, bound: &Bound<'a, Function>, arguments: &[Value<'a>]) -> Option<Summary> {
        let mut flow = Flow::new(self.scope, self.summaries, self.reach);
        (flow.depth, flow.nesting, flow.steps) = (self.depth, self.nesting, self.steps);
        let symbols = arguments.iter().enumerate().map(|(index, argument)| Rc::new(symbolic(index, argument)));
        let result = flow.invoke(bound, None, symbols.collect()).result;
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
