#include "tuner/store/export.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"
#include "tuner/support/words.h"

enum { LEVELS = 6 };

typedef struct writer {
    text text;
    const char *kernels;
    char *open[LEVELS]; /* the value that each level has so far */
} writer;

static ktune_status begin(writer *writer, const char *kernels)
{
    *writer = (struct writer){.kernels = kernels};
    TRY(text_begin(&writer->text));
    fprintf(writer->text.stream, "ktune-table %d\n", TABLE_VERSION);
    return KTUNE_OK;
}

static void write_entry(writer *writer, const table_entry *entry)
{
    static const char *const words[LEVELS] = {"\ndevice",   "  backend", "  driver",
                                              "    kernel", "    dtype", "      shape"};
    const char *values[LEVELS] = {entry->model,  entry->backend, entry->driver,
                                  entry->kernel, entry->dtype,   entry->shape};
    if (!is_listed(entry->kernel, writer->kernels))
        return;
    size_t level = 0;
    while (level < LEVELS - 1 && writer->open[level] &&
           strcmp(writer->open[level], values[level]) == 0)
        level++;
    for (; level < LEVELS; level++) {
        fprintf(writer->text.stream, "%s%s%s\n", words[level], values[level][0] ? " " : "",
                values[level]);
        free(writer->open[level]);
        writer->open[level] = must(strdup(values[level]));
    }
    fprintf(writer->text.stream, "        use %s %016" PRIx64 "%s%s\n", entry->variant, entry->hash,
            entry->config[0] ? " " : "", entry->config);
}

static ktune_status end(writer *writer, blob *out_text)
{
    fputs("\nend\n", writer->text.stream);
    for (size_t i = 0; i < LEVELS; i++)
        free(writer->open[i]);
    return text_end(&writer->text, out_text);
}

ktune_status table_from_store(store *store, const char *kernels, blob *out_text)
{
    writer writer;
    TRY(begin(&writer, kernels));
    for (sqlite3_stmt *row = store_query(store, "table_entries", ""); store_next(store, row);)
        write_entry(&writer,
                    &(table_entry){column_text(row, 0), column_text(row, 1), column_text(row, 2),
                                   column_text(row, 3), column_text(row, 4), column_text(row, 5),
                                   column_text(row, 6), column_text(row, 8),
                                   strtoull(column_text(row, 7), NULL, 16)});
    TRY(end(&writer, out_text));
    return store_status(store);
}

ktune_status table_rewrite(const table *table, const char *kernels, blob *out_text)
{
    writer writer;
    TRY(begin(&writer, kernels));
    for (size_t i = 0; i < table->count; i++)
        write_entry(&writer, &table->entries[i]);
    return end(&writer, out_text);
}

/* The text is written as numbers: C99 promises strings of only 4095 bytes, and no name in a number
 * can end a comment or a string. */
ktune_status header_from_table(blob table_text, const char *prefix, blob *out_text)
{
    extern const char tuner_store_header_in[];
    text text;
    TRY(text_begin(&text));
    for (const char *c = tuner_store_header_in; *c; c++) {
        if (*c == '$')
            fputs(prefix, text.stream);
        else if (*c != '@')
            fputc(*c, text.stream);
        for (size_t i = 0; *c == '@' && i < table_text.size; i++)
            fprintf(text.stream, "%d,%s", (unsigned char)table_text.data[i],
                    table_text.data[i] == '\n' ? "\n        " : "");
    }
    return text_end(&text, out_text);
}
