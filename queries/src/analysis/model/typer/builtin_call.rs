//! Matches calls of intrinsics and of the methods of built-in objects against the table of their signatures.

use smallvec::SmallVec;

use super::call::CallSite;
use super::problems::{PICK_COMPONENTS, conversion_help};
use super::{Access, Operand, Typer};
use crate::analysis::model::conversion::{self, Conversion, common_scalar};
use crate::analysis::model::{Argument, MissKind, Node, Object, ObjectKind, Scalar, Shape, Type};
use crate::base::symbol::Symbol;
use crate::syntax::builtins::table::{self, Behavior, Builtin, BuiltinParameter, Extent, Family, Pattern};
use crate::syntax::builtins::{TextureShape, is_in_builtin_style};

type Parameters = SmallVec<[BuiltinParameter; 12]>;

/// Why a signature does not fit. The later ones say more.
#[derive(Clone, PartialEq)]
pub(super) enum Refusal {
    Count,
    /// The index of the argument, and what it must be.
    Argument(usize, Wanted),
    Output(usize),
}

#[derive(Clone, PartialEq)]
pub(super) enum Wanted {
    Type(Type),
    Words(&'static str),
}

/// What the arguments so far make of a signature's `S`, `V`, `M` and `T`.
#[derive(Default)]
struct Shared {
    scalar: Option<Scalar>,
    shape: Option<Shape>,
    /// The arguments of `mul`.
    factors: SmallVec<[Shape; 2]>,
    has_unknown_scalar: bool,
    has_unknown_shape: bool,
}

impl Typer<'_, '_> {
    pub(super) fn call_intrinsic(&mut self, site: &CallSite) -> Operand {
        let ty = self.intrinsic_result(site).unwrap_or_else(|refusal| {
            self.refuse_builtin(refusal, self.counts_of_intrinsic(site.name), site);
            Type::Unknown
        });
        let is_pure = table::intrinsic(site.name).iter().all(|signature| signature.behavior != Behavior::Effect);
        let list = self.body.push_list(site.arguments.iter().map(|argument| argument.id));
        let varies = site.arguments.iter().any(|argument| argument.varies) || (!is_pure && site.arguments.is_empty());
        self.value(Node::Intrinsic(site.name, list), ty, site.at, varies)
    }

    pub(super) fn intrinsic_result(&self, site: &CallSite) -> Result<Type, Refusal> {
        self.first_fit(table::intrinsic(site.name).iter(), None, site)
    }

    pub(super) fn counts_of_intrinsic(&self, name: Symbol) -> Vec<usize> {
        table::intrinsic(name).iter().flat_map(|signature| counts(&signature.parameters)).collect()
    }

    pub(super) fn call_builtin_method(&mut self, object: Operand, site: &CallSite) -> Operand {
        let ty = match self.ty(object).clone() {
            Type::Object(object) => self.method_result(&object, site),
            Type::Unknown => Type::Unknown,
            ty => {
                let message = format!("`{ty}` has no methods, but `{}` is called", site.name);
                self.mismatch(
                    site.at,
                    message,
                    if matches!(ty, Type::Array(..)) {
                        "choose an element first, with `[ ]`"
                    } else {
                        "only structs and resources have methods"
                    },
                );
                Type::Unknown
            }
        };
        let is_stream = self.ty(object).object().is_some_and(|object| object.kind.register_class().is_none());
        self.body.report.moves_counter |=
            !is_stream && matches!(site.name.as_str(), "IncrementCounter" | "DecrementCounter" | "Append" | "Consume");
        let list = self.body.push_list([&object].into_iter().chain(site.arguments).map(|operand| operand.id));
        self.body.touches_state = true;
        // DXC gives a struct or an array by reference.
        let access = if ty.scalar().is_some() { Access::Temporary } else { Access::Unsure };
        self.place(Node::Method(site.name, list), ty, site.at, access, true)
    }

