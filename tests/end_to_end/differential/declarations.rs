//! The kinds of declaration that generated programs are made of.
//!
//! In a text, `$` stands for a number that makes its names unique, and `@` for a `float` expression, which may use an
//! earlier declaration. `counter` is a static that every program has and that its result depends on.

/// What a program must be for a declaration to compile in it.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    Hlsl2021,
    Dxil,
    Hlsl2021Dxil,
    DxilLibrary,
    Library,
    Spirv,
    SpirvVertex,
    Compute,
    Heaps,
    SmallTypes,
}

pub struct Declaration {
    pub needs: Needs,
    pub text: &'static str,
    /// A `float` expression that makes it live.
    pub usage: &'static str,
}

const fn kind(needs: Needs, text: &'static str, usage: &'static str) -> Declaration {
    Declaration { needs, text, usage }
}

const fn any(text: &'static str, usage: &'static str) -> Declaration {
    kind(Needs::Nothing, text, usage)
}

/// Nothing in the program can name it.
const fn unnamed(needs: Needs, text: &'static str) -> Declaration {
    kind(needs, text, "1.5")
}

pub const ALL: &[&[Declaration]] =
    &[FUNCTIONS, TYPES, STATICS, INSTANTIATIONS, RESOURCES, VULKAN, LIBRARIES, DIRECTIVES];

const FUNCTIONS: &[Declaration] = &[
    any("float f$(float x) { return x * @ - $; }", "f$(2.0)"),
    any("float f$(float x);\nfloat g$() { return f$(@); }\nfloat f$(float x) { return x / 3; }", "g$()"),
    any("float f$(int x) { return x + 1; }\nfloat f$(float x) { return x + @; }", "f$(2)"),
    any("float f$(float x, float y = 4.5) { return x > y ? @ : y; }", "f$(counter)"),
    any("void f$(inout float x) { x += @; }\nfloat g$() { float y = 1; f$(y); return y; }", "g$()"),
    any("float f$() { static float calls = 1; calls += @; return calls; }", "f$()"),
    any("inline float f$(int n) { float s = 0; [loop] for (int i = 0; i < n; i++) s += @; return s; }", "f$(5)"),
    any("float f$(uint i) { float a[3] = { 1, @, 3 }; a[i % 3] = 7; return a[0] + a[1]; }", "f$(counter)"),
    any("static float f$(float x) { double wide = x; return (float)(wide * 3); }", "f$(@)"),
    kind(Needs::Hlsl2021, "template <typename T> T f$(T x) { return x + (T)@; }", "f$(2.0f)"),
    kind(
        Needs::Hlsl2021,
        "template <typename T> float f$(T x) { return 1; }\ntemplate <> float f$<int>(int x) { return @; }",
        "f$((int)2)",
    ),
];

const TYPES: &[Declaration] = &[
    any("struct S$ { float a; float get() { return a * @; } };\nfloat f$() { S$ s = { 2 }; return s.get(); }", "f$()"),
    any("struct S$ { static float make(); };\nfloat S$::make() { return @; }", "S$::make()"),
    any("struct S$ { static const int size = $; float a[size + 1]; };", "(float)S$::size"),
    any("struct S$ { static float shared$; };\nfloat S$::shared$ = 2.5;", "S$::shared$"),
    any("struct B$ { float a; };\nstruct D$ : B$ { float b; };\nfloat f$() { D$ d = { @, 2 }; return d.a; }", "f$()"),
    any("static struct { float a; } s$ = { 3.5 };", "s$.a"),
    any("typedef float2 T$;\ntypedef T$ U$[2];", "((T$)@).y"),
    any("typedef row_major float2x3 M$;\ncbuffer C$ { M$ m$; };", "m$[1][2]"),
    any("enum E$ { first$ = 3, second$ };", "(float)second$"),
    any("enum class E$ : uint { a = 2, b };", "(float)(uint)E$::b"),
    any("namespace n$ { static const float k = 1.25; float f() { return k + @; } }", "n$::f()"),
    any("namespace n$ { namespace inner { float f$() { return @; } } }\nusing namespace n$;", "inner::f$()"),
    kind(Needs::Hlsl2021, "namespace n$ { float f$() { return @; } }\nusing n$::f$;", "f$()"),
    kind(Needs::Hlsl2021, "using A$ = vector<float, 3>;", "((A$)@).z"),
    kind(
        Needs::Hlsl2021,
        "struct S$ { float a; float operator+(float b) { return a - b; } };\nstatic S$ s$ = { 2 };",
        "(s$ + @)",
    ),
    kind(
        Needs::Hlsl2021,
        "template <int N> struct S$ { static const int v = N; };\ntemplate <> struct S$<2> { static const int v = 9; };",
        "(float)S$<2>::v",
    ),
    kind(Needs::Hlsl2021, "struct S$ { uint a : 4; uint b : 12; };\nstatic S$ s$ = { 1, 2 };", "(float)s$.b"),
    kind(Needs::SmallTypes, "static float16_t h$ = 1.5;\nint16_t f$() { return 3; }", "(float)(h$ * f$())"),
];

