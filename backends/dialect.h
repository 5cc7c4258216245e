/* Turns a program into the text that a compiler gets. The parts of the portable dialect that no
 * API owns are here and in the .kc files beside it. */
#pragma once

#include "backends/backend.h"

/* What one API adds to a portable kernel. */
typedef struct dialect {
    const char *prelude;
    /* Prints the declarations, the signature, and the opening of the kernel's body. */
    void (*print_opening)(FILE *stream, const program_source *source);
    const char *switches; /* macros that come before the prelude, or NULL */
    /* Precedes a built-in kernel in the API's own language. May be NULL. */
    void (*print_signature_macro)(FILE *stream, const program_source *source);
    /* Follows any kernel in the API's own language. May be NULL. */
    void (*print_ending)(FILE *stream, const program_source *source);
} dialect;

#define PORTABLE_ENTRY "ktune_kernel"
#define GIVEN_PREFIX "KT_VALUE_" /* of the macros that a source which stands alone is given */

/* The macros that tell a kernel of its device. Only one with fragments gets the limits. */
typedef struct dialect_fact {
    const char *macro;
    int id; /* of a feature or a limit */
} dialect_fact;
enum { DIALECT_FEATURES = 5, DIALECT_LIMITS = 4 };
extern const dialect_fact dialect_features[DIALECT_FEATURES], dialect_limits[DIALECT_LIMITS];

/* A portable source becomes a whole kernel. A native one gets its macros put before it. */
ktune_status dialect_expand(const dialect *dialect, const target *target,
                            const program_source *source, blob *out_text);

/* If it mentions one of their names, and has no macro USES_SUBGROUPS of 0. */
bool dialect_uses_subgroups(const program_source *source);
bool dialect_uses_fragments(const program_source *source);

/* Prints a scalar's or a shared array's type, such as f32 or f32x4. */
void dialect_print_type(FILE *stream, ktune_dtype type, uint32_t lanes);
void dialect_print_length(FILE *stream, const program_source *source, const program_array *array);

/* Whether LOAD4 reaches a buffer of this type in one access. */
bool dialect_has_fours(ktune_dtype type);

/* Names the compiler and the prelude, since timings depend on both. */
void dialect_describe_compiler(const dialect *dialect, const char *compiler, target *target);

uint64_t shared_array_bytes(const program_array *array);

/* NVIDIA's and AMD's compilers refuse a kernel with too much shared memory, under OpenCL too.
 * Gives KTUNE_OVER_LIMIT for such a log, and KTUNE_COMPILE_FAILED for any other. */
ktune_status compile_failure(const target *target, const char *log);

extern const char backends_dialect_kc[], backends_vectors_kc[], backends_subgroups_kc[],
    backends_fragments_kc[];
