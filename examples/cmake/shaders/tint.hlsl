#include "tint.hlsli"

float4 main(float4 color : COLOR) : SV_Target {
#if INVERT
    color.rgb = 1 - color.rgb;
#endif
#if DIM
    color.rgb *= DIMMED;
#endif
    return color;
}
