//! Narrows an overload set as far as the argument types allow.

use smallvec::SmallVec;

use super::Flow;
use super::expression::{Operand, Place};
use crate::analysis::semantic::{Argument, Bound, Context, Entity, Scalar, Type};
use crate::syntax::parse::{Expression, Function, Modifiers, TemplateArgument};

pub(super) type Candidates<'a> = SmallVec<[Bound<'a, Function>; 2]>;

type Ranked<'a> = (Bound<'a, Function>, SmallVec<[Fit; 8]>);

/// How well an argument suits a parameter, best first. `Unsure` is no rank: the true fit may be better or worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    SameShape,
    Convertible,
    Unsure,
    Impossible,
}

fn fit<'a>(argument: &Type<'a>, parameter: &Type<'a>) -> Fit {
    match (argument, parameter) {
        (Type::Numeric(from, given, _), Type::Numeric(to, wanted, _)) => {
            let from = match from {
                Scalar::LiteralInt => Scalar::Int,
                Scalar::LiteralFloat => Scalar::Float,
                other => *other,
            };
            match (given.components(), wanted.components()) {
                _ if given == wanted && from == *to => Fit::Exact,
                _ if given == wanted => Fit::SameShape,
                (1, _) if from == *to => Fit::SameShape,
                (given, wanted) if given == 1 || given >= wanted => Fit::Convertible,
                _ => Fit::Impossible,
            }
        }
        _ if argument.same_as(parameter) == Some(true) => Fit::Exact,
        (Type::Record(from), Type::Record(to)) if from.derives_from(to) => Fit::Unsure,
        (Type::Object(object), Type::Record(_)) if matches!(object.element, Type::Record(_)) => Fit::Unsure,
        (Type::Array(..), Type::Array(..)) => Fit::Unsure,
        _ if argument.same_as(parameter).is_none() => Fit::Unsure,
        _ => Fit::Impossible,
    }
}

