//! Resolves the names in expressions and types.

use super::MissKind;
use super::walk::{Local, Walker};
use crate::analysis::semantic::{Argument, Bound, Entities, Entity, ObjectKind, RecordType, Type};
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::{is_builtin, is_builtin_function, is_builtin_namespace, may_be_builtin_method};
use crate::syntax::parse::{Expression, Function, Path, TemplateArgument, TypeId, Variable};

/// What a name is used as.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Value,
    Callee,
    Type,
}

impl<'a> Walker<'_, 'a> {
    pub(super) fn expressions(&mut self, expressions: &'a [Expression]) {
        for expression in expressions {
            self.expression(expression);
        }
    }

    pub(super) fn expression(&mut self, expression: &'a Expression) {
        self.walk(expression, false);
    }

    /// The type is worked out only if it is `needed`, and only where it may lead to a member.
    fn walk(&mut self, expression: &'a Expression, needed: bool) -> Type<'a> {
        match expression {
            Expression::Name(sym::THIS, _) => return self.this.clone(),
            Expression::Name(name, at) => {
                let found = match self.local(*name) {
                    Some(Local { variable: Some(variable), .. }) if needed => return self.type_of(variable),
                    Some(_) => return Type::Unknown,
                    None => self.unqualified(*name, *at, Role::Value),
                };
                return self.type_of_value(&found, needed);
            }
            Expression::Path(path) => {
                let found = self.path(path, Role::Value);
                return self.type_of_value(&found, needed);
            }
            Expression::Member(base, member) => {
                let base = self.walk(base, true);
                let found = self.member(&base, member);
                return self.type_of_value(&found, needed);
            }
            Expression::Index(sides) => {
                let base = self.walk(&sides[0], needed);
                self.expression(&sides[1]);
                return base.element();
            }
            Expression::Call(callee, arguments) => {
                let result = self.call(callee, arguments.len(), needed);
                self.expressions(arguments);
                return result;
            }
            Expression::Cast(id, inner) => {
                self.type_id(id);
                self.expression(inner);
                // `(name)(x)` is parsed as a cast whatever the name is.
                if needed && self.local(id.name.path.name()).is_none() {
                    return self.scope.type_id(id, &self.context);
                }
            }
            Expression::Unary(_, inner) | Expression::Step(_, inner, _) => self.expression(inner),
            Expression::Binary(_, sides) | Expression::Assign(_, sides) => self.expressions(&**sides),
            Expression::Conditional(parts) => self.expressions(&**parts),
            Expression::List(items) => self.expressions(items),
            Expression::SizeOf(operand) => self.template_argument(operand),
            Expression::Literal(_) | Expression::Strings(..) => {}
        }
        Type::Unknown
    }

    /// The lengths of arrays are left out, since a local constant may give them.
    fn type_of(&self, (variable, context): &Bound<'a, Variable>) -> Type<'a> {
        let base = self.scope.base_type(variable, context);
        variable.dimensions.iter().fold(base, |element, _| Type::Array(element.into(), None))
    }

    fn type_of_value(&self, found: &[Entity<'a>], needed: bool) -> Type<'a> {
        // As in `ConstantBuffer<View> View`, a variable hides a struct of its own name.
        match found {
            [Entity::Global(index)] | [Entity::Record(_), Entity::Global(index)] if needed => {
                let global = &self.scope.globals[*index];
                self.type_of(&(global.variable, global.context.clone()))
            }
            [Entity::Member(member)] if needed => self.type_of(member),
            _ => Type::Unknown,
        }
    }

    pub(super) fn type_path(&mut self, path: &'a Path) {
        // A conversion operator has no result type.
        if path.name() != sym::END {
            self.path(path, Role::Type);
        }
    }

    fn type_id(&mut self, id: &'a TypeId) {
        self.type_path(&id.name.path);
        for length in id.dimensions.iter().flatten() {
            self.expression(length);
        }
    }

    fn template_argument(&mut self, argument: &'a TemplateArgument) {
        match argument {
            TemplateArgument::Type(id) => self.type_id(id),
            TemplateArgument::Value(value) => self.expression(value),
        }
    }

    fn template_arguments(&mut self, path: &'a Path) {
        for argument in path.segments.iter().flat_map(|segment| segment.arguments.iter().flatten()) {
            self.template_argument(argument);
        }
    }

    /// What a name that is no local means. Empty if it is built in or missing, or if its meaning is not sure.
    fn unqualified(&mut self, name: Symbol, at: u32, role: Role) -> Entities<'a> {
        let mut found = self.scope.lookup(name, &self.context);
        if self.context.is_global() {
            found.retain(|entity| !self.is_being_declared(entity));
        }
        let is_missing = found.is_empty();
        found.retain(|entity| self.scope.declaration_of(entity).is_none_or(|index| index <= self.context.declaration));
        if self.has_unknown_members {
            return Entities::new();
        }
        if !found.is_empty() || self.may_be_unseen(name, role) {
            return found;
        }
        let kind = match role {
            // Elsewhere, the later declaration may be hiding an earlier one of an outer scope.
            _ if !is_missing && self.context.is_global() => MissKind::TooEarly,
            _ if !is_missing => return found,
            Role::Value if name.as_str().starts_with(|first: char| first.is_ascii_lowercase()) => MissKind::Variable,
            _ if self.opens_builtin_namespace() => return found,
            _ => MissKind::MaybeBuiltin,
        };
        self.report(name, kind, at, &self.local_names());
        found
    }

    fn is_being_declared(&self, entity: &Entity<'a>) -> bool {
        let (Entity::Global(index), Some(declaring)) = (entity, self.declaring) else { return false };
        std::ptr::eq(self.scope.globals[*index].variable, declaring)
    }

    /// Whether a name may have a meaning that looking it up does not find.
    fn may_be_unseen(&self, name: Symbol, role: Role) -> bool {
        // FXC ignores letter case in many of its keywords.
        let is_fxc_keyword = || {
            let lower = name.as_str().to_ascii_lowercase();
            let is_keyword = is_builtin(&lower) && !is_builtin_function(&lower) || matches!(&*lower, "true" | "false");
            is_keyword && self.scope.options.has(Switches::DXBC)
        };
        // An intrinsic can only be called, so `length * 2` means a variable.
        is_builtin(name.as_str()) && !(role == Role::Value && is_builtin_function(name.as_str()))
            || self.unparsed_words.contains(&name)
            || is_fxc_keyword()
            || role == Role::Callee && (self.context.is_in_template() || self.may_follow_arguments(name))
    }

    /// As `using namespace dx;` does. The compiler's own members of those namespaces are not listed.
    fn opens_builtin_namespace(&self) -> bool {
        let opens =
            |pair: &[Symbol]| matches!(pair[0], sym::NAMESPACE | sym::USING) && is_builtin_namespace(pair[1].as_str());
        self.scope.all_declarations().any(|declaration| declaration.tokens.windows(2).any(opens))
    }

    /// A call also looks in the namespaces of its arguments' types.
    fn may_follow_arguments(&self, name: Symbol) -> bool {
        self.scope.is_function_of_other_namespace(name, &self.context)
    }

    fn path(&mut self, path: &'a Path, role: Role) -> Entities<'a> {
        self.template_arguments(path);
        let Some(first) = path.segments.first().map(|segment| segment.name) else { return Entities::new() };
        if !path.rooted {
            if self.local(first).is_some() {
                return Entities::new();
            }
            if path.segments.len() == 1 {
                return self.unqualified(first, path.at, role);
            }
            if self.unqualified(first, path.at, Role::Type).is_empty() {
                return Entities::new();
            }
        }
        let found = self.scope.lookup_path(path, &self.context);
        if found.is_empty() && !is_builtin_namespace(first.as_str()) {
            self.report_qualified(path);
        }
        found
    }

    /// Reports the first segment that is missing from a scope whose members are all known.
    fn report_qualified(&mut self, path: &'a Path) {
        let lookup = |count| self.scope.lookup_segments(path.rooted, &path.segments[..count], &self.context);
        let Some(missing @ 1..) = (0..path.segments.len()).find(|&index| lookup(index + 1).is_empty()) else { return };
        let (owner, name) = (&path.segments[missing - 1], path.segments[missing].name);
        let owners = lookup(missing);
        if self.unparsed_words.contains(&name) || owner.arguments.is_some() {
            return;
        }
        match (&*owners, self.scope.type_of_entities(&owners, &[], &self.context)) {
            ([Entity::Namespace(_)] | [Entity::Enum(_)], _) => {
                self.report(name, MissKind::Qualified(owner.name), path.at, &[]);
            }
            (_, Some(Type::Record(record))) => self.report_member(&record, name, path.at),
            _ => {}
        }
    }

    fn member(&mut self, base: &Type<'a>, member: &'a Path) -> Entities<'a> {
        self.template_arguments(member);
        let base = match base.object() {
            Some(object) if matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) => {
                &object.element
            }
            _ => base,
        };
        let (Type::Record(record), [only]) = (base, member.segments.as_slice()) else { return Entities::new() };
        let found = self.scope.lookup_in_frame(only.name, &record.context);
        if found.is_empty() && only.name.is_identifier() {
            self.report_member(record, only.name, member.at);
        }
        found
    }

    fn report_member(&mut self, record: &RecordType<'a>, name: Symbol, at: u32) {
        let (owner, is_earlier) = (record.definition.name, record.context.declaration <= self.context.declaration);
        // A struct's own name is also found inside it.
        if record.has_known_members() && is_earlier && name != owner && !self.unparsed_words.contains(&owner) {
            self.report(name, MissKind::Member(owner), at, &record.member_names());
        }
    }

    fn call(&mut self, callee: &'a Expression, given: usize, needed: bool) -> Type<'a> {
        let (found, name, at) = match callee {
            Expression::Name(name, at) if self.local(*name).is_none() => {
                (self.unqualified(*name, *at, Role::Callee), *name, *at)
            }
            Expression::Path(path) => (self.path(path, Role::Callee), path.name(), path.at),
            Expression::Member(base, member) => {
                let base = self.walk(base, true);
                let found = self.member(&base, member);
                if found.is_empty() {
                    return self.builtin_method(&base, member);
                }
                (found, member.name(), member.at)
            }
            _ => {
                self.expression(callee);
                return Type::Unknown;
            }
        };
        let as_function = |entity| if let Entity::Function(bound) = entity { Some(bound) } else { None };
        let Some(overloads) = found.into_iter().map(as_function).collect::<Option<smallvec::SmallVec<[_; 4]>>>() else {
            return Type::Unknown;
        };
        let mut fitting =
            overloads.iter().filter(|(function, _)| argument_counts(function).contains(&given)).peekable();
        let is_refused = fitting.peek().is_none();
        if overloads.is_empty() || !(is_refused || needed) || self.may_have_other_overloads(callee, name) {
            return Type::Unknown;
        }
        if is_refused {
            let mut taken: Vec<usize> = overloads.iter().flat_map(|(function, _)| argument_counts(function)).collect();
            taken.sort_unstable();
            taken.dedup();
            self.report(name, MissKind::Arguments { given, taken }, at, &[]);
        }
        let results = fitting.map(|(function, context)| match function.template {
            Some(_) => Type::Unknown,
            None => self.type_of(&(&function.result, context.clone())),
        });
        results.reduce(|a, b| if a.same_as(&b) == Some(true) { a } else { Type::Unknown }).unwrap_or_default()
    }

    fn may_have_other_overloads(&self, callee: &Expression, name: Symbol) -> bool {
        match callee {
            Expression::Member(..) => self.context.is_in_template(),
            Expression::Path(path) if path.segments.len() > 1 => {
                self.context.is_in_template()
                    || self.unparsed_words.contains(&name)
                    || is_builtin_namespace(path.segments[0].name.as_str())
            }
            _ => self.may_be_unseen(name, Role::Callee),
        }
    }

    fn builtin_method(&mut self, base: &Type<'a>, method: &'a Path) -> Type<'a> {
        let Some(object) = base.object() else { return Type::Unknown };
        let name = method.name();
        if matches!(object.kind, ObjectKind::Other | ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) {
            return Type::Unknown;
        }
        if name.is_identifier() && !may_be_builtin_method(name.as_str()) {
            self.report(name, MissKind::BuiltinMethod(object.name), method.at, &[]);
        }
        match (name.as_str(), self.scope.arguments(method.arguments(), &self.context).pop()) {
            ("Load", Some(Argument::Type(loaded))) => loaded,
            ("Load" | "Consume", None) => base.element(),
            _ => Type::Unknown,
        }
    }
}

fn argument_counts(function: &Function) -> std::ops::RangeInclusive<usize> {
    let parameters = &function.parameters;
    let first_default = parameters.iter().position(|parameter| !parameter.initializer_tokens.is_empty());
    first_default.unwrap_or(parameters.len())..=parameters.len()
}
