//! One permutation from a session, and the rest of the Rust API that goes with it.

use kiln_engine::reflection::{BufferKind, ResourceClass, Stage};
use kiln_engine::{
    Error, Manifest, ManifestShader, ManifestTarget, NameKind, Reflection, RequestError, Session, Which,
};
use serde_json::{Value, json};

use super::{bytecode, open, settings, switches};
use crate::support::{Scratch, workspace};

#[test]
fn a_request_costs_one_permutation_and_gives_what_dxc_gives() {
    let Some(project) = switches(38, "") else { return };
    let (loaded, mut session) = open(&project, settings(&project));
    let names: Vec<String> = (0..38).map(|it| format!("F{it}")).collect();
    let defines: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "1")).collect();
    let first = session.compile(&loaded, &Which::new("a", &defines)).unwrap();
    assert_eq!((first.summary.executed["preprocess"], first.summary.compiled), (1, 1));
    assert!(bytecode(&first) == project.reference(&format!("a.hlsl -T ps_6_0 -D {}", names.join(" -D "))));
    assert_eq!(session.compile(&loaded, &Which::new("a", &defines)).unwrap().summary.compiled, 0);
    assert!(!project.root.join("build").exists());
}

#[test]
fn macros_are_ignored_unless_the_permutation_reads_them() {
    let source = "#define JOIN(a, b) a##b\nfloat4 main() : SV_Target {\n#if A\nreturn B + LEVEL + JOIN(PAS, TED);\n#endif\nreturn 0; }";
    let rest = "axes = { A = [0, 1], B = [1, 2] }\ndefines = { LEVEL = 3, PASTED = 0 }\nwhere = '!(A && B == 2)'";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", rest) else { return };
    let (loaded, mut session) = open(&project, settings(&project));
    let mut ask = |defines: &[(&str, &str)]| match session.compile(&loaded, &Which::new("a", defines)) {
        Ok(compiled) => Ok(bytecode(&compiled)),
        Err(Error::Request(error)) => Err(error),
        Err(other) => panic!("{other}"),
    };
    let plain = ask(&[("A", "0"), ("B", "1")]);
    assert!(ask(&[("A", "0")]) == plain);
    assert!(ask(&[("A", "1"), ("B", "9"), ("LEVEL", "4"), ("OTHER(x)", "x"), ("A", "0")]) == plain);
    assert!(ask(&[("A", "1"), ("B", "1"), ("LEVEL", "3"), ("OTHER", "1"), ("GONE", "undefined")]).is_ok());

    let shader = String::from("a");
    let needs_value =
        RequestError::NeedsValue { shader: shader.clone(), axis: "B".into(), values: vec!["1".into(), "2".into()] };
    assert_eq!(ask(&[("A", "1"), ("B", "9")]), Err(needs_value));
    for (name, value) in [("LEVEL", "4"), ("LEVEL", "undefined"), ("PASTED", "1"), ("float4", "half4")] {
        let not_an_axis = RequestError::NotAnAxis { shader: shader.clone(), name: name.into() };
        assert_eq!(ask(&[("A", "1"), ("B", "1"), (name, value)]), Err(not_an_axis));
    }
    assert_eq!(ask(&[("A", "1"), ("B", "2")]), Err(RequestError::Excluded { shader }));
    assert!(matches!(ask(&[("A", "0"), ("1 2", "")]), Err(RequestError::BadDefine { .. })));
    let unknown = session.compile(&loaded, &Which::new("b", &[]));
    assert!(matches!(unknown, Err(Error::Request(RequestError::Unknown { kind: NameKind::Shader, .. }))));
}

#[test]
fn a_cancelled_run_ends_and_the_next_goes_on() {
    let Some(project) = switches(4, "") else { return };
    let (loaded, mut session) = open(&project, settings(&project));
    let canceller = session.canceller();
    session.on_progress(move |_| canceller.cancel());
    assert!(matches!(session.build(&loaded), Err(Error::Cancelled)));
    assert!(project.tree("build").is_empty());
    session.on_progress(|_| ());
    assert_eq!(session.build(&loaded).unwrap().compiled, 16);
}

