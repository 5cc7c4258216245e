/* ktune export: a selection table, a C header or T4 results. */

#include <string.h>
#include <sys/stat.h>

#include "backends/support/file.h"
#include "tuner/commands/options.h"
#include "tuner/export/header.h"
#include "tuner/export/refresh.h"
#include "tuner/export/tabulate.h"
#include "tuner/export/text.h"
#include "tuner/foreign/t4.h"
#include "tuner/manifest/input.h"

ktune_status options_table(const options *options, const char *kernels, table *out_table)
{
    ktune_status status;
    if (options->table) {
        status = table_read(options->table, out_table) == KTUNE_OK ? KTUNE_OK : KTUNE_INVALID;
        table_narrow(out_table, kernels, options->max_configs);
        for (size_t i = 0; i < out_table->definition_count; i++) {
            const char **manifest = &out_table->definitions[i].manifest;
            *manifest = *manifest ? input_path(options->table, *manifest) : NULL;
        }
    } else {
        store store;
        *out_table = (table){0};
        status = store_open(options_database(options), false, &store);
        if (status == KTUNE_OK)
            status = table_from_store(&store, kernels, options->max_configs, out_table);
        store_close(&store);
    }
    if (status == KTUNE_OK)
        table_refresh(out_table);
    return status;
}

static const char *without_extension(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot && dot != basename(path) ? keep_copy(path, (size_t)(dot - path)) : path;
}

static ktune_status write_file(const char *path, const char *contents)
{
    if (strcmp(path, "-") != 0)
        return file_replace(path, contents, strlen(contents), true);
    fputs(contents, stdout);
    return KTUNE_OK;
}

static ktune_status write_header(const char *path, const table *table, const char *prefix)
{
    const char *header;
    TRY(header_text(table, prefix, &header));
    return write_file(path, header);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

ktune_status export_beside(const char *database)
{
    const char *stem = without_extension(database);
    stem = is_same_file(keep_format("%s.table", stem), database) ? database : stem;
    const char *path = keep_format("%s.table", stem), *header = keep_format("%s_selection.h", stem);
    table table;
    ktune_status status =
        options_table(&(options){.database = database, .max_configs = UINT64_MAX}, NULL, &table);
    table_report_rules(&table, stderr);
    if (status == KTUNE_OK)
        status = write_file(path, table_text(&table, path));
    if (status == KTUNE_OK)
        status = write_header(header, &table, as_identifier(basename(stem)));
    table_free(&table);
    if (status == KTUNE_OK)
        fprintf(stderr, "wrote %s and %s\n", path, header);
    return status;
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
    return write_file(options->depfile, keep_end(&text));
}

static ktune_status export_table(const options *options, const table *table, const char *source,
                                 const char *prefix)
{
    if (table->section_count == 0)
        return fail(KTUNE_BAD_TABLE, "%s has no winners%s", source,
                    options->kernels ? " of those kernels" : "");
    if (!options->table)
        table_report_rules(table, stderr);
    const char *place = strcmp(options->output, "-") == 0 ? source : options->output;
    TRY(strcmp(options->format, "table") == 0
            ? write_file(options->output, table_text(table, place))
            : write_header(options->output, table, prefix));
    return options->depfile ? write_depfile(options, source) : KTUNE_OK;
}

static ktune_status export_t4(const options *options)
{
    if (options->table)
        return fail(KTUNE_INVALID, "a table holds no trials; export t4 from a database");
    store store;
    blob text = {0};
    ktune_status status = store_open(options_database(options), false, &store);
    if (status == KTUNE_OK)
        status = t4_from_store(&store, options->kernels, &text);
    if (status == KTUNE_OK)
        status = write_file(options->output, text.data);
    store_close(&store);
    blob_free(&text);
    return status;
}

ktune_status command_export(const options *options)
{
    const char *source = options->table ? options->table : options_database(options);
    const char *prefix =
        options->prefix ? options->prefix : as_identifier(without_extension(basename(source)));
    if (!options->format || !is_one_of(options->format, "table header t4") || !options->output)
        return fail(KTUNE_INVALID, "export needs --format table, header or t4, and -o FILE");
    if (strcmp(prefix, as_identifier(prefix)) != 0)
        return fail(KTUNE_INVALID, "--prefix: '%s' is not a C name that begins with a letter",
                    prefix);
    if (is_same_file(source, options->output))
        return fail(KTUNE_INVALID, "-o would overwrite %s, which is being read", source);
    if (strcmp(options->format, "t4") == 0)
        return export_t4(options);
    table table;
    ktune_status status = options_table(options, options->kernels, &table);
    if (status == KTUNE_OK)
        status = export_table(options, &table, source, prefix);
    table_free(&table);
    return status;
}
