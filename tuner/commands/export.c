/* ktune export: a selection table or a C header. */
#include "tuner/store/export.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "backends/support/file.h"
#include "tuner/commands/options.h"
#include "tuner/foreign/t4.h"
#include "tuner/manifest/input.h"

static ktune_status table_text(const options *options, const char *kernels, blob *out_text)
{
    *out_text = (blob){0};
    if (options->table) {
        table table;
        if (table_read(options->table, &table) != KTUNE_OK)
            return KTUNE_INVALID;
        ktune_status status = table_rewrite(&table, kernels, out_text);
        table_free(&table);
        return status;
    }
    store store;
    ktune_status status = store_open(options_database(options), false, &store);
    if (status == KTUNE_OK)
        status = table_from_store(&store, kernels, out_text);
    store_close(&store);
    return status;
}

ktune_status options_table_text(const options *options, blob *out_text)
{
    return table_text(options, NULL, out_text);
}

static const char *without_extension(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot && dot != basename(path) ? keep_copy(path, (size_t)(dot - path)) : path;
}

/* A C name made of the text's letters and digits. */
static const char *as_identifier(const char *text)
{
    char *name = keep_format("%s%s", isalpha((unsigned char)text[0]) ? "" : "ktune_", text);
    for (char *c = name; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? *c : '_');
    return name;
}

static ktune_status write_file(const char *path, blob contents)
{
    if (strcmp(path, "-") != 0)
        return file_replace(path, contents.data, contents.size, true);
    fwrite(contents.data, 1, contents.size, stdout);
    return KTUNE_OK;
}

static ktune_status write_header(const char *path, blob table_text, const char *prefix)
{
    blob header;
    TRY(header_from_table(table_text, prefix, &header));
    ktune_status status = write_file(path, header);
    blob_free(&header);
    return status;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

ktune_status export_beside(const char *database, blob table_text)
{
    const char *stem = without_extension(database);
    stem = is_same_file(keep_format("%s.table", stem), database) ? database : stem;
    const char *table = keep_format("%s.table", stem),
               *header = keep_format("%s_selection.h", stem);
    TRY(write_file(table, table_text));
    TRY(write_header(header, table_text, as_identifier(basename(stem))));
    fprintf(stderr, "wrote %s and %s\n", table, header);
    return KTUNE_OK;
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
        status = write_file(options->output, text);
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
    blob text;
    ktune_status status = table_text(options, options->kernels, &text);
    if (status == KTUNE_OK && !strstr(text.data, "\ndevice "))
        status = fail(KTUNE_BAD_TABLE, "%s has no winners%s", source,
                      options->kernels ? " of those kernels" : "");
    if (status == KTUNE_OK)
        status = strcmp(options->format, "table") == 0
                     ? write_file(options->output, text)
                     : write_header(options->output, text, prefix);
    blob_free(&text);
    return status;
}
