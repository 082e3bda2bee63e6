// The light that leaves a surface towards the camera.

#ifndef PBR_LIGHTING_HLSLI
#define PBR_LIGHTING_HLSLI

#include "bindings.hlsli"
#include "brdf.hlsli"
#include "options.hlsli"
#include "shadows.hlsli"
#include "surface.hlsli"

// The share of light from one direction that is reflected to the camera.
float3 Reflectance(Surface surface, float3 toLight)
{
    float3 halfway = normalize(surface.toCamera + toLight);
    float nDotV = saturate(dot(surface.normal, surface.toCamera));
    float nDotL = saturate(dot(surface.normal, toLight));
    float nDotH = saturate(dot(surface.normal, halfway));
    float vDotH = saturate(dot(surface.toCamera, halfway));
    float alpha = surface.roughness * surface.roughness;

#if SHADING == SHADING_CLOTH
    float3 specular = surface.specularColor * DistributionSheen(nDotH, alpha) * VisibilitySheen(nDotV, nDotL);
#else
    float3 specular =
        Fresnel(surface.specularColor, vDotH) * DistributionGgx(nDotH, alpha) * VisibilitySmith(nDotV, nDotL, alpha);
#endif
    float3 reflected = (surface.diffuseColor / Pi + specular) * nDotL;

#if HAS_CLEAR_COAT
    // The coat fills the bumps, so it follows the mesh's normal. What it reflects never reaches the layer below.
    float coatRoughness = max(ClearCoatRoughness, MinRoughness);
    float coat = DistributionGgx(saturate(dot(surface.meshNormal, halfway)), coatRoughness * coatRoughness);
    coat *= VisibilityCoat(vDotH) * saturate(dot(surface.meshNormal, toLight));
    reflected = lerp(reflected, (float3)coat, Fresnel(DielectricReflectance, vDotH) * ClearCoatFactor);
#endif
    return reflected;
}

float3 FromSun(Surface surface)
{
    float3 light = SunColor;
#if SHADOWS
    light *= SunVisibility(surface.position, surface.meshNormal);
#endif
    return light * Reflectance(surface, DirectionToSun);
}

float3 FromPointLight(Surface surface, PointLight light)
{
    float3 offset = light.position - surface.position;
    float distance2 = max(dot(offset, offset), 1e-4);
    // The inverse square law, faded to nothing at the light's range so that it can be culled there.
    float reach = distance2 / (light.range * light.range);
    float fade = saturate(1.0 - reach * reach);
    return light.color * (light.intensity * fade * fade / distance2) * Reflectance(surface, offset * rsqrt(distance2));
}

// Each mip of the environment map is blurred for one roughness.
float3 SampleEnvironment(float3 toCamera, float3 normal, float roughness)
{
    return EnvironmentMap.SampleLevel(ClampSampler, reflect(-toCamera, normal), roughness * EnvironmentLastMip).rgb;
}

// The split-sum approximation: the light and the BRDF are each integrated ahead of time.
float3 FromEnvironment(Surface surface)
{
    float nDotV = saturate(dot(surface.normal, surface.toCamera));
    float3 integrals = BrdfTable.SampleLevel(ClampSampler, float2(nDotV, surface.roughness), 0.0).rgb;
#if SHADING == SHADING_CLOTH
    float3 specular = surface.specularColor * integrals.b;
#else
    float3 specular = surface.specularColor * integrals.r + integrals.g;
#endif
    float3 light = specular * SampleEnvironment(surface.toCamera, surface.normal, surface.roughness);
    light += surface.diffuseColor * IrradianceMap.SampleLevel(ClampSampler, surface.normal, 0.0).rgb;

#if HAS_CLEAR_COAT
    float coat = Fresnel(DielectricReflectance, saturate(dot(surface.meshNormal, surface.toCamera))) * ClearCoatFactor;
    light = lerp(light, SampleEnvironment(surface.toCamera, surface.meshNormal, ClearCoatRoughness), coat);
#endif
    return light;
}

float3 Shade(Surface surface)
{
    float3 color = surface.emission + FromSun(surface);
    for (uint i = 0; i < PointLightCount; ++i)
    {
        color += FromPointLight(surface, PointLights[i]);
    }
#if IMAGE_LIGHTING
    color += FromEnvironment(surface) * surface.occlusion;
#else
    color += AmbientColor * (surface.diffuseColor + surface.specularColor) * surface.occlusion;
#endif
    return color;
}

#endif
