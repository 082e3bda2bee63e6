//! Stands in for the client in a build without the `remote` feature.

use kiln_queries::base::digest::Digest;

use super::{Answer, Context, Job, Plan, Report, Tools};
use crate::error::Result;

pub(crate) struct Client;

impl Client {
    pub fn new(_: Plan, _: Context) -> Result<Self> {
        Ok(Self)
    }

    pub fn accepts_results(&self) -> bool {
        false
    }

    pub fn fetch(&self, _: &[Digest]) -> Vec<Answer> {
        Vec::new()
    }

    pub fn execute(&self, _: &Tools, _: &[&Job], _: impl FnMut(Vec<Answer>)) {}

    pub fn publish(&mut self, _: Vec<Answer>) {}

    pub fn finish(self) -> Report {
        let problem = "this `kiln` cannot use a remote, so it compiles here; install it with `--features remote`";
        Report { problem: Some(problem.into()), ..Report::default() }
    }
}

pub(crate) fn serve_batch() {}
