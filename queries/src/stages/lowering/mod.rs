//! ABI lowering: the parameters of a SPIR-V kernel or graph become bound globals, and it becomes an entry point.

pub mod abi;
mod binary;
mod globals;
mod graph;
mod kernel;
mod layout;
mod module;
mod pointers;

use serde::{Deserialize, Serialize};

use abi::Abi;

/// A SPIR-V module, and the ABI to give it.
#[derive(Debug, Serialize)]
pub struct Input {
    pub module: Vec<u8>,
    pub abi: Abi,
}

/// Why a module cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// The entry of the ABI that was being lowered, counting kernels and then graphs.
    pub entry: Option<usize>,
    pub message: String,
    pub help: Option<String>,
}

pub type Lowered = Result<Vec<u8>>;
type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { entry: None, message: message.into(), help: Some(help.into()) }
    }

    fn malformed(reason: impl std::fmt::Display) -> Self {
        Self { entry: None, message: format!("malformed SPIR-V: {reason}"), help: None }
    }

    fn within(self, what: &str) -> Self {
        Self { message: format!("{what}: {}", self.message), ..self }
    }

    fn of_entry(self, entry: usize) -> Self {
        Self { entry: Some(entry), ..self }
    }
}

pub fn lower(Input { module, abi }: &Input) -> Lowered {
    let mut module = binary::read(module)?;
    for (entry, kernel) in abi.kernels.iter().enumerate() {
        kernel::lower(&mut module, kernel).map_err(|fault| fault.of_entry(entry))?;
    }
    for (entry, graph) in (abi.kernels.len()..).zip(&abi.graphs) {
        graph::lower(&mut module, graph).map_err(|fault| fault.of_entry(entry))?;
    }
    module.drop_unused_types();
    binary::write(&module)
}