    fn method_result(&mut self, object: &Object, site: &CallSite) -> Type {
        let signatures = || table::method(site.name).iter().filter(|signature| signature.belongs_to(object.name));
        if signatures().next().is_none() {
            self.report_missing_method(object, site);
            return Type::Unknown;
        }
        let result = self.first_fit(signatures(), Some(object), site).unwrap_or_else(|refusal| {
            let taken = signatures().flat_map(|signature| counts(&parameters_for(signature, object))).collect();
            self.refuse_builtin(refusal, taken, site);
            Type::Unknown
        });
        if matches!(object.kind, ObjectKind::RawBuffer | ObjectKind::RwRawBuffer) {
            let stored =
                site.arguments.get(1).filter(|_| site.name.as_str() == "Store").map(|&value| self.ty(value).clone());
            self.note_bindless_read(None, &stored.unwrap_or_else(|| result.clone()));
        }
        result
    }

    fn report_missing_method(&mut self, object: &Object, site: &CallSite) {
        let is_modelled = match object.kind {
            ObjectKind::Other => table::method_names(object.name).next().is_some(),
            kind => kind != ObjectKind::SampledTexture,
        };
        // A newer compiler may add a method, but hardly one that another object already has.
        let name = site.name.as_str();
        let could_be_added =
            table::method(site.name).is_empty() && name.starts_with(char::is_uppercase) && is_in_builtin_style(name);
        if is_modelled && site.name.is_identifier() {
            let kind =
                if could_be_added { MissKind::BuiltinMethod(object.name) } else { MissKind::Member(object.name) };
            self.miss(site.name, kind, site.at, |_| table::method_names(object.name).collect());
        }
    }

    fn refuse_builtin(&mut self, refusal: Refusal, taken: Vec<usize>, site: &CallSite) {
        match refusal {
            Refusal::Count => self.refuse_count(taken, site),
            Refusal::Output(index) => self.refuse_output(index, site),
            Refusal::Argument(index, Wanted::Words(words)) => {
                self.refuse_argument(
                    index,
                    words,
                    "an intrinsic converts less freely than an assignment does".into(),
                    site,
                );
            }
            Refusal::Argument(index, Wanted::Type(ty)) => {
                let given = self.ty(site.arguments[index]);
                let help = match given.components() > ty.components() && ty.scalar().is_some() {
                    true => PICK_COMPONENTS.into(),
                    false => conversion_help(given, &ty),
                };
                self.refuse_argument(index, &format!("`{ty}`"), help, site);
            }
        }
    }

    fn first_fit<'t>(
        &self,
        signatures: impl Iterator<Item = &'t Builtin>,
        object: Option<&Object>,
        site: &CallSite,
    ) -> Result<Type, Refusal> {
        let mut first = Refusal::Count;
        for signature in signatures {
            let fit = match object {
                Some(object) => self.fit(signature, &parameters_for(signature, object), Some(object), site),
                None => self.fit(signature, &signature.parameters, None, site),
            };
            match fit {
                Ok(ty) => return Ok(ty),
                Err(refusal) if first == Refusal::Count => first = refusal,
                Err(_) => {}
            }
        }
        Err(first)
    }

    fn fit(
        &self,
        signature: &Builtin,
        parameters: &[BuiltinParameter],
        object: Option<&Object>,
        site: &CallSite,
    ) -> Result<Type, Refusal> {
        let takes_any = parameters.last().is_some_and(|last| last.pattern == Pattern::Rest);
        if !takes_any && !counts(parameters).contains(&site.arguments.len()) {
            return Err(Refusal::Count);
        }
        let mut shared = Shared::default();
        for (index, (parameter, &argument)) in parameters.iter().zip(site.arguments).enumerate() {
            let ty = self.ty(argument);
            let fit = match parameter.pattern {
                Pattern::Numbers(scalar, extent) => {
                    self.fit_numbers(ty, scalar, fixed(extent, object), signature.family, &mut shared)
                }
                pattern => self.fit_other(ty, pattern, object, site),
            };
            fit.map_err(|wanted| Refusal::Argument(index, wanted))?;
            if parameter.is_written && argument.access.is_read_only() && ty.scalar().is_some() {
                return Err(Refusal::Output(index));
            }
        }
        Ok(match signature.result {
            Pattern::Numbers(scalar, extent) => {
                self.numbers_of(scalar, extent, signature.family, &shared).unwrap_or_default()
            }
            Pattern::Void => Type::Void,
            Pattern::Element => object.map(|object| object.element.clone()).unwrap_or_default(),
            Pattern::Element4 => {
                object.and_then(|it| it.element.scalar()).map(|it| Type::vector_of(it, 4)).unwrap_or_default()
            }
            Pattern::Given => given_type(site).unwrap_or(Type::scalar_of(Scalar::Uint)),
            _ => Type::Unknown,
        })
    }

