// Every resource of both stages, and the one root signature that covers them.
//
// No two resources share a register number, even across b, t and s: Vulkan has one range of bindings for all three.
// The buffers' members are ordered so that Direct3D and Vulkan lay them out alike.

#ifndef PBR_BINDINGS_HLSLI
#define PBR_BINDINGS_HLSLI

#define PBR_ROOT_SIGNATURE \
    "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT)," \
    "CBV(b0)," \
    "CBV(b1, visibility = SHADER_VISIBILITY_VERTEX)," \
    "CBV(b2)," \
    "SRV(t3, visibility = SHADER_VISIBILITY_VERTEX)," \
    "SRV(t4, visibility = SHADER_VISIBILITY_VERTEX)," \
    "DescriptorTable(SRV(t5, numDescriptors = 4), visibility = SHADER_VISIBILITY_PIXEL)," \
    "DescriptorTable(SRV(t9, numDescriptors = 5), visibility = SHADER_VISIBILITY_PIXEL)," \
    "StaticSampler(s14, filter = FILTER_ANISOTROPIC, maxAnisotropy = 8)," \
    "StaticSampler(s15, filter = FILTER_MIN_MAG_MIP_LINEAR," \
    "    addressU = TEXTURE_ADDRESS_CLAMP, addressV = TEXTURE_ADDRESS_CLAMP)," \
    "StaticSampler(s16, filter = FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT," \
    "    addressU = TEXTURE_ADDRESS_BORDER, addressV = TEXTURE_ADDRESS_BORDER," \
    "    comparisonFunc = COMPARISON_LESS_EQUAL, borderColor = STATIC_BORDER_COLOR_OPAQUE_WHITE)"

cbuffer Frame : register(b0)
{
    float4x4 WorldToClip;
    float4x4 WorldToShadow;
    float3 CameraPosition;
    float Exposure;
    float3 DirectionToSun;
    float ShadowTexelSize;
    float3 SunColor;
    float ShadowNormalOffset;
    float3 AmbientColor;
    float EnvironmentLastMip;
    float3 FogColor;
    float FogDensity;
    float FogFalloff;
    uint PointLightCount;
};

cbuffer Draw : register(b1)
{
    float4x4 DrawToWorld;
    uint FirstInstance;
    uint FirstBone;
};

cbuffer Material : register(b2)
{
    float4 BaseColorFactor;
    float3 EmissiveFactor;
    float AlphaCutoff;
    float3 SheenColor;
    float NormalStrength;
    float2 UvScale;
    float2 UvOffset;
    float MetallicFactor;
    float RoughnessFactor;
    float ClearCoatFactor;
    float ClearCoatRoughness;
};

struct Transform
{
    float4x4 toParent;
};

struct PointLight
{
    float3 position;
    float range;
    float3 color;
    float intensity;
};

StructuredBuffer<Transform> Instances : register(t3);
StructuredBuffer<Transform> Bones : register(t4);

// The material's table.
Texture2D<float4> BaseColorMap : register(t5);
Texture2D<float4> OcclusionRoughnessMetallicMap : register(t6);
Texture2D<float2> NormalMap : register(t7);
Texture2D<float4> EmissiveMap : register(t8);

// The scene's table.
StructuredBuffer<PointLight> PointLights : register(t9);
Texture2D<float> ShadowMap : register(t10);
TextureCube<float4> IrradianceMap : register(t11);
TextureCube<float4> EnvironmentMap : register(t12);
// By view angle and roughness: the scale and bias of the specular color, then the albedo of cloth's sheen.
Texture2D<float4> BrdfTable : register(t13);

SamplerState MaterialSampler : register(s14);
SamplerState ClampSampler : register(s15);
SamplerComparisonState ShadowSampler : register(s16);

#endif
