//! One distinct thing to compile, known by its key before its text has been written out.

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::database::Permutation;
use kiln_queries::syntax::slice::Rendered;

use super::{Target, request};
use crate::compiler::Request;
use crate::fan_out::Worker;
use crate::space::Cube;
use crate::store::Store;

/// A compiler input, by one group that has it.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub key: Digest,
    pub target: &'a Target<'a>,
    pub group: usize,
    /// The permutation whose macros an original gets. In a build it is the one that stands for the group.
    pub index: u64,
    pub is_original: bool,
    /// Otherwise only the cache may fill it.
    pub is_selected: bool,
}

impl<'a> Order<'a> {
    pub fn new(target: &'a Target<'a>, group: usize, is_original: bool) -> Self {
        Self::for_member(target, group, target.swept.groups.cubes[group].index, is_original)
    }

    fn for_member(target: &'a Target<'a>, group: usize, index: u64, is_original: bool) -> Self {
        let groups = &target.swept.groups;
        let key = match groups.slices.get(group).filter(|_| !is_original) {
            Some(slice) => Digest::of(&(target.compiler_key, slice.digest)),
            None => {
                let flags = target.swept.sweep.full_flags(index, str::to_owned);
                Digest::of(&(
                    target.compiler_key,
                    target.swept.job.options.digest,
                    &target.swept.sweep.file,
                    flags,
                    groups.probes_of(group),
                ))
            }
        };
        Self { key, target, group, index, is_original, is_selected: target.selects(group) }
    }

    /// The same group's original source.
    pub fn original(&self) -> Self {
        Self::new(self.target, self.group, true)
    }

    /// The original source of another selected permutation of the group, if it has one. Axis by axis, it takes
    /// another value than this order's permutation wherever the constraints leave one.
    pub fn second_member(&self) -> Option<Self> {
        let sweep = self.target.swept.sweep;
        let (space, (sets, selected)) = (&sweep.space, sweep.selected());
        let group = self.target.swept.groups.cubes[self.group];
        let unread = || (0..space.axes().len()).filter(|&axis| !group.fixes(axis));
        // A search needs a cube whose index is 0 on its free axes.
        let cleared = unread().fold(group, |cube, axis| space.with(cube, axis, 0));
        let mut cube = Cube { index: cleared.index, fixed: group.fixed };
        for axis in unread() {
            let others = (0..space.len_of(axis)).rev().filter(|&value| value != space.value(self.index, axis));
            let mut narrower = others.map(|value| space.with(cube, axis, value));
            cube = narrower.find(|&narrower| sets.first_in(selected, narrower).is_some()).unwrap_or(cube);
        }
        let index = sets.first_in(selected, cube)?;
        (index != self.index).then(|| Self::for_member(self.target, self.group, index, true))
    }

    pub fn permutation<'w>(&self, worker: &'w Worker) -> Permutation<'w> {
        worker.permutation(&self.target.swept.job, self.index)
    }

    /// What the compiler gets, and the slice's text with its way back to the source, unless it gets the original.
    pub fn request(
        &self,
        worker: &Worker,
        permutation: Permutation,
        store: &Store,
    ) -> (Keyed<Request>, Option<Rendered>) {
        let Target { swept, toolchain, .. } = self.target;
        let slice = permutation.slice().filter(|_| !self.is_original);
        let rendered = slice.map(|slice| worker.database.analyze(slice).render(slice, worker.database.pool()));
        let request = match &rendered {
            Some(rendered) => request::for_slice(swept.sweep, &rendered.text),
            None => request::for_original(self.target, self.index, permutation.unit(), &store.disk),
        };
        (request::keyed(request, toolchain.identity), rendered)
    }
}
