//! Chooses among the shader's own overloads, as DXC does: the one whose conversions cost least in sum.

use smallvec::SmallVec;

use super::call::CallSite;
use super::problems::conversion_help;
use super::template::deduce;
use super::{Operand, Typer};
use crate::analysis::model::conversion::{self, Conversion, Cost};
use crate::analysis::model::entity::Genericity;
use crate::analysis::model::types::all_same;
use crate::analysis::model::{Entity, Parameter, Signature, Type};
use crate::base::diagnostic::{Finding, Lint};
use crate::syntax::parse::Function;

/// How many overloads a message lists.
const MOST_SHOWN: usize = 4;

#[derive(Default)]
pub(super) struct Choice {
    /// The overload that the compiler chooses is among these. There are none if no overload fits.
    pub best: SmallVec<[Entity; 1]>,
    /// Whether no conversion is needed, so that no other function can fit better.
    pub is_exact: bool,
    /// If one overload is best, the declaration and the index of each default that the call needs.
    pub defaults: Vec<(Entity, usize)>,
    /// If none fits, the numbers of arguments that any of them takes.
    pub counts: Vec<usize>,
    /// If none fits, those that take as many arguments as are given, each with the first argument that does not suit it.
    refused: Vec<(Entity, usize)>,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    /// For a template, the instance that the call would make.
    entity: Entity,
    syntax: &'a Function,
    signature: &'a Signature,
    /// None if it may fit, at a cost that is not known.
    cost: Option<Cost>,
}

