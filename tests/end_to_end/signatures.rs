//! Signatures, metadata and container parts.

use serde_json::{Value, json};

use crate::support::{Scratch, manifest, reflect};

/// Such as `A[0,2] 2x1 at 0,0`.
fn elements(signature: &Value) -> Vec<String> {
    let describe = |e: &Value| {
        format!(
            "{}{} {}x{} at {},{}",
            e["semantic"].as_str().unwrap(),
            e["indices"],
            e["rows"],
            e["cols"],
            e["start_row"],
            e["start_col"]
        )
    };
    signature.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn semantics_are_inherited_through_arrays_and_matrices_follow_their_order() {
    let source = "struct Base { float x; }; struct S : Base { float y; };
        #pragma pack_matrix(row_major)
        typedef float2x3 Rows;
        #pragma pack_matrix(column_major)
        void main(S s[2] : A, Rows r[1] : B1, float2x3 c : C, RayDesc ray : R) {}";
    let inputs = elements(&reflect(source, "-T vs_6_0").succeeds().json()["inputs"]);
    assert_eq!(
        inputs[..5],
        ["A[0,2] 2x1 at 0,0", "A[1,3] 2x1 at 2,0", "B[1,2] 2x3 at 4,0", "C[0,1,2] 3x2 at 6,0", "R[0] 1x3 at 9,0"]
    );
}

#[test]
fn an_overflow_points_at_the_field_and_says_when_optimized_packing_would_fit() {
    let source = "void main(float a : A, float b : B, float4 many[30] : M, float3 c : C,\n float3 d : D) {}";
    reflect(source, "-T ps_6_0").exits(1).says("error[signature-overflow]").says("a.hlsl:2:13").says("-pack-optimized");
    reflect(source, "-T ps_6_0 -pack-optimized").succeeds();
}

#[test]
fn attribute_arguments_are_constant_expressions() {
    let source = "enum class E : uint { A = 2, B = A * 2, C }; struct S { float2 a; double b; }; static const uint2 K = uint2(3, 1);
        namespace n { static const int W = 1 << 4; }
        [numthreads((uint)E::C, sizeof(S), max(K.x, K.y))] [WaveSize(n::W, 64, 32)] void main() {}";
    let report = reflect(source, "-T cs_6_8").succeeds().json();
    assert_eq!((&report["numthreads"], &report["dxil_version"]), (&json!([5, 16, 3]), &json!("1.8")));
    assert_eq!(report["wave_size"], json!({ "min": 16, "max": 64, "preferred": 32 }));
    reflect(source, "-T cs_6_6").exits(1).says("needs shader model 6.8");
}

#[test]
fn attributes_are_held_to_their_limits() {
    for (attributes, flags, message) in [
        ("", "-T cs_6_0", "needs a `numthreads`"),
        ("[numthreads(64, 64, 1)]", "-T cs_6_0", "too many threads in a group: 4096"),
        ("[numthreads(1, 1, 65)]", "-T cs_6_0", "65 threads in z"),
        ("[numthreads(129, 1, 1)] [outputtopology(\"line\")]", "-T ms_6_5", "129 threads in x"),
        ("[numthreads(1, 1, 1)] [WaveSize(24)]", "-T cs_6_6", "not a wave size"),
        ("[numthreads(1, 1, 1)] [WaveSize(32, 16)]", "-T cs_6_8", "not below the largest"),
        ("[numthreads(1, 1, 1)]", "-T cs_6_6 -validator-version 1.5", "needs validator 1.6"),
        ("[maxvertexcount(3)] [instance(33)]", "-T gs_6_0", "`instance` cannot be 33"),
    ] {
        reflect(&format!("{attributes} void main() {{}}"), flags).exits(1).says(message);
    }
}

#[test]
fn a_library_reports_each_entry() {
    let source = r#"[shader("raygeneration")] void rays() {}  void helper() {}
        [shader("node")] [NodeLaunch("broadcasting")] [NodeDispatchGrid(2, 1, 1)] [NumThreads(8, 1, 1)] void work() {}"#;
    let report = reflect(source, "-T lib_6_8").succeeds().json();
    let entries: Vec<_> = report["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|e| json!([e["entry"], e["stage"], e["numthreads"], e["node"]["dispatch_grid"]]))
        .collect();
    assert_eq!(entries, [json!(["rays", "raygeneration", null, null]), json!(["work", "node", [8, 1, 1], [2, 1, 1]])]);
}

#[test]
fn text_draws_the_grid() {
    let text = reflect(
        "float main(float2 uv : UV, float fog : FOG, uint id : ID) : SV_Depth { return 0; }",
        "--format text -T ps_6_0",
    )
    .succeeds()
    .stdout;
    let grid = "
       x       y       z       w
   0 | UV0           | FOG0  | .     | float32 linear
   1 | ID0   | .     | .     | .     | uint32 constant
";
    assert!(text.contains(grid) && text.contains("not packed: SV_Depth0"), "{text}");
}

const HULL: &str = r#"
struct Point { float4 p : SV_Position; min16float2 a[2] : A; bool b : B; };
struct Patch { float edges[2] : SV_TessFactor; float3 extra : A3; };
Patch constants() { return (Patch)0; }
[domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(2)] [patchconstantfunc("constants")]
Point main(InputPatch<Point, 2> points, uint i : SV_OutputControlPointID) { return points[i]; }"#;

/// A part's records without their usage byte and in a fixed order, and then its names.
fn comparable(part: &[u8]) -> (Vec<Vec<u8>>, &[u8]) {
    let end = 8 + 32 * usize::from(part[0]);
    let mut records: Vec<_> = part[8..end].chunks(32).map(|record| [&record[..25], &record[26..]].concat()).collect();
    records.sort();
    (records, &part[end..])
}

pub fn container_part<'a>(container: &'a [u8], name: &str) -> &'a [u8] {
    let word = |offset: usize| u32::from_le_bytes(container[offset..offset + 4].try_into().unwrap()) as usize;
    let start = (0..word(28))
        .map(|index| word(32 + index * 4))
        .find(|&start| container[start..].starts_with(name.as_bytes()))
        .unwrap();
    &container[start + 8..start + 8 + word(start + 4)]
}

