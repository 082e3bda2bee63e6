//! Asks the compiler for the layout of one buffer.
//!
//! The first probe has only the buffer's own declarations. If the compiler refuses that, or may read other tokens than
//! Kiln does, it gets the shader's original source with the probe's entry point at its end.

use std::sync::Arc;

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::{Profile, Stage, Version};
use kiln_queries::database::{Permutation, ProbedBuffer, Work};
use kiln_queries::formats::layout::ReflectedBuffer;
use kiln_queries::formats::reflection::reflected_buffers;
use kiln_queries::stages::layout::{Layout, Probe, probe_suffix};
use serde::{Deserialize, Serialize};

use super::flags;
use crate::base::records::{Kind, Record};
use crate::base::threads::Analyzer;
use crate::build::{Bytes, Scheduler, ShaderBuild, Task, action};
use crate::toolchain::{Action, Fault, parse_messages};
use crate::world::{DeclaredUse, GroupId};

const PROBE_FILE: &str = "layout.hlsl";

/// A probe's binary, and the buffers that it describes.
pub(super) type Answer = Result<(Bytes, Arc<[ReflectedBuffer]>), Unconfirmed>;

/// Why a buffer has no layout.
#[derive(Clone, Debug, thiserror::Error)]
pub(in crate::build) enum Unconfirmed {
    #[error("Kiln found no way to make the compiler describe it")]
    NotDescribed,
    #[error("the compiler refused a shader that uses it: {0}")]
    Refused(String),
    /// Another try may go better, so nothing that lacks the layout is cached.
    #[error("{0}")]
    Fault(Fault),
}

/// A layout that the compiler has confirmed. Finding it here takes no preprocessing.
#[derive(Serialize, Deserialize)]
pub(super) struct ConfirmedLayout(pub Keyed<Layout>);

impl Record for ConfirmedLayout {
    const KIND: Kind = Kind::ConfirmedLayout;
    /// For a probe's layout, [`Self::key`]. For that of a shader's binary, its own digest.
    type Key = Digest;
}

impl ConfirmedLayout {
    pub fn key(build: &ShaderBuild, group: GroupId, used: DeclaredUse) -> Digest {
        if !reads_same_tokens(build, group) {
            return Digest::of(&(Task::new(build, group, true).key, used));
        }
        let shader = build.shader();
        // The digest of the probe covers its profile, so any one will do here.
        let flags =
            flags::for_probe(&shader.flags(), &shader.line.options, Profile::Shader(Stage::Pixel, Version(6, 0)));
        Digest::of(&(build.compiler.identity, flags, used))
    }
}

/// Whether the compiler is known to preprocess this group as Kiln does.
pub(super) fn reads_same_tokens(build: &ShaderBuild, group: GroupId) -> bool {
    !build.analyzed.groups.columns.trace[group].is_guessed && !build.compiler.needs_original()
}

fn with_layout(mut arguments: Vec<String>, probes: &[&Probe]) -> Vec<String> {
    if probes.iter().any(|probe| probe.needs_scalar_layout()) {
        let chooses_layout = |flag: &str| flag.contains("fvk-use-") && flag.ends_with("-layout");
        arguments.retain(|flag| !chooses_layout(flag));
        arguments.push("-fvk-use-scalar-layout".into());
    }
    arguments
}

/// Runs the probes for the buffers of one group.
pub(in crate::build) struct Prober<'a> {
    pub scheduler: &'a Scheduler<'a>,
    pub build: &'a ShaderBuild<'a>,
    pub group: GroupId,
    pub analyzer: &'a Analyzer,
}

impl<'a> Prober<'a> {
    pub fn permutation(&self) -> Permutation<'a> {
        self.build.analyzed.permutation(self.analyzer, self.build.analyzed.representative(self.group))
    }

    pub fn layout(&self, buffer: &ProbedBuffer) -> Result<Keyed<Layout>, Unconfirmed> {
        let cache = self.scheduler.context.cache();
        let key = ConfirmedLayout::key(self.build, self.group, DeclaredUse::of(buffer));
        if let Some(ConfirmedLayout(layout)) = ConfirmedLayout::load(cache, &key) {
            return Ok(layout);
        }
        let probe = buffer.probe.as_deref().ok_or(Unconfirmed::NotDescribed)?;
        let first = if reads_same_tokens(self.build, self.group) {
            self.on_own_declarations(probe)
        } else {
            // The original takes long to compile, so all of its buffers share one try.
            let all = self.permutation().probed_buffers().iter().filter_map(|other| other.probe.as_deref());
            let all = all.filter(|other| other.needs_scalar_layout() == probe.needs_scalar_layout());
            self.on_original(&Vec::from_iter(all))
        };
        let layout = match self.ask(first, buffer) {
            Err(Unconfirmed::NotDescribed | Unconfirmed::Refused(_)) => self.ask(self.on_original(&[probe]), buffer)?,
            answer => answer?,
        };
        ConfirmedLayout(layout.clone()).save(cache, &key);
        Ok(layout)
    }

    /// The binary of a probe that has only this buffer's own declarations.
    pub fn binary(&self, buffer: &ProbedBuffer) -> Result<Bytes, Unconfirmed> {
        let probe = buffer.probe.as_deref().ok_or(Unconfirmed::NotDescribed)?;
        Ok(self.answer(self.on_own_declarations(probe))?.0)
    }

    fn on_own_declarations(&self, probe: &Probe) -> Action {
        let shader = self.build.shader();
        Action {
            files: vec![(PROBE_FILE.into(), probe.text(self.analyzer.database.pool()).into())],
            main: PROBE_FILE.into(),
            arguments: with_layout(flags::for_probe(&shader.flags(), &shader.line.options, probe.profile()), &[probe]),
            ..Action::default()
        }
    }

    fn on_original(&self, probes: &[&Probe]) -> Action {
        let options = &self.build.shader().line.options;
        let task = Task::new(self.build, self.group, true);
        let mut action = action::for_original(&task, Some(self.permutation().unit()), self.scheduler.context.sources());
        if let Some((_, text)) = action.files.iter_mut().find(|(name, _)| *name == action.main) {
            *text = format!("{text}\n\n{}", probe_suffix(probes, options.profile)).into();
        }
        Action {
            arguments: with_layout(flags::for_probe(&action.arguments, options, options.profile), probes),
            inputs: Vec::new(),
            ..action
        }
    }

    fn ask(&self, action: Action, buffer: &ProbedBuffer) -> Result<Keyed<Layout>, Unconfirmed> {
        let (_, described) = self.answer(action)?;
        buffer.prediction.settled_by(&described).map(Keyed::new).ok_or(Unconfirmed::NotDescribed)
    }

    fn answer(&self, action: Action) -> Answer {
        let action = self.build.compiler.seal(action);
        let cell = self.scheduler.layouts.answers.entry(action.digest).or_default().clone();
        cell.get_or_init(|| self.run(&action)).clone()
    }

    fn run(&self, action: &Keyed<Action>) -> Answer {
        let stored =
            self.scheduler.probe(&self.build.compiler, action, Work::LayoutProbe).map_err(Unconfirmed::Fault)?;
        if let Some(binary) = self.scheduler.results.binary(&stored) {
            let described = reflected_buffers(&binary).into();
            return Ok((binary, described));
        }
        let error = parse_messages(&stored.result.messages).into_iter().find(|message| message.is_error);
        Err(Unconfirmed::Refused(error.map(|error| error.text.to_string()).unwrap_or_default()))
    }
}
