// Fog that thins exponentially with height.

#ifndef PBR_FOG_HLSLI
#define PBR_FOG_HLSLI

#include "bindings.hlsli"

float3 ApplyFog(float3 color, float3 position)
{
    float3 ray = position - CameraPosition;
    float densityAtCamera = FogDensity * exp(-FogFalloff * CameraPosition.y);
    // The mean density along the ray, relative to the camera's. For a level ray the formula is 0 / 0.
    float rise = FogFalloff * ray.y;
    float mean = abs(rise) > 1e-3 ? (1.0 - exp(-rise)) / rise : 1.0;
    return lerp(FogColor, color, exp(-densityAtCamera * mean * length(ray)));
}

#endif
