/* ktune export: a selection table, a C header, a bundle of compiled kernels, or T4 results. */

#include <string.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "tuner/commands/options.h"
#include "tuner/export/bundle.h"
#include "tuner/export/header.h"
#include "tuner/export/refresh.h"
#include "tuner/export/tabulate.h"
#include "tuner/export/text.h"
#include "tuner/foreign/t4.h"
#include "tuner/manifest/input.h"
#include "tuner/support/output.h"
#include "tuner/support/paths.h"
#include "tuner/support/words.h"

ktune_status options_table(const options *options, const char *kernels, table *out_table)
{
    ktune_status status;
    if (options->table) {
        status = table_open(options->table, out_table) == KTUNE_OK ? KTUNE_OK : KTUNE_INVALID;
        table_narrow(out_table, kernels, options->max_configs);
    } else {
        store store;
        *out_table = (table){0};
        status = store_open(options_database(options), false, &store);
        if (status == KTUNE_OK)
            status = table_from_store(&store, kernels, options->max_configs, out_table);
        store_close(&store);
    }
    return status == KTUNE_OK ? table_refresh(out_table) : status;
}

static void print_dependency(void *stream, const char *path)
{
    for (const char *c = path; *c; c++)
        fprintf(stream, "%s%c", *c == '$' ? "$" : strchr(" #", *c) ? "\\" : "", *c);
    fputc(' ', stream);
}

/* In make's syntax, which CMake and Ninja read too. */
static ktune_status write_depfile(const options *options, const char *source)
{
    text text;
    FILE *stream = keep_begin(&text);
    print_dependency(stream, options->output);
    fputs(": ", stream);
    print_dependency(stream, source);
    input_each_file(print_dependency, stream);
    fputc('\n', stream);
    return output_write(options->depfile, OUTPUT_DEPFILE, keep_end(&text));
}

static bool has_winners(const table *table, const char *kernel)
{
    for (size_t i = 0; i < table->section_count; i++)
        if (strcmp(table->sections[i].headings[TABLE_KERNEL], kernel) == 0)
            return true;
    return false;
}

static output_kind kind_of(const options *options)
{
    return strcmp(options->format, "table") == 0    ? OUTPUT_TABLE
           : strcmp(options->format, "header") == 0 ? OUTPUT_HEADER
           : strcmp(options->format, "bundle") == 0 ? OUTPUT_BUNDLE
                                                    : OUTPUT_T4;
}

static ktune_status export_table(const options *options, const table *table, const char *source,
                                 const char *prefix)
{
    if (table->section_count == 0)
        return fail(KTUNE_BAD_TABLE, "%s has no winners%s", source,
                    options->kernels ? " of those kernels" : "");
    for (const char *list = options->kernels, *kernel; list && (kernel = next_listed(&list));)
        if (!has_winners(table, kernel) && !has_winners(table, options->kernels))
            return fail(KTUNE_INVALID, "%s has no winners of '%s'", source, kernel);
    if (!options->table)
        table_report_rules(table, stderr);
    const char *place = strcmp(options->output, "-") == 0 ? source : options->output;
    const char *text = table_text(table, place);
    if (kind_of(options) == OUTPUT_HEADER)
        TRY(header_text(table, prefix, options->embeds, &text));
    TRY(output_write(options->output, kind_of(options), text));
    return options->depfile ? write_depfile(options, source) : KTUNE_OK;
}

/* It needs no table, where kernels are named. */
static ktune_status export_bundle(const options *options, const char *source)
{
    bundle_request request = {options->kernels,
                              options->dtypes,
                              options->backends,
                              options->architectures,
                              options->shapes,
                              options->shape_count,
                              options->without_shipped_tables};
    if (strcmp(options->output, "-") == 0)
        return fail(KTUNE_INVALID, "a bundle is not text; give -o a file");
    table table = {0};
    bool has_table = options->table || options->database || access(source, F_OK) == 0;
    ktune_status status = has_table ? options_table(options, NULL, &table) : KTUNE_OK;
    if (status == KTUNE_OK)
        status = bundle_export(&table, &request, options->output);
    table_free(&table);
    return status == KTUNE_OK && options->depfile ? write_depfile(options, source) : status;
}

static ktune_status print_t4(const void *state, FILE *stream)
{
    const options *options = state;
    store store;
    ktune_status status = store_open(options_database(options), false, &store);
    if (status == KTUNE_OK)
        status = t4_print(&store, options->kernels, stream);
    store_close(&store);
    return status;
}

/* It may be larger than the memory. */
static ktune_status export_t4(const options *options)
{
    if (options->table)
        return fail(KTUNE_INVALID, "a table holds no trials; export t4 from a database");
    return strcmp(options->output, "-") == 0
               ? print_t4(options, stdout)
               : file_replace_by(options->output, print_t4, options, true);
}

ktune_status command_export(const options *options)
{
    const char *source = options->table ? options->table : options_database(options);
    const char *prefix =
        options->prefix ? options->prefix : as_identifier(without_extension(basename(source)));
    if (!options->format || !is_one_of(options->format, "table header bundle t4") ||
        !options->output)
        return fail(KTUNE_INVALID,
                    "export needs --format table, header, bundle or t4, and -o FILE");
    if (strcmp(prefix, as_identifier(prefix)) != 0)
        return fail(KTUNE_INVALID, "--prefix: '%s' is not a C name that begins with a letter",
                    prefix);
    if (is_same_file(source, options->output))
        return fail(KTUNE_INVALID, "-o would overwrite %s, which is being read", source);
    if (options->depfile && strcmp(options->depfile, options->output) == 0)
        return fail(KTUNE_INVALID, "--depfile and -o name the same file");
    if (options->embeds && kind_of(options) != OUTPUT_HEADER)
        return fail(KTUNE_INVALID, "--embed goes with --format header");
    for (const char *rest = options->embeds, *name; rest && (name = next_listed(&rest));)
        if (!is_one_of(name, "cuda hip opencl vulkan"))
            return fail(KTUNE_INVALID, "--embed takes cuda, hip, opencl and vulkan, not '%s'",
                        name);
    TRY(output_check(options->output, kind_of(options)));
    if (options->depfile)
        TRY(output_check(options->depfile, OUTPUT_DEPFILE));
    if (kind_of(options) == OUTPUT_BUNDLE)
        return export_bundle(options, source);
    if (options->dtypes || options->shape_count || options->backends || options->architectures)
        return fail(KTUNE_INVALID,
                    "--dtype, --shape, --backend and --architecture go with --format bundle");
    if (kind_of(options) == OUTPUT_T4)
        return export_t4(options);
    table table;
    ktune_status status = options_table(options, options->kernels, &table);
    if (status == KTUNE_OK)
        status = export_table(options, &table, source, prefix);
    table_free(&table);
    return status;
}
