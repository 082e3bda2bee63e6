// A forward PBR ubershader: metallic-roughness materials under a sun, point lights and an environment map.

#include "options.hlsli"
#include "bindings.hlsli"
#include "varyings.hlsli"
#include "geometry.hlsli"
#include "surface.hlsli"
#include "lighting.hlsli"
#include "fog.hlsli"

[RootSignature(PBR_ROOT_SIGNATURE)]
Varyings VSMain(Vertex mesh)
{
    float4x4 toWorld = ObjectToWorld(mesh);
    float3 worldPosition = mul(toWorld, float4(mesh.position, 1.0)).xyz;

    Varyings output;
    output.clipPosition = mul(WorldToClip, float4(worldPosition, 1.0));
    output.uv = mesh.uv * UvScale + UvOffset;
#if VERTEX_COLOR
    output.color = mesh.color;
#endif
#if PASS == PASS_FORWARD
    output.worldPosition = worldPosition;
    output.normal = TransformNormal((float3x3)toWorld, mesh.normal);
#endif
#if HAS_TANGENTS
    output.tangent = TransformTangent((float3x3)toWorld, mesh.tangent);
#endif
    return output;
}

#if PASS == PASS_DEPTH

// Only the cut-out matters here, so nearly all permutations of this pass are the same shader.
[RootSignature(PBR_ROOT_SIGNATURE)]
void PSMain(Varyings input)
{
#if ALPHA_MODE == ALPHA_MASK
    clip(SampleBaseColor(input).a - AlphaCutoff);
#endif
}

#else

[RootSignature(PBR_ROOT_SIGNATURE)]
float4 PSMain(Varyings input, bool isFrontFace : SV_IsFrontFace) : SV_Target
{
    float4 baseColor = SampleBaseColor(input);
#if ALPHA_MODE == ALPHA_MASK
    clip(baseColor.a - AlphaCutoff);
#endif

#ifdef SHOW_NORMALS
    float3 color = ShadingNormal(input, isFrontFace) * 0.5 + 0.5;
#else
#if SHADING == SHADING_UNLIT
    float3 color = baseColor.rgb;
#else
    float3 color = Shade(DescribeSurface(input, baseColor.rgb, isFrontFace));
#endif
#if FOG
    color = ApplyFog(color, input.worldPosition);
#endif
    color *= Exposure;
#endif

#if ALPHA_MODE == ALPHA_BLEND
    // The blend state expects premultiplied alpha.
    return float4(color * baseColor.a, baseColor.a);
#else
    return float4(color, 1.0);
#endif
}

#endif
