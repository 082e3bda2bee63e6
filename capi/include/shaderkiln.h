/* Shaderkiln: HLSL permutations compiled on demand, or read from a pack. docs/on-demand.md is the manual.

   Every function may be called from any thread. Strings are UTF-8 and end in a NUL. The library copies what it is given.
   Compile against the header of the release that you link. */
#ifndef SHADERKILN_H
#define SHADERKILN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHADERKILN_VERSION "0.2.0"

/* A number that is not known or does not apply; as a count of descriptors, an unbounded array. */
#define SHADERKILN_NONE 0xFFFFFFFFu

typedef enum ShaderkilnStatus {
    SHADERKILN_OK = 0,
    SHADERKILN_PENDING = 1,        /* not ready yet; from shaderkiln_next_replaced, nothing has been replaced */
    SHADERKILN_FAILED = 2,         /* the permutation has errors */
    SHADERKILN_COMPILER_FAULT = 3, /* the compiler is missing, crashed or ran out of time */
    SHADERKILN_BAD_REQUEST = 4,    /* the project or pack has no such shader, target or permutation */
    SHADERKILN_NOT_BUILT = 5,      /* the pack was built without this permutation */
    SHADERKILN_BAD_PROJECT = 6,    /* the manifest or the pack is missing or wrong */
    SHADERKILN_CANCELLED = 7,
    SHADERKILN_BAD_ARGUMENT = 8,   /* a null pointer, or a string that is not UTF-8 */
    SHADERKILN_SYSTEM_ERROR = 9,   /* a file or a thread was refused */
    SHADERKILN_INTERNAL_ERROR = 10 /* a fault in the library, which is still usable */
} ShaderkilnStatus;

typedef struct Shaderkiln Shaderkiln;

/* Set it all to zero, and fill in what you need. */
typedef struct ShaderkilnOptions {
    const char *project;      /* kiln.toml or its folder; by default the working directory */
    const char *manifest;     /* the text of a manifest, in place of that file. `project` is then its folder */
    const char *compiler;     /* as `--compiler`; otherwise KILN_DXC, the manifest, PATH */
    const char *worker;       /* the `kiln` program of this release; see shaderkiln_serve_worker */
    const char *cache_folder; /* by default .kiln in the project's folder */
    const char *used_file;    /* gets a line for each permutation that is asked for, for `kiln build --used` */
    uint64_t cache_limit;     /* in bytes; otherwise KILN_CACHE_LIMIT, 5 GB */
    uint32_t threads;         /* compiles at once; by default one per processor */
    uint32_t timeout_seconds; /* for one compile; by default 600 */
    uint32_t keep_last_good;  /* if not 0, a permutation that an edit has broken still has its last bytecode */
} ShaderkilnOptions;

typedef struct ShaderkilnMacro {
    const char *name;
    const char *value; /* null means "1", and "undefined" leaves the macro undefined */
} ShaderkilnMacro;

typedef struct ShaderkilnRequest {
    const char *shader; /* either name may be null where there is only one */
    const char *target; /* with configs too, such as "dx/debug" */
    const ShaderkilnMacro *macros;
    size_t macro_count;
    const char *step; /* null for the bytecode; else the answer's `bytecode` is the output of the target's step of this name */
} ShaderkilnRequest;

/* Reflection. docs/reflection.md and docs/vulkan.md describe the fields. A string that does not apply is empty. */

typedef enum ShaderkilnStage {
    SHADERKILN_STAGE_OTHER,
    SHADERKILN_STAGE_VERTEX,
    SHADERKILN_STAGE_PIXEL,
    SHADERKILN_STAGE_GEOMETRY,
    SHADERKILN_STAGE_HULL,
    SHADERKILN_STAGE_DOMAIN,
    SHADERKILN_STAGE_COMPUTE,
    SHADERKILN_STAGE_MESH,
    SHADERKILN_STAGE_AMPLIFICATION,
    SHADERKILN_STAGE_LIBRARY,
    SHADERKILN_STAGE_NODE,
    SHADERKILN_STAGE_RAY_GENERATION,
    SHADERKILN_STAGE_INTERSECTION,
    SHADERKILN_STAGE_ANY_HIT,
    SHADERKILN_STAGE_CLOSEST_HIT,
    SHADERKILN_STAGE_MISS,
    SHADERKILN_STAGE_CALLABLE
} ShaderkilnStage;

