#include "runtime/table.h"

#include <stdlib.h>
#include <string.h>

#include "backends/support/file.h"
#include "backends/support/numbers.h"

/* Splits a line into its first word, which it returns, and the rest. */
static char *take_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

static ktune_status add_entry(table *table, table_entry *entry, char *rest)
{
    if (!entry->model || !entry->backend || !entry->driver || !entry->kernel || !entry->dtype ||
        !entry->shape)
        return fail(KTUNE_BAD_TABLE,
                    "'use' comes before its device, backend, driver, kernel, dtype or shape");
    entry->variant = take_word(&rest);
    char *digits = take_word(&rest), *end;
    entry->hash = strtoull(digits, &end, 16);
    entry->config = rest;
    if (end != digits + 16 || *end)
        return fail(KTUNE_BAD_TABLE, "'use' needs a variant and its hash");
    if ((table->count & (table->count - 1)) == 0) {
        table_entry *grown = reallocarray(table->entries, 2 * table->count + 1, sizeof *grown);
        if (!grown)
            return out_of_memory();
        table->entries = grown;
    }
    table->entries[table->count++] = *entry;
    entry->shape = NULL;
    return KTUNE_OK;
}

static ktune_status read_line(table *table, table_entry *entry, const char *word, char *rest)
{
    const struct {
        const char *word, **field;
    } levels[] = {{"device", &entry->model},  {"backend", &entry->backend},
                  {"driver", &entry->driver}, {"kernel", &entry->kernel},
                  {"dtype", &entry->dtype},   {"shape", &entry->shape}};
    if (strcmp(word, "use") == 0)
        return add_entry(table, entry, rest);
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcmp(word, levels[i].word) != 0)
            continue;
        *levels[i].field = rest;
        while (++i < COUNT_OF(levels))
            *levels[i].field = NULL;
        return KTUNE_OK;
    }
    return fail(KTUNE_BAD_TABLE, "unknown word '%.40s'", word);
}

static ktune_status read_header(const char *word, const char *rest)
{
    if (strcmp(word, "ktune-table") != 0)
        return fail(KTUNE_BAD_TABLE, "this is not a selection table in UTF-8");
    if (strtol(rest, NULL, 10) != TABLE_VERSION)
        return fail(KTUNE_BAD_TABLE, "the table has version '%.20s'; this ktune reads %d", rest,
                    TABLE_VERSION);
    return KTUNE_OK;
}

static ktune_status read_lines(table *table, size_t *number)
{
    table_entry entry = {0};
    bool begun = false, ended = false;
    char *remaining = (char *)skip_byte_order_mark(table->text.data);
    for (char *line; (line = strsep(&remaining, "\n"));) {
        ++*number;
        for (char *end = line + strlen(line); end > line && strchr(" \t\r", end[-1]);)
            *--end = '\0';
        const char *word = take_word(&line);
        if (!word[0] || word[0] == '#' || word[0] == '+')
            continue;
        if (ended)
            return fail(KTUNE_BAD_TABLE, "text follows 'end'");
        ended = begun && strcmp(word, "end") == 0;
        if (!ended)
            TRY(begun ? read_line(table, &entry, word, line) : read_header(word, line));
        begun = true;
    }
    return ended ? KTUNE_OK : fail(KTUNE_BAD_TABLE, "the table is cut short");
}

ktune_status table_parse(const char *name, const char *text, table *out_table)
{
    *out_table = (table){.text = {strdup(text), strlen(text)}};
    size_t line = 0;
    ktune_status status = out_table->text.data ? read_lines(out_table, &line) : out_of_memory();
    if (status == KTUNE_OK)
        return status;
    table_free(out_table);
    return fail(status, "%s:%zu: %s", name, line, ktune_last_error());
}

ktune_status table_read(const char *path, table *out_table)
{
    blob file;
    *out_table = (table){0};
    if (file_read(path, 256 * MIB, &file) != KTUNE_OK)
        return KTUNE_BAD_TABLE;
    ktune_status status = table_parse(path, file.data, out_table);
    blob_free(&file);
    return status;
}

void table_free(table *table)
{
    blob_free(&table->text);
    free(table->entries);
    *table = (struct table){0};
}
