//! What a shared cache may have of a compile's result, if it is to get no source.

use kiln_queries::formats::container::Container;

use crate::toolchain::{CompileResult, without_quoted_source};

/// The parts of a container that hold source: DXIL's debug module and source list, and FXC's debug information.
const PARTS_WITH_SOURCE: [&str; 4] = ["ILDB", "SRCI", "SPDB", "SDBG"];

/// The flags tell of debug information too, but not where a wrapper script asks for it.
pub(super) fn embeds_source(binary: &[u8]) -> bool {
    Container::parse(binary).is_ok_and(|container| PARTS_WITH_SOURCE.iter().any(|name| container.part(name).is_some()))
}

/// The result without the source lines that its messages quote. Diagnostics lose nothing by that, since they show the
/// lines of the local files. None if the result holds source that it cannot do without.
pub(super) fn without_source(result: CompileResult) -> Option<CompileResult> {
    let messages = without_quoted_source(&result.messages);
    // The message of `#warning` or `#pragma message` is the source's own text.
    let repeats_directive = messages.contains("[-W#");
    if result.binary.as_deref().is_some_and(embeds_source) || result.pdb.is_some() || repeats_directive {
        return None;
    }
    Some(CompileResult { messages, ..result })
}
