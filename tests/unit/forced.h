/* For tests of one variant, which take its hash and its default from inside the library. */
#pragma once

#include <inttypes.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "runtime/objects.h"

#include "tests/unit/bench.h"

/* Opens the device with a table that offers it the variant's default config. */
static inline ktune_device *open_forcing(void **state, const target *target, const kernel *kernel,
                                         const variant *variant)
{
    char pairs[MAX_PAIRS_TEXT], table[2 * MAX_PAIRS_TEXT];
    config config = variant_default(variant);
    config_format(variant, &config, pairs);
    SET_TEXT(table,
             "ktune-table 1\nanywhere\nbackend %s\nkernel %s\ndtype %s\n"
             "config 0 %s %016" PRIx64 " %s\nend\n",
             target->backend, kernel->name, dtypes[kernel->dtype].name, variant->name,
             variant->hash, pairs);
    return open_test_device(state, (ktune_options){.table_text = table});
}

static inline void expect_variant(const ktune_plan *plan, const char *name)
{
    ktune_plan_info info = {.size = sizeof info};
    OK(ktune_plan_describe(plan, &info));
    assert_string_equal(info.variant, name);
}
