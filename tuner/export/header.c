#include "tuner/export/header.h"

#include <ctype.h>
#include <stdarg.h>

#include "backends/support/numbers.h"
#include "tuner/export/text.h"
#include "tuner/export/writer.h"
#include "tuner/manifest/input.h"

extern const char tuner_export_header_in[], tuner_export_target_in[], tuner_export_select_in[],
    kernels_engine_operators_h[], kernels_engine_tiling_h[], runtime_rule_h[], runtime_region_h[],
    runtime_tiers_h[];

const char *as_identifier(const char *text)
{
    char *name = keep_format("%s%s", isalpha((unsigned char)text[0]) ? "" : "ktune_", text);
    for (char *c = name; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? *c : '_');
    return name;
}

const char *prefixed(const writer *writer, const char *plain)
{
    text text;
    FILE *stream = keep_begin(&text);
    for (const char *c = plain; *c; c++) {
        bool begins = c == plain || !(isalnum((unsigned char)c[-1]) || c[-1] == '_');
        if (*c == '$' || (begins && strncasecmp(c, "kt_", 3) == 0))
            fprintf(stream, "%s%s", writer->prefix, *c == '$' ? "" : "_");
        if (*c != '$')
            fputc(*c, stream);
    }
    return keep_end(&text);
}

void put(writer *writer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(writer->stream, prefixed(writer, format), args);
    va_end(args);
}

const char *number_code(writer *writer, const expr *expr)
{
    return prefixed(writer, emit_number(&writer->code, expr));
}

/* With `filling` in place of its @. */
static void put_template(writer *writer, const char *template, const char *filling)
{
    const char *own = prefixed(writer, template), *gap = strchrnul(own, '@');
    put(writer, "\n%.*s%s%s", (int)(gap - own), own, filling, gap + (*gap != '\0'));
}

/* One of ktune's own headers, from after its includes. */
static void put_copy(writer *writer, const char *header)
{
    const char *start = strchr(strstr(header, "#pragma once"), '\n') + 1;
    while (*start == '\n' || *start == '#')
        start = strchr(start, '\n') + 1;
    put(writer, "\n%s", prefixed(writer, start));
}

static const char *limit_members(void)
{
    const char *list = "";
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        list = keep_format("%s    uint64_t %s;\n", list, limit_names[i]);
    return list;
}

/* A bound that is not known is no bound. */
static const char *limit_values(void)
{
    const char *list = "";
    for (limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const char *member = keep_format("device->%s", limit_names[limit]);
        bool bounds = limit >= LIMIT_WORKGROUP && limit <= LIMIT_MEMORY && limit != LIMIT_LOOP;
        list = keep_format("%s\n        %s%s,", list, member,
                           bounds ? keep_format(" ? %s : (uint64_t)1 << 48", member) : "");
    }
    return list;
}

/* C99 promises strings of only 4095 bytes, and no name in a number can end a comment or a string.
 */
const char *as_numbers(const char *plain)
{
    text text;
    FILE *stream = keep_begin(&text);
    for (const char *c = plain; *c; c++)
        fprintf(stream, "%d,%s", (unsigned char)*c, *c == '\n' ? "\n        " : "");
    return keep_end(&text);
}

/* Kernels whose names come out alike get a number each, from the second on. */
static ktune_status put_selectors(writer *writer, const catalog *catalog)
{
    const char *taken = keep_format("%s_kt", writer->prefix);
    for (size_t i = 0; i < catalog->kernel_count; i++) {
        const char *stem =
            as_identifier(keep_format("%s_%s", writer->prefix, catalog->kernels[i].kernel->name));
        writer->name = stem;
        for (int n = 2; is_one_of(writer->name, taken); n++)
            writer->name = keep_format("%s_%d", stem, n);
        taken = keep_format("%s %s", writer->name, taken);
        TRY(put_selector(writer, &catalog->kernels[i]));
    }
    return KTUNE_OK;
}

static ktune_status put_users_kernels(writer *writer, const table *table)
{
    FILE *whole = writer->stream;
    text functions, selectors;
    catalog catalog;
    writer->code = (emitter){.stream = keep_begin(&functions), .slot = "double", .read = "v[%u]"};
    writer->stream = keep_begin(&selectors);
    ktune_status status = catalog_build(table, NULL, (const kernel *[]){NULL}, &catalog);
    if (status == KTUNE_OK)
        status = put_selectors(writer, &catalog);
    catalog_free(&catalog);
    emitter_free(&writer->code);

    writer->stream = whole;
    put(writer,
        "\n#include <stddef.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n\n");
    put(writer, "enum { KT_OPTIONS = %zu, KT_SLOT_LIMITS = %d, KT_SLOTS = %d };\n",
        (size_t)round_up(writer->most_options + 1, 256), SLOT_LIMITS, SLOT_COUNT);
    put_template(writer, tuner_export_target_in, limit_members());
    put(writer, "\n/* Names with kt_ or KT_ in them are not for programs to use. */\n");
    put_copy(writer, kernels_engine_operators_h);
    put_copy(writer, kernels_engine_tiling_h);
    put_copy(writer, runtime_rule_h);
    put_copy(writer, runtime_region_h);
    put_copy(writer, runtime_tiers_h);
    put_template(writer, tuner_export_select_in, limit_values());
    const char *before = prefixed(writer, keep_end(&functions));
    put(writer, "\n%s%s", before, keep_end(&selectors));
    return status;
}

ktune_status header_text(const table *table, const char *prefix, const char *embeds,
                         const char **out_text)
{
    text text;
    writer writer = {
        .prefix = prefix, .embeds = embeds, .embedded = "", .stream = keep_begin(&text)};
    put(&writer, "/* Generated by ktune. Do not edit. */\n#ifndef KTUNE_SELECTION_$_H\n#define "
                 "KTUNE_SELECTION_$_H\n");
    ktune_status status = table->definition_count ? put_users_kernels(&writer, table) : KTUNE_OK;
    put_template(&writer, tuner_export_header_in, as_numbers(table_text(table, NULL)));
    put(&writer, "\n#endif\n");
    *out_text = keep_end(&text);
    return status;
}
