// What the vertex shader hands to the pixel shader.
//
// It may depend only on axes that both stages have: PASS, VERTEX_COLOR and NORMAL_MAP.

#ifndef PBR_VARYINGS_HLSLI
#define PBR_VARYINGS_HLSLI

#include "options.hlsli"

struct Varyings
{
    float4 clipPosition : SV_Position;
    float2 uv : TEXCOORD0;
#if VERTEX_COLOR
    float4 color : COLOR0;
#endif
#if PASS == PASS_FORWARD
    float3 worldPosition : POSITION0;
    float3 normal : NORMAL0;
#endif
#if HAS_TANGENTS
    float4 tangent : TANGENT0; // w is the bitangent's sign
#endif
};

#endif