#[test]
fn a_project_is_built_in_code_and_lists_its_shaders() {
    let source =
        "cbuffer Frame { float4 tint; float4 lights[COUNT]; };\nfloat4 main() : SV_Target { return lights[0]; }";
    let Some(project) = Scratch::with_dxc(&[("it's lit.hlsl", source)]) else { return };
    let mut manifest = Manifest::default();
    manifest.targets = vec![ManifestTarget::new("dx", &[]), ManifestTarget::new("vk", &["-spirv"])];
    let mut shader = ManifestShader::new("it's lit.hlsl", "ps_6_0").with_axis("COUNT", [1, 4]);
    shader.name = Some("lit".into());
    manifest.shaders.push(shader);
    let loaded = manifest.load(&project.root).unwrap();
    let listed: Vec<_> =
        loaded.shaders().map(|it| (it.name, it.target.unwrap(), it.permutations, it.axes.len())).collect();
    assert_eq!(listed, [("lit".into(), "dx".into(), 2, 1), ("lit".into(), "vk".into(), 2, 1)]);

    let mut session = Session::open(&loaded, settings(&project)).unwrap();
    let mut which = Which::new("lit", &[("COUNT", "4")]);
    which.target = Some("dx");
    let binary = session.compile(&loaded, &which).unwrap().binary.unwrap();
    let reflection = binary.reflection().unwrap();
    assert_eq!(reflection.entry_point.stage, Some(Stage::Pixel));
    assert_eq!((reflection.resources[0].class, reflection.resources[0].register), (ResourceClass::Cbv, Some(0)));
    let buffer = &reflection.buffers.as_ref().unwrap()[0];
    assert_eq!((buffer.kind, buffer.size, buffer.members[1].offset), (BufferKind::Constant, 80, 16));
    assert_eq!(session.build(&loaded).unwrap().compiled, 3);

    manifest.shaders[0].profile = "pixel".into();
    assert!(matches!(manifest.load(&project.root), Err(Error::Configuration(_))));
}

/// The paths of the values in `json` that `typed` lacks or has otherwise.
fn lost(json: &Value, typed: &Value, path: &str) -> Vec<String> {
    match json {
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, it)| lost(it, &typed[name], &format!("{path}.{name}"))).collect()
        }
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, it)| lost(it, &typed[at], path)).collect(),
        _ => Vec::from_iter((json != typed).then(|| path.into())),
    }
}

#[test]
fn typed_reflection_has_every_field_of_the_json() {
    let source = "struct V { float4 p : SV_Position; }; struct P { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; };\n\
        struct Bits { uint low : 3; row_major float2x3 m[2]; }; StructuredBuffer<Bits> bits; RWTexture2D<float> image;\n\
        [[vk::constant_id(1)]] const int SPECIAL = 2; [[vk::push_constant]] V pushed;\n\
        P patch() { return (P)0; }\n\
        [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]\n\
        [patchconstantfunc(\"patch\")] V hs(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { return v[i]; }\n\
        [maxvertexcount(1)] void gs(point V v[1], inout PointStream<V> o) { o.Append(v[0]); }\n\
        [numthreads(1, 1, 1)] [outputtopology(\"line\")] void ms(out vertices V v[2], out indices uint2 i[1]) { SetMeshOutputCounts(1, 0); v[0].p = 1; }\n\
        [numthreads(2, 1, 1)] void cs() { image[uint2(0, 0)] = bits[0].low + SPECIAL + pushed.p.x; }";
    let library = "[shader(\"node\")] [NodeLaunch(\"broadcasting\")] [NodeDispatchGrid(1, 1, 1)] [numthreads(1, 1, 1)] [WaveSize(32)] void node() {}\n\
                   [shader(\"raygeneration\")] void ray() {}";
    let stage = |name: &str| {
        format!("[[shader]]\nname = '{name}'\nfile = 'all.hlsl'\nentry = '{name}'\nprofile = '{name}_6_6'\n")
    };
    let targets = "[[shader]]\nname = 'lib'\nfile = 'lib.hlsl'\nprofile = 'lib_6_8'\ntargets = ['dx']\n\
                   [[target]]\nname = 'dx'\n[[target]]\nname = 'vk'\nargs = ['-spirv', '-fspv-target-env=vulkan1.3']\n";
    let manifest = format!("args = ['-HV', '2021']\n{}{targets}", ["hs", "gs", "ms", "cs"].map(stage).concat());
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest), ("all.hlsl", source), ("lib.hlsl", library)])
    else {
        return;
    };
    project.summary("build");
    let mut files = project.tree("build");
    files.insert(
        "released.json".into(),
        std::fs::read(workspace().join("tests/fixtures/outputs-1/outputs/fog.json")).unwrap(),
    );
    files.retain(|name, _| name.ends_with(".json"));
    assert_eq!(files.len(), 10);
    for (name, bytes) in files {
        let typed = Reflection::of_archive(str::from_utf8(&bytes).unwrap()).unwrap();
        let json: Value = serde_json::from_slice(&bytes).unwrap();
        assert_eq!(lost(&json["binaries"], &json!(typed), ""), [""; 0], "in {name}");
    }
}
