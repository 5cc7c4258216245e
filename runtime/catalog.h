/* A table with its names resolved: for each kernel, the sections that tiers.h walks. */
#pragma once

#include "backends/support/arena.h"
#include "kernels/engine/kernel.h"
#include "runtime/table.h"
#include "runtime/tiers.h"

typedef struct section_origin {
    bool is_shipped;
    const char *sibling; /* the kernel and type that it was tuned for, if those are others */
    uint64_t unrivalled; /* a bit for each variant that the sibling has no match for here */
} section_origin;

typedef struct catalog_kernel {
    const kernel *kernel;
    uint64_t usable;         /* a bit for each variant that the target compiles */
    uint64_t wrong_defaults; /* and for each whose default config was found wrong */
    kt_section *sections;
    int *kinships, section_count;
    section_origin *origins;
    entrant *configs;
    bool *are_aged; /* for each, whether its variant has changed since it was timed */
    size_t config_count;
    _Atomic bool is_deferred; /* it has only its kernel and `usable`, until catalog_ready */
} catalog_kernel;

typedef struct catalog {
    arena arena;
    const target *target;
    table kept;              /* by catalog_adopt */
    catalog_kernel *kernels; /* the table's definitions, and then those that it was given */
    size_t kernel_count, users_count;
    /* Of the target's own sections. */
    size_t entry_count, stale_count, aged_count;
    bool driver_changed;
} catalog;

/* Takes what is of use to the target, or for NULL everything. `kernels` ends in NULL. The catalog
 * needs the table no longer. Free it after a failure too. */
ktune_status catalog_build(const table *table, const target *target, const kernel *const *kernels,
                           catalog *out_catalog);
/* The same, but it empties the table, and resolves a kernel's shipped sections at its first use. */
ktune_status catalog_adopt(table *table, const target *target, const kernel *const *kernels,
                           catalog *out_catalog);
/* Any thread may call it. catalog_find does. */
const catalog_kernel *catalog_ready(const catalog *catalog, const catalog_kernel *owner);
void catalog_free(catalog *catalog);

/* With dtype 0, the first of that name. Prefers one that the target can run. NULL if there is none.
 */
const catalog_kernel *catalog_find(const catalog *catalog, const char *name, ktune_dtype dtype,
                                   bool with_users);

/* Of a device's targets, the one whose backend the table ranks first for its closest kin. */
const target *best_target(const table *table, const target *targets, size_t count);

bool entrant_is_default(const kernel *kernel, const entrant *entrant);
/* False if the config is stale. A built-in kernel's holds while its variant has those values. */
bool resolve_config(const kernel *kernel, const table_config *text, entrant *out_entrant);
