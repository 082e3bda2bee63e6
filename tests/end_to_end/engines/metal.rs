//! The Metal example, with SPIRV-Cross itself as the judge.

use crate::support::{Scratch, program, workspace};

#[test]
fn metal_source_is_spirv_crosss_own_and_has_its_resources_where_the_reflection_says() {
    let (Some(spirv_cross), Some(project)) = (program("spirv-cross"), Scratch::with_dxc(&[])) else { return };
    for name in ["kiln.toml", "surface.hlsl"] {
        project.write(name, std::fs::read(workspace().join("examples/metal").join(name)).unwrap());
    }
    let summary = project.summary("build");
    assert_eq!((&summary["compiled"], &summary["steps"]), (&12.into(), &6.into()));
    let (modules, sources) = (project.archive("metal/surface"), project.archive("metal/surface.metal"));
    let mut slots = std::collections::BTreeSet::new();
    for (index, (module, source)) in modules.binaries().zip(sources.binaries()).enumerate() {
        project.write("module.spv", module);
        let expected = project.run(&spirv_cross, "--msl --msl-decoration-binding module.spv").succeeds().stdout;
        assert_eq!(str::from_utf8(source).unwrap(), expected);
        for descriptor in project.binaries("metal/surface")[index]["vulkan"]["descriptors"].as_array().unwrap() {
            let (name, binding) = (descriptor["name"].as_str().unwrap(), &descriptor["binding"]);
            let has_slot = |kind| expected.contains(&format!(" {name} [[{kind}({binding})]]"));
            assert!(["buffer", "texture", "sampler"].into_iter().any(has_slot), "{name} in {expected}");
            slots.insert(format!("{name}={binding}"));
        }
    }
    assert_eq!(slots.len(), 5, "{slots:?}");
    let loose = project.read("build/metal/surface_DETAIL_FOG_EXP.metal");
    assert!(loose == project.extract("--target metal --step metal -D DETAIL -D FOG_EXP"));
}
