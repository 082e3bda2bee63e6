//! Intrinsics and the methods of built-in objects.

use smallvec::SmallVec;

use super::Flow;
use super::expression::{Operand, Place};
use super::resources::Direction;
use super::sources::INPUT;
use super::spread::Spread;
use super::value::{Taint, Value, number_of_call};
use crate::analysis::model::{Constant, ObjectKind, Scalar, Type};
use crate::base::symbol::Symbol;
use crate::syntax::builtins::table::{self, Behavior};

fn sources(arguments: &[Operand]) -> Taint {
    arguments.iter().fold(Taint::default(), |taint, (argument, _)| taint.with(argument.whole().narrowed()))
}

/// Most intrinsics become DXIL operations, whose results the optimizer knows nothing of. These become plain code.
fn spread_of_intrinsic(name: &str, arguments: &[Operand]) -> Spread {
    match (name, arguments) {
        ("step" | "sign" | "select" | "pow", _) => Spread::Limited,
        ("dot" | "mul", [(a, _), (b, _)]) if a.number == b.number && a.ty.components() == Some(1) => Spread::Limited,
        ("any" | "all" | "and" | "or", _) => {
            let truths = arguments.iter().map(|(argument, _)| argument.spread_in(Some(Scalar::Bool)));
            truths.fold(Spread::Full, Spread::mixed_with)
        }
        ("asuint" | "asint" | "asfloat" | "NonUniformResourceIndex" | "transpose", _) => sources(arguments).spread,
        ("dot" | "mul" | "mad" | "lerp", _) => {
            let is_free =
                |(argument, _): &Operand| argument.constant.is_none() && argument.whole().spread == Spread::Full;
            if arguments.iter().any(is_free) { Spread::Full } else { Spread::Limited }
        }
        _ => Spread::Full,
    }
}

