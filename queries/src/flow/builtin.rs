//! Intrinsics and the methods of built-in objects.

use smallvec::SmallVec;

use super::Flow;
use super::call::Callee;
use super::expression::{Operand, Place};
use super::value::{INPUT, Taint, Value};
use crate::semantic::{Argument, Constant, Intrinsic, ObjectKind, Scalar, Type};
use crate::symbol::Symbol;

fn sources(arguments: &[Operand]) -> Taint {
    arguments.iter().fold(Taint::default(), |taint, (argument, _)| taint.with(argument.whole().narrowed()))
}

impl<'a> Flow<'_, 'a> {
    pub(super) fn intrinsic(&mut self, name: Symbol, arguments: &[Operand<'a>]) -> Value<'a> {
        let name = name.as_str();
        let Some(intrinsic) = Intrinsic::from_name(name).filter(|_| (name, arguments.len()) != ("asuint", 3)) else {
            return self.effectful_intrinsic(name, arguments);
        };
        let types: SmallVec<[&Type; 4]> = arguments.iter().map(|(argument, _)| &argument.ty).collect();
        let ty = intrinsic.result(&types);
        if let Some(constants) =
            arguments.iter().map(|(argument, _)| argument.constant.clone()).collect::<Option<SmallVec<[_; 4]>>>()
            && let Some(constant) = Constant::intrinsic(name, &constants)
        {
            return Value { constant: Some(constant), ..Value::new(ty, sources(arguments)) };
        }
        // A constant can make another argument irrelevant, as in `lerp(a, b, 1)` or `dot(v, 0)`.
        let cancels = |(argument, _): &Operand| match (name, &argument.constant) {
            (_, None) => argument.may_fold(),
            ("min" | "max", Some(_)) => {
                argument.ty.scalar().is_none_or(|scalar| !scalar.is_float())
                    && ty.scalar().is_none_or(Scalar::is_unsigned)
            }
            ("lerp" | "select" | "clamp" | "and" | "or", _) => true,
            (_, Some(constant)) => constant.any(&|value| value == 0.0),
        };
        let taint = match (intrinsic, arguments) {
            (Intrinsic::PerComponent(_), [(only, _)]) => only.whole(),
            (Intrinsic::Reduction(_), [(only, _)]) => only.whole().mixed(),
            _ if arguments.iter().any(cancels) => sources(arguments).doubted(),
            _ => sources(arguments),
        };
        if intrinsic == Intrinsic::WritesArguments {
            let input = sources(arguments.get(..1).unwrap_or_default());
            arguments.iter().skip(1).for_each(|output| self.overwrite(output, input));
            return Value::new(ty, input);
        }
        Value::new(ty, taint)
    }

    fn effectful_intrinsic(&mut self, name: &str, arguments: &[Operand<'a>]) -> Value<'a> {
        let first = arguments.first().map(|(argument, _)| argument.ty.clone()).unwrap_or_default();
        if name.starts_with("Wave")
            || name.starts_with("Quad")
            || name.starts_with("Evaluate")
            || name.ends_with("Barrier")
        {
            let taint = sources(arguments);
            self.sink(taint.doubted());
            let keeps_type =
                !["Ballot", "Count", "True", "Equal", "Match", "Any", "All"].iter().any(|word| name.contains(word));
            return Value::new(if keeps_type { first } else { Type::Unknown }, taint.with(Taint::of(INPUT)));
        }
        match (name, arguments) {
            (_, [(_, Place::Memory { address, is_resource: true }), rest @ ..]) if name.starts_with("Interlocked") => {
                self.sink(*address);
                self.unknown_call(rest)
            }
            ("TraceRay", _) | ("clip", _) => {
                self.sink(sources(arguments.get(..1).unwrap_or_default()));
                self.unknown_call(arguments)
            }
            _ => self.unknown_call(arguments),
        }
    }

    /// Anything may happen to the arguments, and the call itself may be an effect.
    pub(super) fn unknown_call(&mut self, arguments: &[Operand<'a>]) -> Value<'a> {
        let taint = sources(arguments).doubted();
        self.sink(taint);
        for argument in
            arguments.iter().filter(|(value, place)| matches!(place, Place::Slot { .. }) && value.resource.is_none())
        {
            self.overwrite(argument, taint);
        }
        Value::new(Type::Unknown, taint)
    }

    fn overwrite(&mut self, (old, place): &Operand<'a>, taint: Taint) {
        self.store(place, Value::new(old.ty.clone(), taint));
    }

    pub(super) fn builtin_method(
        &mut self,
        (object, place): &Operand<'a>,
        callee: &Callee<'a>,
        arguments: &[Operand<'a>],
    ) -> Operand<'a> {
        let name = callee.name.as_str();
        let (handle, kind) = (object.whole(), object.ty.object().map(|object| object.kind));
        let taint = handle.with(sources(arguments));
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
            return (Value::new(self.loaded_type(&object.ty, callee), taint), Place::Nowhere);
        }
        match (name, kind) {
            ("GetDimensions", _) => {
                // The first argument may be a mip level to read, so it keeps what it had.
                let first = sources(arguments.get(..1).unwrap_or_default()).doubted();
                arguments
                    .iter()
                    .filter(|(_, place)| matches!(place, Place::Slot { .. }))
                    .for_each(|output| self.overwrite(output, handle.with(first)));
                return Operand::default();
            }
            ("IncrementCounter", _) | ("Append", Some(ObjectKind::QueueBuffer)) => {
                self.note_count(object, true, callee.at)
            }
            ("DecrementCounter" | "Consume", _) => self.note_count(object, false, callee.at),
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
        let ty = match name {
            "Consume" => object.ty.element(),
            "IncrementCounter" | "DecrementCounter" => Type::scalar_of(Scalar::Uint),
            _ => Type::Unknown,
        };
        // Records and buffer pointers hand out references.
        (Value::new(ty, taint.with(Taint::of(INPUT))), Place::Memory { address: taint, is_resource: false })
    }

    fn loaded_type(&self, object: &Type<'a>, callee: &Callee<'a>) -> Type<'a> {
        let name = callee.name.as_str();
        if let Some(Argument::Type(ty)) = self.scope.arguments(callee.template_arguments, &self.call.context).pop() {
            return ty;
        }
        match object.object().map(|object| object.kind) {
            Some(ObjectKind::RawBuffer | ObjectKind::RwRawBuffer) => {
                Type::vector_of(Scalar::Uint, name.trim_start_matches("Load").parse().unwrap_or(1))
            }
            _ if name.starts_with("SampleCmp") || name.starts_with("Calculate") => Type::scalar_of(Scalar::Float),
            _ if name == "GetSamplePosition" => Type::vector_of(Scalar::Float, 2),
            _ if name.starts_with("Gather") => {
                object.element().scalar().map(|scalar| Type::vector_of(scalar, 4)).unwrap_or_default()
            }
            _ => object.element(),
        }
    }
}
