//! Runs all stages for one slice, and ties their findings back to its tokens.

use std::sync::Arc;

use super::interface::{Interface, interface};
use super::stages::{self, CodeFacts, Followed, SliceKey};
use super::{Buffer, Buffers, Database, Db};
use crate::analysis::flow::InterfaceUse;
use crate::analysis::model::{BoundSlice, Parts, Scope};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::{Options, Stage, Switches};
use crate::formats::container::Container;
use crate::formats::ray_tracing::Subobject;
use crate::formats::spirv::interface::VulkanInterface;
use crate::stages::bindings::{self, Bindings, Doubt, survivors};
use crate::stages::entry::Entry;
use crate::stages::layout::{Bindless, ResourceTypes};
use crate::stages::trim::{self, Trimmed};
use crate::stages::type_check::TypeCheck;
use crate::stages::validation::{Subject, Validated};
use crate::stages::{ray_limits, vulkan};
use crate::syntax::pool::Pool;
use crate::syntax::slice::{self, Excerpt, Rendered, Slice};

/// All that the stages say of one slice.
pub struct Analysis<'db> {
    pub interface: &'db Interface,
    pub bindings: Arc<Bindings>,
    pub validated: &'db Validated,
    /// For Vulkan, in place of the two above.
    pub vulkan: Option<&'db vulkan::Resources>,
    pub buffers: &'db Buffers,
    pub types: &'db TypeCheck,
    /// None if the code has not been followed. `bindings` and `validated` are then empty.
    code: Option<&'db CodeFacts>,
    /// Those that take the results of several stages, and cost too little to store.
    combined_findings: Vec<Finding>,
}

/// See [`slice::Heads`].
#[derive(Clone, Copy, PartialEq, salsa::SalsaValue)]
struct HeadKeys<'db> {
    interface: SliceKey<'db>,
    resources: SliceKey<'db>,
}

impl Analysis<'_> {
    /// The mistakes that the [type check](Self::types) has found are not among them.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let vulkan = self.vulkan.into_iter().flat_map(|vulkan| &vulkan.findings).chain(&self.combined_findings);
        let all = self.interface.findings.iter().chain(&self.bindings.findings).chain(&self.validated.findings);
        all.chain(vulkan).filter(|finding| !self.is_explained_by_types(finding))
    }

    pub fn interface_use(&self) -> &InterfaceUse {
        static NOTHING: InterfaceUse =
            InterfaceUse { read: Vec::new(), unread: Vec::new(), unwritten: Vec::new(), payload_bytes: None };
        self.code.map_or(&NOTHING, |code| &code.interface_use)
    }

    /// The size of an entry's payload, also where only its code shows that.
    pub fn payload_bytes(&self, entry: &Entry) -> Option<u32> {
        let is_alone = entry.stage == Stage::Amplification && self.interface.entries.len() == 1;
        entry.metadata.payload_bytes.or(self.interface_use().payload_bytes.filter(|_| is_alone))
    }

    /// Code that has a mistake cannot be followed, and the mistake says why.
    fn is_explained_by_types(&self, finding: &Finding) -> bool {
        let is_missed = |(at, _): &(Anchor, String)| self.types.misses.iter().any(|miss| miss.at == *at);
        finding.lint == Lint::NotUnderstood
            && (self.types.findings.iter().any(Finding::is_error) || finding.labels.first().is_some_and(is_missed))
    }

    /// The buffers that may be live and have a predicted layout, each with the name of its resource, descriptor or
    /// block.
    pub fn live_buffers(&self) -> impl Iterator<Item = (&str, Buffer)> {
        let declared =
            self.live_names().chain(self.named_buffers()).filter_map(|name| Some((name, self.buffers.get(name)?)));
        let bindless = self.types.bindless.iter().filter_map(|each| self.buffers.get(&Bindless::name(each)));
        declared.chain(bindless.map(|buffer| (buffer.name.as_str(), buffer)))
    }

    /// Where the code has not been followed, any buffer that it names may be live. They come in no order.
    fn named_buffers(&self) -> impl Iterator<Item = &str> {
        let is_named = |name: &&str| {
            let global = name.split('.').next().unwrap_or_default();
            self.types.named_buffers.binary_search_by_key(&global, |named| named.as_str()).is_ok()
        };
        self.code.is_none().then(|| self.buffers.names().filter(is_named)).into_iter().flatten()
    }

    /// The names of the resources, descriptors and blocks that may be live.
    pub fn live_names(&self) -> impl Iterator<Item = &str> {
        let resources = self.bindings.resources.iter().filter(|resource| resource.doubt != Some(Doubt::Unused));
        let descriptors = self.vulkan.into_iter().flat_map(|vulkan| &vulkan.interface.descriptors);
        let blocks = self.vulkan.into_iter().flat_map(|vulkan| &vulkan.blocks);
        let bound = resources.map(|resource| &resource.name).chain(descriptors.map(|descriptor| &descriptor.name));
        let unbound = blocks.filter(|block| !block.has_descriptor()).map(|block| &block.name);
        bound.chain(unbound).map(String::as_str)
    }

    /// The slice as text for the compiler, with nothing trimmed.
    pub fn render(&self, slice: &Slice, pool: &Pool) -> Rendered {
        self.render_excerpts(&Vec::from_iter(slice.declarations.iter().map(|&id| Excerpt::whole(id, pool))), pool)
    }

    pub fn render_excerpts(&self, excerpts: &[Excerpt], pool: &Pool) -> Rendered {
        vulkan::render_for_compiler(excerpts, self.vulkan.and_then(|vulkan| vulkan.requirements.as_deref()), pool)
    }

    /// As predicted from the source.
    pub fn vulkan_interface(&self, options: &Options) -> Option<VulkanInterface> {
        let (mut interface, options) = (self.vulkan?.interface.clone(), options.vulkan.as_ref()?);
        for block in &self.vulkan?.blocks {
            if let Some(buffer) = self.buffers.get(&block.name) {
                block.add_to(&mut interface, &buffer.layout);
            }
        }
        for entry in &self.interface.entries {
            interface.entry_points.push(vulkan::entry_point(entry, options));
            for (all, own) in
                [&mut interface.inputs, &mut interface.outputs].into_iter().zip(entry.stage_variables.iter().flatten())
            {
                all.extend(own.iter().map(|(variable, _)| variable.clone()));
            }
        }
        Some(interface)
    }
}

