#include "runtime/shipped.h"

#include <stdlib.h>
#include <string.h>

/* A model's name is not enough: virtual machines give one name to several kinds of processor. */
static bool suits(const table_section *section, const target *target)
{
    const char *architecture = section->headings[TABLE_ARCHITECTURE],
               *vendor = section->headings[TABLE_VENDOR_ID];
    return architecture && strcmp(architecture, target->architecture) == 0 && vendor &&
           strtoul(vendor, NULL, 0) == target->vendor_id;
}

static ktune_status move_sections(table *to, table *from, const target *target)
{
    table_section *sections =
        reallocarray(to->sections, to->section_count + from->section_count + 1, sizeof *sections);
    if (!sections)
        return out_of_memory();
    to->sections = sections;
    for (size_t i = 0; i < from->section_count; i++) {
        if (!suits(&from->sections[i], target))
            continue;
        from->sections[i].is_shipped = true;
        sections[to->section_count++] = from->sections[i];
        from->sections[i] = (table_section){0};
    }
    return KTUNE_OK;
}

ktune_status table_add_shipped(table *table, const target *target)
{
    for (const char *const *text = shipped_tables; *text; text++) {
        if (!target->architecture[0] || !strstr(*text, target->architecture))
            continue;
        struct table *shipped = malloc(sizeof *shipped);
        if (!shipped)
            return out_of_memory();
        ktune_status status = table_parse("a shipped table", *text, shipped);
        shipped->source = table->source;
        table->source = shipped;
        TRY(status);
        TRY(move_sections(table, shipped, target));
    }
    return KTUNE_OK;
}