const STATICS: &[Declaration] = &[
    any("static float s$ = @;", "s$"),
    any("static float s$;", "s$"),
    any("static float s$ = (@), t$ = 2;", "t$"),
    any("static const float s$[3] = { 1, 2.5, $ };", "s$[(uint)counter % 3]"),
    any("static double s$ = 2.5;", "(float)s$"),
    any("static uint64_t s$ = 7;", "(float)s$"),
    any("static float2 s$ = float2((float)(int)@, sin(1.0));", "s$.x"),
    any("static float s$ = counter > 1 ? @ : 2.0;", "s$"),
    any("float f$() { return @; }\nstatic float s$ = f$();", "s$"),
    any("static float s$ = counter++;", "s$"),
    any("static float s$ = (counter += 3);", "s$"),
    any("float f$() { return ++counter; }\nstatic float s$ = f$();", "s$"),
    any("float f$() { return ++counter; }\nstatic float s$ = ((f$))();", "s$"),
    any("float f$() { counter *= 2; return 1; }\nstatic const int s$[2] = { 0, (int)f$() };", "(float)s$[1]"),
    any("float f$(inout float x) { x -= 5; return x; }\nstatic float s$ = f$(counter);", "s$"),
    any("static float s$ = modf(2.5, counter);", "s$"),
    any("struct S$ { static float bump() { return counter += 2; } };\nstatic float s$ = S$::bump();", "s$"),
    any("namespace n$ { static float s = --counter; }", "n$::s"),
    any("namespace n$ { float half3(float x) { return counter += x; } static float s = half3(2); }", "n$::s"),
    kind(
        Needs::Hlsl2021,
        "static struct { float a; float operator/(float b) { return counter += b; } } o$ = { 1 }, s$ = { o$ / 2.0 };",
        "s$.a",
    ),
    any("RWByteAddressBuffer b$;\nfloat f$() { b$.Store(0, 1); return 1; }\nstatic float s$ = f$();", "s$"),
    kind(
        Needs::Hlsl2021,
        "struct S$ { float a; float operator*(float b) { return counter += b; } };\n\
         static S$ o$ = { 1 };\nstatic float s$ = o$ * 2.0;",
        "s$",
    ),
    kind(Needs::Compute, "groupshared float g$[8];\nfloat f$() { g$[(uint)counter] = @; return g$[1]; }", "f$()"),
    kind(Needs::Compute, "groupshared uint g$;", "(float)g$"),
];

