//! A DXIL container or a PDB, with each part that Kiln reads.

#![no_main]

use std::hint::black_box;

use kiln_queries::formats::container::source_info::SourceInfo;
use kiln_queries::formats::container::{Container, signature_part};
use kiln_queries::formats::reflection::reflected_buffers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(container) = Container::parse(bytes) else { return };
    black_box((container.parts().count(), container.program(), container.resources().ok()));
    black_box((container.resource_names(), reflected_buffers(bytes)));
    black_box((container.pipeline_state(), container.ray_tracing()));
    black_box(signature_part::read_all(&container).ok());
    black_box(container.definitions().and_then(|definitions| container.with_definitions(&definitions)));
    black_box((container.with_root_signature(&[]), container.without_dxbc_reflection()));
    if let Ok(Some(sources)) = container.sources() {
        let written = SourceInfo::read(&sources.write(false));
        assert_eq!(written.map(|written| written.files), Ok(sources.files));
    }
});