    #[inline]
    fn fit_numbers(
        &self,
        ty: &Type,
        wanted: Option<Scalar>,
        extent: Extent,
        family: Family,
        shared: &mut Shared,
    ) -> Result<(), Wanted> {
        let Some((scalar, shape)) = ty.numeric() else {
            shared.has_unknown_scalar |= wanted.is_none();
            shared.has_unknown_shape |= !matches!(extent, Extent::Fixed(_));
            let may_convert = match ty {
                Type::Record(record) => record.converts_itself || record.is_generic || self.setting.is_fxc,
                other => matches!(other, Type::Unknown) || (self.setting.is_fxc && matches!(other, Type::Array(..))),
            };
            return if may_convert { Ok(()) } else { Err(wanted_numbers(wanted, extent)) };
        };
        if wanted.is_none() {
            if let Some(words) = family.refusal_of(scalar).filter(|_| !self.setting.is_fxc && !ty.is_enum()) {
                return Err(Wanted::Words(words));
            }
            shared.scalar = Some(shared.scalar.map_or(scalar, |earlier| common_scalar(earlier, scalar)));
        }
        if self.setting.refuses_truncation
            && let Some(needed) = shared.uncut_shape(shape, extent).filter(|needed| *needed != shape)
        {
            return Err(Wanted::Type(Type::numbers(scalar, needed)));
        }
        let is_matrix = matches!(shape, Shape::Matrix { .. });
        let fits = match extent {
            Extent::Factor => {
                shared.factors.push(shape);
                true
            }
            Extent::Fixed(needed) if self.setting.is_fxc => {
                shape.components() == 1 || shape.components() >= needed.components()
            }
            Extent::Fixed(needed) => match (shape, needed) {
                (Shape::Vector(given), Shape::Vector(needed)) => given >= needed,
                (Shape::Vector(1), Shape::Scalar) => true,
                _ => shape == Shape::Scalar || shape == needed,
            },
            Extent::SharedVector if is_matrix => false,
            Extent::SharedMatrix if matches!(shape, Shape::Vector(_)) => false,
            _ => shared.add_shape(shape),
        };
        match extent {
            _ if fits => Ok(()),
            Extent::Fixed(_) => Err(wanted_numbers(wanted.or(Some(Scalar::Float)), extent)),
            // FXC mixes vectors and matrices in more ways.
            _ if self.setting.is_fxc => {
                shared.has_unknown_shape = true;
                Ok(())
            }
            Extent::Shared if is_matrix => Err(Wanted::Words("a scalar or a vector, as those before it are")),
            Extent::Shared => Err(Wanted::Words("a scalar or a matrix, as those before it are")),
            _ => Err(wanted_numbers(wanted, extent)),
        }
    }

    fn fit_other(&self, ty: &Type, pattern: Pattern, object: Option<&Object>, site: &CallSite) -> Result<(), Wanted> {
        let sampler = ty.object().filter(|object| object.kind == ObjectKind::Sampler);
        let compares = sampler.map(|sampler| sampler.name.as_str() == "SamplerComparisonState");
        let converts_to = |to: Type| match conversion::implicit(ty, &to, self.setting) {
            Conversion::Impossible => Err(Wanted::Type(to)),
            _ => Ok(()),
        };
        let (fits, words) = match pattern {
            _ if matches!(ty, Type::Unknown) || ty.object().is_some_and(|it| it.kind == ObjectKind::Other) => {
                return Ok(());
            }
            Pattern::Element => return converts_to(object.map(|object| object.element.clone()).unwrap_or_default()),
            Pattern::Given => return converts_to(given_type(site).unwrap_or_default()),
            // Under FXC a `sampler` may be of either kind.
            Pattern::ComparisonSampler if sampler.is_some_and(|it| it.name.as_str() == "sampler") => return Ok(()),
            Pattern::Sampler => (compares == Some(false), "a `SamplerState`"),
            Pattern::ComparisonSampler => (compares == Some(true), "a `SamplerComparisonState`"),
            Pattern::AnySampler => (compares.is_some(), "a sampler"),
            Pattern::Object => (ty.object().is_some(), "a resource"),
            Pattern::Struct => {
                (matches!(ty, Type::Record(_)) || ty.object().is_some_and(|it| it.kind.is_struct_buffer()), "a struct")
            }
            _ => return Ok(()),
        };
        if fits { Ok(()) } else { Err(Wanted::Words(words)) }
    }

