//! The descriptors of a slice's live resources.

use super::Binding;
use super::numbering::{BindingRequest, assign};
use crate::analysis::flow::{Declarator, Doubt, ResourceOrigin, TracedResource, Usage};
use crate::analysis::model::{ObjectKind, Scope};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::{RegisterClass, Version, VulkanOptions};
use crate::formats::spirv::interface::{Descriptor, DescriptorType};
use crate::stages::layout::BufferKind;
use crate::syntax::parse::Item;

/// Entries of a flattened array that are listed.
const MOST_FLATTENED: u32 = 4096;

/// A descriptor whose binding is `offset` past that of a request.
struct Planned {
    request: usize,
    offset: u32,
    name: String,
    kind: DescriptorType,
    count: Option<u32>,
    at: Option<Anchor>,
    stated: Option<Stated>,
    is_sure: bool,
}

/// How the source asks for a binding.
#[derive(Clone, Copy, PartialEq)]
enum Stated {
    Attribute,
    Register(RegisterClass, u32),
}

impl Planned {
    /// Whether two descriptors at one binding are meant as views of the same thing, which Vulkan allows.
    fn is_alias_of(&self, other: &Self) -> bool {
        let is_deliberate = self.stated.is_some() && (self.stated, self.offset) == (other.stated, other.offset);
        self.kind == other.kind && (is_deliberate || self.kind == DescriptorType::CombinedImageSampler)
    }
}

struct Planner<'s, 'a> {
    scope: &'s Scope<'a>,
    options: &'s VulkanOptions,
    flattens: bool,
    requests: Vec<BindingRequest>,
    planned: Vec<Planned>,
}

pub(super) fn descriptors(
    scope: &Scope,
    usage: &Usage,
    options: &VulkanOptions,
    findings: &mut Vec<Finding>,
) -> Vec<(Descriptor, Binding)> {
    // One global struct of resources makes DXC flatten every array.
    let has_structs = usage.resources.iter().any(|found| found.member.contains(|c: char| c.is_alphabetic()));
    let mut planner = Planner {
        scope,
        options,
        flattens: options.flatten_arrays || has_structs,
        requests: Vec::new(),
        planned: Vec::new(),
    };
    let mut origins: Vec<(Declarator, Vec<&TracedResource>)> = Vec::new();
    let mut resources: Vec<&TracedResource> = usage.resources.iter().collect();
    resources.sort_by_key(|found| found.origin);
    for members in resources.chunk_by(|a, b| a.origin == b.origin) {
        // Push constants and shader records have no binding.
        let bound =
            members[0].origin.declarator(scope).filter(|it| BufferKind::from_attributes(&it.attributes).is_none());
        origins.extend(bound.map(|declarator| (declarator, members.to_vec())));
    }
    // The resources inside a cbuffer are numbered before the buffer itself.
    origins.sort_by_key(|(declarator, members)| {
        let token = match members[0].origin {
            ResourceOrigin::Buffer(index) => last_member(scope, index).unwrap_or(declarator.token).saturating_add(1),
            _ => declarator.token,
        };
        (scope.slice.position(declarator.context), token)
    });
    // An append or consume buffer gets its counter at once. Other counters come after all resources, in the order in
    // which the code needs them.
    let mut late_counters = Vec::new();
    for (declarator, members) in &origins {
        let request = planner.resource(declarator, members);
        match members[..] {
            [only] if only.kind == ObjectKind::QueueBuffer => planner.counter(declarator, only, request),
            [only] if only.kind == ObjectKind::RwStructuredBuffer => {
                late_counters.extend(only.counter_needed().map(|step| (step, declarator, only, request)))
            }
            _ => {}
        }
    }
    late_counters.sort_by_key(|(step, ..)| *step);
    for (_, declarator, found, request) in late_counters {
        planner.counter(declarator, found, request);
    }
    planner.heaps(usage.counts_unknown_buffer);
    planner.finish(findings)
}

fn last_member(scope: &Scope, buffer: usize) -> Option<u32> {
    scope.buffers[buffer].0.items.iter().rev().find_map(|item| match item {
        Item::Variable(variable) => Some(variable.at),
        _ => None,
    })
}

