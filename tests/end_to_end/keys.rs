//! A lookup gives the bytes that were asked for, or it refuses.

use kiln_engine::{ArchiveError, Pack};

use crate::loading::run_c;
use crate::support::{Scratch, manifest, program};

/// Two shaders with the same axes, each for two targets, and with a pack for each target.
fn twins() -> Option<Scratch> {
    let shaders = "[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\naxes = { LIGHTS = [1, 2, 4], FOG = [0, 1] }\n";
    let targets = "[[target]]\nname = 'pc'\ndefines = { T = 0 }\n[[target]]\nname = 'xb'\ndefines = { T = 1 }\n";
    let project = Scratch::with_dxc(&[
        ("kiln.toml", &format!("pack = true\n{shaders}{targets}")),
        ("sky.hlsl", "float4 main() : SV_Target { return float4(LIGHTS, FOG, T, 0); }"),
        ("sea.hlsl", "float4 main() : SV_Target { return float4(LIGHTS, FOG, T, 1); }"),
    ])?;
    project.summary("build");
    Some(project)
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_refuses_what_belongs_to_another_shader_axis_target_or_pack() {
    let Some(project) = twins() else { return };
    project.write("wanted.bin", project.extract("--shader sky --target pc -D LIGHTS=2 -D FOG=1"));
    let source = r#"#include "build/pc/sky.h"
        #include "build/pc/sea.h"
        #include "build/xb/sky.h"
        #include "build/pc/shaders.kilnpack.h"
        #include "build/xb/shaders.kilnpack.h"
        static KilnBinary file(const char *path) {
            const size_t size = load(path);
            const KilnBinary copy = {KILN_OK, memcpy(malloc(size), bytes, size), size};
            return copy;
        }
        static KilnBinary find(KilnBinary archive, int lights) {
            kiln_pc_sky_key key = {kiln_pc_sky_LIGHTS_1, kiln_pc_sky_FOG_1};
            memcpy(&key.axis_LIGHTS, &lights, sizeof lights);
            return kiln_pc_sky_find(archive.data, archive.size, key);
        }
        int main(void) {
            const KilnBinary wanted = file("wanted.bin"), sky = file("build/pc/sky.kiln");
            const KilnBinary pack = file("build/pc/shaders.kilnpack"), other = file("build/xb/shaders.kilnpack");
            const KilnBinary index = kilnPackShader(pack.data, pack.size, "sky");
            const KilnDefine defines[] = {{"LIGHTS", "2"}, {"FOG", "1"}};
            const int two = kiln_pc_sky_LIGHTS_2;
            const int wrong[] = {-1, 0, 1, 2, 4, kiln_pc_sky_FOG_1, kiln_pc_sea_LIGHTS_2, kiln_xb_sky_LIGHTS_2};
            KilnBinary found = find(sky, two);
            KilnPacked packed;
            size_t at;
            assert(found.status == KILN_OK && found.size == wanted.size && !memcmp(found.data, wanted.data, found.size));
            for (at = 0; at < sizeof wrong / sizeof *wrong; ++at) assert(find(sky, wrong[at]).status == KILN_BAD_KEY);
            assert(find(file("build/pc/sea.kiln"), two).status == KILN_MISMATCH);
            assert(find(file("build/xb/sky.kiln"), two).status == KILN_MISMATCH);
            assert(find(kilnPackShader(pack.data, pack.size, "sea"), two).status == KILN_MISMATCH);
            assert(find(kilnPackShader(other.data, other.size, "sky"), two).status == KILN_MISMATCH);
            assert(find(pack, two).status == KILN_DAMAGED);
            assert(kilnPackLocate(pack.data, pack.size, found).status == KILN_MISMATCH);
            assert(kilnPackLocate(pack.data, pack.size, index).status == KILN_MISMATCH);
            assert(kilnReflectionIndex(index.data, find(index, two)) == kilnReflectionIndex(sky.data, found));

            found = find(index, two);
            assert(found.status == KILN_IN_PACK && found.size == 0);
            assert(kilnFind(index.data, index.size, defines, 2).status == KILN_IN_PACK);
            assert(kilnPackLocate(other.data, other.size, found).status == KILN_MISMATCH);
            packed = kilnPackLocate(pack.data, pack.size, found);
            assert(kilnPackUnpack(packed, bytes, NULL, NULL) == KILN_OK);
            assert(packed.size == wanted.size && !memcmp(bytes, wanted.data, packed.size));
            return 0;
        }
        "#;
    run_c(&project, source);
}

#[test]
fn rust_unpacks_only_what_was_found_in_the_same_pack() {
    let Some(project) = twins() else { return };
    let [pack, other] =
        ["pc", "xb"].map(|to| Pack::from_bytes(project.read(&format!("build/{to}/shaders.kilnpack"))).unwrap());
    let defines = [("LIGHTS", "2"), ("FOG", "1")];
    let found = pack.index("sky").unwrap().find(&defines).unwrap().to_vec();
    let bytecode = project.extract("--shader sky --target pc -D LIGHTS=2 -D FOG=1");
    assert!(pack.unpack(&found).unwrap() == bytecode);
    for refused in [other.unpack(&found), pack.unpack(&bytecode), pack.unpack(&found[..4]), pack.unpack(&[])] {
        assert!(matches!(refused, Err(ArchiveError::BadKey(_))));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn a_field_that_is_left_at_zero_means_zero_or_undefined() {
    let axes = "ZERO = [0, 1], UNSET = ['undefined', 1], BOTH = ['undefined', 0], LATE = [1, 0]";
    let rest = format!("axes = {{ {axes} }}\npermutations = [{{ LISTED = 0 }}, {{}}]");
    let source =
        "float4 main() : SV_Target {\n#if defined(UNSET) || defined(LISTED)\nreturn 9;\n#endif\nreturn ZERO; }";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", &rest) else { return };
    project.summary("build");
    let source = r#"#include "build/a.h"
        int main(void) {
            const size_t size = load("build/a.kiln");
            const KilnDefine zero = {"ZERO", "0"};
            static kiln_a_key key, without_both, without_late;
            key.axis_BOTH = without_late.axis_BOTH = kiln_a_BOTH_0;
            key.axis_LATE = without_both.axis_LATE = kiln_a_LATE_0;
            assert(kiln_a_find(bytes, size, key).status == KILN_OK);
            assert(kiln_a_find(bytes, size, key).data == kilnFind(bytes, size, &zero, 1).data);
            assert(kiln_a_find(bytes, size, without_both).status == KILN_BAD_KEY);
            assert(kiln_a_find(bytes, size, without_late).status == KILN_BAD_KEY);
            return 0;
        }
        "#;
    run_c(&project, source);
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn headers_with_different_readers_clash() {
    let text = format!("pack = true\n{}", manifest("ps_6_0", ""));
    let files = [("kiln.toml", &*text), ("a.hlsl", "float4 main() : SV_Target { return 0; }")];
    let (Some(cc), Some(project)) = (program("cc"), Scratch::with_dxc(&files)) else { return };
    project.summary("build");
    // The first releases guarded their reader with this name.
    let older = "#ifndef KILN_LOOKUP_VERSION_1\n#define KILN_LOOKUP_VERSION_1\n\
        typedef enum KilnStatus { KILN_OK } KilnStatus;\n#endif\n";
    project.write("older.h", older);
    for [first, second] in [["older.h", "build/a.h"], ["build/shaders.kilnpack.h", "older.h"]] {
        project.write("main.c", format!("#include \"{first}\"\n#include \"{second}\"\n"));
        project.run(&cc, "-fsyntax-only main.c").exits(1).says("KilnStatus");
    }
}
