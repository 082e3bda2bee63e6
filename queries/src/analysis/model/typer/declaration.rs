//! The questions that the resolver asks of an entity itself: its type, its value, its signature and its body.

use std::sync::Arc;

use super::Typer;
use super::names::Names;
use crate::analysis::model::entity::{EntityData, Genericity, Kind};
use crate::analysis::model::lookup::Wanted;
use crate::analysis::model::members::Member;
use crate::analysis::model::types::Extent;
use crate::analysis::model::{
    Body, Constant, Detail, Entity, Field, MissKind, Parameter, RecordType, Report, Scalar, Shape, Signature, Type,
};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::limits;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::{Attribute, Enum, Function, Item, Modifiers, Record, Variable};

/// Building a struct's type takes about as long as this many steps of other kinds, besides its fields.
const STEPS_PER_RECORD: usize = 16;

/// How many earlier declarations of a name are compared with a new one. Each comparison of overloads has a cost.
const MOST_NAMESAKES: usize = 32;

/// Those whose arguments are expressions. Others may take bare words.
const NUMERIC_ATTRIBUTES: [&str; 8] = [
    "numthreads",
    "wavesize",
    "maxvertexcount",
    "outputcontrolpoints",
    "instance",
    "vk::binding",
    "vk::location",
    "vk::constant_id",
];

