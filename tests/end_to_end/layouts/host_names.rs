//! What the generated structs and their fields are called. The judges are the compilers of the host languages.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::{Scratch, env_number, program};

const STRICT: &str = "-Wall -Wextra -pedantic -Werror -fsyntax-only";
const MAIN: &str = "float4 main() : SV_Target { return 0; }\n";
const MANIFEST: &str = "structs = ['c', 'c++', 'rust']\n[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\n";

/// Names that HLSL allows and some host language does not, or that are not in ASCII.
const RESPELLED: &str = "alignas alignof constexpr nullptr restrict static_assert thread_local typeof typeof_unqual _BitInt \
    _Bool _Float16 _Float128 _cdecl and and_eq bitor char8_t char16_t co_await compl concept consteval constinit decltype \
    noexcept not not_eq or_eq requires xor _ Self abstract as async box crate dyn final fn gen impl let loop macro match mod \
    move mut priv pub ref self super type unsafe use where yield uint8_t NULL errno far near linux unix small stdin f32 u8 \
    __x __x__ __cplusplus é größe a$b";
/// Names that a member keeps, though they are macros, types, or like what Kiln makes up.
const KEPT: &str = "scale _scale scale_ _Scale a__b a_b __x_ type_ type__ default_ _signed x x_last x_bits value _padding4 \
    _padding24 size_t usize str core std kiln ZERO SIZE OFFSET_x Grid Grid_SIZE Grid_OFFSET Grid_OFFSET_x Grid_x Grid_s0 PAGE \
    Globals defined offsetof assert min max IN OPAQUE ERROR DrawText EOF I complex SIZE_MAX INT8_C _WIN32 _LP64 n Debug \
    Option padded KILN_ASSERT KILN_CONSTANTS KILN_OK KilnBinary kiln_Grid kiln_a_Grid_SIZE s0_key s0_find s0 s0_OFFSET b b_Grid";

fn project(files: &[(&str, &str)]) -> Option<Scratch> {
    program("cc").and(program("c++")).and(program("rustc"))?;
    let project = Scratch::with_dxc(&[("kiln.toml", MANIFEST)])?;
    for (name, declarations) in files {
        project.write(name, format!("{declarations}\n{MAIN}"));
    }
    Some(project)
}

/// Whether each of C, C++ and Rust accepts its text after the generated file.
fn accepted(project: &Scratch, [c, cpp, rust]: [&str; 3]) -> [bool; 3] {
    project.write("main.c", format!("#include \"build/buffers.kiln.h\"\n{c}\n"));
    project.write("main.cpp", format!("#include \"build/buffers.kiln.hpp\"\n{cpp}\n"));
    project.write("main.rs", format!("include!(\"build/buffers.kiln.rs\");\n{rust}\n"));
    let commands = [
        ("cc", format!("-std=c99 {STRICT} main.c")),
        ("c++", format!("-std=c++11 {STRICT} main.cpp")),
        ("rustc", "--edition 2021 --crate-type lib --emit metadata -Dwarnings main.rs".into()),
    ];
    commands.map(|(compiler, arguments)| {
        let ran = project.run(compiler, &arguments);
        eprint!("{}", ran.stderr);
        ran.code == Some(0)
    })
}

/// Whether each language finds that the struct of this name has this member at this offset, by field and by constant.
fn has_members(project: &Scratch, members: &[(&str, &str, u32)]) -> [bool; 3] {
    let [mut c, mut cpp, mut rust] = [const { String::new() }; 3];
    for (name, field, at) in members {
        c += &format!("KILN_ASSERT(offsetof(kiln_{name}, {field}) == {at} && kiln_{name}_OFFSET_{field} == {at});\n");
        cpp += &format!(
            "static_assert(offsetof(kiln::{name}, {field}) == {at} && kiln::{name}_OFFSET_{field} == {at}, \"\");\n"
        );
        rust += &format!(
            "const _: () = assert!(core::mem::offset_of!({name}, {field}) == {at} && {name}::OFFSET_{field} == {at});\n"
        );
    }
    accepted(project, [&c, &cpp, &rust])
}

#[test]
fn a_field_means_the_member_of_its_name() {
    let source = "float loose;
        cbuffer B { float _scale, scale, type, type_; float x[2]; float x_last; float4 _padding40; float __pad, größe; }
        cbuffer _B { float4 first; float scale2; }";
    let Some(project) = project(&[("a.hlsl", source)]) else { return };
    project.summary("build");
    let members = [
        ("B", "_scale", 0),
        ("B", "scale", 4),
        ("B", "type__", 8),
        ("B", "type_", 12),
        ("B", "x_last", 36),
        ("B", "_padding40", 48),
        ("B", "__pad_", 64),
        ("B", "gru00F6u00DFe", 68),
        ("_B", "scale2", 16),
        ("Globals", "loose", 0),
    ];
    assert_eq!(has_members(&project, &members), [true; 3]);
}

