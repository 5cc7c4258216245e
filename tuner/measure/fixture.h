/* One shape's buffers on a device, with what a correct kernel leaves in them. */
#pragma once

#include "tuner/measure/rig.h"

/* A NaN in every float type, in any alignment. */
#define POISON 0x7FFD7FFDU

typedef struct operand {
    const arg_spec *spec;
    size_t index; /* among the kernel's arguments */
    ktune_dtype type;
    size_t bytes, count;
    bool is_read;
    /* These three are laid out alike: a guard zone, the data, a guard zone. */
    ktune_buffer work, initial, expected; /* the last is only an output's */
    ktune_buffer bound;                   /* an output's allowed errors, as f32 */
} operand;

typedef struct fixture {
    rig *rig;
    const kernel *kernel;
    shape shape;
    size_t front; /* the bytes before the data */
    size_t count;
    operand operands[MAX_ARGS];
    ktune_buffer buffers[MAX_ARGS]; /* each operand's data in `work` */
    uint8_t alignments[MAX_ARGS];
    operand workspace;
    size_t workspace_capacity;
} fixture;

/* `skew` is a multiple of 4 bytes by which to misalign the buffers. Free it after a failure too. */
ktune_status fixture_create(rig *rig, const kernel *kernel, const shape *shape, size_t skew,
                            fixture *out_fixture);
void fixture_free(fixture *fixture);

/* Makes every buffer as it was at first, and poisons a workspace of that size. */
ktune_status fixture_reset(fixture *fixture, size_t workspace_bytes);

/* Restores only the outputs, so that a timed launch can't live on the work of the one before. */
ktune_status fixture_rewind(fixture *fixture);

/* A hash of what the fixture compares against, which a wild write may have reached. */
ktune_status fixture_checksum(const fixture *fixture, uint64_t *out_hash);

/* Lets a call's bindings reach into the guard zones, and gives it its __constant__ data. */
ktune_status fixture_attach(fixture *fixture, call *call);
ktune_status fixture_launch(fixture *fixture, const call *call);

static inline ktune_buffer fixture_data(const fixture *fixture, ktune_buffer whole)
{
    return buffer_at(whole, fixture->front);
}

static inline uint32_t operand_seed(const operand *operand)
{
    return (uint32_t)operand->index + 1;
}

static inline ktune_dtype operand_random_type(const operand *operand)
{
    return operand->spec->codes ? operand->spec->codes : operand->type;
}

enum { GUARD_BYTES = 16384 };

typedef enum verdict { VERDICT_RIGHT, VERDICT_WRONG, VERDICT_OVERRUN } verdict;

/* In compare.c. Unless the verdict is right, ktune_last_error tells the first fault. */
ktune_status fixture_compare(fixture *fixture, verdict *out_verdict);
/* The same, with every bound `leeway` times as wide. */
ktune_status fixture_compare_loosely(fixture *fixture, uint32_t leeway, verdict *out_verdict);

/* In expect.c: fills in the outputs' `expected` and `bound`. */
ktune_status fixture_expect(fixture *fixture);

/* In data.c: an operand's contents as its `fill` gives them. */
ktune_status operand_contents(const operand *operand, value *slots, blob *out_contents);
/* The elements `first`, `first + stride` and so on of one that no file fills. */
void operand_elements(const operand *operand, value *slots, size_t first, size_t stride,
                      size_t count, double *out);
