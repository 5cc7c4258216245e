/* ktune export: a selection table, a C header or T4 results. */

#include <string.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "tuner/commands/options.h"
#include "tuner/export/header.h"
#include "tuner/export/refresh.h"
#include "tuner/export/tabulate.h"
#include "tuner/export/text.h"
#include "tuner/foreign/t4.h"
#include "tuner/manifest/input.h"
#include "tuner/support/paths.h"
#include "tuner/support/words.h"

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
    return status == KTUNE_OK ? table_refresh(out_table) : status;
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

static bool has_all_of(const table *table, const table_section *old)
{
    static const table_heading keys[] = {TABLE_DEVICE, TABLE_BACKEND, TABLE_KERNEL, TABLE_DTYPE};
    for (size_t i = 0; i < table->section_count; i++) {
        const table_section *section = &table->sections[i];
        bool covers = section->entry_count >= old->entry_count && section->headings[TABLE_DEVICE];
        for (size_t k = 0; covers && k < COUNT_OF(keys); k++)
            covers = strcmp(section->headings[keys[k]], old->headings[keys[k]]) == 0;
        if (covers)
            return true;
    }
    return false;
}

/* The file may be all that is left of another database, as in a fresh clone. */
static ktune_status back_up_losses(const char *database, const char *path, const table *table)
{
    struct table old;
    const char *copy;
    bool loses = false;
    if (table_read(path, &old) != KTUNE_OK)
        return KTUNE_OK;
    for (size_t i = 0; i < old.section_count; i++) {
        const char *const *headings = old.sections[i].headings;
        if (!headings[TABLE_DEVICE] || has_all_of(table, &old.sections[i]))
            continue;
        fprintf(stderr, "warning: the database lacks some of what %s had for %s in %s on %s (%s)\n",
                path, headings[TABLE_KERNEL], headings[TABLE_DTYPE], headings[TABLE_DEVICE],
                headings[TABLE_BACKEND]);
        loses = true;
    }
    const char *text = table_text(&old, NULL);
    table_free(&old);
    if (!loses)
        return KTUNE_OK;
    for (int n = 1; access(copy = keep_format("%s.old%d", path, n), F_OK) == 0;)
        n++;
    fprintf(stderr,
            "warning: the earlier table is kept as %s; if you have the database that it came from, "
            "'ktune merge --db %s THAT.db' brings its winners back\n",
            copy, database);
    return write_file(copy, text);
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
        status = back_up_losses(database, path, &table);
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

static bool has_winners(const table *table, const char *kernel)
{
    for (size_t i = 0; i < table->section_count; i++)
        if (strcmp(table->sections[i].headings[TABLE_KERNEL], kernel) == 0)
            return true;
    return false;
}

static void spare_input(void *output, const char *path)
{
    if (is_same_file(path, output))
        input_reject("-o", "it would overwrite %s, which is being read", path);
}

static void spare_inputs(void *output)
{
    input_each_file(spare_input, output);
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
    TRY(input_try(spare_inputs, (void *)options->output));
    if (!options->table)
        table_report_rules(table, stderr);
    const char *place = strcmp(options->output, "-") == 0 ? source : options->output;
    TRY(strcmp(options->format, "table") == 0
            ? write_file(options->output, table_text(table, place))
            : write_header(options->output, table, prefix));
    return options->depfile ? write_depfile(options, source) : KTUNE_OK;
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
