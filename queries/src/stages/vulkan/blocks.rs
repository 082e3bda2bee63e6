//! The members of uniform and push-constant blocks.

use super::layout::{Layout, Rule};
use super::{Resources, descriptors, unbound_class};
use crate::analysis::flow::{Doubt, ResourceOrigin, Usage};
use crate::analysis::semantic::{BitFieldPacker, Field, Global, ObjectKind, RecordType, Scalar, Scope, Shape, Type};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::{VulkanLayout, VulkanOptions};
use crate::formats::spirv::interface::{Block, DescriptorType, PushConstant};
use crate::syntax::parse::{Annotation, Modifiers, Register};

/// Adds each live block, and the range of a push constant block.
pub(super) fn add(resources: &mut Resources, scope: &Scope, usage: &Usage, options: &VulkanOptions) {
    let whole = usage.resources.iter().filter(|found| found.member.is_empty());
    for found in whole.filter(|found| matches!(found.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)) {
        let Some(declarator) = found.origin.declarator(scope) else { continue };
        let is_preserved = options.preserve_bindings && unbound_class(&declarator.attributes).is_none();
        if found.doubt == Some(Doubt::Unused) && !is_preserved {
            continue;
        }
        let (name, [constant, texture, other]) = (declarator.name, rules(options.layout));
        let (rule, class) = match unbound_class(&declarator.attributes) {
            Some(class) => (other, class),
            None if found.kind == ObjectKind::TextureBuffer => {
                (texture, descriptors::storage_class(DescriptorType::StorageBuffer, options))
            }
            None => (constant, "Uniform"),
        };
        let measurer = Measurer { scope, rule };
        let Some(members) = measurer.members_of(found.origin) else {
            let message = format!("the type or offset of a member of `{name}` was not understood");
            let help = "its offsets are not reported; `kiln build` reads them from the module";
            resources.findings.push(Finding::new(Lint::NotUnderstood, message).at(declarator.anchor(scope)).help(help));
            continue;
        };
        let block = measurer.block(name, class, members);
        if class == "PushConstant" {
            let offset = block.offsets.iter().copied().min().unwrap_or(0);
            let range = PushConstant { name: name.into(), offset, size: block.size - offset };
            resources.interface.push_constants.push(range);
        }
        resources.interface.blocks.push(block);
    }
}

/// The rules for constant buffers, texture buffers, and all other buffers.
fn rules(layout: VulkanLayout) -> [Rule; 3] {
    match layout {
        VulkanLayout::Relaxed => [Rule::Relaxed140, Rule::Relaxed430, Rule::Relaxed430],
        VulkanLayout::Gl => [Rule::Std140, Rule::Std430, Rule::Std430],
        VulkanLayout::Dx => [Rule::Dx, Rule::Dx, Rule::Scalar],
        VulkanLayout::Scalar => [Rule::Scalar; 3],
    }
}

/// What two bit fields must have in common to share an integer.
#[derive(Clone, Copy)]
enum Sharing {
    /// For the members and offsets of a struct.
    StoredType,
    /// For the room that the struct takes in another. DXC tells even a typedef from the type that it names.
    WrittenType,
}

struct Member {
    name: String,
    layout: Layout,
    offset: Option<u32>,
}

struct Measurer<'s, 'a> {
    scope: &'s Scope<'a>,
    rule: Rule,
}