/// An instantiation can put code into a library, or give a static an initializer that runs.
const INSTANTIATIONS: &[Declaration] = &[
    unnamed(Needs::Hlsl2021, "template <class T> struct S$ { T get() { return @; } };\ntemplate struct S$<float>;"),
    unnamed(
        Needs::Hlsl2021,
        "template <class T> struct S$ { T get() { return @; } };\ntemplate float S$<float>::get();",
    ),
    unnamed(Needs::Hlsl2021, "template <class T> T f$(T x) { return x + @; }\ntemplate float f$<float>(float x);"),
    unnamed(
        Needs::Hlsl2021,
        "namespace n$ { template <class T> struct S { struct I { T get() { return @; } }; }; }\n\
         namespace n$ { template struct S<float>::I; }",
    ),
    unnamed(
        Needs::Hlsl2021,
        "template <class T, int N> struct S$ {};\ntemplate <class T> struct S$<T, 1> { static T get(); };\n\
         template <class T> T S$<T, 1>::get() { return @; }\ntypedef float T$;\ntemplate struct S$<T$, 1>;",
    ),
    kind(
        Needs::Hlsl2021Dxil,
        "float step$() { return counter += 3; }\ntemplate <class T> static T v$ = step$();\n\
         float f$() { return v$<float>; }",
        "f$()",
    ),
    kind(
        Needs::Hlsl2021Dxil,
        "float step$() { return ++counter; }\ntemplate <class T> struct S$ { static T v; };\n\
         template <class T> static T S$<T>::v = step$();\n\
         template <class T> T g$(T x) { return S$<T>::v; }\nfloat f$() { return g$(1.0f); }",
        "f$()",
    ),
];

const RESOURCES: &[Declaration] = &[
    any("float u$;", "u$"),
    any("uniform float3 u$;\nconst float2x2 v$;", "v$[0][1]"),
    any("cbuffer C$ { float a$; float4 b$; };", "b$.y"),
    any("cbuffer C$ : register(b$, space1) { float a$ : packoffset(c1.y); };", "a$"),
    any("tbuffer C$ { float4 a$; };", "a$.x"),
    any("struct S$ { float2 a; };\nConstantBuffer<S$> c$;", "c$.a.y"),
    any("Texture2D<float> t$;", "t$.Load(int3(1, 2, 0))"),
    any("Texture2D<float> t$ : register(t$);", "t$[uint2(0, 1)]"),
    any("Texture2D<float> t$[3];\nSamplerState p$;", "t$[1].SampleLevel(p$, @, 0)"),
    any("SamplerComparisonState p$ : register(s$);", "0.5"),
    any("Buffer<float> b$;\nstatic Buffer<float> alias$ = b$;", "alias$[1]"),
    any("RWTexture2D<float> w$ : register(u$, space2);", "w$[uint2(1, 1)]"),
    any("struct S$ { float a; int b; };\nStructuredBuffer<S$> b$;", "b$[2].a"),
    any("RWStructuredBuffer<float> b$;", "(float)b$.IncrementCounter()"),
    any("RWStructuredBuffer<float> b$;\nstatic uint s$ = b$.IncrementCounter();", "(float)s$"),
    any("ByteAddressBuffer b$;", "asfloat(b$.Load(4))"),
    any("struct S$ { Texture2D<float> t; SamplerState p; };\nS$ m$;", "m$.t.SampleLevel(m$.p, 0.5, 0)"),
    any("namespace n$ { Texture1D<float> t; }", "n$::t[1]"),
    kind(Needs::Heaps, "static Texture2D<float> h$ = ResourceDescriptorHeap[$];", "h$[uint2(0, 0)]"),
    kind(Needs::Heaps, "float f$() { Buffer<float> b = ResourceDescriptorHeap[$]; return b[0]; }", "f$()"),
    kind(Needs::Dxil, "cbuffer C$ { Texture2D<float> t$; float a$; };", "t$[uint2(0, 0)]"),
    kind(Needs::Dxil, "cbuffer C$ { Buffer<float> t$ : register(t9$); };", "t$[0]"),
];

const VULKAN: &[Declaration] = &[
    kind(Needs::Spirv, "[[vk::binding($, 3)]] Texture2D<float> t$;", "t$[uint2(0, 0)]"),
    kind(Needs::Spirv, "[[vk::constant_id($)]] const float k$ = 1.5;", "k$"),
    kind(Needs::Spirv, "[[vk::binding($, 4), vk::counter_binding(1$)]] RWStructuredBuffer<float> b$;", "b$[0]"),
    kind(Needs::Spirv, "[[vk::image_format(\"r32f\")]] RWBuffer<float> b$;", "b$[0]"),
    kind(Needs::Spirv, "[[vk::ext_capability(11)]] float f$() { return @; }", "f$()"),
    kind(Needs::Spirv, "[[vk::ext_instruction(4, \"GLSL.std.450\")]] float f$(float x);", "f$(@)"),
    unnamed(Needs::Spirv, "struct S$ { float a; };\n[[vk::push_constant]] S$ only_once;"),
    unnamed(Needs::SpirvVertex, "[[vk::ext_builtin_output(1)]] static float only_once = 4.0;"),
    kind(Needs::SpirvVertex, "[[vk::ext_builtin_input(43)]] static const int only_once;", "(float)only_once"),
];

