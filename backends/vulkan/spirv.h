/* Reads a compute shader's interface from its SPIR-V, with its specialization constants applied. */
#pragma once

#include "backends/program.h"
#include "backends/support/text.h"

enum { MAX_SETS = 8, MAX_FIELDS = 256, PUSH_BLOCK = -1 };

typedef struct shader_binding {
    uint32_t set, binding;
    bool uniform;
    uint32_t size; /* of a uniform block */
} shader_binding;

/* One number in the push-constant block or a uniform block; a vec4 is four of them. */
typedef struct shader_field {
    int32_t block; /* an index in `bindings`, or PUSH_BLOCK */
    uint32_t offset, size;
    bool is_float;
} shader_field;

typedef struct shader_constant {
    uint32_t id, size;
    uint64_t bits;
    bool is_float;
} shader_constant;

typedef struct shader_interface {
    uint32_t workgroup[3];
    uint64_t shared_bytes;
    uint32_t push_size;
    bool reads_length; /* of a buffer, with .length() */
    bool has_matrices; /* cooperative ones, which need full subgroups */
    uint32_t binding_count, field_count, constant_count;
    shader_binding bindings[MAX_ARGS];
    shader_field fields[MAX_FIELDS];
    shader_constant constants[MAX_CONSTANTS];
} shader_interface;

ktune_status spirv_reflect(blob code, const program_source *source, const char *entry,
                           shader_interface *out_interface);
