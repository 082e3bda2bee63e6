//! Where a slice could give another binary, the compiler gets the original source and every file that it reads.

#[cfg(unix)]
use crate::support::{KILN, Ran};
use crate::support::{Scratch, manifest, program};

const PLAIN: &str = "float4 main() : SV_Target { return 1; }\n";
const LOADS: &str = "Texture2D image;\nfloat4 main() : SV_Target { return image.Load(0); }\n";

fn space_of_first_resource(project: &Scratch, file: &str) -> u64 {
    project.summary(&format!("inspect {file}"))["resources"][0]["space"].as_u64().unwrap()
}

#[test]
fn an_axis_behind_a_question_to_the_compiler_is_still_read() {
    for question in ["__has_attribute(noinline)", "__has_warning(\"-Wconversion\")", "__is_identifier(tint)"] {
        let source = format!(
            "#if {question}\n#define GAIN LEVEL\n#else\n#define GAIN 0\n#error too old\n#endif\n\
             int main() : SV_Target {{ return GAIN; }}\n"
        );
        let Some(project) = Scratch::with_shader(&source, "ps_6_0", "axes = { LEVEL = [3, 4] }") else {
            return;
        };
        project.kiln("check").succeeds().says("not-understood");
        assert!(!project.kiln("build").succeeds().stderr.contains("too old"));
        for level in [3, 4] {
            let expected = project.reference(&format!("a.hlsl -T ps_6_0 -D LEVEL={level}"));
            assert_eq!(project.extract(&format!("-D LEVEL={level}")), expected, "{question}");
        }
    }
}

#[test]
fn an_include_behind_such_a_question_is_an_input() {
    let named = "#if __has_attribute(noinline)\n#include \"new.h\"\n#endif\n";
    let computed =
        "#if __has_attribute(noinline)\n#define H \"new.h\"\n#else\n#define H \"old.h\"\n#endif\n#include H\n";
    for head in [named, computed] {
        let source = format!("{head}int main() : SV_Target {{ return GAIN; }}\n");
        let Some(project) = Scratch::with_shader(&source, "ps_6_0", "") else { return };
        project.write("new.h", "#include \"gain.h\"\n");
        for gain in [5, 6] {
            project.write("gain.h", format!("#define GAIN {gain}\n"));
            assert_eq!(project.summary("build")["compiled"], 1);
            assert_eq!(project.extract(""), project.reference("a.hlsl -T ps_6_0"));
        }
    }
}

#[test]
fn headers_inside_the_compiler_are_left_to_it() {
    let source = format!("#include <enable_if>\n#include \"vk/spirv.h\"\n{PLAIN}");
    Scratch::new(&[("a.hlsl", &source), ("kiln.toml", &manifest("ps_6_0", ""))]).kiln("check").succeeds();

    let source = "#if __has_include(<dx/linalg.h>)\n#define GAIN 1\n#else\n#define GAIN 2\n#endif\n\
                  int main() : SV_Target { return GAIN; }\n";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "") else { return };
    project.kiln("check").succeeds().says("not-understood");
    project.summary("build");
    assert_eq!(project.extract(""), project.reference("a.hlsl -T ps_6_0"));
}

#[test]
fn asking_for_a_header_in_another_case_warns() {
    let source = format!("#if !__has_include(\"LOCAL.h\")\n#error not found\n#endif\n{PLAIN}");
    let project = Scratch::new(&[("a.hlsl", &source), ("local.h", ""), ("kiln.toml", &manifest("ps_6_0", ""))]);
    project.kiln("check").succeeds().says("include-case");
}

#[test]
fn a_macro_that_the_compiler_reads_by_name_splits_the_group() {
    let table = "#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n\
                 #define BINDINGS \"resourcename,binding,space;image,t0,\" QUOTE(SET) \";\"\n";
    let rest = "args = ['-binding-table-define', 'BINDINGS']\naxes = { SET = [4, 5] }";
    let Some(project) = Scratch::with_shader(&format!("{table}{LOADS}"), "ps_6_0", rest) else { return };
    project.summary("build");
    for set in [4, 5] {
        project.extract(&format!("-D SET={set}"));
        assert_eq!(space_of_first_resource(&project, "extracted.bin"), set);
    }
}

#[test]
fn a_file_that_a_flag_names_is_an_input() {
    let Some(project) = Scratch::with_shader(LOADS, "ps_6_0", "args = ['-import-binding-table', 'table.csv']") else {
        return;
    };
    project.kiln("build").exits(2).says("table.csv");
    project.write("shaders.cfg", "a.hlsl -T ps\n");
    let compiler = shlex::try_quote(project.compiler.as_ref().unwrap().to_str().unwrap()).unwrap().into_owned();
    let shadermake = format!(
        "shadermake -p DXIL -c shaders.cfg -o out --binary --compiler {compiler} \
         --compilerOptions '-import-binding-table table.csv'"
    );
    for space in [6, 7] {
        project.write("table.csv", format!("resourcename,binding,space\nimage,t0,{space}\n"));
        assert_eq!(project.summary("build")["compiled"], 1);
        assert_eq!(project.summary("build")["compiled"], 0);
        project.extract("");
        assert_eq!(space_of_first_resource(&project, "extracted.bin"), space);
        project.kiln(&shadermake).succeeds();
        assert_eq!(space_of_first_resource(&project, "out/a.dxil"), space);
    }
}

#[test]
fn a_flag_that_keeps_dead_code_gets_the_original() {
    let flags = "-spirv -fspv-target-env=vulkan1.3 -fspv-preserve-interface";
    let rest = format!("args = {:?}", Vec::from_iter(flags.split(' ')));
    let source = "groupshared uint spare[8];\n[numthreads(8, 1, 1)] void main() {}\n";
    let Some(project) = Scratch::with_shader(source, "cs_6_0", &rest) else { return };
    project.summary("build");
    assert_eq!(project.extract(""), project.reference(&format!("a.hlsl -T cs_6_0 {flags}")));
}