/// The class whose shift `-fvk-auto-shift-bindings` applies. DXC has none for some kinds of resource, or for structs.
fn shifted_class(found: &TracedResource) -> Option<RegisterClass> {
    match (found.kind, found.origin) {
        _ if !found.member.is_empty() => None,
        (ObjectKind::AccelerationStructure | ObjectKind::SubpassInput, _) => None,
        (ObjectKind::TextureBuffer, ResourceOrigin::Variable(_)) => None,
        (kind, _) => kind.register_class(),
    }
}

fn descriptor_type(kind: ObjectKind, is_combined: bool) -> DescriptorType {
    use ObjectKind::*;
    match kind {
        Sampler | Texture if is_combined => DescriptorType::CombinedImageSampler,
        SampledTexture => DescriptorType::CombinedImageSampler,
        Sampler => DescriptorType::Sampler,
        Texture => DescriptorType::SampledImage,
        RwTexture | FeedbackTexture => DescriptorType::StorageImage,
        TypedBuffer => DescriptorType::UniformTexelBuffer,
        RwTypedBuffer => DescriptorType::StorageTexelBuffer,
        ConstantBuffer => DescriptorType::UniformBuffer,
        SubpassInput => DescriptorType::InputAttachment,
        AccelerationStructure => DescriptorType::AccelerationStructure,
        _ => DescriptorType::StorageBuffer,
    }
}

/// Before SPIR-V 1.4, DXC keeps storage buffers in the Uniform class.
pub(super) fn storage_class(kind: DescriptorType, options: &VulkanOptions) -> &'static str {
    match kind {
        DescriptorType::StorageBuffer if options.spirv_version() >= Version(1, 4) => "StorageBuffer",
        DescriptorType::StorageBuffer | DescriptorType::UniformBuffer => "Uniform",
        _ => "UniformConstant",
    }
}

impl<'s, 'a> Planner<'s, 'a> {
    fn number(&self, declarator: &Declarator<'a>, attribute: &str, index: usize) -> Option<u32> {
        self.scope.count(
            declarator.attributes.iter().find(|found| found.is(attribute))?.arguments.get(index)?,
            declarator.context,
        )
    }

    fn resource(&mut self, declarator: &Declarator<'a>, members: &[&TracedResource]) -> usize {
        let annotation = declarator.registers().next();
        let space = annotation.and_then(|annotation| annotation.space);
        let slot = annotation.and_then(|annotation| annotation.slot);
        let register = slot.and_then(|(letter, number)| Some((RegisterClass::from_letter(letter)?, number)));
        let binding = self.number(declarator, "vk::binding", 0);
        let stated = match binding {
            Some(_) => Some(Stated::Attribute),
            None => register.map(|(class, number)| Stated::Register(class, number)),
        };
        let is_combined = declarator.attributes.iter().any(|attribute| attribute.is("vk::combinedImageSampler"));
        let (request, mut offset) = (self.requests.len(), 0u32);
        for found in members {
            let parts = found
                .member
                .split('.')
                .skip(1)
                .map(|part| if part.parse::<u32>().is_ok() { format!("[{part}]") } else { format!(".{part}") });
            let name = declarator.name.to_owned() + &parts.collect::<String>();
            let entries = if self.flattens && found.is_array { found.count } else { None };
            let is_kept = found.doubt != Some(Doubt::Unused) || self.options.preserve_bindings;
            let listed = if is_kept { entries.unwrap_or(1).min(MOST_FLATTENED) } else { 0 };
            for entry in 0..listed {
                self.planned.push(Planned {
                    request,
                    offset: offset.saturating_add(entry),
                    name: if entries.is_some() { format!("{name}[{entry}]") } else { name.clone() },
                    kind: descriptor_type(found.kind, is_combined),
                    count: if entries.is_some() { Some(1) } else { found.count },
                    at: Some(declarator.anchor(self.scope)),
                    stated,
                    is_sure: found.doubt.is_none(),
                });
            }
            offset = offset.saturating_add(entries.unwrap_or(1));
        }
        self.requests.push(BindingRequest {
            binding,
            set: if binding.is_some() { self.number(declarator, "vk::binding", 1) } else { space },
            register,
            space,
            class: shifted_class(members[0]),
            is_combined,
            count: offset,
            forced: if members[0].origin == ResourceOrigin::Globals { self.options.globals } else { None },
        });
        request
    }

