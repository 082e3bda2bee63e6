// The sun's shadow.

#ifndef PBR_SHADOWS_HLSLI
#define PBR_SHADOWS_HLSLI

#include "bindings.hlsli"
#include "options.hlsli"

// 0 in full shadow, 1 in full light.
float SunVisibility(float3 position, float3 meshNormal)
{
    // Stepping off the surface keeps it from shadowing itself. The projection is orthographic, so w stays 1.
    float3 projected = mul(WorldToShadow, float4(position + meshNormal * ShadowNormalOffset, 1.0)).xyz;
    float2 uv = projected.xy * float2(0.5, -0.5) + 0.5;

    const int radius = SHADOW_KERNEL / 2;
    float sum = 0.0;
    for (int y = -radius; y <= radius; ++y)
    {
        for (int x = -radius; x <= radius; ++x)
        {
            sum += ShadowMap.SampleCmpLevelZero(ShadowSampler, uv + float2(x, y) * ShadowTexelSize, projected.z);
        }
    }
    return sum / (SHADOW_KERNEL * SHADOW_KERNEL);
}

#endif
