/* One of a kernel's buffers in a fixture, and the data that it starts with. */
#pragma once

#include "tuner/measure/rig.h"

/* A NaN in every float type, in any alignment. */
#define POISON 0x7FFD7FFDU

typedef struct operand {
    const kernel *kernel;
    const arg_spec *spec;
    size_t index; /* among the kernel's arguments */
    ktune_dtype type;
    size_t bytes, count;
    bool is_read;
    /* Random values lie from `low` up to `high`, without it, and follow the pattern. */
    bool is_random;
    double low, high;
    pattern pattern;
    /* These three are laid out alike: a guard zone, the data, a guard zone. */
    ktune_buffer work, initial, expected; /* the last is only an output's */
    /* An f32 for each element of an output: the error that it may have. Infinity allows anything,
     * and -1 only the expected bits. Between -1 and 0, it is a share of the expected value. */
    ktune_buffer bound;
    uint64_t bound_hash;
    ktune_buffer links; /* copies of `initial`, for chain.h */
} operand;

static inline bool operand_is_output(const operand *operand)
{
    return operand->spec->declared.writable;
}

/* Whether an output's element still holds its poison. A narrow integer may equal that by chance. */
bool element_is_untouched(const operand *output, const void *elements, size_t index);

/* Sets the type, the size and the range, as they are at the candidate's shape. */
ktune_status operand_describe(candidate *sizes, size_t index, operand *out_operand);

/* Gives a kernel's described operands their patterns. */
void operands_choose_data(operand *operands, size_t count, data_set data);

/* What sparse data has for zero: the value of the range that is nearest to it. */
double operand_background(const operand *operand);

/* Writes what a buffer that the kernel reads starts with. */
ktune_status operand_fill(const operand *operand, value *slots, rig *rig, ktune_buffer data);

/* On the host, what a fill of the manifest's gives: the operand's own, or its expected result. */
ktune_status operand_contents(const operand *operand, const fill_spec *fill, value *slots,
                              void *out_contents);

/* The elements `first`, `first + stride` and so on of a built-in kernel's input. */
void operand_elements(const operand *operand, size_t first, size_t stride, size_t count,
                      double *out);
