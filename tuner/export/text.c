#include "tuner/export/text.h"

#include "kernels/engine/definition/definition.h"
#include <inttypes.h>
#include <string.h>

#include "tuner/support/memory.h"
#include "tuner/support/paths.h"

static void write_line(FILE *stream, int depth, const char *word, const char *value)
{
    fprintf(stream, "%*s%s%s%s\n", 2 * depth, "", word, value[0] ? " " : "", value);
}

static bool is_same(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static int depth_of(table_heading heading)
{
    return (heading >= TABLE_BACKEND) + (heading >= TABLE_KERNEL);
}

/* Repeats only the groups of headings from the first that differs. */
static void write_headings(FILE *stream, const table_section *section, const table_section *before)
{
    table_heading first = 0;
    while (before && first < TABLE_KERNEL &&
           is_same(section->headings[first], before->headings[first]))
        first++;
    fputc('\n', stream);
    for (table_heading heading = 0; heading < TABLE_HEADINGS; heading++) {
        const char *value = section->headings[heading];
        if (depth_of(heading) >= depth_of(first) && (value || heading == TABLE_DEVICE))
            write_line(stream, depth_of(heading), value ? table_words[heading] : "anywhere",
                       value ? value : "");
    }
}

static void write_contents(FILE *stream, const table_section *section)
{
    enum { DEPTH = 3 };
    for (size_t i = 0; i < section->config_count; i++) {
        const table_config *config = &section->configs[i];
        write_line(
            stream, DEPTH,
            keep_format("config %s %s %016" PRIx64, config->id, config->variant, config->hash),
            config->pairs);
        if (config->guard)
            write_line(stream, DEPTH + 1, "only", config->guard);
        if (config->cost)
            write_line(stream, DEPTH + 1, "cost", config->cost);
    }
    for (size_t i = 0; i < section->wrong_count; i++) {
        const table_config *config = &section->wrong[i];
        write_line(stream, DEPTH,
                   keep_format("wrong %s %016" PRIx64, config->variant, config->hash),
                   config->pairs);
        if (config->guard)
            write_line(stream, DEPTH + 1, "only", config->guard);
    }
    for (size_t i = 0; i < section->anchor_count; i++)
        write_line(stream, DEPTH, "anchor", section->anchors[i]);
    for (size_t i = 0; i < section->entry_count; i++) {
        const table_entry *entry = &section->entries[i];
        write_line(stream, DEPTH, keep_format("use %s %s", entry->config_id, entry->us),
                   entry->shape);
    }
}

static bool needs_version_2(const table *table)
{
    bool found = false;
    for (size_t s = 0; s < table->section_count; s++) {
        const table_section *section = &table->sections[s];
        for (size_t i = 0; i < section->config_count; i++)
            found |= section->configs[i].guard != NULL;
        for (size_t i = 0; i < section->wrong_count; i++)
            found |= section->wrong[i].guard != NULL;
    }
    for (size_t i = 0; i < table->definition_count; i++)
        found |= definition_needs_version_2(table->definitions[i].body);
    return found;
}

const char *table_text(const table *table, const char *file)
{
    text text;
    FILE *stream = keep_begin(&text);
    fprintf(stream, "ktune-table %d\n", needs_version_2(table) ? TABLE_VERSION : 1);
    for (size_t i = 0; i < table->section_count; i++) {
        write_headings(stream, &table->sections[i], i ? &table->sections[i - 1] : NULL);
        write_contents(stream, &table->sections[i]);
    }
    for (size_t i = 0; i < table->definition_count; i++) {
        const table_definition *definition = &table->definitions[i];
        const char *body = definition->body;
        fprintf(stream, "\ndefinition %s %s\n", definition->dtype, definition->kernel);
        if (file && definition->manifest && !strpbrk(definition->manifest, "\r\n"))
            write_line(stream, 0, "manifest", path_from(file, definition->manifest));
        fprintf(stream, "%s%s", body, body[0] && body[strlen(body) - 1] != '\n' ? "\n" : "");
    }
    fputs("\nend\n", stream);
    return keep_end(&text);
}
