//! Stands in for the client in a build without the `remote` feature.

use kiln_queries::base::digest::{Digest, Keyed};

use super::{ClientOptions, Plan, Report};
use crate::base::error::Result;
use crate::toolchain::{Action, Compiler, FinishedAction};

pub(crate) struct Client;

impl Client {
    pub fn new(_: Plan, _: ClientOptions) -> Result<Self> {
        Ok(Self)
    }

    pub fn accepts_results(&self) -> bool {
        false
    }

    pub fn fetch(&self, _: &[Digest]) -> Vec<FinishedAction> {
        Vec::new()
    }

    pub fn execute(&self, _: &Compiler, _: &[&Keyed<Action>], _: impl FnMut(Vec<FinishedAction>)) {}

    pub fn publish(&mut self, _: Vec<FinishedAction>) {}

    pub fn finish(self) -> Report {
        let problem = "this `kiln` cannot use a remote, so it compiles here; install it with `--features remote`";
        Report { problem: Some(problem.into()), ..Report::default() }
    }
}

pub(crate) fn serve_batch() {}