#[test]
fn another_shader_makes_a_short_name_ambiguous_and_changes_no_other() {
    let sky = "struct Sun { float4 color; }; cbuffer Data { float4 tint; Sun sun; }";
    let Some(project) = project(&[("sky.hlsl", sky)]) else { return };
    project.summary("build");
    let text = project.text("build/buffers.kiln.rs");
    let mut aliases = text.lines().filter_map(|line| line.strip_prefix("pub type ")?.strip_suffix(" = Data;"));
    let by_digest = aliases.find(|name| *name != "Data_sky").unwrap();
    let lasting = [("Data_sky", "tint", 0), ("Sun_sky", "color", 0), (by_digest, "sun", 16)];
    assert_eq!(has_members(&project, &[&lasting[..], &[("Data", "tint", 0), ("Sun", "color", 0)]].concat()), [true; 3]);

    project.write(
        "fog.hlsl",
        format!("struct Sun {{ float4 size, color; }}; cbuffer Data {{ Sun sun; float4 tint; }} {MAIN}"),
    );
    project.write("cloud.hlsl", project.text("sky.hlsl"));
    project.summary("build");
    let added = [("Data_fog", "tint", 32), ("Sun_fog", "color", 16), ("Data_cloud", "tint", 0)];
    assert_eq!(has_members(&project, &[lasting, added].concat()), [true; 3]);
    let compared = [
        "KILN_ASSERT(kiln_Data_sky_SIZE < kiln_Data_fog_SIZE);",
        "bool b = kiln::Sun_sky_SIZE < kiln::Sun_fog_SIZE;",
        "",
    ];
    assert_eq!(accepted(&project, compared), [true; 3]);
    assert_eq!(accepted(&project, ["kiln_Data data;", "kiln::Data data;", "pub type Mine = Data;"]), [false; 3]);
    let constants =
        ["#if kiln_Data_SIZE > 64\n#endif", "int size = kiln::Sun_SIZE;", "pub const S: usize = Sun::SIZE;"];
    assert_eq!(accepted(&project, constants), [false; 3]);

    // A buffer that is spelled like another's longer name does not take that name over.
    project.write("fog.hlsl", format!("cbuffer Data_sky {{ float4 other, tint; }} {MAIN}"));
    project.summary("build");
    assert_eq!(has_members(&project, &[(by_digest, "tint", 0), ("Data_sky_fog", "tint", 16)]), [true; 3]);
    assert_eq!(accepted(&project, ["kiln_Data_sky a;", "kiln::Data_sky a;", "pub type Mine = Data_sky;"]), [false; 3]);
}

#[test]
fn one_hlsl_struct_is_one_host_struct_and_a_shader_adds_only_aliases() {
    let members: String = (0..40).map(|number| format!("float4 member{number}; ")).collect();
    let shared =
        format!("struct Light {{ {members} }}; struct Odd {{ float3 odd; }}; cbuffer A {{ Light sun; Odd one; }}");
    let second = format!("{shared} cbuffer B {{ Light lamps[2]; Odd two[2]; }} StructuredBuffer<Light> all;");
    let third = format!("{shared} ConstantBuffer<Light> chosen; cbuffer Odd {{ float4 before; Odd inner; }}");
    let Some(project) = project(&[("a.hlsl", &shared), ("b.hlsl", &second), ("c.hlsl", &third)]) else { return };
    project.summary("build");
    let c =
        "void fill(kiln_A *a, kiln_B *b, kiln_all *all, kiln_chosen *chosen, struct kiln_Light light, kiln_Odd_a odd) {
        a->sun = b->lamps[1] = *all = *chosen = light; a->one = odd; b->two[1].odd[2] = 1; }
        KILN_ASSERT(sizeof(kiln_Odd_padded) == 16 && kiln_Odd_c_OFFSET_inner == 16);";
    let cpp = c.replace("kiln_", "kiln::").replace("KILN_ASSERT(", "static_assert(").replace("16);", "16, \"\");");
    // A program's own `Light` does not clash with the shader's.
    let rust = "pub struct Light;
        pub fn fill(a: &mut A, b: &mut B, light: all) -> chosen { a.sun = light; b.lamps[1] = light; light }";
    assert_eq!(accepted(&project, [c, &cpp, rust]), [true; 3]);

    let files = ["h", "hpp", "rs"].map(|extension| format!("build/buffers.kiln.{extension}"));
    let before = files.clone().map(|name| project.text(&name));
    for (text, field) in before.iter().zip(["float member7[4];", "float member7[4];", "pub member7:"]) {
        assert_eq!(text.matches(field).count(), 1);
    }
    project.write("d.hlsl", project.text("a.hlsl"));
    project.summary("build");
    for (name, before) in files.iter().zip(before) {
        assert!(project.text(name).len() < before.len() + 250, "{name}");
    }
}

