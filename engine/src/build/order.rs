//! One distinct thing to compile, known by its key before its text has been written out.

use kiln_queries::database::Permutation;
use kiln_queries::digest::{Digest, Keyed};
use kiln_queries::slice::Rendered;

use super::{Target, request};
use crate::compiler::Request;
use crate::fan_out::Worker;
use crate::store::Store;

/// A compiler input, by one group that has it.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub key: Digest,
    pub target: &'a Target<'a>,
    pub group: usize,
    pub is_original: bool,
    /// Otherwise only the cache may fill it.
    pub is_selected: bool,
}

impl<'a> Order<'a> {
    pub fn new(target: &'a Target<'a>, group: usize, is_original: bool) -> Self {
        let groups = &target.swept.groups;
        let key = match groups.slices.get(group).filter(|_| !is_original) {
            Some(slice) => Digest::of(&(target.compiler_key, slice.digest)),
            None => {
                let flags = target.swept.sweep.full_flags(groups.cubes[group].index, str::to_owned);
                Digest::of(&(
                    target.compiler_key,
                    target.swept.job.options.digest,
                    &target.swept.sweep.file,
                    flags,
                    groups.probes_of(group),
                ))
            }
        };
        Self { key, target, group, is_original, is_selected: target.selects(group) }
    }

    /// The same group's original source.
    pub fn original(&self) -> Self {
        Self::new(self.target, self.group, true)
    }

    pub fn permutation<'w>(&self, worker: &'w Worker) -> Permutation<'w> {
        worker.permutation(&self.target.swept.job, self.target.swept.groups.cubes[self.group].index)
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
            None => request::for_original(
                self.target,
                swept.groups.cubes[self.group].index,
                permutation.unit(),
                &store.disk,
            ),
        };
        (request::keyed(request, toolchain.identity), rendered)
    }
}
