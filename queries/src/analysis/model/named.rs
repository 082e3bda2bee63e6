//! What a name stands for, as an editor shows it.

use super::entity::{Genericity, Kind};
use super::namespace::NamespaceId;
use super::typer::Target;
use super::{BoundSlice, Constant, Entity, Shape, Swizzle, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::table::{self, Builtin};
use crate::syntax::builtins::{ObjectKind, RESERVED_WORDS, STATEMENT_WORDS, Scalar, common_builtin_names, is_builtin};
use crate::syntax::declarations::Retention;
use crate::syntax::parse::{Annotation, Function, Modifiers, Variable};
use crate::syntax::preprocess::Category;

/// A token of the slice's declaration with this index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenPlace {
    pub declaration: usize,
    pub token: u32,
}

/// One meaning of a name. `At` is where it is declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named<At> {
    pub name: Symbol,
    pub category: Category,
    /// None for what the language declares.
    pub at: Option<At>,
    /// Its declaration in one line, such as `float3 normal : NORMAL`.
    pub label: String,
    /// Those of a function, each as its label has it.
    pub parameters: Vec<String>,
    /// The namespaces and structs around it, such as `Lighting::Surface`.
    pub container: String,
    /// Equal for two declarations of one thing, such as a prototype and its definition. Empty for a local.
    pub identity: String,
    pub home: Home,
}

/// Where a binary keeps something, as far as its declaration tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Home {
    #[default]
    Nowhere,
    /// A uniform in the buffer of this name.
    Buffer(Symbol),
    /// A field of the struct of this name.
    Struct(Symbol),
    /// A resource, with the register that it asks for.
    Resource(Option<String>),
    /// A function that a library would export, for its `export` or for an attribute.
    Exports,
}

impl<At> Named<At> {
    pub fn new(name: Symbol, category: Category, label: String) -> Self {
        let (container, identity) = (String::new(), String::new());
        Self { name, category, at: None, label, parameters: Vec::new(), container, identity, home: Home::Nowhere }
    }

    pub fn relocate<To>(self, translate: impl FnOnce(At) -> Option<To>) -> Named<To> {
        let Self { name, category, at, label, parameters, container, identity, home } = self;
        Named { name, category, at: at.and_then(translate), label, parameters, container, identity, home }
    }

    fn function(name: Symbol, category: Category, result: &str, parameters: Vec<String>) -> Self {
        let label = format!("{result} {name}({})", parameters.join(", "));
        Self { parameters, ..Self::new(name, category, label) }
    }

    /// What one of the language's own names means. An intrinsic has one meaning for each of its signatures.
    pub fn builtin(name: Symbol) -> Vec<Self> {
        let signatures = table::intrinsic(name);
        if !signatures.is_empty() {
            return signatures.iter().map(|signature| Self::of_signature(name, signature, None, "")).collect();
        }
        let is_type = Scalar::parse(name.as_str()).is_some() || ObjectKind::from_name(name.as_str()).is_some();
        vec![Self::new(name, if is_type { Category::BuiltinType } else { Category::Keyword }, name.to_string())]
    }

    /// The intrinsics, the keywords and the common types of the language.
    pub fn builtins(is_wanted: impl Fn(Symbol) -> bool) -> Vec<Self> {
        let all = common_builtin_names().chain(STATEMENT_WORDS.split_whitespace()).map(Symbol::new);
        all.filter(|&name| is_wanted(name)).flat_map(Self::builtin).collect()
    }

    /// Whether the language has a meaning for this word.
    pub fn is_reserved(word: Symbol) -> bool {
        is_builtin(word)
            || word == sym::DEFINED
            || Modifiers::of_keyword(word.as_str()).is_some()
            || [STATEMENT_WORDS, RESERVED_WORDS]
                .iter()
                .flat_map(|words| words.split_whitespace())
                .any(|it| it == word.as_str())
    }

    fn of_signature(name: Symbol, signature: &Builtin, object: Option<Symbol>, element: &str) -> Self {
        let (result, parameters) = signature.labels(object, element);
        Self::function(name, Category::Intrinsic, &result, parameters)
    }