impl<'a> Typer<'_, 'a> {
    pub(super) fn choose(&self, functions: &[Entity], site: &CallSite) -> Choice {
        let mut choice = Choice::default();
        let declared: SmallVec<[Candidate; 4]> =
            functions.iter().filter_map(|&function| self.candidate(function, site)).collect();
        self.resolver.spend(declared.len() / 4);
        let mut viable: SmallVec<[Candidate; 4]> = SmallVec::new();
        for mut candidate in declared.iter().copied() {
            if site.arguments.len() > candidate.syntax.parameters.len()
                || self.defaults(&candidate, &declared, site).is_none()
            {
                continue;
            }
            match self.cost_of_call(&candidate, site.arguments) {
                Ok(cost) => {
                    candidate.cost = cost;
                    viable.push(candidate);
                }
                Err(index) => choice.refused.push((candidate.entity, index)),
            }
        }
        if viable.is_empty() {
            choice.counts = declared.iter().flat_map(|candidate| self.counts_of(candidate, &declared)).collect();
            return choice;
        }
        choice.is_exact = viable.iter().any(|candidate| candidate.cost == Some(Cost::FREE));
        if viable.len() > 1 {
            self.keep_best(&mut viable);
        }
        if let [only] = &viable[..] {
            choice.defaults = self.defaults(only, &declared, site).unwrap_or_default();
        }
        choice.best = viable.iter().flat_map(|candidate| self.specializations(candidate, functions)).collect();
        choice
    }

    /// None for what cannot be called by itself, as a specialization cannot.
    fn candidate(&self, function: Entity, site: &CallSite) -> Option<Candidate<'a>> {
        let syntax = self.resolver.model.entity(function).function()?;
        let entity = match syntax.template.as_deref() {
            Some([]) => return None,
            None => function,
            Some(parameters) => {
                let given = site.template_arguments.iter().cloned().map(Some);
                let mut deduced: Vec<_> = given.chain(std::iter::repeat(None)).take(parameters.len()).collect();
                for (parameter, &argument) in syntax.parameters.iter().zip(site.arguments) {
                    deduce(parameters, &parameter.ty.path, &parameter.dimensions, self.ty(argument), &mut deduced);
                }
                self.instantiate(function, deduced)?
            }
        };
        let signature = self.resolver.signature_of(entity)?;
        // With template arguments, only a template can be meant.
        (syntax.template.is_some() || site.template_arguments.is_empty()).then_some(Candidate {
            entity,
            syntax,
            signature,
            cost: None,
        })
    }

    /// Whether two candidates declare one function, as a prototype and its definition do.
    fn are_one_function(&self, a: &Candidate, b: &Candidate) -> bool {
        let namespace = |candidate: &Candidate| self.resolver.model.entity(candidate.entity).place.namespace;
        a.entity == b.entity
            || (a.syntax.body.is_none() || b.syntax.body.is_none())
                && a.syntax.template.is_some() == b.syntax.template.is_some()
                && namespace(a) == namespace(b)
                && a.signature.has_same_parameters(b.signature) == Some(true)
    }

    /// A default may stand on a prototype and not on the definition.
    fn default_of(&self, candidate: &Candidate, index: usize, declared: &[Candidate]) -> Option<Entity> {
        let has_it =
            |other: &&Candidate| other.syntax.parameters.get(index).is_some_and(|it| !it.initializer_tokens.is_empty());
        let may_be_same = |other: &&Candidate| {
            (other.syntax.body.is_none() || candidate.syntax.body.is_none())
                && other.signature.has_same_parameters(candidate.signature) != Some(false)
        };
        let others = declared.iter().filter(has_it).filter(may_be_same);
        Some(candidate).filter(has_it).into_iter().chain(others).next().map(|found| found.entity)
    }

    /// None if a parameter that the call leaves out has no default.
    fn defaults(&self, candidate: &Candidate, declared: &[Candidate], site: &CallSite) -> Option<Vec<(Entity, usize)>> {
        let left_out = site.arguments.len()..candidate.syntax.parameters.len();
        left_out.map(|index| Some((self.default_of(candidate, index, declared)?, index))).collect()
    }

    fn counts_of(&self, candidate: &Candidate, declared: &[Candidate]) -> std::ops::RangeInclusive<usize> {
        let most = candidate.syntax.parameters.len();
        (0..most).rfind(|&index| self.default_of(candidate, index, declared).is_none()).map_or(0, |last| last + 1)
            ..=most
    }

    /// The error is the index of the first argument that surely does not suit its parameter.
    fn cost_of_call(&self, candidate: &Candidate, arguments: &[Operand]) -> Result<Option<Cost>, usize> {
        // A template drops out if any of its types cannot be formed, and Kiln takes such a type for unknown.
        let may_drop_out = candidate.syntax.template.is_some()
            && (self.resolver.model.entity(candidate.entity).place.genericity == Genericity::Generic
                || !candidate.signature.result.is_known());
        let mut total = (!may_drop_out).then_some(Cost::FREE);
        for (index, (parameter, &argument)) in candidate.signature.parameters.iter().zip(arguments).enumerate() {
            if parameter.is_output && self.cannot_be_output(argument) {
                return Err(index);
            }
            for conversion in self.conversions(parameter, argument).into_iter().flatten() {
                total = match conversion {
                    Conversion::Ranked(cost) => total.map(|total| total.plus(cost)),
                    Conversion::Unsure | Conversion::Outdated => None,
                    Conversion::Impossible => return Err(index),
                };
            }
        }
        Ok(total)
    }

    /// DXC passes an array as it is, whatever it may be used for.
    fn cannot_be_output(&self, argument: Operand) -> bool {
        argument.access.is_read_only() && matches!(self.ty(argument), Type::Numeric(..) | Type::Record(_))
    }

    /// The conversion on the way in, and for an `out` parameter the one on the way back.
    fn conversions(&self, parameter: &Parameter, argument: Operand) -> [Option<Conversion>; 2] {
        let ty = self.ty(argument);
        let inward = conversion::implicit(ty, &parameter.ty, self.setting);
        let goes_back = parameter.is_output && ty.scalar().is_some();
        // FXC converts an `out` argument only on the way back.
        let goes_in = parameter.is_input || !goes_back || !self.setting.is_fxc;
        [goes_in.then_some(inward), goes_back.then(|| conversion::implicit(&parameter.ty, ty, self.setting))]
    }

    fn keep_best(&self, viable: &mut SmallVec<[Candidate; 4]>) {
        let is_plain_and_exact = |it: &Candidate| it.cost == Some(Cost::FREE) && it.syntax.template.is_none();
        let lowest = viable.iter().filter_map(|candidate| candidate.cost).min();
        if viable.iter().any(is_plain_and_exact) {
            viable.retain(|candidate| is_plain_and_exact(candidate));
        } else if !self.setting.is_fxc {
            // FXC ranks conversions in another way, so there any that fits may be chosen.
            viable.retain(|candidate| candidate.cost.is_none() || candidate.cost == lowest);
        }
        // The latest declaration of a function stands for it, unless an earlier one has the body.
        let mut kept: SmallVec<[Candidate; 4]> = SmallVec::new();
        self.resolver.spend(viable.len() * viable.len() / 16);
        for candidate in viable.drain(..) {
            match kept.iter_mut().find(|known| self.are_one_function(known, &candidate)) {
                Some(known) if known.syntax.body.is_none() => *known = candidate,
                Some(_) => {}
                None => kept.push(candidate),
            }
        }
        *viable = kept;
    }

    /// What a call of this candidate may run: itself, or a specialization of its template.
    fn specializations(&self, candidate: &Candidate, functions: &[Entity]) -> SmallVec<[Entity; 1]> {
        let model = self.resolver.model;
        let mut possible = SmallVec::from_slice(&[candidate.entity]);
        for &function in functions.iter().filter(|_| candidate.syntax.template.is_some()) {
            let Some(syntax) =
                model.entity(function).function().filter(|it| it.template.as_ref().is_some_and(Vec::is_empty))
            else {
                continue;
            };
            let Some(signature) = self.resolver.signature_of(function).filter(|_| syntax.body.is_some()) else {
                continue;
            };
            let written = Typer::new(self.resolver, function).template_arguments(&syntax.specialization);
            let arguments =
                written.iter().zip(&model.entity(candidate.entity).arguments).map(|(a, (_, b))| a.same_as(b));
            let types = [
                signature.has_same_parameters(candidate.signature),
                signature.result.same_as(&candidate.signature.result),
            ];
            match all_same(arguments.chain(types)) {
                Some(true) => return SmallVec::from_slice(&[function]),
                None => possible.push(function),
                Some(false) => {}
            }
        }
        possible
    }

    /// Reports a call with as many arguments as some overload takes.
    pub(super) fn refuse_arguments(&mut self, choice: &Choice, has_intrinsic: bool, site: &CallSite) {
        let name = site.name;
        let signature = |function| self.resolver.signature_of(function);
        let mut refused: Vec<_> =
            choice.refused.iter().filter_map(|&(function, index)| Some((signature(function)?, index))).collect();
        refused.dedup_by(|a, b| a.0.has_same_parameters(b.0) == Some(true));
        let ([(signature, index)], false) = (&refused[..], has_intrinsic) else {
            let spell = |signature: &Signature| {
                Vec::from_iter(signature.parameters.iter().map(|it| it.ty.to_string())).join(", ")
            };
            let shown: Vec<_> =
                refused.iter().take(MOST_SHOWN).map(|(signature, _)| format!("`({})`", spell(signature))).collect();
            let message = format!("no overload of `{name}` takes `({})`", self.spell_types(site.arguments));
            let mut finding = Finding::new(Lint::TypeMismatch, message).about(name);
            if !shown.is_empty() {
                finding = finding.help(format!(
                    "it takes {}{}",
                    shown.join(" or "),
                    if refused.len() > MOST_SHOWN { ", and more" } else { "" }
                ));
            }
            return self.report(site.at, finding);
        };
        let (parameter, argument) = (&signature.parameters[*index], site.arguments[*index]);
        if parameter.is_output && self.cannot_be_output(argument) {
            return self.refuse_output(*index, site);
        }
        let help = match conversion::implicit(self.ty(argument), &parameter.ty, self.setting) {
            Conversion::Impossible => conversion_help(self.ty(argument), &parameter.ty),
            _ => "the parameter is `out`, so it must convert back to the argument".into(),
        };
        self.refuse_argument(*index, &format!("`{}`", parameter.ty), help, site);
    }

    pub(super) fn refuse_argument(&mut self, index: usize, wanted: &str, help: String, site: &CallSite) {
        let argument = site.arguments[index];
        let message =
            format!("argument {} of `{}` must be {wanted}, but is `{}`", index + 1, site.name, self.ty(argument));
        self.report_argument(argument, Finding::new(Lint::TypeMismatch, message).help(help), site);
    }

    pub(super) fn refuse_output(&mut self, index: usize, site: &CallSite) {
        let argument = site.arguments[index];
        if let Some(finding) = self.why_not_writable(argument) {
            self.report_argument(
                argument,
                finding.help(format!("`{}` writes to its argument {}", site.name, index + 1)),
                site,
            );
        }
    }

    /// The compiler points at the callee, which may be lines above the argument.
    fn report_argument(&mut self, argument: Operand, finding: Finding, site: &CallSite) {
        let [call, argument] = [site.at, self.token(argument)].map(|token| self.resolver.anchor(self.context, token));
        self.body.report.add_finding(finding.about(site.name).at(argument).label(call, "in this call"));
    }
}
