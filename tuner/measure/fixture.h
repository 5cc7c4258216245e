/* One shape's buffers on a device, with what a correct kernel leaves in them. */
#pragma once

#include "tuner/measure/operand.h"

enum { GUARD_BYTES = 16384 };

/* What a fixture is made from. It has no padding, so two can be compared as bytes. */
typedef struct setting {
    shape shape;
    uint64_t skew; /* a multiple of 4 bytes by which to misalign the buffers */
    data_set data;
    /* The thorough check derives other data and shapes from a tuned shape's usual data. For those,
     * each output's scale is the one that it had there. */
    uint16_t is_derived;
    uint16_t
        is_gross; /* even the usual data is to show only gross faults, as at a very long shape */
    float scales[MAX_ARGS];
    /* Makes this config's output the expected one, in place of the default config's. */
    uint32_t has_basis;
    entrant basis;
} setting;

/* What the tuner learns from the making of a fixture. */
typedef struct fixture_facts {
    double reference_seconds;
    uint64_t longest_input, longest_output; /* in elements; the first is of inputs that vary */
    uint64_t narrow_integers; /* a bit for each buffer whose random integers use only one byte */
    bool has_random_floats;
    /* The rest is known only of a user's kernel. */
    bool is_exact; /* the reference rounded nothing */
    float
        scales[MAX_ARGS]; /* of each output: the size that nine in ten of its results stay under */
    uint64_t untouched;   /* elements of outputs that the reference did not write */
    double nan_share;     /* the greatest of any output's */
    size_t nan_output;    /* and that one's index among the arguments */
} fixture_facts;

typedef struct fixture {
    rig *rig;
    const kernel *kernel;
    setting setting;
    fixture_facts facts;
    candidate sizes; /* for the expressions of the kernel as a whole */
    size_t front;    /* the bytes before the data */
    size_t count;
    operand operands[MAX_ARGS];
    ktune_buffer buffers[MAX_ARGS]; /* each operand's data in `work` */
    uint8_t alignments[MAX_ARGS];
    operand workspace;
    size_t workspace_capacity;
    struct tolerance *tolerance; /* NULL for a built-in kernel, whose reference gives the bounds */
    uint64_t checksum;
} fixture;

/* Free it after a failure too. */
ktune_status fixture_create(rig *rig, const kernel *kernel, const setting *setting,
                            fixture *out_fixture);
void fixture_free(fixture *fixture);

/* Makes every buffer as it was at first, and poisons a workspace of that size. */
ktune_status fixture_reset(fixture *fixture, size_t workspace_bytes);

/* Restores only the outputs, so that a timed launch can't live on the work of the one before. */
ktune_status fixture_rewind(fixture *fixture);

ktune_status fixture_set_bounds(fixture *fixture, operand *output, const float *bounds);

/* False if a wild write has reached what a user's kernel is compared against. */
ktune_status fixture_is_intact(const fixture *fixture, bool *out_is_intact);

/* Lets a call's bindings reach into the guard zones, and gives it its __constant__ data. */
ktune_status fixture_attach(fixture *fixture, call *call);
ktune_status fixture_launch_on(fixture *fixture, const call *call, const ktune_buffer *buffers);

static inline ktune_status fixture_launch(fixture *fixture, const call *call)
{
    return fixture_launch_on(fixture, call, fixture->buffers);
}

static inline ktune_buffer fixture_data(const fixture *fixture, ktune_buffer whole)
{
    return buffer_at(whole, fixture->front);
}

static inline size_t fixture_whole_bytes(const fixture *fixture, const operand *operand)
{
    return fixture->front + (operand->bytes + 7) / 8 * 8 + GUARD_BYTES;
}
