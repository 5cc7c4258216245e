/* What runs where nothing is tuned. */
#pragma once

#include "kernels/engine/candidate.h"

/* Gives the candidate its variant's default config, and checks it. If a built-in variant's default
 * is too large for the device, the nearest config that fits stands in for it. */
ktune_status candidate_take_default(candidate *candidate, config *out_config);

/* Sees a variant's default, which the candidate has, and the verdict on it, which it may change.
 * Gives true to take it. */
typedef bool default_judge(void *state, const entrant *entrant, ktune_status *verdict);

/* Offers the default of each variant whose bit is set, in the manifest's order, and tells whether
 * one was taken. The status is that one's verdict, or else says why none was. */
bool candidate_offer_defaults(candidate *candidate, uint64_t variants, default_judge *judge,
                              void *state, ktune_status *out_status);

/* The default of a built-in kernel, quickly, among the variants whose bit is set. It is what a rule
 * has to beat. False for a user's kernel, whose default may be any config. */
bool candidate_standby(candidate *candidate, uint64_t variants, entrant *out_entrant);

/* Takes the first variant that has a legal default. NULL alignments are full ones, and
 * `out_entrant` may be NULL. */
ktune_status candidate_default(candidate *candidate, const kernel *kernel, const target *target,
                               const shape *shape, const uint8_t *alignments, entrant *out_entrant);

/* Shapes such as programs have, for a kernel of which nothing else is known: each size that must be
 * given is 4096 or 1024, or the first of them is 16 or 1. False if the kernel's rules forbid it. */
enum { USUAL_SHAPES = 4 };
bool usual_shape(const kernel *kernel, size_t index, shape *out_shape);
