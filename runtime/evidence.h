/* Works out from a table's text where each section has evidence. docs/selection.md has the reasons.
 */
#pragma once

#include "backends/support/arena.h"
#include "kernels/engine/kernel.h"
#include "runtime/region.h"
#include "runtime/table.h"

/* Whether the section is of another built-in kernel or type that the same configs should suit. */
bool section_is_sibling(const table_section *section, const kernel *kernel);
/* A bit for each of the kernel's variants that the section's sibling lacks, or can't run on the
 * target. */
uint64_t variants_beyond_sibling(const table_section *section, const kernel *kernel,
                                 const target *target);

/* `rule` is the section's own. One for `anywhere` has the evidence of the table's others. */
ktune_status region_of_section(const table *table, const table_section *section,
                               const kernel *kernel, const kt_rule *rule, arena *arena,
                               kt_region *out_region);
