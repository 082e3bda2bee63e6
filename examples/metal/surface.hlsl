// Metal has no descriptor sets, so each resource has a binding of its own in set 0.
[[vk::binding(0)]] cbuffer Fog : register(b0) { float3 fogColor; float fogDensity; };
[[vk::binding(1)]] cbuffer Material : register(b1) { float4 tint; };
[[vk::binding(2)]] Texture2D detailMap : register(t0);
[[vk::binding(3)]] Texture2D colorMap : register(t1);
[[vk::binding(4)]] SamplerState linearSampler : register(s0);

float4 main(float2 uv : TEXCOORD, float depth : DEPTH) : SV_Target {
    float4 color = tint;
#if DETAIL
    color *= detailMap.Sample(linearSampler, 8 * uv);
#endif
    color *= colorMap.Sample(linearSampler, uv);
#if defined(FOG_LINEAR)
    color.rgb = lerp(color.rgb, fogColor, saturate(depth * fogDensity));
#elif defined(FOG_EXP)
    color.rgb = lerp(fogColor, color.rgb, exp(-depth * fogDensity));
#endif
    return color;
}