impl<'a> Typer<'_, 'a> {
    pub(super) fn own_data(&self) -> &'a EntityData {
        self.resolver.model.entity(self.context)
    }

    pub fn own_type(mut self) -> Type {
        let data = self.own_data();
        match &data.kind {
            Kind::Variable(variable, _) if variable.is_template => Type::Unknown,
            Kind::Variable(variable, _) => {
                let ty = self.declared_type(&variable.ty, &variable.dimensions);
                // Only these take part of their type from the initializer.
                if matches!(ty, Type::Array(_, None)) || is_auto(variable) {
                    self.initialize(variable, ty).0
                } else {
                    ty
                }
            }
            Kind::Alias(alias) => self.declared_type(&alias.variable.ty, &alias.variable.dimensions),
            Kind::Record(record) => self.record_type(record).unwrap_or_default(),
            Kind::Enum(enumeration) => match self.underlying_scalar(enumeration, Scalar::Int) {
                Some(scalar) => Type::Numeric(scalar, Shape::Scalar, Detail::Enum(self.context)),
                None => Type::Unknown,
            },
            Kind::Enumerator { .. } => {
                data.place.parent.map(|parent| self.resolver.type_of(parent).clone()).unwrap_or_default()
            }
            Kind::Function(_) | Kind::Buffer(_) | Kind::Using(_) => Type::Unknown,
        }
    }

    fn underlying_scalar(&mut self, enumeration: &Enum, default: Scalar) -> Option<Scalar> {
        enumeration.underlying.as_ref().map_or(Some(default), |name| self.declared_type(name, &[]).scalar())
    }

    pub fn own_bases(mut self) -> Option<Vec<Arc<RecordType>>> {
        let record = self.own_data().record()?;
        let base = |path| if let Type::Record(base) = self.path_type(path) { Some(base) } else { None };
        record.bases.iter().map(base).collect()
    }

    fn record_type(&mut self, record: &Arc<Record>) -> Option<Type> {
        let (model, data) = (self.resolver.model, self.own_data());
        let items = record.items.as_ref().filter(|items| !items.iter().any(|item| matches!(item, Item::Opaque(_))))?;
        let bases = self.resolver.bases_of(self.context)?.to_vec();
        let mut fields: Vec<Field> = bases.iter().flat_map(|base| base.fields.iter().cloned()).collect();
        self.resolver.spend(STEPS_PER_RECORD + items.len() + fields.len())?;
        let members = self.resolver.members(self.context);
        for &context in &members.all {
            if let Some(variable) = model.entity(context).variable().filter(|variable| !variable.has(Modifiers::STATIC))
            {
                fields.push(Field { variable: variable.clone(), ty: self.resolver.type_of(context).clone(), context });
            }
        }
        let arguments = match &record.specialization {
            Some(pattern) => self.template_arguments(pattern),
            None => {
                data.arguments.iter().take(data.kind.template_parameters().len()).map(|(_, it)| it.clone()).collect()
            }
        };
        let argument_depth = arguments.iter().map(|argument| argument.depth()).max().unwrap_or(0);
        let parts = fields.iter().map(|field| field.ty.extent()).chain(bases.iter().map(|base| base.extent));
        let extent = parts.fold(Extent { depth: argument_depth + 1, leaves: 1 }, |total, part| Extent {
            depth: total.depth.max(part.depth + 1),
            leaves: total.leaves.saturating_add(part.leaves),
        });
        self.resolver.within_limit(extent.depth <= limits::NESTING && extent.leaves <= limits::FIELDS + 1)?;
        let scalar_count = fields.iter().try_fold(0u32, |sum, field| sum.checked_add(field.ty.scalar_count()?));
        Some(Type::Record(Arc::new(RecordType {
            entity: self.context,
            definition: record.clone(),
            field_indices: fields.iter().map(|field| field.variable.name).zip(0..).collect(),
            namespace: data.place.namespace,
            arguments,
            is_generic: data.place.genericity == Genericity::Generic,
            converts_itself: !members.named(sym::COLON).is_empty() || bases.iter().any(|base| base.converts_itself),
            extent,
            scalar_count: scalar_count.filter(|_| !members.is_partial),
            bases,
            fields,
        })))
    }

    pub fn own_constant(mut self) -> Option<Constant> {
        let data = self.own_data();
        match &data.kind {
            Kind::Variable(variable, _) => {
                // A global that is `const` but not `static` is a uniform; its initializer is ignored.
                let is_static =
                    variable.has(Modifiers::STATIC) || (data.place.parent.is_some() && !variable.owner.is_empty());
                let initializer =
                    variable.initializer.as_ref().filter(|_| is_static && variable.has(Modifiers::CONST))?;
                self.constant(initializer)?.convert(self.resolver.type_of(self.context))
            }
            Kind::Enumerator { enumeration, index, start } => {
                let scalar = self.underlying_scalar(enumeration, Scalar::LiteralInt)?;
                let first = match &enumeration.members[*start].value {
                    Some(value) => self.constant(value)?,
                    None => Constant::Integer(0, scalar),
                };
                let distance = Constant::Integer((index - start) as i64, Scalar::LiteralInt);
                first.binary(sym::PLUS, &distance)?.convert(&Type::scalar_of(scalar))
            }
            _ => None,
        }
    }

    pub fn own_signature(mut self) -> Signature {
        let Some(function) = self.own_data().function() else {
            return Signature { result: Type::Unknown, parameters: Vec::new() };
        };
        let parameter = |parameter: &Variable| Parameter {
            ty: self.declared_type(&parameter.ty, &parameter.dimensions),
            is_input: parameter.is_input(),
            is_output: parameter.has(Modifiers::OUT),
        };
        let parameters = function.parameters.iter().map(parameter).collect();
        Signature { parameters, result: self.declared_type(&function.result.ty, &function.result.dimensions) }
    }

    /// Types all that the entity has, but for its members, and reports its mistakes.
    pub fn own_body(mut self) -> Body {
        self.type_own_code();
        self.body
    }

    pub(super) fn type_own_code(&mut self) {
        match &self.own_data().kind {
            Kind::Variable(variable, _) => {
                self.attributes(variable.attributes());
                let ty = self.variable_type(variable);
                // DXC ignores the objects of Direct3D's old effect files, with their initializers.
                if !is_effect_object(variable, &ty) {
                    self.body.initializer = self.initialize(variable, ty).1.map(|initializer| initializer.id);
                }
            }
            Kind::Function(function) => self.function(function),
            Kind::Record(record) => record.bases.iter().for_each(|base| drop(self.path_type(base))),
            Kind::Alias(alias) => drop(self.declared_type(&alias.variable.ty, &alias.variable.dimensions)),
            Kind::Enum(enumeration) => drop(self.underlying_scalar(enumeration, Scalar::Int)),
            Kind::Enumerator { enumeration, index, .. } => {
                // Asking in order keeps a long chain of values from nesting.
                self.resolver.constant_of(self.context);
                self.body.initializer =
                    enumeration.members[*index].value.as_ref().map(|value| self.expression(value).id);
            }
            Kind::Buffer(buffer) => self.attributes(buffer.attributes.iter()),
            Kind::Using(path) => self.note_path(path, Wanted::Anything),
        }
        self.check_redefinition();
    }

    /// The report of [`Self::own_body`], for less work where many slices have nearly the same body.
    pub fn own_report(self) -> Report {
        Self { wants_only_report: true, ..self }.own_body().report
    }

    pub(super) fn variable_type(&mut self, variable: &Variable) -> Type {
        let ty = self.declared_type(&variable.ty, &variable.dimensions);
        if matches!(ty, Type::Void) {
            self.mismatch(
                variable.at,
                format!("`{}` cannot have the type `void`", variable.name),
                "only a function can",
            );
            return Type::Unknown;
        }
        ty
    }

    pub(super) fn attributes<'v>(&mut self, attributes: impl Iterator<Item = &'v Attribute>) {
        for attribute in attributes.filter(|attribute| NUMERIC_ATTRIBUTES.iter().any(|name| attribute.is(name))) {
            for argument in &attribute.arguments {
                self.expression(argument);
            }
            let most = if attribute.is("vk::binding") { 2 } else { 1 };
            let given = attribute.arguments.len();
            if attribute.is_vulkan && self.setting.is_vulkan && !(1..=most).contains(&given) {
                let kind = MissKind::Arguments { given, taken: (1..=most).collect() };
                self.miss(attribute.name, kind, attribute.at, |_| Vec::new());
            }
        }
    }

    fn function(&mut self, function: &Function) {
        self.attributes(function.result.attributes());
        self.result = self.declared_type(&function.result.ty, &function.result.dimensions);
        let planes = function.attribute("clipplanes").into_iter().flat_map(|attribute| &attribute.arguments);
        self.body.clip_planes = planes.map(|plane| self.expression(plane).id).collect();
        let mut types = Vec::with_capacity(function.parameters.len());
        for parameter in &function.parameters {
            self.attributes(parameter.attributes());
            let ty = self.variable_type(parameter);
            types.push(self.initialize(parameter, ty).0);
        }
        let length = function.body.as_ref().map_or(0, ExactSizeIterator::len);
        // An instance is the only code whose size the source does not bound.
        if self.own_data().place.genericity != Genericity::Plain && self.resolver.spend(length).is_none() {
            return;
        }
        // These two shares were measured on real shaders.
        self.body.reserve(if self.wants_only_report { length / 8 } else { length * 5 / 8 });
        self.names = Names::with_capacity(length / 24);
        for (parameter, ty) in function.parameters.iter().zip(types) {
            self.declare_parameter(parameter, ty);
        }
        self.function_body(function);
    }

    fn check_redefinition(&mut self) {
        let data = self.own_data();
        let name = data.kind.name();
        // FXC compiles only what is called, and takes a global that is declared again for the same one.
        if !name.is_identifier() || data.place.genericity != Genericity::Plain || self.setting.is_fxc {
            return;
        }
        let Some(earlier) = self.earlier_namesakes(name).into_iter().find(|&earlier| self.is_redefinition_of(earlier))
        else {
            return;
        };
        let first = self.resolver.anchor(earlier, self.resolver.model.entity(earlier).kind.at());
        let mut finding = Finding::new(Lint::Redefinition, format!("`{name}` is already defined")).about(name);
        finding = finding.at(self.resolver.anchor(self.context, data.kind.at()));
        // An anchor tells no two declarations of the same tokens apart.
        if finding.labels.iter().all(|(own, _)| *own != first) {
            finding = finding.label(first, "it is first defined here");
        }
        self.body.report.add_finding(finding.help("rename or remove one of them; a header may be included twice"));
    }

    /// The nearest of the entities before this one that have its name and its scope.
    fn earlier_namesakes(&self, name: Symbol) -> Vec<Entity> {
        let (model, place) = (self.resolver.model, self.own_data().place);
        let own = place
            .parent
            .map_or_else(|| self.resolver.top_level(place.environment), |parent| self.resolver.members(parent));
        let own = own.named(name).iter().take(MOST_NAMESAKES).filter_map(Member::entity);
        let Some(count) = own.clone().position(|entity| entity == self.context) else { return Vec::new() };
        let heads = model.each_head(model.environment(place.environment).key.earlier(name)).take(MOST_NAMESAKES);
        let in_heads = heads.flat_map(|head| self.resolver.top_level(head).named(name)).filter_map(Member::entity);
        let is_beside = |&other: &Entity| {
            let other = model.entity(other).place;
            (other.namespace, other.parent, other.is_open) == (place.namespace, place.parent, false)
        };
        own.take(count).chain(in_heads.filter(|_| place.parent.is_none())).filter(is_beside).collect()
    }

    fn is_redefinition_of(&self, earlier: Entity) -> bool {
        let both = [earlier, self.context];
        let mentions = |word: &str| {
            both.iter().any(|&it| self.resolver.declaration_of(it).names.mentions().contains(&Symbol::new(word)))
        };
        // An unnamed namespace is a scope of its own, which lookup does not model.
        let has_unnamed_namespace = |&it: &Entity| {
            self.resolver.declaration_of(it).tokens.windows(2).any(|pair| pair == [sym::NAMESPACE, sym::OPEN_BRACE])
        };
        let is_repeated = match both.map(|entity| &self.resolver.model.entity(entity).kind) {
            [Kind::Variable(a, _), Kind::Variable(b, _)] => {
                a.owner.is_empty() && b.owner.is_empty() && !a.is_template && !mentions("extern")
            }
            [Kind::Enumerator { .. }, Kind::Enumerator { .. }] => true,
            [Kind::Record(a), Kind::Record(b)] => [a, b].iter().all(|it| it.items.is_some() && it.template.is_none()),
            [Kind::Function(a), Kind::Function(b)] if self.own_data().place.parent.is_none() => {
                [a, b].iter().all(|it| it.body.is_some() && it.template.is_none())
                    && self.have_same_parameters(earlier, a, b)
            }
            _ => false,
        };
        is_repeated && !both.iter().any(has_unnamed_namespace)
    }

    /// The compiler tells more types apart than Kiln does, so the spellings must agree as well.
    fn have_same_parameters(&self, earlier: Entity, a: &Function, b: &Function) -> bool {
        let is_spelled_alike = |(a, b): (&Variable, &Variable)| {
            let (a, b) = (&a.ty, &b.ty);
            a.path.is_simple() && b.path.is_simple() && a.path.name() == b.path.name() && a.modifiers == b.modifiers
        };
        let signatures = self.resolver.signature_of(earlier).zip(self.resolver.signature_of(self.context));
        a.parameters.iter().zip(&b.parameters).all(is_spelled_alike)
            && signatures.is_some_and(|(a, b)| a.has_same_parameters(b) == Some(true))
    }
}

pub(super) fn is_auto(variable: &Variable) -> bool {
    variable.ty.path.name().as_str() == "auto" && variable.dimensions.is_empty()
}

/// A shader, a state or a view. The types of the first and the last are not modelled.
fn is_effect_object(variable: &Variable, ty: &Type) -> bool {
    let name = variable.ty.path.name().as_str().to_ascii_lowercase();
    !ty.is_known() && ["shader", "fragment", "view", "stateblock"].iter().any(|end| name.ends_with(end))
}