const LIBRARIES: &[Declaration] = &[
    kind(Needs::DxilLibrary, "export float e$(float x) { return x + @; }", "e$(1)"),
    kind(Needs::DxilLibrary, "namespace n$ { export float e(float x) { return x * @; } }", "n$::e(1)"),
    kind(Needs::DxilLibrary, "float imported$(float x);", "imported$(@)"),
    unnamed(Needs::Library, "[shader(\"compute\")] [numthreads(2, 1, 1)] void c$() { sink[$] = @; }"),
    unnamed(Needs::Library, "struct P$ { float a; };\n[shader(\"miss\")] void m$(inout P$ p) { p.a = @; }"),
    unnamed(Needs::Nothing, "[numthreads(4, 1, 1)] void c$() { sink[$] = @; }"),
    unnamed(Needs::Nothing, "[earlydepthstencil] float4 p$() : SV_Target { return @; }"),
    unnamed(Needs::Dxil, "[shader(\"vertex\")] float4 v$() : SV_Position { return @; }"),
    unnamed(
        Needs::Dxil,
        "struct V$ { float4 p : SV_Position; };\n\
         [maxvertexcount(1)] void g$(point V$ v[1], inout PointStream<V$> s) { s.Append(v[0]); }",
    ),
    unnamed(
        Needs::Dxil,
        "struct K$ { float e[2] : SV_TessFactor; };\nK$ k$() { return (K$)@; }\n\
         [shader(\"hull\")] [domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")]\n\
         [outputcontrolpoints(2)] [patchconstantfunc(\"k$\")] float4 h$() : POINT { return 1; }",
    ),
    unnamed(Needs::DxilLibrary, "GlobalRootSignature r$ = { \"UAV(u$)\" };"),
    unnamed(Needs::DxilLibrary, "static LocalRootSignature r$ = { \"SRV(t$)\" };"),
    unnamed(Needs::DxilLibrary, "static const TriangleHitGroup h$ = { \"\", \"hit$\" };"),
    unnamed(Needs::DxilLibrary, "const RaytracingShaderConfig c$ = { 16, 8 };"),
    unnamed(
        Needs::DxilLibrary,
        "RaytracingPipelineConfig c$ = { 2 };\nstatic SubobjectToExportsAssociation a$ = { \"c$\", \"x;y\" };",
    ),
];

const DIRECTIVES: &[Declaration] = &[
    any("#pragma pack_matrix(row_major)\ncbuffer C$ { float2x3 m$; };", "m$[1][0]"),
    unnamed(Needs::Nothing, "#pragma pack_matrix(column_major)"),
    any(
        "#pragma dxc diagnostic push\n#pragma dxc diagnostic ignored \"-Wconversion\"\n\
         float f$() { float2 v = float3(1, 2, @); return v.y; }\n#pragma dxc diagnostic pop",
        "f$()",
    ),
    any("#define SAME$(a) (a == 0)\nfloat f$(float x) { if (SAME$(x)) return 2; return @; }", "f$(counter)"),
    any("#if MODE == 1\nfloat f$() { return @; }\n#else\nfloat f$() { return 8; }\n#endif", "f$()"),
    any("static const float k$ = LEVEL;", "k$"),
    any("#if __has_attribute(noinline)\n#define V$ LEVEL\n#else\n#define V$ 7\n#endif", "(float)V$"),
    any("#define JOIN$(a, b) a##b\nfloat JOIN$(pasted, $)() { return @; }", "pasted$()"),
];
