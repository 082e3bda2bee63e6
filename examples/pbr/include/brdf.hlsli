// The terms of the reflectance models. `alpha` is roughness squared; n, v, l and h are the normal and the directions
// to the viewer, to the light, and halfway between those two.

#ifndef PBR_BRDF_HLSLI
#define PBR_BRDF_HLSLI

static const float Pi = 3.14159265;

// GGX: how many microfacets face along h.
float DistributionGgx(float nDotH, float alpha)
{
    float alpha2 = alpha * alpha;
    float falloff = nDotH * nDotH * (alpha2 - 1.0) + 1.0;
    return alpha2 / (Pi * falloff * falloff);
}

// Height-correlated Smith masking, with the BRDF's denominator folded in.
float VisibilitySmith(float nDotV, float nDotL, float alpha)
{
    float alpha2 = alpha * alpha;
    float seen = nDotL * sqrt(lerp(nDotV * nDotV, 1.0, alpha2));
    float reached = nDotV * sqrt(lerp(nDotL * nDotL, 1.0, alpha2));
    return 0.5 / max(seen + reached, 1e-5);
}

// Estevez and Kulla's sheen: fibers stand up from the surface, so the highlight lies at grazing angles.
float DistributionSheen(float nDotH, float alpha)
{
    float sine2 = max(1.0 - nDotH * nDotH, 1e-4);
    return (2.0 + 1.0 / alpha) * pow(sine2, 0.5 / alpha) / (2.0 * Pi);
}

// Neubelt and Pettineo's visibility for cloth.
float VisibilitySheen(float nDotV, float nDotL)
{
    return 0.25 / max(nDotL + nDotV - nDotL * nDotV, 1e-5);
}

// Kelemen's visibility is cheap, and close enough for a smooth coat.
float VisibilityCoat(float vDotH)
{
    return 0.25 / max(vDotH * vDotH, 1e-5);
}

// Schlick's approximation: how far reflectance has risen from its head-on value towards one.
float FresnelWeight(float cosine)
{
    float rest = 1.0 - cosine;
    float rest2 = rest * rest;
    return rest2 * rest2 * rest;
}

float Fresnel(float headOn, float cosine)
{
    return lerp(headOn, 1.0, FresnelWeight(cosine));
}

float3 Fresnel(float3 headOn, float cosine)
{
    return headOn + (1.0 - headOn) * FresnelWeight(cosine);
}

#endif
