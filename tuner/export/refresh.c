#include "tuner/export/refresh.h"

#include <string.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "kernels/definition/definition.h"
#include "tuner/foreign/t1.h"
#include "tuner/manifest/manifest.h"
#include "tuner/store/records.h"

static void reread(void *state)
{
    table_definition *definition = state;
    const char *path = definition->manifest;
    const kernel *kernel =
        &manifest_read(is_t1_path(path) ? t1_document(path, false) : document_read(NULL, path),
                       false)
             ->kernel;
    if (strcmp(kernel->name, definition->kernel) != 0 ||
        kernel->dtype != dtype_named(definition->dtype))
        input_reject(path, "it now describes another kernel");
    definition->body = definition_text(kernel);
}

static bool has_variant(const kernel *kernel, const table_section *section,
                        const table_config *config)
{
    const variant *variant = variant_find(kernel, config->variant);
    return !strcmp(kernel->name, section->headings[TABLE_KERNEL]) &&
           kernel->dtype == dtype_named(section->headings[TABLE_DTYPE]) && variant &&
           variant->hash == config->hash;
}

static bool is_current(const kernel *defined, size_t count, const table_section *section,
                       const table_config *config)
{
    for (size_t i = 0; i < count; i++)
        if (has_variant(&defined[i], section, config))
            return true;
    for (const kernel *const *kernel = built_in_kernels; *kernel; kernel++)
        if (has_variant(*kernel, section, config))
            return true;
    return false;
}

static void warn_of_stale(const kernel *defined, size_t count, const table_section *section)
{
    const char *const *headings = section->headings, *told = "";
    for (size_t i = 0; headings[TABLE_DEVICE] && i < section->config_count; i++) {
        const table_config *config = &section->configs[i];
        if (is_one_of(config->variant, told) || is_current(defined, count, section, config))
            continue;
        fprintf(stderr,
                "warning: %s/%s has changed since it was tuned on %s (%s), so its configs are not "
                "used; run ktune again\n",
                headings[TABLE_KERNEL], config->variant, headings[TABLE_DEVICE],
                headings[TABLE_BACKEND]);
        told = keep_format("%s %s", config->variant, told);
    }
}

void table_refresh(table *table)
{
    arena arena = {0};
    kernel *defined = keep(table->definition_count, sizeof *defined);
    for (size_t i = 0; i < table->definition_count; i++) {
        table_definition *definition = &table->definitions[i];
        if (definition->manifest && access(definition->manifest, F_OK) == 0 &&
            input_try(reread, definition) != KTUNE_OK)
            fprintf(stderr,
                    "warning: %s stays as it was tuned, since its manifest has changed: %s\n",
                    definition->kernel, ktune_last_error());
        defined[i] = (kernel){.name = definition->kernel, .dtype = dtype_named(definition->dtype)};
        if (definition_read(definition->body, &arena, &defined[i]) != KTUNE_OK)
            defined[i].variant_count = 0;
    }
    for (size_t i = 0; i < table->section_count; i++)
        warn_of_stale(defined, table->definition_count, &table->sections[i]);
    arena_free(&arena);
}
