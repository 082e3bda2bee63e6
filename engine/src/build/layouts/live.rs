//! The layouts of the buffers that one binary uses, for its reflection.

use kiln_queries::base::digest::Keyed;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Analysis, Prediction, ProbedBuffer};
use kiln_queries::formats::layout::ReflectedBuffer;
use kiln_queries::formats::reflection::reflected_buffers;
use kiln_queries::formats::spirv;
use kiln_queries::stages::layout::{Bindless, Layout, without_indices};
use kiln_queries::syntax::slice::Slice;
use rustc_hash::FxHashSet;

use super::probing::{ConfirmedLayout, Prober, Unconfirmed};
use crate::base::records::Record;
use crate::base::threads::Analyzer;
use crate::build::{Scheduler, Task};
use crate::world::{BufferUse, DeclaredUse};

#[derive(Default)]
pub(in crate::build) struct LiveLayouts {
    /// Each with the name of its resource, descriptor or block.
    pub buffers: Vec<(String, Keyed<Layout>)>,
    /// Whether one is missing because a probe ended in a fault.
    pub has_fault: bool,
}

impl LiveLayouts {
    /// `bytecode` is the result of `task`, and `analysis` has the resources that it uses.
    pub fn of(
        task: &Task,
        slice: &Slice,
        analysis: &Analysis,
        bytecode: &[u8],
        scheduler: &Scheduler,
        analyzer: &Analyzer,
    ) -> Self {
        if !task.build.analyzed.has_known_layouts() {
            return Self::default();
        }
        let prober = Prober { scheduler, build: task.build, group: task.group, analyzer };
        let bindless = &analysis.types.bindless;
        let probed_buffers =
            || analyzer.database.probed_buffers(slice.declarations.iter().copied(), bindless, &slice.options);
        let described = reflected_buffers(bytecode);
        if !task.build.shader().extras.structs.is_empty() {
            spare_probes(probed_buffers(), &described, task, scheduler);
        }
        let names = spirv::buffer_names(bytecode).unwrap_or_else(|| resource_names(analysis, &described));
        let mut layouts = Self::default();
        for name in names.into_iter().chain(bindless.iter().map(Bindless::name)) {
            let declarations = analysis.buffers.named(&name);
            if declarations.is_empty() {
                continue;
            }
            let layout = match from_binary(declarations, &described) {
                Some(layout) => Ok(Keyed::new(layout)),
                None => from_probes(&name, probed_buffers(), &prober),
            };
            match layout {
                Ok(layout) => layouts.buffers.push((name, layout)),
                Err(reason) => layouts.has_fault |= matches!(reason, Unconfirmed::Fault(_)),
            }
        }
        layouts
    }

    /// Stores each layout under its own digest, since many binaries have the same ones, and returns those digests.
    pub fn store(&self, scheduler: &Scheduler) -> Vec<BufferUse> {
        let mut uses = Vec::new();
        for (name, layout) in &self.buffers {
            if scheduler.layouts.stored.insert(layout.digest) {
                ConfirmedLayout(layout.clone()).save(scheduler.context.cache(), &layout.digest);
            }
            uses.push(BufferUse { name: Symbol::new(&without_indices(name)), layout: layout.digest });
        }
        uses
    }
}

/// The names of a container's resources, and of any other buffer that it describes.
fn resource_names(analysis: &Analysis, described: &[ReflectedBuffer]) -> Vec<String> {
    let known: FxHashSet<_> = analysis.live_names().map(without_indices).collect();
    let others = described.iter().map(|buffer| buffer.name.as_str());
    let others = others.filter(|name| !known.contains(&without_indices(name)));
    analysis.live_names().chain(others).map(String::from).collect()
}

/// Of several declarations with one name, the binary has the one that it fits.
fn from_binary(declarations: &[Prediction], described: &[ReflectedBuffer]) -> Option<Layout> {
    match declarations {
        [only] => only.settled_by(described),
        _ => declarations.iter().find_map(|each| each.settled_by(described).filter(|it| is_predicted(it, each))),
    }
}

/// Several declarations with one name must agree, since nothing tells which of them the binary has.
fn from_probes(name: &str, buffers: &[ProbedBuffer], prober: &Prober) -> Result<Keyed<Layout>, Unconfirmed> {
    let namesakes = buffers.iter().filter(|buffer| buffer.prediction.name.as_str() == without_indices(name));
    let mut layouts = namesakes.map(|buffer| prober.layout(buffer)).collect::<Result<Vec<_>, _>>()?;
    layouts.dedup();
    layouts.pop().filter(|_| layouts.is_empty()).ok_or(Unconfirmed::NotDescribed)
}

/// Stores what a binary confirms as a probe's answer, for the permutations that declare a buffer and do not use it.
fn spare_probes(buffers: &[ProbedBuffer], described: &[ReflectedBuffer], task: &Task, scheduler: &Scheduler) {
    for buffer in buffers {
        // A binary that differs from the prediction may lack members, or hold a namesake of the buffer.
        if let Some(layout) = buffer.prediction.settled_by(described)
            && is_predicted(&layout, &buffer.prediction)
        {
            let key = ConfirmedLayout::key(task.build, task.group, DeclaredUse::of(buffer));
            ConfirmedLayout(Keyed::new(layout)).save(scheduler.context.cache(), &key);
        }
    }
}

fn is_predicted(layout: &Layout, prediction: &Prediction) -> bool {
    prediction.layout.as_deref() == Some(layout)
}