impl Flow<'_> {
    /// `ty` is the type of the result.
    pub(super) fn intrinsic(&mut self, name: Symbol, arguments: &[Operand], ty: Type) -> Value {
        let signature = table::intrinsic(name).iter().find(|signature| signature.parameters.len() == arguments.len());
        let (name, behavior) = (name.as_str(), signature.map_or(Behavior::Effect, |signature| signature.behavior));
        if behavior == Behavior::Effect {
            return Value { ty, ..self.effectful_intrinsic(name, arguments) };
        }
        if let Some(constants) =
            arguments.iter().map(|(argument, _)| argument.constant.clone()).collect::<Option<SmallVec<[_; 4]>>>()
            && let Some(constant) = Constant::intrinsic(name, &constants)
        {
            return Value { constant: Some(constant), ..Value::new(ty, sources(arguments)) };
        }
        // A constant can make another argument irrelevant, as in `lerp(a, b, 1)` or `dot(v, 0)`.
        let cancels = |(argument, _): &Operand| match (name, &argument.constant) {
            ("mul" | "dot", None) => argument.whole().some == 0,
            (_, None) => argument.may_fold(),
            ("lerp", Some(constant)) => {
                arguments.get(2).is_some_and(|weight| weight.0.constant.is_some())
                    && constant.any(&|value| value == 0.0 || value == 1.0)
            }
            ("clamp" | "smoothstep", Some(_)) => ty.scalar().is_none_or(|scalar| !scalar.is_float()),
            ("pow", Some(constant)) => arguments[0].0.constant.is_some() || constant.any(&|value| value == 0.0),
            ("min" | "max", Some(_)) => {
                argument.ty.scalar().is_none_or(|scalar| !scalar.is_float())
                    && ty.scalar().is_none_or(Scalar::is_unsigned)
            }
            ("select" | "and" | "or", _) => true,
            (_, Some(constant)) => constant.any(&|value| value == 0.0),
        };
        let is_repeated =
            |pair: &[Operand]| pair[0].0.identity().is_some() && pair[0].0.identity() == pair[1].0.identity();
        let taint = match (behavior, arguments) {
            (Behavior::PerComponent, [(only, _)]) => only.whole(),
            (Behavior::Sum, [(only, _)]) => only.whole().mixed(),
            (Behavior::Pure, _) => sources(arguments).doubted(),
            _ if arguments.windows(2).any(is_repeated) && !matches!(name, "dot" | "mul") => {
                sources(arguments).doubted()
            }
            _ if arguments.iter().any(cancels) => sources(arguments).doubted(),
            _ => sources(arguments),
        };
        if behavior == Behavior::WritesArguments {
            let input = sources(arguments.get(..1).unwrap_or_default());
            for output in arguments.iter().skip(1) {
                self.overwrite(output, input);
            }
            return Value::new(ty, input);
        }
        let number = number_of_call(name, arguments.iter().map(|(argument, _)| argument));
        Value { number, ..Value::new(ty, taint.spread_as(spread_of_intrinsic(name, arguments))) }
    }

    /// The result has no type yet.
    fn effectful_intrinsic(&mut self, name: &str, arguments: &[Operand]) -> Value {
        if name.starts_with("GroupMemoryBarrier") || name.starts_with("AllMemoryBarrier") {
            self.pass_barrier();
        }
        if name.starts_with("Wave")
            || name.starts_with("Quad")
            || name.starts_with("Evaluate")
            || name.ends_with("Barrier")
        {
            let taint = sources(arguments);
            self.sink(taint.doubted());
            return Value::new(Type::Unknown, taint.with(Taint::of(INPUT)));
        }
        match (name, arguments) {
            (_, [(_, Place::Memory { address, is_resource: true }), rest @ ..]) if name.starts_with("Interlocked") => {
                self.sink(address.with(sources(rest.get(..1).unwrap_or_default())));
                self.unknown_call(rest)
            }
            (_, [(_, Place::Shared { global, address }), rest @ ..]) if name.starts_with("Interlocked") => {
                self.update_shared(*global, address.with(sources(rest.get(..1).unwrap_or_default())));
                self.unknown_call(rest)
            }
            ("IgnoreHit" | "AcceptHitAndEndSearch", _) => {
                for slot in self.slots.clone() {
                    self.sink(slot.whole().doubted());
                }
                self.leave_function(None);
                Value::default()
            }
            // System values, such as `DispatchRaysIndex()`.
            (_, []) if !name.contains("Barrier") => {
                self.live.may |= self.control.sources.may;
                Value::new(Type::Unknown, Taint::of(INPUT))
            }
            ("DispatchMesh", [_, _, _, (payload, _)]) => {
                self.interface.payload_bytes = payload.ty.natural_layout().map(|(size, _)| size);
                self.unknown_call(arguments)
            }
            ("TraceRay" | "clip", _) => {
                self.sink(sources(arguments.get(..1).unwrap_or_default()));
                self.unknown_call(arguments)
            }
            _ => self.unknown_call(arguments),
        }
    }

    /// Anything may happen to the arguments, and the call itself may be an effect.
    pub(super) fn unknown_call(&mut self, arguments: &[Operand]) -> Value {
        let taint = sources(arguments).doubted();
        self.sink(taint);
        for argument in arguments.iter().filter(|(value, place)| {
            matches!(place, Place::Slot { .. } | Place::Shared { .. }) && value.resource.is_none()
        }) {
            self.overwrite(argument, taint);
        }
        Value::new(Type::Unknown, taint)
    }

    fn overwrite(&mut self, (old, place): &Operand, taint: Taint) {
        self.store(place, Value::new(old.ty.clone(), taint));
    }

    /// `ty` is the type of the result.
    pub(super) fn builtin_method(
        &mut self,
        (object, place): &Operand,
        name: &str,
        arguments: &[Operand],
        ty: Type,
        at: u32,
    ) -> Operand {
        let (handle, kind) = (object.whole(), object.ty.object().map(|object| object.kind));
        // The last of several arguments may be one that is only written.
        let may_be_output = |(value, place): &Operand| {
            matches!(place, Place::Slot { .. })
                && value.ty.scalar().is_none_or(|scalar| !scalar.is_float())
                && value.ty.components() <= Some(1)
        };
        let taint = match arguments.split_last() {
            Some((last, rest @ [_, ..])) if may_be_output(last) && !name.starts_with("Store") => {
                handle.with(sources(rest)).with(last.0.whole().doubted())
            }
            Some((last, rest)) if name == "Append" => handle.with(sources(rest)).with(last.0.whole()),
            _ => handle.with(sources(arguments)),
        };
        self.note_use(object);
        if ["Sample", "Load", "Gather", "Calculate", "GetSamplePosition", "SubpassLoad"]
            .iter()
            .any(|start| name.starts_with(start))
        {
            // A last `uint` may be the tiled resource status, which is written.
            if let [_, .., status @ (value, Place::Slot { .. })] = arguments
                && matches!(value.ty.scalar(), Some(Scalar::Uint) | None)
                && value.resource.is_none()
            {
                self.overwrite(status, taint.doubted());
            }
            let number = number_of_call(name, arguments.iter().map(|(argument, _)| argument).chain([object]));
            let loaded = Value::new(ty, taint.spread_as(Spread::Full));
            return (Value { number, ..loaded }, Place::Nowhere);
        }
        match (name, kind) {
            ("GetDimensions", _) => {
                // The first argument may be a mip level to read, so it keeps what it had.
                let first = sources(arguments.get(..1).unwrap_or_default()).doubted();
                for output in arguments.iter().filter(|(_, place)| matches!(place, Place::Slot { .. })) {
                    self.overwrite(output, handle.with(first));
                }
                return Operand::default();
            }
            ("IncrementCounter", _) | ("Append", Some(ObjectKind::QueueBuffer)) => {
                self.note_count(object, Direction::Up, at)
            }
            ("DecrementCounter" | "Consume", _) => self.note_count(object, Direction::Down, at),
            _ => {}
        }
        let is_sure = kind.is_some_and(|kind| kind != ObjectKind::Other);
        self.sink(if is_sure { taint } else { taint.doubted() });
        if !name.starts_with("Store") && name != "Append" {
            self.unknown_call(arguments);
        }
        if kind.is_none_or(|kind| kind == ObjectKind::Other) && matches!(place, Place::Slot { .. }) {
            self.store(place, Value::new(object.ty.clone(), taint.with(Taint::of(INPUT))));
        }
        // Records and buffer pointers hand out references.
        (Value::new(ty, taint.with(Taint::of(INPUT))), Place::Memory { address: taint, is_resource: false })
    }
}
