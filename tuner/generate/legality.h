/* A variant's legality check and its tiling as C, for the built-in kernels' quick path and for
 * generated headers. Each gives the name of a function that takes `v` and `fault`. */
#pragma once

#include "kernels/engine/kernel.h"
#include "tuner/generate/emit.h"

/* That function also takes a kt_tiling to fill in, and gives 0 if a constraint is broken. */
const char *emit_tiling(emitter *emitter, const variant *variant);

/* That function gives 1, with no fault, only where the rules of candidate.h all hold.
 * `with_values`, it also takes an array, for those of variant_call_exprs. */
const char *emit_legality(emitter *emitter, const variant *variant, bool with_values);

/* C expressions. A NULL count is `fallback`. */
const char *emit_count(emitter *emitter, const expr *count, const char *fallback);
const char *emit_bytes(emitter *emitter, const arg_spec *arg);
const char *emit_shared_bytes(emitter *emitter, const variant *variant, const launch_spec *launch);
