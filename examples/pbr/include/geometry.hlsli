// The mesh's vertices, and their way into the world.

#ifndef PBR_GEOMETRY_HLSLI
#define PBR_GEOMETRY_HLSLI

#include "bindings.hlsli"
#include "options.hlsli"

struct Vertex
{
    float3 position : POSITION0;
    float2 uv : TEXCOORD0;
#if VERTEX_COLOR
    float4 color : COLOR0;
#endif
#if PASS == PASS_FORWARD
    float3 normal : NORMAL0;
#endif
#if HAS_TANGENTS
    float4 tangent : TANGENT0;
#endif
#if SKINNED
    uint4 bones : BLENDINDICES0; // heaviest first
    float4 weights : BLENDWEIGHT0;
#endif
#if INSTANCED
    uint instance : SV_InstanceID;
#endif
};

float4x4 BlendBones(uint4 bones, float4 weights)
{
    float4x4 blended = (float4x4)0;
    float total = 0.0;
    [unroll]
    for (int i = 0; i < BONES_PER_VERTEX; ++i)
    {
        blended += Bones[FirstBone + bones[i]].toParent * weights[i];
        total += weights[i];
    }
    // Without the lightest bones, the weights no longer add up to one.
    return blended * (1.0 / total);
}

float4x4 ObjectToWorld(Vertex mesh)
{
    float4x4 toWorld = DrawToWorld;
#if INSTANCED
    toWorld = mul(toWorld, Instances[FirstInstance + mesh.instance].toParent);
#endif
#if SKINNED
    toWorld = mul(toWorld, BlendBones(mesh.bones, mesh.weights));
#endif
    return toWorld;
}

// A transform that mirrors the mesh gives -1.
float Handedness(float3x3 m)
{
    return determinant(m) < 0.0 ? -1.0 : 1.0;
}

// The cofactors keep a normal perpendicular under uneven scale, and cost less than an inverse.
float3 TransformNormal(float3x3 m, float3 normal)
{
    float3x3 cofactors = float3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return normalize(mul(cofactors, normal)) * Handedness(m);
}

float4 TransformTangent(float3x3 m, float4 tangent)
{
    return float4(normalize(mul(m, tangent.xyz)), tangent.w * Handedness(m));
}

#endif
