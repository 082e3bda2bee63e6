//! Calls: what the callee names, and the node that the chosen overload becomes.

use smallvec::SmallVec;

use super::initializer::Operands;
use super::names::{Meaning, Role};
use super::overload::Choice;
use super::{Access, Operand, Typer};
use crate::analysis::model::entity::Genericity;
use crate::analysis::model::lookup::{Found, Wanted};
use crate::analysis::model::{Argument, Call, Entity, MissKind, Node, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::table;
use crate::syntax::parse::{Expression, ExpressionKind, Modifiers, Path};

pub(super) const UNCLEAR_CALL: &str = "it is not clear which function this calls";

/// A call whose arguments have been typed.
pub(super) struct CallSite<'c> {
    pub name: Symbol,
    pub at: u32,
    pub template_arguments: Vec<Argument>,
    pub arguments: &'c [Operand],
}

/// The shader's own functions that a call may mean.
struct Overloads {
    functions: SmallVec<[Entity; 4]>,
    /// Whether there may be others.
    is_partial: bool,
    /// Whether the intrinsic of the same name is among the candidates.
    has_intrinsic: bool,
}

impl Typer<'_, '_> {
    pub(super) fn call(&mut self, callee: &Expression, arguments: &[Expression]) -> Operand {
        match &callee.kind {
            ExpressionKind::Name(name) => {
                self.note_name(*name, callee.at);
                let meaning = self.meaning(*name);
                match meaning {
                    Meaning::Type(ty) => self.construct(ty, arguments, callee.at),
                    meaning => self.call_named(meaning, &Path::simple(*name, callee.at), arguments),
                }
            }
            ExpressionKind::Path(path) => match self.meaning_of_path(path) {
                Meaning::Type(ty) => self.construct(ty, arguments, path.at),
                meaning => self.call_named(meaning, path, arguments),
            },
            ExpressionKind::Member(access) => self.call_method(&access.0, &access.1, arguments),
            _ => {
                let (object, arguments) = (self.expression(callee), self.operands(arguments));
                self.call_value(object, &arguments, callee.at)
            }
        }
    }

