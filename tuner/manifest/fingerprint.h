/* Hashes what a variant's trials depend on. Its parameters' lists and its constraints are left
 * out: widening a space makes no trial stale. */
#pragma once

#include "kernels/engine/kernel.h"

/* `reference_code` is a built-in kernel's for the host, and else NULL. */
void fingerprint(const kernel *kernel, variant *variant, const char *reference_code);
/* A winner stands for as long as this does: the variants, and what they may be given. */
uint64_t hash_spaces(const kernel *kernel);

/* In fingerprint_v1.c: what 0.1.0 gave for a user's kernel, and left in databases and tables. */
uint64_t variant_hash_v1(const kernel *kernel, const variant *variant);
uint64_t hash_spaces_v1(const kernel *kernel);
