/* Checks a user's kernel's parameters against the arguments that its manifest gives it. A shader's
 * are checked in its SPIR-V. */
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
