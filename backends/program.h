/* What a backend is given to compile, and what it is given to launch. */
#pragma once

#include "backends/language.h"
#include "ktune/ktune.h"

enum {
    MAX_ARGS = 48,
    MAX_CONSTANTS = 192,
    MAX_OPTIONS = 64,
    MAX_SHARED_ARRAYS = 16,
    MAX_LANES = 4,
    MAX_TENSOR_RANK = 5,
    MAX_TENSOR_MAPS = 8,
    MAX_VALUE_TEXT = 128,
    MAX_ENTRY_TEXT = 1024,
    NOT_SET = -1
};

typedef enum arg_kind {
    ARG_SCALAR,
    ARG_BUFFER,
    ARG_LOCAL,             /* OpenCL: a __local pointer */
    ARG_SYMBOL,            /* CUDA: a buffer that is copied to the __constant__ array of its name */
    ARG_SYMBOL_AND_BUFFER, /* CUDA: one that is passed as well */
    ARG_TENSOR_MAP,        /* CUDA: a buffer that is passed as a TMA descriptor */
    ARG_IMAGE, /* OpenCL: a buffer that is passed as an image; its map's first axis has the channels
                */
    ARG_NORMALIZED_IMAGE, /* one whose integers the kernel sees as fractions */
    ARG_KINDS
} arg_kind;

/* One argument in a kernel's signature. */
typedef struct program_arg {
    const char *name;
    arg_kind kind;
    ktune_dtype type;
    uint32_t lanes; /* above 1 for a scalar such as a vec2 */
    bool writable;
    int32_t set, binding; /* Vulkan; a scalar with a binding lies in a uniform block */
    /* A struct that is passed by value is a scalar for each member. */
    const char *opens; /* in the first, the struct's name; else NULL */
    bool continues;    /* in the others */
    bool is_sampler;   /* OpenCL: a scalar of u32 that holds a sampler's settings */
} program_arg;

/* A sampler's settings. Its addressing, counted from CL_ADDRESS_NONE, is in steps of 4. */
enum { SAMPLER_NORMALIZED = 1, SAMPLER_LINEAR = 2, SAMPLER_ADDRESSING = 4, SAMPLER_SETTINGS = 20 };

static inline bool is_image(const program_arg *arg)
{
    return arg->kind == ARG_IMAGE || arg->kind == ARG_NORMALIZED_IMAGE;
}

static inline bool is_member(const program_arg *arg)
{
    return arg->opens || arg->continues;
}

/* A macro, or with an ID a Vulkan specialization constant. */
typedef struct program_constant {
    const char *name;
    int32_t id;
    double number;
    char text[MAX_VALUE_TEXT];
} program_constant;

/* A shared array of a portable kernel. */
typedef struct program_array {
    const char *name;
    ktune_dtype type;
    uint32_t lanes;
    uint64_t count;
} program_array;

enum { WINDOWS_FIRST, WINDOWS_LAST, WINDOWS_STEPS, WINDOW_PARTS };

/* Innermost axis first; strides are in elements, and start at the second axis. */
typedef struct tensor_map {
    uint32_t rank, swizzle_bytes;
    uint64_t dims[MAX_TENSOR_RANK], strides[MAX_TENSOR_RANK];
    uint32_t box[MAX_TENSOR_RANK];
    /* A map over [channel, x, y, image] may load a convolution's windows: box[0] channels of box[1]
     * windows. Their corners go by `steps` from `first`, up to the image's last pixel plus `last`.
     */
    bool has_windows;
    int32_t windows[WINDOW_PARTS][2];
} tensor_map;

/* The value of one argument. */
typedef struct launch_arg {
    union {
        uint8_t scalar[MAX_LANES * 8];
        uint32_t u32;
        float f32;
        double f64;
        struct {
            ktune_buffer buffer;
            uint64_t guard_bytes; /* allocated after the buffer's end, to catch overruns */
            const tensor_map *map;
        };
    };
    uint64_t bytes;
} launch_arg;

/* A factor such as alpha is f64 in a kernel of that type, and f32 in any other. */
static inline double launch_factor(const launch_arg *arg, ktune_dtype dtype)
{
    return dtype == KTUNE_F64 ? arg->f64 : arg->f32;
}

static inline void launch_set_factor(launch_arg *arg, ktune_dtype dtype, double factor)
{
    if (dtype == KTUNE_F64)
        arg->f64 = factor;
    else
        arg->f32 = (float)factor;
}

typedef struct launch_grid {
    uint32_t workgroup[3], groups[3];
    uint32_t dynamic_shared;
} launch_grid;

/* What a kernel that is built into the cpu backend's caller receives. */
typedef struct host_call {
    const launch_arg *args; /* in the manifest's order */
    size_t threads;
    ktune_parallel_for *parallel_for;
    void *pool;
} host_call;

typedef void host_function(const host_call *call);

static inline void *host_pointer(ktune_buffer buffer)
{
    return buffer.handle ? (char *)buffer.handle + buffer.offset : NULL;
}

static inline ktune_buffer buffer_at(ktune_buffer buffer, size_t bytes)
{
    return (ktune_buffer){buffer.handle, buffer.offset + bytes};
}

typedef struct program_source {
    language language;
    const char *file; /* its name in the compiler's log */
    const char *text;
    size_t text_size;
    const char *helpers;     /* portable: functions that go before the kernel, or NULL */
    host_function *function; /* compiled ahead of time for the cpu backend, or NULL */
    bool is_users;           /* and so has its parameters checked against its arguments */
    /* Portable, for a header: its buffers have no offsets, and what differs among configs and
     * devices comes from macros, such as KT_VALUE_WORKGROUP_X, that the compiler is given. */
    bool stands_alone;
    const char *const *options;
    size_t option_count, arg_count, constant_count, array_count;
    char entry[MAX_ENTRY_TEXT];
    uint32_t workgroup[3];
    program_arg args[MAX_ARGS];
    program_constant constants[MAX_CONSTANTS];
    program_array arrays[MAX_SHARED_ARRAYS];
} program_source;