#[test]
fn a_dead_cbuffer_stays_where_it_moves_a_register() {
    let source = "float gain;\ncbuffer Spare { float spare; }\ncbuffer Maps { Buffer<float> ramp : register(t7); }\n\
                  float main() : SV_Target { return ramp[0] * gain; }\n";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "") else { return };
    project.summary("build");
    assert_eq!(project.extract(""), project.reference("a.hlsl -T ps_6_0"));
}

#[test]
#[cfg(unix)]
fn an_unknown_flag_gets_the_original() {
    let source = format!("float dead() {{ return missing; }}\n{PLAIN}");
    let Some(project) = Scratch::with_shader(&source, "ps_6_0", "args = ['-fnext-year']") else { return };
    let drop_the_flag = "for word; do shift; [ \"$word\" = -fnext-year ] || set -- \"$@\" \"$word\"; done";
    project.wrap_dxc("newer/dxc", drop_the_flag);
    project.kiln("build --compiler newer/dxc").exits(1).says("undeclared identifier 'missing'");
}

#[test]
fn the_snapshot_prefers_an_exact_name_as_the_search_does() {
    let source = "#include \"Gain.h\"\nint main() : SV_Target { return GAIN; }\n";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "include = ['more']\nslice = false") else {
        return;
    };
    project.write("gain.h", "#define GAIN 8\n");
    project.write("more/Gain.h", "#define GAIN 9\n");
    project.summary("build");
    assert_eq!(project.extract(""), project.reference("a.hlsl -T ps_6_0 -I more"));
}

#[test]
#[cfg(unix)]
fn the_snapshot_climbs_out_of_a_linked_folder_as_the_disk_does() {
    let source =
        "#include \"sdk/api.h\"\n#include \"tuning.h\"\nint main() : SV_Target { return OURS * 10 + THEIRS; }\n";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "slice = false") else { return };
    project.write("tuning.h", "#define OURS 3\n");
    project.write("vendor/tuning.h", "#define THEIRS 4\n");
    project.write("vendor/include/api.h", "#include \"../tuning.h\"\n");
    std::os::unix::fs::symlink("vendor/include", project.root.join("sdk")).unwrap();
    project.summary("build");
    project.write("plain.hlsl", "int main() : SV_Target { return 34; }\n");
    assert_eq!(project.extract(""), project.reference("plain.hlsl -T ps_6_0"));
}

#[test]
#[cfg_attr(windows, ignore = "needs glslang")]
fn glslang_reads_the_source_with_its_own_preprocessor_and_numbers_dead_code() {
    let Some(glslang) = program("glslang") else { return };
    let source = "#define FANCY true\nTexture2D early, late;\nfloat4 dead() { return late.Load(0); }\n\
                  float4 main() : SV_Target {\n#if FANCY\nreturn 0;\n#endif\nreturn early.Load(0) + late.Load(0); }\n";
    let rest = "[[target]]\nname = 'vulkan'\ncompiler = 'glslang'\nargs = ['-spirv']";
    let project = Scratch::new(&[("a.hlsl", source), ("kiln.toml", &manifest("ps_6_0", rest))]);
    project.summary("build");
    let flags = "-D -V --hlsl-iomap --auto-map-bindings -S frag --target-env vulkan1.0 -e main -Os";
    project.run(glslang, &format!("{flags} -o reference.spv a.hlsl")).succeeds();
    assert_eq!(project.extract(""), project.read("reference.spv"));
}

#[test]
#[cfg(unix)]
fn output_that_is_no_bytecode_is_a_fault_and_is_not_kept() {
    let Some(project) = Scratch::with_shader(PLAIN, "ps_6_0", "") else { return };
    let spoil = "case \"$*\" in *slice.hlsl*) echo DXBC, or so it says >kiln-output.bin; exit 0;; esac";
    project.wrap_dxc("odd/dxc", spoil);
    for _ in 0..2 {
        let ran = project.kiln("build --json --compiler odd/dxc").exits(1).says("compiler-fault");
        assert_eq!(ran.says("no DXIL container").json()["compiled"], 1);
    }
    project.kiln("extract -o x").exits(1);
}

#[test]
#[cfg(unix)]
fn nothing_is_compiled_with_assumed_macros() {
    let Some(project) = Scratch::with_shader(PLAIN, "ps_6_0", "") else { return };
    project.wrap_dxc("odd/dxc", "case \"$*\" in *kiln-probe*) kill -SEGV $$;; esac");
    let ran = project.kiln("build --json --compiler odd/dxc").exits(1).says("compiler-fault");
    assert_eq!(ran.json()["compiled"], 0);
}

#[test]
#[cfg(unix)]
fn a_validator_named_by_the_environment_is_an_input_or_is_refused() {
    let Some(project) = Scratch::with_shader(PLAIN, "ps_6_0", "") else { return };
    project.wrap_dxc("bin/dxc", "");
    let build = |arguments: &[&str]| {
        let mut command = project.command(KILN);
        Ran::of(command.env("DXC_DXIL_DLL_PATH", project.root.join("validator.so")).arg("build").args(arguments))
    };
    for (content, compiles) in [("one", 1), ("one", 0), ("two", 1)] {
        project.write("validator.so", content);
        assert_eq!(build(&["--json", "--compiler", "bin/dxc"]).succeeds().json()["compiled"], compiles);
    }
    // The library does not read the variable.
    build(&[]).exits(2).says("DXC_DXIL_DLL_PATH");
}