    /// None if the result is not known.
    fn numbers_of(&self, scalar: Option<Scalar>, extent: Extent, family: Family, shared: &Shared) -> Option<Type> {
        let scalar = match scalar {
            Some(fixed) => fixed,
            None => family.converted(shared.scalar.filter(|_| !shared.has_unknown_scalar)?),
        };
        let shape = match (extent, shared.shape) {
            (Extent::Fixed(shape), _) => shape,
            _ if shared.has_unknown_shape => return None,
            (Extent::Product, _) => product(*shared.factors.first()?, *shared.factors.get(1)?, self.setting.is_fxc)?,
            (Extent::Transposed, Some(Shape::Matrix { rows, columns })) => {
                Shape::Matrix { rows: columns, columns: rows }
            }
            (Extent::Transposed, _) => return None,
            (Extent::SharedVector, Some(Shape::Scalar)) => Shape::Vector(1),
            (_, shape) => shape?,
        };
        Some(Type::numbers(scalar, shape))
    }
}

impl Shared {
    /// The shape that an argument must have if neither it nor an earlier one is to be cut. None where that is not known.
    fn uncut_shape(&self, given: Shape, extent: Extent) -> Option<Shape> {
        match (given, extent, self.factors.first().or(self.shape.as_ref())) {
            (Shape::Vector(2..), Extent::Fixed(needed @ Shape::Vector(_)), _) => Some(needed),
            (Shape::Vector(2..), Extent::Shared | Extent::SharedVector, Some(&Shape::Vector(count @ 2..)))
            | (Shape::Vector(2..), Extent::Factor, Some(&Shape::Matrix { columns: count @ 2.., rows: 2.. })) => {
                Some(Shape::Vector(count))
            }
            (Shape::Matrix { columns: columns @ 2.., rows: 2.. }, Extent::Factor, Some(&Shape::Vector(rows @ 2..))) => {
                Some(Shape::Matrix { rows, columns })
            }
            _ => None,
        }
    }

    /// A scalar spreads, and the larger of two vectors or matrices is cut. False for a vector and a matrix.
    fn add_shape(&mut self, shape: Shape) -> bool {
        let earlier = self.shape.unwrap_or(Shape::Scalar);
        // Releases differ in whether a vector of one component spreads or cuts the other.
        self.has_unknown_shape |= earlier != shape
            && [earlier, shape].iter().all(|it| *it != Shape::Scalar)
            && earlier.components().min(shape.components()) == 1;
        self.shape = Some(match (earlier, shape) {
            (Shape::Scalar, other) | (other, Shape::Scalar) => other,
            (Shape::Vector(a), Shape::Vector(b)) => Shape::Vector(a.min(b)),
            (Shape::Matrix { rows: a, columns: b }, Shape::Matrix { rows, columns }) => {
                Shape::Matrix { rows: rows.min(a), columns: columns.min(b) }
            }
            _ => return false,
        });
        true
    }
}

