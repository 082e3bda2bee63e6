//! The probes that confirm a layout where no binary does: when they run, and what comes of a failed one.

use serde_json::Value;

use crate::support::{Scratch, lints, manifest};

const BUFFERS: &str = "\
static const uint COUNT = 2;
float helper(float x) { return x; }
struct Light { float3 color; float level() { return color.x; } float range[COUNT]; };
cbuffer Frame : register(b0) { Light sun; float gain; }
cbuffer Unused : register(b1) { float2 first; float3 second; }
";

/// The value of a macro in the project's C structs.
fn constant(project: &Scratch, name: &str) -> Option<u64> {
    let header = project.text("build/buffers.kiln.h");
    let mut words =
        header.lines().find_map(|line| line.strip_prefix(&format!("#define kiln_{name} ")))?.split_whitespace();
    words.next()?.strip_suffix('u')?.parse().ok()
}

fn with_structs(source: &str, profile: &str, rest: &str) -> Option<Scratch> {
    Scratch::with_dxc(&[("a.hlsl", source), ("kiln.toml", &format!("structs = ['c']\n{}", manifest(profile, rest)))])
}

/// How many compiles and probes a build runs.
fn runs(project: &Scratch) -> [Value; 2] {
    let summary = project.summary("build");
    [summary["compiled"].clone(), summary["executed"]["layout_probe"].clone()]
}

#[test]
fn one_probe_serves_every_permutation_stage_and_edit_of_a_function() {
    let source = format!(
        "{BUFFERS}float4 vs() : SV_Position {{ return gain * N; }}\nfloat4 ps() : SV_Target {{ return sun.level() * N; }}"
    );
    let mut text = String::from("structs = ['c']\n");
    for stage in ["vs", "ps"] {
        text += &format!("[[shader]]\nname = '{stage}'\nfile = 'a.hlsl'\nentry = '{stage}'\nprofile = '{stage}_6_0'\n");
        text += "args = ['-Qstrip_reflect']\naxes = { N = [1, 2, 3] }\n";
    }
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", &source), ("kiln.toml", &text)]) else { return };
    assert_eq!(runs(&project), [6, 2]);
    assert_eq!(project.reflection("vs")["buffers"][0]["members"][1]["offset"], 36);
    assert_eq!(constant(&project, "Unused_OFFSET_second"), Some(16));
    assert_eq!(runs(&project), [0, 0]);
    project.edit("a.hlsl", "return color.x;", "return helper(color.y);");
    assert_eq!(runs(&project), [3, 0]);
    project.edit("a.hlsl", "gain * N", "gain * N + second.x");
    assert_eq!(runs(&project), [3, 0]);
    project.edit("a.hlsl", "COUNT = 2", "COUNT = 3");
    assert_eq!(runs(&project), [3, 1]);
    assert_eq!(constant(&project, "Frame_OFFSET_gain"), Some(52));
}

#[test]
fn a_binary_with_its_reflection_needs_no_probe() {
    let source = format!("{BUFFERS}float4 main() : SV_Target {{ return gain; }}");
    for args in ["", "'-spirv'", "'-Qstrip_reflect', '-Qkeep_reflect_in_dxil'"] {
        let Some(project) = Scratch::with_shader(&source, "ps_6_0", &format!("args = [{args}]")) else { return };
        assert_eq!(runs(&project), [1, 0], "{args}");
        assert_eq!(project.reflection("a")["buffers"][0]["name"], "Frame");
        let Some(project) = with_structs(&source, "ps_6_0", &format!("args = [{args}]")) else { return };
        assert_eq!(runs(&project), [1, 1], "only the unused buffer is probed, with {args}");
    }
}

#[test]
fn flags_that_strip_or_restrict_a_shader_do_not_reach_its_probe() {
    let source = format!(
        "#define ROOT \"CBV(b0), SRV(t0)\"\n{BUFFERS}struct Flags {{ uint low : 3; uint high : 5; }};\n\
         StructuredBuffer<Flags> flags : register(t0);\nfloat4 main() : SV_Target {{ return gain + flags[0].high; }}"
    );
    for args in [
        "'-Qstrip_reflect', '-WX', '-Zi', '-Qembed_debug', '-rootsig-define', 'ROOT'",
        "'-validator-version', '1.6'",
        "'-spirv', '-fvk-use-dx-layout', '-fvk-bind-register', 'b0', '0', '1', '0', '-fvk-bind-register', 'b1', '0', '2', '0', \
         '-fvk-bind-register', 't0', '0', '3', '0', '-fspv-entrypoint-name=other'",
    ] {
        let Some(project) = with_structs(&source, "ps_6_0", &format!("args = ['-HV', '2021', {args}]")) else { return };
        assert_eq!(lints(&project.summary("build")), [""; 0], "{args}");
        let buffers = project.reflection("a")["buffers"].take();
        assert_eq!(buffers[0]["members"][1]["offset"], 36, "{args}");
        assert_eq!(buffers[1]["members"][1]["bit_offset"], 3, "{args}");
        assert_eq!(constant(&project, "Unused_OFFSET_second"), Some(16), "{args}");
    }
}

#[test]
fn a_register_for_one_stage_is_probed_in_each_stage() {
    let profiles =
        ["vs_6_0", "ps_6_0", "gs_6_0", "hs_6_0", "ds_6_0", "cs_6_0", "ms_6_5", "as_6_5", "lib_6_3", "lib_6_x"];
    let mut text = String::from("structs = ['c']\n");
    for profile in profiles {
        text += &format!("[[shader]]\nname = '{profile}'\nfile = 'a.hlsl'\nprofile = '{profile}'\n");
    }
    let source = "float4 tint : register(vs, c4) : register(ps, c6);\nfloat4 main() : SV_Target { return 0; }";
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", source), ("kiln.toml", &text)]) else { return };
    assert_eq!(project.summary("build --shader ps_6_0")["executed"]["layout_probe"], profiles.len());
    let header = project.text("build/buffers.kiln.h");
    for profile in profiles {
        assert!(header.contains(&format!("Globals_{profile}")), "{profile}: {header}");
    }
}

