//! Which permutations a run must analyze: the selected ones, and those that their checks and the outputs depend on.

use kiln_queries::base::digest::Digest;

use crate::project::space::{Import, Region, Set, Sets};
use crate::project::{Project, Shader};

/// The permutations of one shader that a run analyzes.
#[derive(Clone)]
pub(crate) struct Coverage {
    pub sets: Sets,
    pub set: Set,
    is_whole: bool,
    /// Whether it becomes the whole shader, unless that has too many groups to list.
    pub prefers_whole: bool,
    /// Whether it is one request of many. Looking for its group in the cache would cost more than it saves.
    pub is_request: bool,
}

impl Coverage {
    pub fn whole(shader: &Shader) -> Self {
        Self { sets: shader.sets.clone(), set: shader.allowed, is_whole: true, prefers_whole: false, is_request: false }
    }

    pub fn of_selection(shader: &Shader) -> Self {
        let (sets, set) = shader.selected();
        Self { sets: sets.clone(), set, is_whole: shader.selection.is_none(), prefers_whole: false, is_request: false }
    }

    pub fn of_request(shader: &Shader) -> Self {
        Self { is_request: true, ..Self::of_selection(shader) }
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn is_empty(&self) -> bool {
        self.set == Set::NONE
    }

    pub fn count(&self) -> u64 {
        self.sets.count(self.set)
    }

    /// Equal for equal sets of one space, however they were put together.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.sets.detach(self.set))
    }

    pub fn first_in(&self, region: &Region) -> Option<u64> {
        self.sets.first_in(self.set, region)
    }

    /// Adds the allowed permutations of a set that `make` puts into its sets.
    pub fn add(&mut self, shader: &Shader, make: impl FnOnce(&mut Sets) -> Set) {
        // Its sets began as a copy of the shader's, so `allowed` means the same in both.
        let more = make(&mut self.sets);
        let more = self.sets.and(more, shader.allowed);
        self.set = self.sets.or(self.set, more);
        self.is_whole = self.set == shader.allowed;
    }
}

impl Project {
    /// One for each shader. A stage that is left out is covered as far as it pairs with a selected one.
    pub(crate) fn coverages(&self) -> Vec<Coverage> {
        let mut coverages: Vec<Coverage> = self.shaders.iter().map(Coverage::of_selection).collect();
        for pipeline in &self.pipelines {
            let (left_out, selected): (Vec<usize>, Vec<usize>) =
                pipeline.stages.iter().partition(|&&stage| self.shaders[stage].is_left_out());
            for (&stage, &partner) in left_out.iter().flat_map(|stage| selected.iter().map(move |it| (stage, it))) {
                let (shader, partner) = (&self.shaders[stage], &self.shaders[partner]);
                let (sets, set) = partner.selected();
                coverages[stage].add(shader, |own| Import::new(&partner.space, &shader.space).carry(sets, set, own));
            }
        }
        coverages
    }
}
