//! A line of DXC's flags, then source files, through every stage for DXIL and for Vulkan.

#![no_main]

use std::hint::black_box;

use kiln_fuzz::{Project, job, on_worker_stack};
use kiln_queries::formats::container::signature_part;
use kiln_queries::stages::linkage::{BodyUse, Ports};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_worker_stack(|| check(&String::from_utf8_lossy(bytes))));

fn check(input: &str) {
    let (flags, text) = input.split_once('\n').unwrap_or(("", input));
    let database = Project::new(text).database();
    for target in ["", "-spirv"] {
        let Some(job) = job(&format!("-T ps_6_6 {target} {flags}"), Vec::new()) else { return };
        let permutation = database.permutation(&job, 0);
        let Some(slice) = permutation.slice() else { return };
        black_box((database.analyze(slice), permutation.mistakes(permutation.check_all_code())));
        let analysis = database.analyze_with_flow(slice);
        black_box(analysis.findings().map(|finding| permutation.place(finding)).collect::<Vec<_>>());
        black_box((database.compiled_text(slice), analysis.vulkan_interface(&slice.options)));
        let is_valid = !analysis.findings().any(|finding| finding.is_error());
        for entry in &analysis.interface.entries {
            let body = BodyUse::predicted(entry, analysis.interface_use(), &slice.options);
            black_box(Ports::of(entry, &slice.options, &body));
            for signature in entry.signatures.iter().flatten().filter(|_| is_valid) {
                let part = signature_part::write(signature, true, entry.domain, analysis.interface.module.validator);
                black_box(part);
            }
        }
    }
}