impl<'a> Measurer<'_, 'a> {
    fn block(&self, name: &str, storage_class: &str, members: Vec<Member>) -> Block {
        // Members with a fixed offset are placed in order of that, and the others after them.
        let mut order: Vec<usize> = (0..members.len()).collect();
        if name == "$Globals" {
            order.sort_by_key(|&index| members[index].offset.unwrap_or(u32::MAX));
        }
        let mut offsets = vec![0; members.len()];
        let placed = self.rule.structure(order.iter().map(|&index| (members[index].layout, members[index].offset))).1;
        for (index, offset) in order.into_iter().zip(placed) {
            offsets[index] = offset;
        }
        let size = members
            .iter()
            .zip(&offsets)
            .map(|(member, offset)| offset.saturating_add(member.layout.size))
            .max()
            .unwrap_or(0);
        Block {
            name: name.into(),
            storage_class: storage_class.into(),
            size,
            members: members.into_iter().map(|member| member.name).collect(),
            offsets,
        }
    }

    /// None if a type is not understood.
    fn members_of(&self, origin: ResourceOrigin) -> Option<Vec<Member>> {
        match origin {
            ResourceOrigin::Globals => self.globals(|global| self.scope.is_in_globals_buffer(global)),
            ResourceOrigin::Buffer(index) => self.globals(|global| global.buffer == Some(index)),
            ResourceOrigin::Variable(index) => {
                let Global { variable, context, .. } = &self.scope.globals[index];
                let ty = self.scope.variable_type(variable, context);
                let ty = ty.without_arrays().0;
                let Type::Record(record) = ty.object().map_or(ty, |object| &object.element) else { return None };
                self.record(record, Sharing::StoredType)
            }
        }
    }

    fn globals(&self, belongs: impl Fn(&Global<'a>) -> bool) -> Option<Vec<Member>> {
        let field = |Global { variable, context, .. }: &Global<'a>| Field {
            variable,
            ty: self.scope.variable_type(variable, context),
            context: context.clone(),
        };
        let members = self.scope.globals.iter().filter(|it| belongs(it) && !it.variable.has(Modifiers::STATIC));
        self.members(&members.map(field).collect::<Vec<_>>(), Sharing::StoredType)
    }

    /// Each base is one member.
    fn record(&self, record: &RecordType<'a>, sharing: Sharing) -> Option<Vec<Member>> {
        let base = |base: &std::rc::Rc<RecordType<'a>>| {
            Some(Member {
                name: base.definition.name.to_string(),
                layout: self.layout(&Type::Record(base.clone()))?,
                offset: None,
            })
        };
        let mut members: Vec<Member> = record.bases.iter().map(base).collect::<Option<_>>()?;
        members.extend(self.members(&record.fields[record.inherited_fields()..], sharing)?);
        Some(members)
    }

    fn members(&self, fields: &[Field<'a>], sharing: Sharing) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        let mut packer = BitFieldPacker::default();
        for field in fields.iter().filter(|field| field.ty.without_arrays().0.object().is_none()) {
            let Field { variable, ty, context } = field;
            let ty = if self.scope.is_enum(&variable.ty, context) { as_int(ty) } else { ty.clone() };
            if let Some(width) = field.bit_width() {
                let scalar = ty.scalar()?;
                let key = match sharing {
                    Sharing::StoredType => scalar.stored_name(),
                    Sharing::WrittenType => variable.ty.path.name().as_str(),
                };
                if packer.joins((key, scalar.stored_name()), scalar.size(), self.scope.count(width, context)?) {
                    continue;
                }
            } else {
                packer.close();
            }
            let offset = match variable.attribute("vk::offset") {
                Some(attribute) => Some(self.scope.count(attribute.arguments.first()?, context)?),
                None => variable.annotations.iter().find_map(annotated_offset),
            };
            members.push(Member { name: variable.name.to_string(), layout: self.layout(&ty)?, offset });
        }
        Some(members)
    }

    fn layout(&self, ty: &Type<'a>) -> Option<Layout> {
        let rule = self.rule;
        Some(match ty {
            Type::Numeric(scalar, Shape::Matrix { rows, columns }, order) => {
                let (count, length) =
                    if self.scope.is_row_major(*order) { (*rows, *columns) } else { (*columns, *rows) };
                // SPIR-V has no matrix with one row or column; only Direct3D's rule spreads such a vector out.
                if count == 1 || (length == 1 && (rule != Rule::Dx || *rows != 1)) {
                    rule.vector(scalar.size(), count * length)
                } else {
                    rule.array(rule.vector(scalar.size(), length), count)
                }
            }
            Type::Numeric(scalar, shape, _) => rule.vector(scalar.size(), shape.components()),
            Type::Array(element, length) => rule.array(self.layout(element)?, length.unwrap_or(0)),
            Type::Record(record) => {
                rule.structure(
                    self.record(record, Sharing::WrittenType)?.into_iter().map(|member| (member.layout, member.offset)),
                )
                .0
            }
            Type::Unknown | Type::Void | Type::Object(_) => return None,
        })
    }
}

fn annotated_offset(annotation: &Annotation) -> Option<u32> {
    match annotation {
        Annotation::PackOffset(bytes) => Some(*bytes),
        Annotation::Register(Register { slot: Some(('c', row)), .. }) => Some(row.saturating_mul(16)),
        _ => None,
    }
}

/// An enum, or an array of one, as SPIR-V stores it: as `int`, whatever its underlying type.
fn as_int<'a>(ty: &Type<'a>) -> Type<'a> {
    match ty {
        Type::Array(element, length) => Type::Array(as_int(element).into(), *length),
        _ => ty.with_scalar(Scalar::Int),
    }
}
