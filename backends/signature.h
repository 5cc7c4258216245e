/* Fits the arguments that a manifest gives to a user's kernel's parameters. A shader's are matched
 * in its SPIR-V. */
#pragma once

#include <stdio.h>

#include "backends/program.h"

/* A parameter as the kernel declares it. */
typedef struct parameter {
    ktune_dtype type; /* of its elements; 0 unless that is a plain number or a vector of them */
    bool is_pointer, is_vector;
} parameter;

/* Whether the parameter would misread the argument. Bytes, unsigned bits and wider loads are the
 * kernel's own business. `converts` is for C, which converts a scalar to its parameter's type. */
bool parameter_conflicts(const program_arg *arg, parameter parameter, bool converts);

/* For a message: "a buffer of f32". */
void arg_describe(const program_arg *arg, char text[MAX_VALUE_TEXT]);

/* Prints a source in C or CUDA, with static assertions at the start of its entry's body. The
 * compiler resolves the macros, typedefs and templates in its parameters, and names any conflict.
 */
void print_with_assertions(FILE *stream, const program_source *source);

/* A struct's members are one parameter. */
static inline size_t count_parameters(const program_source *source)
{
    size_t count = 0;
    for (size_t i = 0; i < source->arg_count; i++)
        count += source->args[i].kind != ARG_SYMBOL && !source->args[i].continues;
    return count;
}

enum { MAX_STRUCT_BYTES = 8 * MAX_ARGS };

/* Lays out the struct that the first of `count` arguments opens, as C does, and gives its size.
 * Without values, it writes nothing. */
size_t pack_struct(const program_arg *args, size_t count, const launch_arg *values,
                   uint8_t *out_bytes);