    fn site<'c>(&mut self, path: &Path, arguments: &'c [Operand]) -> CallSite<'c> {
        arguments.iter().for_each(|&argument| self.check_bounds(argument));
        CallSite {
            name: path.name(),
            at: path.at,
            template_arguments: self.template_arguments(path.arguments()),
            arguments,
        }
    }

    fn call_named(&mut self, mut meaning: Meaning, path: &Path, arguments: &[Expression]) -> Operand {
        let is_value = matches!(meaning, Meaning::Local(_) | Meaning::Variable(_) | Meaning::Constant(..));
        // Under FXC, a variable does not hide a function.
        if is_value && self.setting.is_fxc {
            let found = self.lookup_path(path, Wanted::Function);
            meaning = self.meaning_of(found, path);
        }
        let arguments = self.operands(arguments);
        match meaning {
            Meaning::Intrinsic => {
                let site = self.site(path, &arguments);
                self.call_intrinsic(&site)
            }
            Meaning::Functions(found) => {
                let site = self.site(path, &arguments);
                let overloads = self.overloads(&found, path, &arguments);
                if overloads.functions.is_empty() && !overloads.is_partial && !overloads.has_intrinsic {
                    return self.call_missing(path, &arguments);
                }
                self.call_overloads(&overloads, None, &site)
            }
            Meaning::Missing => self.call_missing(path, &arguments),
            Meaning::Unsure if path.segments.len() > 1 => self.call_missing(path, &arguments),
            Meaning::Unmodelled => self.call_unlisted(path, &arguments),
            // `a < b > (c)` is parsed as a call of a template.
            Meaning::Local(_) | Meaning::Variable(_) | Meaning::Constant(..) if path.arguments().is_empty() => {
                let object = self.named_value(meaning, path.name(), path.at);
                self.call_value(object, &arguments, path.at)
            }
            _ => self.unknown(Node::Unfollowed(UNCLEAR_CALL), path.at),
        }
    }

    fn call_missing(&mut self, path: &Path, arguments: &[Operand]) -> Operand {
        self.report_missing_in_path(path, Role::Callee);
        self.call_unlisted(path, arguments)
    }

    /// A function that only the compiler may know.
    fn call_unlisted(&mut self, path: &Path, arguments: &[Operand]) -> Operand {
        let list = self.body.push_list(arguments.iter().map(|argument| argument.id));
        self.body.touches_state = true;
        self.unknown(Node::Intrinsic(path.name(), list), path.at)
    }

    fn call_value(&mut self, object: Operand, arguments: &[Operand], at: u32) -> Operand {
        match self.ty(object) {
            Type::Record(_) => return self.operator(sym::OPEN_PAREN, object, arguments, at),
            Type::Unknown => {}
            ty => self.mismatch(
                at,
                format!("this is `{ty}`, and cannot be called"),
                "a variable may hide a function of its name",
            ),
        }
        self.unknown(Node::Unfollowed(UNCLEAR_CALL), at)
    }

    fn overloads(&self, found: &Found, path: &Path, arguments: &[Operand]) -> Overloads {
        let model = self.resolver.model;
        let functions = found.entities().filter(|&entity| model.entity(entity).function().is_some()).collect();
        let is_method = found.entities().any(|entity| model.entity(entity).place.parent.is_some());
        let has_intrinsic = path.segments.len() == 1
            && (!is_method || self.setting.is_fxc)
            && !table::intrinsic(path.name()).is_empty();
        let mut overloads = Overloads { functions, is_partial: !found.is_complete(), has_intrinsic };
        // FXC also looks past a method or a namespace that has no overload that fits.
        overloads.is_partial |= self.setting.is_fxc && (is_method || !found.hidden.is_empty());
        // The types of the arguments lead to their namespaces.
        for &function in found.hidden.iter().filter(|_| !path.rooted) {
            let mut answers = arguments.iter().map(|&argument| self.is_beside(function, self.ty(argument)));
            if answers.clone().any(|answer| answer == Some(true)) {
                overloads.functions.push(function);
            } else {
                overloads.is_partial |= answers.any(|answer| answer.is_none());
            }
        }
        overloads
    }

    fn call_method(&mut self, object: &Expression, method: &Path, arguments: &[Expression]) -> Operand {
        let object = self.expression(object);
        self.note_member(object, method);
        let object = self.content(object);
        let arguments = self.operands(arguments);
        let site = self.site(method, &arguments);
        let Type::Record(record) = self.ty(object).clone() else { return self.call_builtin_method(object, &site) };
        let found = self.lookup_in_record(&record, method);
        if found.entities().any(|entity| self.resolver.model.entity(entity).variable().is_some()) {
            let field = self.member(object, method);
            return self.call_value(field, &arguments, method.at);
        }
        self.call_members(&found, object, &site)
    }

    /// An operator whose first operand is a struct.
    pub(super) fn operator(&mut self, operator: Symbol, object: Operand, arguments: &[Operand], at: u32) -> Operand {
        let Type::Record(record) = self.ty(object) else { return self.unknown(Node::Unfollowed(UNCLEAR_CALL), at) };
        let mut found = self.resolver.lookup_member(operator, Wanted::Anything, record.entity);
        found.is_partial |= record.is_generic || record.converts_itself || self.setting.has_free_operators;
        let has_unknown_operand = arguments.iter().any(|&argument| matches!(self.ty(argument), Type::Unknown));
        if found.members.is_empty() && found.is_complete() && !has_unknown_operand {
            self.refuse_operator(operator, object, at);
        }
        self.call_members(&found, object, &CallSite { name: operator, at, template_arguments: Vec::new(), arguments })
    }

    fn call_members(&mut self, found: &Found, object: Operand, site: &CallSite) -> Operand {
        let is_function = |&entity: &Entity| self.resolver.model.entity(entity).function().is_some();
        let functions: SmallVec<_> = found.entities().filter(is_function).collect();
        if functions.is_empty() {
            return self.unknown(Node::Unfollowed(UNCLEAR_CALL), site.at);
        }
        // FXC adds the methods of a base to those of the same name in a derived struct.
        let has_bases = matches!(self.ty(object), Type::Record(record) if !record.bases.is_empty());
        let is_partial = !found.is_complete() || (self.setting.is_fxc && has_bases);
        self.call_overloads(&Overloads { functions, is_partial, has_intrinsic: false }, Some(object), site)
    }

    fn call_overloads(&mut self, overloads: &Overloads, object: Option<Operand>, site: &CallSite) -> Operand {
        let choice = self.choose(&overloads.functions, site);
        let intrinsic =
            if overloads.has_intrinsic && !choice.is_exact { self.intrinsic_result(site).ok() } else { None };
        if choice.best.is_empty() {
            return match intrinsic {
                Some(_) if !overloads.is_partial => self.call_intrinsic(site),
                None if overloads.functions.is_empty() && !overloads.is_partial => self.call_intrinsic(site),
                None if !overloads.is_partial => self.refuse_call(&choice, overloads.has_intrinsic, site),
                _ => self.unknown(Node::Unfollowed(UNCLEAR_CALL), site.at),
            };
        }
        let results =
            choice.best.iter().map(|&function| self.resolver.signature_of(function).map(|it| it.result.clone()));
        let agree = |a: Option<Type>, b: Option<Type>| a.filter(|a| b.is_some_and(|b| a.same_as(&b) == Some(true)));
        let mut ty = results.chain(intrinsic.clone().map(Some)).reduce(agree).flatten().unwrap_or_default();
        let mut arguments = Operands::from_slice(site.arguments);
        let is_sure = choice.is_exact || (!overloads.is_partial && intrinsic.is_none());
        if !is_sure && overloads.is_partial {
            ty = Type::Unknown;
        }
        if let [only] = choice.best[..] {
            if is_sure {
                self.pass_arguments(only, site);
            }
            arguments.extend(
                choice.defaults.iter().map(|&(declared, index)| self.default_argument(declared, index, site.at)),
            );
        }
        let object = object.or_else(|| self.implicit_object(&choice.best, site));
        self.body.callees.extend_from_slice(&choice.best);
        self.body.report.has_unclear_code |= choice.best.contains(&self.context);
        let call = Call {
            name: site.name,
            functions: choice.best,
            may_be_intrinsic: intrinsic.is_some(),
            object: object.map(|object| object.id),
            arguments: self.body.push_list(arguments.iter().map(|argument| argument.id)),
        };
        // A result that is a struct is a temporary, but DXC lets its resources and methods be used in any way.
        self.place(Node::Call(call.into()), ty, site.at, Access::Temporary, true)
    }

    /// `this`, for a method that is called by its bare name.
    fn implicit_object(&mut self, functions: &[Entity], site: &CallSite) -> Option<Operand> {
        let is_method = |&function: &Entity| {
            let data = self.resolver.model.entity(function);
            data.place.parent.is_some()
                && data.function().is_some_and(|function| !function.result.has(Modifiers::STATIC))
        };
        if !functions.iter().any(is_method) {
            return None;
        }
        let place = self.own_data().place;
        if place.parent.is_none() && !place.is_open && functions.iter().all(is_method) && !self.setting.is_fxc {
            let message = format!("`{}` is a method, but is called without an object", site.name);
            self.mismatch(site.at, message, "call it on a variable of its struct, or make it `static`");
        }
        self.this_record().is_some().then(|| self.this(site.at))
    }

    /// What is left to do once one overload is sure.
    fn pass_arguments(&mut self, function: Entity, site: &CallSite) {
        if self.resolver.model.entity(function).place.genericity == Genericity::Instance
            && self.own_data().place.genericity != Genericity::Generic
        {
            self.body.report.instances.push((function, self.resolver.anchor(self.context, site.at)));
        }
        let parameters = self.resolver.signature_of(function).map_or(&[][..], |signature| &signature.parameters);
        for (parameter, &argument) in parameters.iter().zip(site.arguments) {
            if parameter.ty.scalar().is_none() || (self.setting.refuses_truncation && !parameter.is_output) {
                self.convert(argument, &parameter.ty, self.token(argument), "passed as");
            }
        }
    }

    /// A default is typed where it is declared, and stands at the call.
    fn default_argument(&mut self, function: Entity, index: usize, at: u32) -> Operand {
        let syntax = self.resolver.model.entity(function).function();
        let default = syntax.and_then(|function| function.parameters.get(index)?.initializer.as_ref());
        let length = syntax.map_or(0, |function| function.parameters[index].initializer_tokens.len());
        let Some(default) = default.filter(|_| self.resolver.spend(length).is_some()) else {
            return self.unknown(Node::Unknown, at);
        };
        let mut inner = Typer::new(self.resolver, function);
        let first = self.body.tokens.len();
        std::mem::swap(&mut inner.body, &mut self.body);
        // Its mistakes are reported with its own function.
        let report = std::mem::take(&mut inner.body.report);
        let operand = self.resolver.without_cycle(function, || inner.expression(default));
        self.body = inner.body;
        self.body.report = report;
        self.body.tokens[first..].fill(at);
        operand.unwrap_or_else(|| self.unknown(Node::Unknown, at))
    }

    fn refuse_call(&mut self, choice: &Choice, has_intrinsic: bool, site: &CallSite) -> Operand {
        let mut taken = choice.counts.clone();
        if has_intrinsic {
            taken.extend(self.counts_of_intrinsic(site.name));
        }
        if taken.contains(&site.arguments.len()) {
            self.refuse_arguments(choice, has_intrinsic, site);
        } else {
            self.refuse_count(taken, site);
        }
        self.unknown(Node::Unfollowed(UNCLEAR_CALL), site.at)
    }

    /// `taken` lists the numbers of arguments that would do.
    pub(super) fn refuse_count(&mut self, mut taken: Vec<usize>, site: &CallSite) {
        taken.sort_unstable();
        taken.dedup();
        // `f(a < b, c > (d))` is parsed as one argument.
        let is_unclear = |argument: &Operand| matches!(self.body.node(argument.id), Node::Unfollowed(_));
        if !taken.is_empty() && !site.arguments.iter().any(is_unclear) {
            self.miss(site.name, MissKind::Arguments { given: site.arguments.len(), taken }, site.at, |_| Vec::new());
        }
    }
}