    /// The swizzle or the methods of this name that a built-in type has.
    pub(super) fn builtin_member(name: Symbol, owner: &Type) -> Vec<Self> {
        match owner {
            Type::Numeric(scalar, shape, _) if let Ok(swizzle) = Swizzle::parse(name.as_str(), *shape) => {
                let ty = Type::vector_of(*scalar, swizzle.components().len() as u32);
                vec![Self::new(name, Category::Swizzle, format!("{ty} {name}"))]
            }
            Type::Object(object) => {
                let own = table::method(name).iter().filter(|signature| signature.belongs_to(object.name));
                own.map(|it| Self::of_signature(name, it, Some(object.name), &object.element.to_string())).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The methods of a built-in object, or the single components and the usual swizzles of a number.
    pub(super) fn builtin_members(owner: &Type) -> Vec<Self> {
        let names: Vec<Symbol> = match owner {
            Type::Object(object) => table::method_names(object.name).collect(),
            Type::Numeric(_, Shape::Matrix { rows, columns }, _) => {
                let row = |row| (0..*columns).map(move |column| Symbol::new(&format!("_m{row}{column}")));
                (0..(*rows).min(4)).flat_map(row).collect()
            }
            _ => "x y z w xy xz yz zw xyz xyzw r g b a rg rgb rgba".split(' ').map(Symbol::new).collect(),
        };
        names.into_iter().flat_map(|name| Self::builtin_member(name, owner)).collect()
    }
}

impl BoundSlice<'_> {
    /// `declaration` is the index of the one in which `name` was noted.
    pub(super) fn describe(&self, target: &Target, name: Symbol, declaration: usize) -> Vec<Named<TokenPlace>> {
        match target {
            Target::Entity(entity) => vec![self.describe_entity(*entity)],
            Target::Namespace(namespace) => vec![self.describe_namespace(*namespace)],
            Target::Builtin(None) => Named::builtin(name),
            Target::Builtin(Some(owner)) => Named::builtin_member(name, owner),
            Target::Local { at, category, ty, .. } => {
                let tokens = &self.resolver.pool.declaration(self.program.declarations[declaration]).tokens;
                let name = tokens[*at as usize];
                let written = tokens[..*at as usize].last().map_or("", |word| word.as_str());
                let label = match category {
                    Category::Alias if ty.is_known() => format!("typedef {}", typed_name(ty, written, name)),
                    _ => typed_name(ty, written, name),
                };
                vec![Named { at: Some(TokenPlace { declaration, token: *at }), ..Named::new(name, *category, label) }]
            }
        }
    }

    pub(super) fn describe_namespace(&self, namespace: NamespaceId) -> Named<TokenPlace> {
        let path = self.resolver.model.namespaces.path(namespace);
        let name = path.last().copied().unwrap_or(sym::END);
        let identity = Vec::from_iter(path.iter().map(|part| part.as_str())).join("::");
        Named { identity: identity.clone(), ..Named::new(name, Category::Namespace, format!("namespace {identity}")) }
    }

    pub(super) fn place_of(&self, entity: Entity) -> Option<TokenPlace> {
        Some(TokenPlace { declaration: self.position(entity)?, token: self.resolver.model.entity(entity).kind.at() })
    }

    pub(super) fn describe_entity(&self, entity: Entity) -> Named<TokenPlace> {
        let (resolver, data) = (&self.resolver, self.resolver.model.entity(entity));
        let (name, owner) = (data.kind.name(), data.place.parent.map(|it| resolver.model.entity(it).kind.name()));
        let value = || match resolver.constant_of(entity) {
            Some(Constant::Integer(value, _)) => format!(" = {value}"),
            _ => String::new(),
        };
        let named = match &data.kind {
            Kind::Variable(variable, buffer) => {
                let ty = resolver.type_of(entity);
                let home = match (owner, buffer.map(|buffer| &resolver.model.entity(buffer).kind)) {
                    _ if variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED) => Home::Nowhere,
                    (Some(owner), _) => Home::Struct(owner),
                    _ if ty.without_arrays().0.is_resource() => Home::Resource(register(&variable.annotations)),
                    (_, Some(Kind::Buffer(buffer))) => Home::Buffer(buffer.name),
                    _ => Home::Buffer(Symbol::new("$Globals")),
                };
                let category = if owner.is_some() { Category::Field } else { Category::Variable };
                Named { home, ..Named::new(name, category, variable_label(variable, ty) + &value()) }
            }
            Kind::Function(function) => {
                let home = if Retention::is_exported(function) { Home::Exports } else { Home::Nowhere };
                Named { home, ..self.describe_function(function, entity) }
            }
            Kind::Record(_) => Named::new(name, Category::Struct, format!("struct {name}")),
            Kind::Enum(_) => Named::new(name, Category::Enum, format!("enum {name}")),
            Kind::Enumerator { .. } => Named::new(name, Category::Enumerator, format!("{name}{}", value())),
            Kind::Alias(alias) => {
                let label = variable_label(&alias.variable, resolver.type_of(entity));
                Named::new(name, Category::Alias, format!("typedef {label}"))
            }
            Kind::Using(_) => Named::new(name, Category::Alias, format!("using {name}")),
            Kind::Buffer(buffer) => {
                let label = format!("{} {}", if buffer.is_texture_buffer { "tbuffer" } else { "cbuffer" }, buffer.name);
                let home = Home::Resource(register(&buffer.annotations));
                Named { home, ..Named::new(buffer.name, Category::Buffer, label) }
            }
        };
        let container = self.container_of(entity);
        let identity = format!("{:?} {container}::{}{}", named.category, named.name, named.identity);
        Named { at: self.place_of(entity), container, identity, ..named }
    }

    fn describe_function(&self, function: &Function, entity: Entity) -> Named<TokenPlace> {
        let (place, signature) = (self.resolver.model.entity(entity).place, self.resolver.signature_of(entity));
        let type_at = |index: usize| signature.map_or(&Type::Unknown, |signature| &signature.parameters[index].ty);
        let labels = function.parameters.iter().enumerate().map(|(index, it)| variable_label(it, type_at(index)));
        let result = signature.map_or(&Type::Unknown, |signature| &signature.result);
        let result = typed_name(result, function.result.ty.path.name().as_str(), sym::END);
        let category = if place.parent.is_some() { Category::Method } else { Category::Function };
        // The specializations and the instances of a template must keep one name.
        let is_plain = place.genericity == Genericity::Plain && function.template.is_none();
        let types = (0..function.parameters.len()).filter(|_| is_plain).map(|index| format!(" {}", type_at(index)));
        Named { identity: types.collect(), ..Named::function(function.name, category, &result, labels.collect()) }
    }

    fn container_of(&self, entity: Entity) -> String {
        let model = self.resolver.model;
        let place = model.entity(entity).place;
        let owners = std::iter::successors(place.parent, |&owner| model.entity(owner).place.parent);
        let mut names: Vec<Symbol> = owners.map(|owner| model.entity(owner).kind.name()).collect();
        names.extend(model.namespaces.path(place.namespace).into_iter().rev());
        // A type without a name has an invented one, with spaces in it.
        Vec::from_iter(names.iter().rev().map(|name| name.as_str()).filter(|name| !name.contains(' '))).join("::")
    }
}

/// `written` is the type's name in the source, which stands in where the model has no better one.
fn typed_name(ty: &Type, written: &str, name: Symbol) -> String {
    let whole = ty.to_string();
    let (element, dimensions) = whole.split_at(ty.without_arrays().0.to_string().len().min(whole.len()));
    let element = if ty.is_known() && !ty.is_enum() { element } else { written };
    format!("{element} {name}{dimensions}").trim().into()
}

fn variable_label(variable: &Variable, ty: &Type) -> String {
    let direction = match (variable.has(Modifiers::IN), variable.has(Modifiers::OUT)) {
        (true, true) => "inout ",
        (false, true) => "out ",
        _ => "",
    };
    let words =
        [(Modifiers::STATIC, "static "), (Modifiers::GROUPSHARED, "groupshared "), (Modifiers::CONST, "const ")];
    let words: String = words.iter().filter(|(flag, _)| variable.has(*flag)).map(|(_, word)| *word).collect();
    let semantic = variable.semantic().map(|(name, _)| format!(" : {name}")).unwrap_or_default();
    format!("{direction}{words}{}{semantic}", typed_name(ty, variable.ty.path.name().as_str(), variable.name))
}

/// Such as `t3, space1`. None unless one annotation says it all.
fn register(annotations: &[Annotation]) -> Option<String> {
    let [Annotation::Register(register)] = annotations else { return None };
    let (letter, number) = register.slot.filter(|_| register.offset.is_none() && register.profile.is_none())?;
    Some(format!("{letter}{number}{}", register.space.map(|space| format!(", space{space}")).unwrap_or_default()))
}
