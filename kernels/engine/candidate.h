/* A config of a variant, at a shape, on a target; and whether it is legal there. */
#pragma once

#include "kernels/engine/limits.h"

enum { FULL_ALIGNMENT = 16 };

/* The values of variant_call_exprs, from the variant's compiled code. */
typedef struct foresight {
    const expr *exprs[MAX_CALL_EXPRS];
    double values[MAX_CALL_EXPRS];
    size_t count, next;
} foresight;

typedef struct candidate {
    const kernel *kernel;
    const variant *variant;
    const target *target;
    value slots[SLOT_COUNT];
    foresight *foresight; /* or NULL */
} candidate;

/* Starts with the default config and fully aligned buffers. */
void candidate_init(candidate *candidate, const kernel *kernel, const variant *variant,
                    const target *target, const shape *shape);
void candidate_choose(candidate *candidate, const config *config);

/* `alignments` has one for each of the kernel's buffers, in order. */
void candidate_align(candidate *candidate, const uint8_t *alignments);

static inline uint8_t buffer_alignment(const backend *backend, ktune_buffer buffer)
{
    uintptr_t start = backend->handle_is_address ? (uintptr_t)buffer.handle : 0;
    return (uint8_t)(1U << __builtin_ctzl((start + buffer.offset) | FULL_ALIGNMENT));
}

/* A variant's rules are its constraints and then the device's. A space applies one at a time. */
static inline size_t rule_count(const variant *variant)
{
    return variant->constraint_count + DEVICE_RULES;
}

const char *rule_name(const variant *variant, size_t rule);
uint64_t rule_params(const variant *variant, size_t rule);

/* KTUNE_UNSUPPORTED for a broken constraint, and KTUNE_OVER_LIMIT for a limit of the device. Any
 * other failure is a fault in the manifest. */
ktune_status candidate_check_rule(candidate *candidate, size_t rule);

ktune_status candidate_check_rules(candidate *candidate);
ktune_status
candidate_check(candidate *candidate); /* the rules, and the variant against the target */

/* Makes the candidate and checks it. NULL alignments are full ones. */
ktune_status candidate_enter(candidate *candidate, const kernel *kernel, const target *target,
                             const shape *shape, const entrant *entrant, const uint8_t *alignments);

/* Spares a legal candidate the walks of expressions, until its foresight is set to NULL. It must
 * not be changed meanwhile. */
void candidate_foresee(candidate *candidate, foresight *foresight);
/* As expr_evaluate and expr_count. With foresight, a whole number is an integer and text is a
 * number. */
ktune_status candidate_value(candidate *candidate, const expr *expr, value *out_value);
ktune_status candidate_count(candidate *candidate, const expr *expr, uint64_t fallback,
                             uint64_t *out_count);

ktune_status candidate_grid(candidate *candidate, const launch_spec *launch, launch_grid *out_grid);

ktune_dtype candidate_type(candidate *candidate, const arg_spec *arg);

/* A scalar's value, or any other argument's size. */
ktune_status candidate_arg(candidate *candidate, const arg_spec *arg, launch_arg *out_arg);
ktune_status candidate_shared_memory(candidate *candidate, const launch_spec *launch,
                                     uint64_t *out_bytes);

/* `fallback` for a NULL expression, or one that fails. */
double candidate_number(candidate *candidate, const expr *expr, double fallback);

/* False, with no message, if it breaks a constraint. */
bool candidate_tiling(candidate *candidate, kt_tiling *out_tiling);