#[test]
fn every_kind_of_dead_buffer_is_confirmed() {
    let source = "\
struct Item { float3 position; uint low : 3; uint high : 5; };
namespace outer { namespace inner { cbuffer Nested { float nested; } AppendStructuredBuffer<Item> appended; } }
struct Hiding : Item { uint low : 7; };
StructuredBuffer<Hiding> hiding;
struct Holder { StructuredBuffer<Item> held; };
static const float COMPUTED = 1;
float compute() { return COMPUTED; }
cbuffer Initialized { static float derived = compute(); float initialized; }
ConstantBuffer<Item> many[];
TextureBuffer<Item> table;
tbuffer Wide { float2x1 matrix_first; double1 wide; float plain; }
RasterizerOrderedStructuredBuffer<Item> ordered;
#ifdef __spirv__
[[vk::push_constant]] Item pushed;
[[vk::shader_record_ext]] ConstantBuffer<Item> record;
#else
cbuffer Around { namespace within { float within_value; } }
Holder holders[2];
#endif
float4 main() : SV_Target { return 0; }
";
    for (args, own) in
        [("", &["holders_held", "Around"][..]), ("'-spirv', '-fspv-target-env=vulkan1.2'", &["pushed", "record"])]
    {
        let Some(project) = with_structs(source, "ps_6_0", &format!("args = ['-HV', '2021', {args}]")) else { return };
        let summary = project.summary("build");
        assert!(!lints(&summary).contains(&"warning layout-unconfirmed".into()), "{summary}");
        let header = project.text("build/buffers.kiln.h");
        for name in
            ["Nested", "hiding", "appended", "Initialized", "many", "table", "Wide", "ordered"].iter().chain(own)
        {
            assert!(header.contains(&format!("kiln_{name}")), "{name}: {header}");
        }
    }
}

#[test]
fn the_compiler_places_what_kiln_cannot() {
    // Kiln does not work out the size of a struct with bit fields, and can only guess at `__has_attribute`.
    let unknown_length = "struct Bits { uint a : 20; uint b : 20; };\n#define LENGTH sizeof(Bits)";
    let guessed = "#if __has_attribute(numthreads) || __has_attribute(unused) || !__is_identifier(float)\n\
                   #define LENGTH 8\n#else\n#define LENGTH 1\n#endif";
    for start in [unknown_length, guessed] {
        let source = format!(
            "{start}\ncbuffer Live {{ float4 a[LENGTH]; float b; }}\ncbuffer Dead {{ float4 c[LENGTH]; float d; }}\n\
             float4 main() : SV_Target {{ return b; }}"
        );
        let Some(project) = with_structs(&source, "ps_6_0", "args = ['-HV', '2021', '-Qstrip_reflect']") else {
            return;
        };
        project.summary("build");
        assert_eq!(project.reflection("a")["buffers"][0]["members"][1]["offset"], 128, "{start}");
        assert_eq!(constant(&project, "Dead_OFFSET_d"), Some(128), "{start}");
    }
}

#[test]
fn a_buffer_that_nothing_confirms_is_left_out_with_one_warning() {
    let source = "struct Empty {};\ncbuffer Odd { float odd; Empty none[2]; }\ncbuffer Plain { float plain; }\n\
                  float4 main() : SV_Target { return plain * N; }";
    let Some(project) = with_structs(source, "ps_6_0", "axes = { N = [1, 2] }") else { return };
    for _ in 0..2 {
        assert_eq!(lints(&project.summary("build")), ["warning layout-unconfirmed"]);
        assert_eq!((constant(&project, "Odd_OFFSET_odd"), constant(&project, "Plain_OFFSET_plain")), (None, Some(0)));
    }
    project.write("kiln.toml", manifest("ps_6_0", "axes = { N = [1, 2] }"));
    assert_eq!(lints(&project.summary("build")), [""; 0]);
}

#[cfg(unix)]
#[test]
fn a_probe_that_crashes_is_run_again_by_the_next_build() {
    let source = format!("{BUFFERS}float4 main() : SV_Target {{ return gain; }}");
    let Some(mut project) = with_structs(&source, "ps_6_0", "args = ['-Qstrip_reflect']") else { return };
    if crate::support::dxc_executable().is_none() {
        return;
    }
    let marker = project.root.with_file_name("crash");
    std::fs::write(&marker, "").unwrap();
    let crash = format!("case \"$*\" in *kiln_probe*) [ -e '{}' ] && kill -SEGV $$;; esac", marker.display());
    project.wrap_dxc("tools/dxc", &crash);
    project.compiler = Some(project.root.join("tools/dxc"));
    assert_eq!(lints(&project.summary("build")), ["warning layout-unconfirmed"; 2]);
    assert_eq!(project.reflection("a")["buffers"], serde_json::json!([]));
    assert_eq!(constant(&project, "Frame_OFFSET_gain"), None);
    std::fs::remove_file(marker).unwrap();
    assert_eq!(runs(&project), [0, 2]);
    assert_eq!(project.reflection("a")["buffers"][0]["members"][1]["offset"], 36);
    assert_eq!(constant(&project, "Frame_OFFSET_gain"), Some(36));
}
