#include "tuner/export/refresh.h"

#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/definition/definition.h"
#include "runtime/catalog.h"
#include "tuner/foreign/t1.h"
#include "tuner/manifest/fingerprint.h"
#include "tuner/manifest/input.h"
#include "tuner/manifest/manifest.h"
#include "tuner/store/records.h"

static void migrate_hashes(table_config *configs, size_t count, const variant *variant,
                           uint64_t old)
{
    for (size_t i = 0; i < count; i++)
        if (configs[i].hash == old && strcmp(configs[i].variant, variant->name) == 0)
            configs[i].hash = variant->hash;
}

/* A table of 0.1.0 has other hashes for the same variants. */
static void migrate_sections(table *table, const kernel *kernel)
{
    for (size_t v = 0; v < kernel->variant_count; v++) {
        const variant *variant = &kernel->variants[v];
        uint64_t old = variant_hash_v1(kernel, variant);
        for (size_t i = 0; i < table->section_count; i++) {
            table_section *section = &table->sections[i];
            migrate_hashes(section->configs, section->config_count, variant, old);
            migrate_hashes(section->wrong, section->wrong_count, variant, old);
        }
    }
}

static ktune_status reread(table *table, table_definition *definition)
{
    const manifest *manifest;
    TRY(users_manifest_load(definition->manifest, &manifest));
    const kernel *kernel = &manifest->kernel;
    if (strcmp(kernel->name, definition->kernel) != 0 ||
        kernel->dtype != dtype_named(definition->dtype))
        return fail(KTUNE_INVALID, "%s: it now describes another kernel", definition->manifest);
    definition->body = definition_text(kernel);
    migrate_sections(table, kernel);
    return KTUNE_OK;
}

static bool has_config(const kernel *kernel, const table_section *section,
                       const table_config *config)
{
    entrant entrant;
    return section_is_for(section, kernel) && resolve_config(kernel, config, &entrant);
}

static bool is_current(const kernel *defined, size_t count, const table_section *section,
                       const table_config *config)
{
    for (size_t i = 0; i < count; i++)
        if (has_config(&defined[i], section, config))
            return true;
    for (const kernel *const *kernel = built_in_kernels; *kernel; kernel++)
        if (has_config(*kernel, section, config))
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

void table_migrate(table *table)
{
    for (size_t i = 0; i < table->definition_count; i++)
        if (table->definitions[i].manifest && input_find(table->definitions[i].manifest))
            reread(table, &table->definitions[i]);
}

ktune_status table_refresh(table *table)
{
    ktune_status status = KTUNE_OK;
    arena arena = {0};
    kernel *defined = keep(table->definition_count, sizeof *defined);
    for (size_t i = 0; status == KTUNE_OK && i < table->definition_count; i++) {
        table_definition *definition = &table->definitions[i];
        if (definition->manifest && input_find(definition->manifest) &&
            reread(table, definition) != KTUNE_OK)
            fprintf(stderr,
                    "warning: %s stays as it was tuned, since its manifest has changed: %s\n",
                    definition->kernel, ktune_last_error());
        defined[i] = (kernel){
            .name = definition->kernel, .path = "", .dtype = dtype_named(definition->dtype)};
        if (definition_read(definition->body, &arena, &defined[i]) != KTUNE_OK)
            status = fail(KTUNE_INVALID, "the definition of %s: %s", definition->kernel,
                          ktune_last_error());
    }
    for (size_t i = 0; status == KTUNE_OK && i < table->section_count; i++)
        warn_of_stale(defined, table->definition_count, &table->sections[i]);
    arena_free(&arena);
    return status;
}

ktune_status table_open(const char *path, table *out_table)
{
    TRY(table_read(path, out_table));
    for (size_t i = 0; i < out_table->definition_count; i++) {
        const char **manifest = &out_table->definitions[i].manifest;
        *manifest = *manifest ? input_path(path, *manifest) : NULL;
    }
    return KTUNE_OK;
}