/* The numbers are those of D3D12_DESCRIPTOR_RANGE_TYPE. */
typedef enum ShaderkilnClass { SHADERKILN_SRV, SHADERKILN_UAV, SHADERKILN_CBV, SHADERKILN_SAMPLER } ShaderkilnClass;

typedef enum ShaderkilnBufferKind {
    SHADERKILN_BUFFER_OTHER,
    SHADERKILN_BUFFER_CONSTANT,
    SHADERKILN_BUFFER_TEXTURE,
    SHADERKILN_BUFFER_STRUCTURED,
    SHADERKILN_BUFFER_PUSH_CONSTANT,
    SHADERKILN_BUFFER_SHADER_RECORD
} ShaderkilnBufferKind;

/* An element of a Direct3D signature. */
typedef struct ShaderkilnElement {
    const char *semantic, *type, *interpolation;
    uint32_t index; /* of its first row */
    uint32_t rows, cols, start_row, start_col, stream;
} ShaderkilnElement;

typedef struct ShaderkilnEntry {
    const char *name;
    const ShaderkilnElement *inputs;
    size_t input_count;
    const ShaderkilnElement *outputs;
    size_t output_count;
    const ShaderkilnElement *patch_constants;
    size_t patch_constant_count;
    ShaderkilnStage stage;
    uint32_t numthreads[3];
    uint32_t min_wave_size, max_wave_size;
    uint32_t input_control_points, output_control_points;
    uint32_t max_vertices, max_primitives; /* of a mesh shader; the first also of a geometry shader */
    uint32_t payload_bytes, attribute_bytes;
    uint32_t early_depth_stencil;
} ShaderkilnEntry;

/* A resource of a Direct3D binary. */
typedef struct ShaderkilnResource {
    const char *name, *kind, *dimension, *element_type;
    ShaderkilnClass register_class;
    uint32_t space, register_index, count;
    uint32_t comparison;
} ShaderkilnResource;

typedef struct ShaderkilnMember {
    const char *name, *type;
    const uint32_t *array_counts, *array_strides; /* outermost first */
    size_t dimension_count;
    const struct ShaderkilnMember *members;
    size_t member_count;
    uint32_t offset, size, matrix_stride, row_major, bit_offset, bit_width;
    const uint8_t *default_value; /* null without one; only FXC keeps them */
    size_t default_value_size;
} ShaderkilnMember;

typedef struct ShaderkilnBuffer {
    const char *name;
    const ShaderkilnMember *members;
    size_t member_count;
    ShaderkilnBufferKind kind;
    uint32_t size; /* for a structured buffer, the stride */
} ShaderkilnBuffer;

typedef struct ShaderkilnDescriptor {
    const char *name, *dimension, *element_type;
    uint32_t set, binding, count;
    uint32_t type; /* a VkDescriptorType */
} ShaderkilnDescriptor;

typedef struct ShaderkilnPushConstant {
    const char *name;
    uint32_t offset, size;
} ShaderkilnPushConstant;

typedef struct ShaderkilnSpecializationConstant {
    const char *name, *type;
    double default_value; /* NaN if it is not known */
    uint32_t id;
} ShaderkilnSpecializationConstant;

/* An input or an output of a SPIR-V module. */
typedef struct ShaderkilnVariable {
    const char *semantic, *built_in, *type;
    uint32_t location, component, rows, cols, per_patch;
} ShaderkilnVariable;

typedef struct ShaderkilnVulkan {
    const char *entry_point; /* the name in the module */
    const ShaderkilnDescriptor *descriptors;
    size_t descriptor_count;
    const ShaderkilnPushConstant *push_constants;
    size_t push_constant_count;
    const ShaderkilnSpecializationConstant *specialization_constants;
    size_t specialization_constant_count;
    const ShaderkilnVariable *inputs;
    size_t input_count;
    const ShaderkilnVariable *outputs;
    size_t output_count;
    const char *const *extensions;
    size_t extension_count;
    const uint32_t *capabilities;
    size_t capability_count;
} ShaderkilnVulkan;

