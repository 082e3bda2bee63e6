//! DXC's library inside a worker.

use std::path::Path;

use kiln_queries::base::options::table;

use super::ffi::{Dxc, Input, Operation};
use super::library_call::LibraryCall;
use crate::toolchain::worker::{Library, Reply, WorkerJob};

pub(super) fn load(path: &Path) -> Result<Box<dyn Library>, String> {
    Ok(Box::new(Dxc::load(path)?))
}

impl Library for Dxc {
    fn compile(&self, job: &WorkerJob) -> Reply {
        let call = match LibraryCall::new(&table::split(&job.flags)) {
            Ok(call) => call,
            Err(message) => return Reply::Refused { status: 1, messages: message.to_owned() },
        };
        let input = Input {
            name: &job.name,
            source: job.source.as_bytes(),
            arguments: &call.arguments,
            reads_files: job.folder.is_some(),
        };
        let operation =
            Operation::Compile { entry: &call.entry, profile: &call.profile, wants_debug: call.wants_debug };
        match self.run(&input, &operation) {
            Ok(output) => {
                let messages = format!("{}{}", call.warning, output.messages.replace("\r\n", "\n"));
                if output.status < 0 {
                    Reply::Refused { status: output.status, messages }
                } else {
                    Reply::Accepted { binary: output.object, messages, pdb: output.debug }
                }
            }
            Err(reason) => Reply::Failed(reason),
        }
    }
}