impl Database {
    /// All that a check of one shader needs. The flow of values is followed only if a finding may depend on it.
    pub fn analyze(&self, slice: &Slice) -> Analysis<'_> {
        let (heads, options) = (heads(self, SliceKey::new(self, slice)), &slice.options);
        // Under FXC nothing is concluded from the flow.
        let is_fxc = options.has(Switches::DXBC);
        let needs_no_flow = is_fxc || self.is_valid_whatever_is_live(heads, options);
        let types = needs_no_flow.then(|| stages::types(self, SliceKey::new(self, slice)));
        match types.filter(|types| is_fxc || !types.needs_flow) {
            Some(types) => self.typed(slice, heads, types),
            None => self.followed(slice, heads),
        }
    }

    /// Whether the registers would pass every check even if all the declared resources were live.
    fn is_valid_whatever_is_live(&self, heads: HeadKeys, options: &Options) -> bool {
        let is_valid = |all: &Arc<Bindings>| {
            let root_signature = &interface(self, heads.interface).root_signature;
            let subject = || Subject::new(all.clone(), root_signature.clone(), options);
            root_signature.is_none() || self.validate(subject()).findings.is_empty()
        };
        let is_plain = options.vulkan.is_none() && !options.is_library();
        is_plain && fixed_bindings(self, heads.resources).as_ref().is_some_and(is_valid)
    }

    /// Also the resources and the inputs that are used.
    pub fn analyze_with_flow(&self, slice: &Slice) -> Analysis<'_> {
        self.followed(slice, heads(self, SliceKey::new(self, slice)))
    }

    fn followed<'db>(&'db self, slice: &Slice, heads: HeadKeys<'db>) -> Analysis<'db> {
        if slice.options.vulkan.is_some() {
            let Followed { value: vulkan, code } = &**stages::vulkan(self, SliceKey::new(self, slice));
            let typed = self.typed(slice, heads, &code.types);
            let unknown = vulkan.blocks.iter().filter(|block| typed.buffers.get(&block.name).is_none());
            let combined_findings = unknown.map(unknown_block).collect();
            return Analysis { vulkan: Some(vulkan), code: Some(code), combined_findings, ..typed };
        }
        let Followed { value: bindings, code } = &**stages::bindings(self, SliceKey::new(self, slice));
        let typed = self.typed(slice, heads, &code.types);
        let Interface { root_signature, entries, .. } = typed.interface;
        Analysis {
            bindings: bindings.clone(),
            validated: self.validate(Subject::new(bindings.clone(), root_signature.clone(), &slice.options)),
            code: Some(code),
            combined_findings: ray_limits::check(entries, &code.subobjects, &slice.options),
            ..typed
        }
    }

    fn typed<'db>(&'db self, slice: &Slice, heads: HeadKeys<'db>, types: &'db TypeCheck) -> Analysis<'db> {
        const NOTHING: &Validated = &Validated { slots: Vec::new(), findings: Vec::new() };
        Analysis {
            interface: interface(self, heads.interface),
            bindings: Arc::default(),
            validated: NOTHING,
            vulkan: None,
            buffers: self.buffers(slice, heads.resources, &types.bindless),
            types,
            code: None,
            combined_findings: Vec::new(),
        }
    }

    /// None if the compiler is to get the whole slice. It is not stored, since only a compile needs it.
    pub fn trim(&self, slice: &Slice, analysis: &Analysis) -> Option<Trimmed> {
        // A mistake that a check reports must reach the compiler, even in a method that nothing calls.
        let has_mistakes = !analysis.types.misses.is_empty() || analysis.types.findings.iter().any(Finding::is_error);
        if has_mistakes || !trim::is_allowed(&slice.options) {
            return None;
        }
        let bound = BoundSlice::new(slice, Parts::Bodies, self.model(), self.pool());
        let roots = slice::retentions(slice, self.pool());
        trim::trim(slice, &Scope::new(&bound), &roots, analysis.interface.root_signature.as_ref())
    }

    /// The text that a build hands to the compiler.
    pub fn compiled_text(&self, slice: &Slice) -> String {
        let analysis = self.analyze(slice);
        match self.trim(slice, &analysis) {
            Some(trimmed) => analysis.render_excerpts(&trimmed.declarations, self.pool()).text,
            None => analysis.render(slice, self.pool()).text,
        }
    }

    /// It is not stored, since only reflection needs it.
    pub fn resource_types(&self, slice: &Slice) -> ResourceTypes {
        Scope::of_heads(slice, self.model(), self.pool(), ResourceTypes::of)
    }

    /// As [`Self::analyze`], with a settled `interface`, and with the resources and subobjects that a container has.
    pub fn analyze_built<'a>(
        &'a self,
        slice: &Slice,
        interface: &'a Interface,
        container: Option<&Container>,
    ) -> Analysis<'a> {
        let mut analysis = Analysis { interface, ..self.analyze(slice) };
        let list = |container| {
            Scope::of_heads(slice, self.model(), self.pool(), |scope| survivors(scope, &analysis.bindings, container))
        };
        if let Some(found) = container.and_then(list) {
            analysis.bindings = found.into();
            let subject = Subject::new(analysis.bindings.clone(), interface.root_signature.clone(), &slice.options);
            analysis.validated = self.validate(subject);
        } else {
            analysis = Analysis { interface, ..self.analyze_with_flow(slice) };
        }
        if let Some(((_, built), code)) = container.and_then(Container::ray_tracing).zip(analysis.code) {
            let declared = |subobject: Subobject| {
                let predicted = code.subobjects.iter().find(|(other, _)| other.name == subobject.name);
                (subobject, predicted.and_then(|(_, at)| *at))
            };
            let subobjects: Vec<_> = built.into_iter().map(declared).collect();
            analysis.combined_findings = ray_limits::check(&interface.entries, &subobjects, &slice.options);
        }
        analysis
    }
}

fn unknown_block(block: &vulkan::LiveBlock) -> Finding {
    let message = format!("the type or offset of a member of `{}` was not understood", block.name);
    let help = "its offsets are not reported; `kiln build` reads them from the module";
    Finding::new(Lint::NotUnderstood, message).at(block.at).help(help)
}

#[salsa::tracked(returns(copy))]
fn heads<'db>(db: &'db dyn Db, key: SliceKey<'db>) -> HeadKeys<'db> {
    let slice::Heads { interface, resources } = slice::heads(key.input(db), db.shared_pool());
    HeadKeys { interface: SliceKey::new(db, interface), resources: SliceKey::new(db, resources) }
}

/// It is not stored, since that would cost as much as working it out.
#[salsa::tracked]
fn fixed_bindings<'db>(db: &'db dyn Db, key: SliceKey<'db>) -> Option<Arc<Bindings>> {
    Scope::of_heads(key.input(db), db.model(), db.shared_pool(), bindings::fixed_bindings).map(Arc::new)
}
