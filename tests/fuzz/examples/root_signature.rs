//! The text of a root signature, in each version.

#![no_main]

use kiln_queries::base::options::Version;
use kiln_queries::stages::root_signature::{Source, compile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for minor in 0..=2 {
        let compiled = compile(&Source { text: text.into(), version: Version(1, minor), may_be_local: minor == 1 });
        let mut places = compiled.findings.iter().flat_map(|finding| &finding.labels);
        assert!(places.all(|(offset, _)| text.is_char_boundary(*offset as usize)));
        assert_eq!(compiled.bytes().is_none(), compiled.findings.iter().any(|finding| finding.is_error()));
    }
});