typedef struct ShaderkilnReflection {
    ShaderkilnEntry entry;
    const ShaderkilnEntry *library_entries;
    size_t library_entry_count;
    const ShaderkilnResource *resources;
    size_t resource_count;
    const ShaderkilnBuffer *buffers;
    size_t buffer_count;
    const void *root_signature; /* the data of the RTS0 part */
    size_t root_signature_size;
    const ShaderkilnVulkan *vulkan; /* null unless it is SPIR-V */
    const char *shader_model, *shader_hash, *pdb_name;
} ShaderkilnReflection;

typedef struct ShaderkilnDiagnostic {
    const char *name, *message; /* such as "compiler-error", and one sentence */
    const char *file;           /* empty, with line and column 0, if it has no place */
    const char *text;           /* all of it as one line, in MSVC's form */
    uint32_t line, column;
    uint32_t is_error;
} ShaderkilnDiagnostic;

/* An answer. It never changes, and all that it points to lasts until shaderkiln_release, even past shaderkiln_close. */
typedef struct ShaderkilnShader {
    const void *bytecode; /* null if there is none; aligned for SPIR-V */
    size_t bytecode_size;
    const void *pdb;
    size_t pdb_size;
    const ShaderkilnReflection *reflection; /* null without bytecode, and from a pack that has none */
    const ShaderkilnDiagnostic *diagnostics;
    size_t diagnostic_count;
    const char *message;              /* all errors and warnings, a line each; empty if there are none */
    const ShaderkilnRequest *request; /* only from shaderkiln_next_replaced */
    ShaderkilnStatus status;
    uint32_t is_stale; /* the bytecode is the last good one, and not of the present source */
} ShaderkilnShader;

/* The library's own SHADERKILN_VERSION. */
const char *shaderkiln_version(void);

/* Why the calling thread's last call gave a status other than OK or PENDING. It lasts until the next such call. */
const char *shaderkiln_last_error(void);

/* Compilers run in other processes, so that a crash is only an error. To use a compiler's library, which is faster than
   `dxc` and is the only way for FXC, either name a `worker` or call this first thing in main(). It returns at once in an
   ordinary run, and never in a copy of your program that the library has started. */
void shaderkiln_serve_worker(void);

/* Each of these sets `*kiln`, to null if it fails. */
ShaderkilnStatus shaderkiln_open(const ShaderkilnOptions *options, Shaderkiln **kiln);
ShaderkilnStatus shaderkiln_open_pack(const char *path, Shaderkiln **kiln);
ShaderkilnStatus shaderkiln_open_pack_bytes(const void *bytes, size_t size, Shaderkiln **kiln);

/* Stops the compiles. No other thread may be using `kiln`. Null is ignored. */
void shaderkiln_close(Shaderkiln *kiln);

/* Waits for a permutation, and returns the status of `*shader`. Release that whatever the status is. */
ShaderkilnStatus shaderkiln_get(Shaderkiln *kiln, const ShaderkilnRequest *request, const ShaderkilnShader **shader);

/* The same, but gives PENDING and a null `*shader` after this long, which may be 0. The work goes on. */
ShaderkilnStatus shaderkiln_poll(Shaderkiln *kiln, const ShaderkilnRequest *request, uint32_t timeout_milliseconds,
                                 const ShaderkilnShader **shader);

/* Forgets a request, and stops its compile. Threads that wait for it get CANCELLED. */
ShaderkilnStatus shaderkiln_cancel(Shaderkiln *kiln, const ShaderkilnRequest *request);

/* Gives OK and the new answer to a request that an edit has changed, or PENDING if there is none. The answer has a
   status of its own, and the request as you gave it. Call it in a loop, once a frame. */
ShaderkilnStatus shaderkiln_next_replaced(Shaderkiln *kiln, const ShaderkilnShader **shader);

/* Null is ignored. */
void shaderkiln_release(const ShaderkilnShader *shader);

/* Supplies a source file from memory, in place of any on the disk. `path` starts from the project's folder. A null
   `content` takes it away. Every later answer rests on it. With a pack, this does nothing. */
ShaderkilnStatus shaderkiln_set_file(Shaderkiln *kiln, const char *path, const void *content, size_t size);

/* Makes every later answer rest on the disk as it is now. Saves are noticed without it, a few milliseconds later. */
ShaderkilnStatus shaderkiln_refresh(Shaderkiln *kiln);

#ifdef __cplusplus
}
#endif

#endif