#[test]
fn emitted_signatures_equal_dxcs() {
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", HULL)]) else { return };
    for flags in [
        "-T hs_6_2",
        "-T hs_6_2 -enable-16bit-types -pack-optimized",
        "-T hs_6_0 -validator-version 1.6",
        "-T hs_6_0 -validator-version 1.4",
    ] {
        let container = project.reference(&format!("a.hlsl {flags}"));
        project.kiln(&format!("reflect a.hlsl {flags} --emit ISG1=ISG1 --emit OSG1=OSG1 --emit=PSG1=PSG1")).succeeds();
        for name in ["ISG1", "OSG1", "PSG1"] {
            assert_eq!(comparable(&project.read(name)), comparable(container_part(&container, name)), "{name} {flags}");
        }
    }
}

#[test]
fn emitted_sources_come_back_from_a_container() {
    let project = Scratch::new(&[("z.hlsl", "#include \"a.h\"\nvoid main() {}\n"), ("a.h", "// é\n")]);
    for compression in ["none", "zlib"] {
        project
            .kiln(&format!("reflect z.hlsl -T ps_6_0 -D A=2 --emit SRCI=part --compress-srci {compression}"))
            .succeeds();
        let part = project.read("part");
        let header =
            [1, 44 + part.len() as u32, 1, 36, u32::from_le_bytes(*b"SRCI"), part.len() as u32].map(u32::to_le_bytes);
        project.write("container", [b"DXBC".as_slice(), &[0; 16], header.as_flattened(), &part].concat());
        let report = project.kiln("inspect container --json").succeeds().json();
        assert_eq!(
            report["sources"],
            json!([{ "name": "z.hlsl", "text": project.text("z.hlsl") }, { "name": "a.h", "text": "// é\n" }])
        );
        assert!(report["arguments"].as_array().unwrap().contains(&json!({ "name": "D", "value": "A=2" })));
    }
    project.kiln("inspect a.h").exits(2).says("not a DXIL or DXBC container");
}

#[test]
fn inspect_reads_archives_debug_modules_and_pdbs() {
    let source = "Texture2D t[4] : register(t3, space2); // marker\nfloat4 main(uint2 p : PIXEL) : SV_Target { return t[1][p]; }\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", source)]) else {
        return;
    };
    project.summary("build");
    let binary = &project.kiln("inspect build/a.kiln --json").succeeds().json()["binaries"][0];
    assert_eq!(
        binary["resources"],
        json!([{ "name": null, "class": "srv", "space": 2, "register": 3, "count": 4, "has_counter": false }])
    );
    project.reference("a.hlsl -T ps_6_0 -Zi -Qembed_debug -Fd a.pdb");
    for file in ["reference.bin", "a.pdb"] {
        let text = project.kiln(&format!("inspect {file}")).succeeds().stdout;
        assert!(text.contains(source), "{file}: {text}");
    }
    assert!(project.kiln("inspect reference.bin").stdout.contains("| PIXEL0"));
}
