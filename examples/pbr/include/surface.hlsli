// From the material's textures to a description of one point of the surface.

#ifndef PBR_SURFACE_HLSLI
#define PBR_SURFACE_HLSLI

#include "bindings.hlsli"
#include "options.hlsli"
#include "varyings.hlsli"

// What most non-metals reflect when seen head on.
static const float DielectricReflectance = 0.04;
// Below this, a highlight is smaller than a pixel and sparkles.
static const float MinRoughness = 0.045;

struct Surface
{
    float3 position;
    float3 normal;
    float3 meshNormal; // without the normal map
    float3 toCamera;
    float3 diffuseColor;
    float3 specularColor;
    float3 emission;
    float roughness; // as authored; the BRDFs take its square
    float occlusion;
};

float4 SampleBaseColor(Varyings input)
{
    float4 color = BaseColorMap.Sample(MaterialSampler, input.uv) * BaseColorFactor;
#if VERTEX_COLOR
    color *= input.color;
#endif
    return color;
}

#if PASS == PASS_FORWARD

float3 ShadingNormal(Varyings input, bool isFrontFace)
{
    float3 normal = normalize(input.normal);
#if HAS_TANGENTS
    // The map has two channels, which compress better than three.
    float2 slope = NormalMap.Sample(MaterialSampler, input.uv) * 2.0 - 1.0;
    float height = sqrt(saturate(1.0 - dot(slope, slope)));
    float3 tangent = normalize(input.tangent.xyz - normal * dot(normal, input.tangent.xyz));
    float3 bitangent = cross(normal, tangent) * input.tangent.w;
    normal = normalize((tangent * slope.x + bitangent * slope.y) * NormalStrength + normal * height);
#endif
    return isFrontFace ? normal : -normal;
}

Surface DescribeSurface(Varyings input, float3 baseColor, bool isFrontFace)
{
    float3 channels = OcclusionRoughnessMetallicMap.Sample(MaterialSampler, input.uv).rgb;

    Surface surface;
    surface.position = input.worldPosition;
    surface.normal = ShadingNormal(input, isFrontFace);
    surface.meshNormal = normalize(isFrontFace ? input.normal : -input.normal);
    surface.toCamera = normalize(CameraPosition - input.worldPosition);
    surface.emission = EmissiveMap.Sample(MaterialSampler, input.uv).rgb * EmissiveFactor;
    surface.occlusion = channels.r;
    surface.roughness = clamp(channels.g * RoughnessFactor, MinRoughness, 1.0);
#if SHADING == SHADING_CLOTH
    surface.diffuseColor = baseColor;
    surface.specularColor = SheenColor;
#else
    float metallic = channels.b * MetallicFactor;
    surface.diffuseColor = baseColor * (1.0 - metallic);
    surface.specularColor = lerp((float3)DielectricReflectance, baseColor, metallic);
#endif
    return surface;
}

#endif

#endif
