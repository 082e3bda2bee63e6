// The axes. Each has a default, so that a stage names only those that it cares about.

#ifndef PBR_OPTIONS_HLSLI
#define PBR_OPTIONS_HLSLI

#define PASS_DEPTH 1
#define PASS_FORWARD 2

#define SHADING_UNLIT 1
#define SHADING_STANDARD 2
#define SHADING_CLOTH 3

#define ALPHA_OPAQUE 1
#define ALPHA_MASK 2
#define ALPHA_BLEND 3

// Depth alone, for the prepass and for shadow maps, or full shading.
#ifndef PASS
#define PASS PASS_FORWARD
#endif

// The mesh has colors, which tint the base color.
#ifndef VERTEX_COLOR
#define VERTEX_COLOR 0
#endif

// The mesh has tangents and the material a normal map.
#ifndef NORMAL_MAP
#define NORMAL_MAP 0
#endif

// Each instance has its own transform, from a buffer.
#ifndef INSTANCED
#define INSTANCED 0
#endif

// The mesh follows a skeleton.
#ifndef SKINNED
#define SKINNED 0
#endif

// Matters only when SKINNED. Distant meshes make do with two.
#ifndef BONES_PER_VERTEX
#define BONES_PER_VERTEX 4
#endif

// How the surface answers light. An unlit one ignores every lighting axis below.
#ifndef SHADING
#define SHADING SHADING_STANDARD
#endif

// Whether alpha is ignored, cuts holes, or blends.
#ifndef ALPHA_MODE
#define ALPHA_MODE ALPHA_OPAQUE
#endif

// A layer of lacquer. Matters only for SHADING_STANDARD.
#ifndef CLEAR_COAT
#define CLEAR_COAT 0
#endif

// The sun casts shadows.
#ifndef SHADOWS
#define SHADOWS 0
#endif

// The width of the shadow filter in texels. Matters only with SHADOWS.
#ifndef SHADOW_KERNEL
#define SHADOW_KERNEL 3
#endif

// Ambient light comes from an environment map instead of one color.
#ifndef IMAGE_LIGHTING
#define IMAGE_LIGHTING 0
#endif

// Height fog.
#ifndef FOG
#define FOG 0
#endif

// SHOW_NORMALS has no default: when it is defined at all, normals are drawn in place of the shading.

#define HAS_TANGENTS (PASS == PASS_FORWARD && NORMAL_MAP)
#define HAS_CLEAR_COAT (SHADING == SHADING_STANDARD && CLEAR_COAT)

#endif
