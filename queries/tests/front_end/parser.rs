//! HLSL as engines write it is understood, and is cut into the right declarations.

use crate::support::Project;

/// `body` goes into the entry point. `expected` counts the declarations before it.
fn understands(declarations: &str, body: &str, expected: usize) {
    let project = Project::new(&format!("{declarations}\nfloat main() : SV_Target {{ {body} }}"), "");
    let permutation = project.permutation(0);
    let analysis = project.database.analyze(permutation.slice().expect("preprocessing failed"));
    let findings: Vec<_> = analysis.findings().map(|finding| permutation.place(finding)).collect();
    assert_eq!(findings, []);
    assert_eq!(project.declarations(0).len(), expected + 1, "{:#?}", project.declarations(0));
}

cases! { understands;
    methods_and_inheritance:
        "interface I { float f(); }; class C : I { float f() { return 2; } }; class B { float f() { return 1; } }; struct D : B { float g(); };
         float D::g() { return this.f(); }", "D d; return d.g() + d.f();" => 5;
    namespaces: "namespace A { namespace B { float f() { return 1; } } } using A::B::f; using namespace A;",
        "return f() + ::A::B::f();" => 5;
    templates:
        "template<typename T = float, int N = (1 > 0)> T f() { return N; } template<> int f<int, 2>() { return 7; }
         template<int N, bool B = N < 3> struct S { static const int v = B; };", "return f<int, 2>() + S<1>::v;" => 3;
    operators:
        "struct S { float a; bool operator<(S o); float operator()(int i) { return i; } float operator[](int i) { return i; } };
         bool S::operator<(S o) { return a < o.a; }", "S s = { 1 }; return (s < s) + s(1) + s[2];" => 2;
    aliases: "typedef float A[2], B; const typedef int C; float typedef D; template<typename T> using V = vector<T, 2>;",
        "A a = { 1, 2 }; return (B)a[0] + (C)1 + (D)1 + V<float>(1, 2).x;" => 4;
    alias_with_attribute: "using U [[vk::ext_capability(39)]] = uint;", "return (U)1;" => 1;
    enums: "enum { A, B, }; enum class E : uint { X = 1 << 1 };", "return (uint)E::X + B;" => 2;
    bit_fields: "static const int W = 2; struct S { uint a : 3, b : W; uint c : (W); };", "S s = (S)0; return s.b;" => 2;
    buffers: "cbuffer C : register(b1, space2) { float a : packoffset(c1.y); }; tbuffer T { float b; }", "return a + b;" => 2;
    resources:
        "Texture2DMS<float4, 4> a; RWTexture2D<unorm float4> b; globallycoherent RWByteAddressBuffer c;
         Buffer<vector<float, 2> > d : register(ps, t3); TextureCubeArray e[] : register(t0, space1);
         SamplerComparisonState f; AppendStructuredBuffer<int> g; RasterizerOrderedBuffer<int> h;
         struct S { int v; }; ConstantBuffer<S> i; RaytracingAccelerationStructure j;",
        "a; b; e; f; g; h; j; return c.Load<float>(0) + d[0].x + i.v;" => 11;
    attributes: "[[vk::binding(0, 1)]] Buffer<float> b; [noinline] float f() { return b[0]; }",
        "[unroll(2)] for (int i = 0, j; i < 2; ++i) {} [branch] if (f()) discard; return 1;" => 2;
    statements: "", "int a = 1, b = 2; switch (a) { case 1: break; default: a >>= 1; } do { a++; } while (a < b);
        struct L { int v; } l; typedef int I; return (I)-a + min(a < b ? 1.xx.y : 2, 1.#INF);" => 0;
    prototypes_in_a_list: "float f(), g(); float g() { return 1; }", "return g();" => 2;
    parenthesized_callee: "float f() { return 1; }", "return (f)();" => 1;
    effect_annotations:
        "float a <string n = \"x\"; float3 v = {1, 2, 3};> = 1; float b <int k[2] = {1, 2}; int j = 1;>;
         float c : C <const int n = 1;>; float d <string n;>; static bool e = 1 < 2;", "return a + b + c + d + e;" => 5;
    effect_state: "Texture2D t; sampler s = sampler_state { Texture = <t>; }; SamplerState q { Filter = X; };
        technique T { pass P {} }", "s; q; return 1;" => 4;
}