    fn counter(&mut self, declarator: &Declarator<'a>, found: &TracedResource, buffer: usize) {
        let is_moved = found.increment.or(found.decrement).is_some();
        if is_moved || found.doubt == Some(Doubt::NotFollowed) || self.options.preserve_bindings {
            self.plan(format!("counter.var.{}", declarator.name), DescriptorType::StorageBuffer, found.count);
        }
        let (binding, set) = (self.number(declarator, "vk::counter_binding", 0), self.requests[buffer].set);
        self.requests.push(BindingRequest { binding, set, count: 1, ..BindingRequest::default() });
    }

    /// A descriptor for the request that is added next.
    fn plan(&mut self, name: String, kind: DescriptorType, count: Option<u32>) {
        self.planned.push(Planned {
            request: self.requests.len(),
            offset: 0,
            name,
            kind,
            count,
            at: None,
            stated: None,
            is_sure: false,
        });
    }

    fn heaps(&mut self, has_counter: bool) {
        let mentions = |name| self.scope.slice.mentions(crate::base::symbol::Symbol::new(name));
        let (resources, samplers) = (mentions("ResourceDescriptorHeap"), mentions("SamplerDescriptorHeap"));
        let heaps = [
            ("ResourceDescriptorHeap", DescriptorType::Mutable, resources),
            ("SamplerDescriptorHeap", DescriptorType::Sampler, samplers),
            ("counter.var.ResourceDescriptorHeap", DescriptorType::StorageBuffer, resources && has_counter),
        ];
        for ((name, kind, is_used), fixed) in heaps.into_iter().zip(self.options.heaps) {
            if is_used {
                self.plan(name.into(), kind, None);
            }
            if is_used || fixed.is_some() {
                self.requests.push(BindingRequest {
                    binding: fixed.map(|fixed| fixed.binding),
                    set: Some(fixed.map_or(0, |fixed| fixed.set)),
                    count: 1,
                    ..BindingRequest::default()
                });
            }
        }
    }

    fn finish(self, findings: &mut Vec<Finding>) -> Vec<(Descriptor, Binding)> {
        let places = assign(&self.requests, self.options, self.scope.options.auto_binding_space.unwrap_or(0));
        let are_places_known = !findings.iter().any(|finding| finding.lint == Lint::NotUnderstood);
        let mut descriptors: Vec<(Descriptor, Binding)> = Vec::new();
        let mut first_at = rustc_hash::FxHashMap::default();
        for planned in &self.planned {
            let Planned { request, offset, name, kind, count, at, .. } = planned;
            let (set, binding) = (places[*request].set, places[*request].binding.saturating_add(*offset));
            let descriptor = Descriptor {
                name: name.clone(),
                set,
                binding,
                kind: *kind,
                count: *count,
                storage_class: storage_class(*kind, self.options).into(),
            };
            let binding = Binding::new(&descriptor, planned.is_sure && are_places_known, at.unwrap_or_default());
            let first = *first_at.entry((descriptor.set, descriptor.binding)).or_insert(descriptors.len());
            // Two that clash get a finding of their own.
            if let Some((_, earlier)) = descriptors.get(first)
                && !planned.is_alias_of(&self.planned[first])
                && !binding.clashes_with(earlier)
                && are_places_known
            {
                let message = format!("`{}` and `{name}` share set {set}, binding {}", earlier.name, binding.binding);
                let mut finding = Finding::new(Lint::SharedBinding, message);
                finding
                    .labels
                    .extend([at, &self.planned[first].at].into_iter().flatten().map(|at| (*at, String::new())));
                findings.push(finding.help(Binding::HELP));
            }
            descriptors.push((descriptor, binding));
        }
        descriptors
    }
}
