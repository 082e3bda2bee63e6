//! A SPIR-V module, reflected and then lowered as a kernel and as a graph.

#![no_main]

use std::hint::black_box;

use kiln_queries::formats::reflection::reflected_buffers;
use kiln_queries::formats::spirv;
use kiln_queries::stages::lowering::abi::{Abi, Class, Graph, Kernel, Slot};
use kiln_queries::stages::lowering::{Input, lower};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    black_box((spirv::reflect(bytes), reflected_buffers(bytes)));
    for (count, storage_class) in [(0, None), (1, None), (2, Some(Class::StorageBuffer)), (3, None)] {
        let slots = |set| (0..count).map(|binding| Slot { set, binding, storage_class }).collect();
        let kernel = Kernel {
            name: "main".into(),
            index: Some(0),
            arguments: slots(0),
            workgroup_size: Some(vec![std::num::NonZeroU32::MIN; 3]),
            subgroup_size: None,
            target_width: None,
        };
        let graph = Graph { name: "main".into(), index: Some(0), arguments: slots(0), results: slots(1) };
        for (kernels, graphs) in [(vec![kernel], Vec::new()), (Vec::new(), vec![graph])] {
            black_box(lower(&Input { module: bytes.to_vec(), abi: Abi { kernels, graphs } }).ok());
        }
    }
});