impl<'a> Flow<'_, 'a> {
    /// The functions that a call may mean, each with its template arguments bound, and whether one fits exactly.
    pub(super) fn choose(
        &self,
        found: &[Entity<'a>],
        explicit: &'a [TemplateArgument],
        arguments: &[Operand<'a>],
    ) -> (Candidates<'a>, bool) {
        // With nothing to choose from, the types need not be worked out.
        if let [Entity::Function(bound @ (function, _))] = found
            && function.template.is_none()
            && function.parameters.len() == arguments.len()
            && crate::analysis::semantic::Intrinsic::from_name(function.name.as_str()).is_none()
            && bound.1.declaration <= self.call.context.declaration
        {
            return ([bound.clone()].into_iter().collect(), true);
        }
        let functions =
            || found.iter().filter_map(|entity| if let Entity::Function(bound) = entity { Some(bound) } else { None });
        let is_defined = |prototype: &Bound<'a, Function>| {
            functions().any(|other| other.0.body.is_some() && self.same_parameters(prototype, other))
        };
        // Outside a template or a struct, only what has been declared by now can be meant.
        let caller = &self.call.context;
        let is_declared = |bound: &Bound<'a, Function>| {
            let is_early = |other: &Bound<'a, Function>| other.1.declaration <= caller.declaration;
            is_early(bound)
                || bound.1.is_in_record()
                || caller.is_in_template()
                || functions().any(|other| is_early(other) && self.same_parameters(bound, other))
        };
        let is_viable = |bound @ (function, _): &&Bound<'a, Function>| {
            let has_default = |index| self.default_argument(found, function, index).is_some();
            arguments.len() <= function.parameters.len()
                && (explicit.is_empty() || function.template.is_some())
                && (function.body.is_some() || !is_defined(bound))
                && is_declared(bound)
                && (arguments.len()..function.parameters.len()).all(has_default)
        };
        // Without templates an exact fit beats all others, and most overloads miss it at their first parameter.
        if functions().all(|(function, _)| function.template.is_none()) {
            let is_exact = |bound: &&Bound<'a, Function>| self.fits(bound, arguments).all(|fit| fit == Fit::Exact);
            let exact: Candidates = functions().filter(is_viable).filter(is_exact).cloned().collect();
            if !exact.is_empty() {
                return (exact, true);
            }
        }
        let mut ranked: SmallVec<[Ranked; 2]> = SmallVec::new();
        for bound in functions().filter(is_viable) {
            let bound = (bound.0, self.instantiate(bound, explicit, arguments));
            let fits = self.fits(&bound, arguments).collect();
            ranked.push((bound, fits));
        }
        // Types here are inferred, not checked: if none seems possible, any may be meant.
        if ranked.iter().any(|(_, fits)| !fits.contains(&Fit::Impossible)) {
            ranked.retain(|(_, fits)| !fits.contains(&Fit::Impossible));
        }
        let beats = |(a, ours): &Ranked, (b, theirs): &Ranked| {
            let no_worse = ours.iter().zip(theirs).all(|(ours, theirs)| {
                ours <= theirs && (*theirs != Fit::Unsure || *ours == Fit::Exact && b.0.template.is_none())
            });
            no_worse
                && (ours != theirs
                    || a.0.template.is_none() && b.0.template.is_some() && ours.iter().all(|fit| *fit == Fit::Exact))
        };
        let best = || ranked.iter().filter(|candidate| !ranked.iter().any(|other| beats(other, candidate)));
        let is_exact = best().any(|(_, fits)| fits.iter().all(|fit| *fit == Fit::Exact));
        (best().map(|(bound, _)| bound.clone()).collect(), is_exact)
    }

    fn fits(&self, (function, context): &Bound<'a, Function>, arguments: &[Operand<'a>]) -> impl Iterator<Item = Fit> {
        function.parameters.iter().zip(arguments).map(move |(parameter, (argument, place))| {
            if parameter.has(Modifiers::OUT) && matches!(place, Place::Nowhere) {
                Fit::Unsure
            } else {
                fit(&argument.ty, &self.scope.variable_type(parameter, context))
            }
        })
    }

    fn same_parameters(&self, (a, a_context): &Bound<'a, Function>, (b, b_context): &Bound<'a, Function>) -> bool {
        let differ = |(x, y)| {
            self.scope.variable_type(x, a_context).same_as(&self.scope.variable_type(y, b_context)) == Some(false)
        };
        a.parameters.len() == b.parameters.len() && !a.parameters.iter().zip(&b.parameters).any(differ)
    }

    /// A default may stand on a prototype and not on the definition.
    pub(super) fn default_argument(
        &self,
        found: &[Entity<'a>],
        function: &'a Function,
        index: usize,
    ) -> Option<&'a Expression> {
        let prototypes = found.iter().filter_map(|entity| match entity {
            Entity::Function((other, _))
                if other.body.is_none() && other.parameters.len() == function.parameters.len() =>
            {
                Some(*other)
            }
            _ => None,
        });
        std::iter::once(function)
            .chain(prototypes)
            .find_map(|declared| declared.parameters.get(index)?.initializer.as_ref())
    }

    /// Binds a template's parameters. One is deduced only from a function parameter of just that type.
    fn instantiate(
        &self,
        (function, context): &Bound<'a, Function>,
        explicit: &'a [TemplateArgument],
        arguments: &[Operand<'a>],
    ) -> Context<'a> {
        let Some(parameters) = &function.template else { return context.clone() };
        let mut bound = self.scope.arguments(explicit, &self.call.context);
        for wanted in parameters.iter().skip(bound.len()) {
            let mut pairs = function.parameters.iter().zip(arguments);
            match pairs
                .find(|(parameter, _)| parameter.ty.path.name() == wanted.name && parameter.dimensions.is_empty())
            {
                Some((_, (argument, _))) => bound.push(Argument::Type(argument.ty.clone())),
                None => bound.push(Argument::Type(Type::Unknown)),
            }
        }
        self.scope.bind(Some(parameters), bound, context)
    }
}