impl Family {
    /// What an argument must be, if it cannot have this type.
    fn refusal_of(self, scalar: Scalar) -> Option<&'static str> {
        use Scalar::*;
        let (fits, words) = match self {
            _ if matches!(scalar, LiteralInt | LiteralFloat) => return None,
            Self::Unsigned => (!scalar.is_float() && scalar != Bool, "an integer"),
            Self::Double => (scalar == Double, "`double`"),
            Self::Bits16 => (scalar.size() == 2, "of a 16-bit type"),
            Self::Bits32 => (matches!(scalar, Int | Uint | Float | WideHalf), "of a 32-bit type"),
            Self::Atomic => (matches!(scalar, Int | Uint | Int64 | Uint64), "an integer of 32 or 64 bits"),
            _ => return None,
        };
        (!fits).then_some(words)
    }

    /// The type in which the intrinsic computes, given that of its arguments.
    fn converted(self, scalar: Scalar) -> Scalar {
        match (self, scalar) {
            (Self::Real, Scalar::Double) | (Self::Number, Scalar::Bool) => Scalar::Float,
            (Self::Real | Self::Float, _) if !scalar.is_float() => Scalar::Float,
            (Self::Integer, _) if scalar.is_float() || scalar == Scalar::Bool || scalar.is_min_precision() => {
                Scalar::Int
            }
            (Self::Double, _) => Scalar::Double,
            _ => scalar,
        }
    }
}

/// None if it is not known.
fn product(left: Shape, right: Shape, is_fxc: bool) -> Option<Shape> {
    Some(match (left, right) {
        (Shape::Scalar, shape) | (shape, Shape::Scalar) => shape,
        _ if is_fxc && left.components().min(right.components()) == 1 => return None,
        (Shape::Vector(_), Shape::Vector(_)) => Shape::Scalar,
        (Shape::Vector(_), Shape::Matrix { columns, .. }) => Shape::Vector(columns),
        (Shape::Matrix { rows, .. }, Shape::Vector(_)) => Shape::Vector(rows),
        (Shape::Matrix { rows, .. }, Shape::Matrix { columns, .. }) => Shape::Matrix { rows, columns },
    })
}

fn wanted_numbers(scalar: Option<Scalar>, extent: Extent) -> Wanted {
    match (scalar, extent) {
        (Some(scalar), Extent::Fixed(shape)) => Wanted::Type(Type::numbers(scalar, shape)),
        (_, Extent::SharedVector) => Wanted::Words("a scalar or a vector"),
        (_, Extent::SharedMatrix) => Wanted::Words("a matrix"),
        _ => Wanted::Words("a scalar, a vector or a matrix"),
    }
}

fn given_type(site: &CallSite) -> Option<Type> {
    site.template_arguments
        .first()
        .map(|argument| if let Argument::Type(ty) = argument { ty.clone() } else { Type::Unknown })
}

/// The numbers of arguments that these parameters take.
fn counts(parameters: &[BuiltinParameter]) -> std::ops::RangeInclusive<usize> {
    parameters.iter().position(|parameter| parameter.is_optional).unwrap_or(parameters.len())..=parameters.len()
}

/// An extent that depends on the texture, as that of this one.
fn fixed(extent: Extent, object: Option<&Object>) -> Extent {
    let count = |of: fn(TextureShape) -> u32| {
        Extent::Fixed(Shape::Vector(object.and_then(|object| TextureShape::of(object.name)).map_or(1, of)))
    };
    match extent {
        Extent::Coordinates | Extent::Texel => count(TextureShape::coordinates),
        Extent::TexelAndMip => count(|shape| shape.coordinates() + 1),
        Extent::Direction | Extent::Offset => count(|shape| shape.dimensions),
        other => other,
    }
}

/// A method's parameters for one object.
fn parameters_for(signature: &Builtin, object: &Object) -> Parameters {
    let texture = TextureShape::of(object.name);
    let mut parameters = Parameters::new();
    for &parameter in &signature.parameters {
        match (parameter.pattern, texture) {
            (Pattern::Numbers(_, Extent::Offset), Some(texture)) if texture.is_cube => {}
            (Pattern::Sizes, Some(texture)) => {
                let pattern = Pattern::Numbers(Some(Scalar::Uint), Extent::Fixed(Shape::Scalar));
                let size = BuiltinParameter { pattern, is_optional: false, is_written: true };
                parameters.extend((0..texture.coordinates() - u32::from(texture.is_cube)).map(|_| size));
            }
            _ => parameters.push(parameter),
        }
    }
    parameters
}
