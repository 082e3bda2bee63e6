// It has one of everything that the C library's reflection describes.
struct Light {
    float3 direction;
    uint kind : 3;
    uint shadows : 2;
};

[[vk::binding(2, 1)]] cbuffer Frame : register(b1, space2) {
    row_major float3x4 bones[2];
    Light light;
};
[[vk::binding(5)]] Texture2D<float4> maps[] : register(t3);
[[vk::binding(4)]] SamplerComparisonState compare : register(s0);
#ifdef __spirv__
struct Pushed { [[vk::offset(16)]] float scale; };
[[vk::push_constant]] Pushed pushed;
[[vk::constant_id(7)]] const float BIAS = 0.5;
#define EXTRA pushed.scale + BIAS
#else
#define EXTRA 0
#endif

[earlydepthstencil]
[RootSignature("CBV(b1, space = 2), DescriptorTable(SRV(t3, numDescriptors = unbounded)), StaticSampler(s0)")]
float4 main(float4 position : SV_Position, nointerpolation float2 uv : TEXCOORD3) : SV_Target {
    return maps[light.kind].SampleCmpLevelZero(compare, uv, position.z) + bones[1][0] + EXTRA;
}