/// The members of one struct, and the offset of each.
fn random_members<'a>(names: &[&'a str], inner: Option<&str>, random: &mut Rng) -> (String, Vec<(&'a str, u32)>) {
    let mut text = String::new();
    let mut offsets = Vec::new();
    let mut end = 0;
    for pair in names.chunks_exact(2) {
        let [first, second] = [pair[0], pair[1]];
        let (declarations, second_at) = match (random.u8(..3), inner) {
            (0, _) => (format!("float {first}[2]; float3 {second}; "), 20),
            (1, Some(inner)) => (format!("struct {inner} {first}; float4 {second}; "), 16),
            _ => (format!("float {first}; float4 {second}; "), 16),
        };
        text += &declarations;
        offsets.extend([(first, end), (second, end + second_at)]);
        end += 32;
    }
    (text, offsets)
}

/// Returns the source, and C that asserts the offsets of the members that keep their names.
fn random_shader(number: usize, pool: &[&str], random: &mut Rng) -> (String, String) {
    let mut names = pool.to_vec();
    random.shuffle(&mut names);
    let (of_buffers, of_members) = names.split_at(pool.len() / 4);
    let mut source = String::new();
    for group in of_buffers.chunks_exact(3) {
        let [own, buffer, variable] = [group[0], group[1], group[2]];
        let members = random.choose_multiple(of_members.iter().copied().chain([own]), 4);
        source += &format!("struct {own} {{ {} }};\n", random_members(&members, None, random).0);
        source += &format!("cbuffer {buffer} {{ struct {own} in{variable}; float array{variable}[2]; }}\n");
        source += &format!("StructuredBuffer<{own}> {variable};\n");
    }
    let (members, offsets) = random_members(of_members, Some("Row"), random);
    source +=
        &format!("struct Row {{ float4 row; }}; struct All {{ {members} }}; ConstantBuffer<All> probe{number};\n");
    let mut checks = String::new();
    for (name, offset) in offsets {
        if !RESPELLED.split_whitespace().any(|respelled| respelled == name) {
            checks += &format!("KILN_ASSERT(kiln_a_probe{number}_OFFSET_{name} == {offset});\n");
        }
    }
    (source + MAIN, checks)
}

/// The files assert that each field is at its constant's offset.
#[test]
fn the_structs_compile_whatever_their_names_also_after_windows_h() {
    let (Some(mingw), Some(project)) = (program("x86_64-w64-mingw32-gcc"), project(&[])) else { return };
    project.write("windows.c", "#include <windows.h>\n");
    let defines = project.run(&mingw, "-E -dM windows.c").succeeds().stdout;
    let defines: BTreeSet<&str> = defines.lines().filter(|line| !line.starts_with("#define _")).collect();
    let macros = defines.iter().filter_map(|line| line.split([' ', '(']).nth(1));
    // HLSL's own keywords and types start with a small letter or have no `_`.
    let macros: Vec<&str> = macros.filter(|name| name.starts_with(char::is_uppercase) && name.contains('_')).collect();
    let mut random = Rng::with_seed(env_number("KILN_TEST_SEED", 1));
    let mut pool: BTreeSet<&str> = RESPELLED.split_whitespace().chain(KEPT.split_whitespace()).collect();
    pool.extend(random.choose_multiple(macros, 30));
    let pool = Vec::from_iter(pool);

    // The names of `a_b` start as those of `a` do, and `a-b` is spelled like it in C.
    let targets = ["a", "a_b", "a-b", "a_s0_key"];
    let tables = targets.map(|name| format!("[[target]]\nname = '{name}'\n")).concat();
    project.write("kiln.toml", format!("{MANIFEST}axes = {{ SIZE_ = [1], OFFSET = ['x'] }}\n{tables}"));
    let mut includes = String::new();
    let mut checks = String::new();
    for number in 0..4 {
        let (source, offsets) = random_shader(number, &pool, &mut random);
        project.write(&format!("s{number}.hlsl"), source);
        checks += &offsets;
        includes.extend(targets.map(|target| format!("#include \"build/{target}/s{number}.h\"\n")));
    }
    project.summary("build");
    let include_all = |file: &str| targets.map(|target| format!("#include \"build/{target}/{file}\"\n")).concat();
    let usual = ["assert", "complex", "errno", "limits", "math", "stdio"].map(|name| format!("#include <{name}.h>\n"));
    let restored = "#if !defined(EOF) || !defined(SIZE_MAX) || defined(scale)\n#error a macro has changed\n#endif\n";
    let c = format!("{}{includes}{}{checks}{restored}", usual.concat(), include_all("buffers.kiln.h"));
    project.write("main.c", &c);
    project.run("cc", &format!("-std=gnu2x {STRICT} main.c")).succeeds();
    project.run(&mingw, &format!("-std=c99 {STRICT} -include windows.h main.c")).succeeds();

    // MinGW's C++ compiler is not among the tools, so the host's is given the macros of `windows.h`.
    let defines = Vec::from_iter(defines).join("\n");
    project
        .write("macros.h", format!("#pragma GCC system_header\n#include <stddef.h>\n#include <stdint.h>\n{defines}\n"));
    project.write("main.cpp", format!("{c}#include \"macros.h\"\n{}", include_all("buffers.kiln.hpp")));
    project.run("c++", "-std=gnu++2b -w -fsyntax-only main.cpp").succeeds();
    let rust =
        "--edition 2024 --crate-type lib --crate-name buffers --emit metadata -Dwarnings build/a/buffers.kiln.rs";
    project.run("rustc", rust).succeeds();
}
