#include "tuner/select/listed.h"

#include "runtime/catalog.h"
#include "tuner/support/memory.h"

entrant *listed_configs(const table *table, const kernel *kernel, size_t *out_count)
{
    entrant *listed = NULL, next;
    *out_count = 0;
    for (size_t s = 0; s < table->section_count; s++) {
        const table_section *section = &table->sections[s];
        for (size_t c = 0; section_is_for(section, kernel) && c < section->config_count; c++) {
            bool fresh = resolve_config(kernel, &section->configs[c], &next);
            for (size_t i = 0; fresh && i < *out_count; i++)
                fresh = !entrant_equal(&listed[i], &next);
            if (fresh)
                APPEND(listed, *out_count, next);
        }
    }
    return listed;
}
