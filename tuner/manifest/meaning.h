/* Hashes that change only with what a thing means. */
#pragma once

#include "kernels/engine/kernel.h"

/* Of source in C or a language like it, whatever its comments, spacing and line numbers are. */
uint64_t hash_code(uint64_t hash, const char *code);
/* By the names in it. It may be NULL. */
uint64_t hash_expr(uint64_t hash, const kernel *kernel, const variant *variant, const expr *expr);
