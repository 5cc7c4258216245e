#include "runtime/table.h"

#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/file.h"
#include "backends/support/numbers.h"

const char *const table_words[TABLE_HEADINGS] = {
    "device",        "vendor_id", "architecture", "backend",  "name",     "device_id", "driver",
    "compute_units", "kernel",    "dtype",        "held_out", "+untuned", "axes"};

typedef struct reader {
    table *table;
    const char *headings[TABLE_HEADINGS];
    bool anywhere;
    table_section *section;       /* that the next lines add to, or NULL */
    table_definition *definition; /* likewise */
    table_config *config;         /* that the line before gave, or NULL */
} reader;

/* Makes room for a zeroed item at the array's end. */
#define EXTEND(array, count) extend(&(array), &(count), sizeof *(array))

static ktune_status extend(void *array, size_t *count, size_t item_size)
{
    char *items;
    memcpy(&items, array, sizeof items);
    if ((*count & (*count - 1)) == 0 && !(items = reallocarray(items, 2 * *count + 1, item_size)))
        return out_of_memory();
    memcpy(array, &items, sizeof items);
    memset(items + (*count)++ * item_size, 0, item_size);
    return KTUNE_OK;
}

/* Splits a line into its first word, which it returns, and the rest. */
static char *take_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

static ktune_status open_section(reader *reader, const char *word)
{
    table *table = reader->table;
    const char **headings = reader->headings;
    if (reader->section)
        return KTUNE_OK;
    if (!(headings[TABLE_DEVICE] || reader->anywhere) || !headings[TABLE_BACKEND] ||
        !headings[TABLE_KERNEL] || !headings[TABLE_DTYPE])
        return fail(KTUNE_BAD_TABLE, "'%s' comes before its device, backend, kernel or dtype",
                    word);
    TRY(EXTEND(table->sections, table->section_count));
    reader->section = &table->sections[table->section_count - 1];
    memcpy(reader->section->headings, headings, sizeof reader->headings);
    return KTUNE_OK;
}

static ktune_status read_config(reader *reader, table_config **configs, size_t *count,
                                const char *id, char *rest)
{
    table_config config = {.id = id, .variant = take_word(&rest)};
    char *digits = take_word(&rest), *end;
    config.hash = strtoull(digits, &end, 16);
    config.pairs = rest;
    if (end != digits + 16 || *end)
        return fail(KTUNE_BAD_TABLE, "a config needs a variant and its hash");
    TRY(EXTEND(*configs, *count));
    reader->config = &(*configs)[*count - 1];
    *reader->config = config;
    return KTUNE_OK;
}

static ktune_status read_entry(table_section *section, char *rest)
{
    table_entry entry = {.config_id = take_word(&rest)};
    entry.us = take_word(&rest);
    entry.shape = rest;
    if (!entry.us[0])
        return fail(KTUNE_BAD_TABLE, "'use' needs a config's ID and a time");
    TRY(EXTEND(section->entries, section->entry_count));
    section->entries[section->entry_count - 1] = entry;
    return KTUNE_OK;
}

static ktune_status read_numbers(table_section *section, bool is_cost, const char *numbers)
{
    if (numbers[strspn(numbers, "0123456789.e+- \t")])
        return fail(KTUNE_BAD_TABLE, "numbers are expected");
    if (is_cost && section->config_count == 0)
        return fail(KTUNE_BAD_TABLE, "'cost' comes before its config");
    if (!is_cost)
        TRY(EXTEND(section->anchors, section->anchor_count));
    *(is_cost ? &section->configs[section->config_count - 1].cost
              : &section->anchors[section->anchor_count - 1]) = numbers;
    return KTUNE_OK;
}

static void set_heading(reader *reader, table_heading heading, const char *value)
{
    reader->section = NULL;
    reader->definition = NULL;
    reader->config = NULL;
    reader->headings[heading] = value;
    reader->anywhere = heading == TABLE_DEVICE ? !value : reader->anywhere;
    bool has_parts = heading == TABLE_DEVICE || heading == TABLE_BACKEND ||
                     heading == TABLE_KERNEL || heading == TABLE_DTYPE;
    while (has_parts && ++heading < TABLE_HEADINGS)
        reader->headings[heading] = NULL;
}

static ktune_status read_definition(reader *reader, char *rest)
{
    table *table = reader->table;
    set_heading(reader, TABLE_BACKEND, NULL);
    TRY(EXTEND(table->definitions, table->definition_count));
    reader->definition = &table->definitions[table->definition_count - 1];
    reader->definition->dtype = take_word(&rest);
    reader->definition->kernel = rest;
    reader->definition->body = "";
    return KTUNE_OK;
}

static ktune_status read_contents(reader *reader, const char *word, char *rest)
{
    table_section *section = reader->section;
    if (!strcmp(word, "use"))
        return read_entry(section, rest);
    if (!strcmp(word, "wrong"))
        return read_config(reader, &section->wrong, &section->wrong_count, NULL, rest);
    if (strcmp(word, "config") != 0)
        return read_numbers(section, !strcmp(word, "cost"), rest);
    const char *id = take_word(&rest);
    return read_config(reader, &section->configs, &section->config_count, id, rest);
}

static ktune_status read_line(reader *reader, const char *word, char *rest)
{
    if (!strcmp(word, "use") || !strcmp(word, "anchor") || !strcmp(word, "config") ||
        !strcmp(word, "cost") || !strcmp(word, "wrong")) {
        TRY(open_section(reader, word));
        return read_contents(reader, word, rest);
    }
    if (!strcmp(word, "only")) {
        if (!reader->config || reader->config->guard || !rest[0])
            return fail(KTUNE_BAD_TABLE, "'only' gives the guards of the config before it");
        reader->config->guard = rest;
        return KTUNE_OK;
    }
    if (!strcmp(word, "definition"))
        return read_definition(reader, rest);
    if (!strcmp(word, "manifest") && reader->definition) {
        reader->definition->manifest = rest;
        return KTUNE_OK;
    }
    bool anywhere = !strcmp(word, "anywhere");
    for (table_heading heading = 0; heading < TABLE_HEADINGS; heading++) {
        if (anywhere || !strcmp(word, table_words[heading])) {
            set_heading(reader, heading, anywhere ? NULL : rest);
            return KTUNE_OK;
        }
    }
    if (!strncmp(word, "<<<<<<<", 7))
        return fail(KTUNE_BAD_TABLE, "the table has the markers of a merge conflict");
    return fail(KTUNE_BAD_TABLE, "unexpected word '%.40s'", word);
}

/* A definition's lines stay together, for its own reader. */
static char *take_line(char **remaining, size_t *number)
{
    char *line = *remaining, *end = strchrnul(line, '\n');
    for (++*number; line[0] == '|' && end[0] && end[1] == '|'; ++*number)
        end = strchrnul(end + 1, '\n');
    *remaining = *end ? end + 1 : NULL;
    for (*end = '\0'; end > line && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r');)
        *--end = '\0';
    return line;
}

static ktune_status read_header(const char *word, const char *rest)
{
    if (strcmp(word, "ktune-table") != 0)
        return fail(KTUNE_BAD_TABLE, "this is not a selection table in UTF-8");
    if (strtol(rest, NULL, 10) < 1 || strtol(rest, NULL, 10) > TABLE_VERSION)
        return fail(KTUNE_BAD_TABLE, "the table has version '%.20s'; this ktune reads up to %d",
                    rest, TABLE_VERSION);
    return KTUNE_OK;
}

static ktune_status read_lines(table *table, size_t *number)
{
    reader reader = {.table = table};
    bool begun = false, ended = false;
    for (char *remaining = (char *)skip_byte_order_mark(table->text.data); remaining;) {
        char *line = take_line(&remaining, number);
        if (line[0] == '|' && !ended && reader.definition && !reader.definition->body[0]) {
            reader.definition->body = line;
            continue;
        }
        const char *word = take_word(&line);
        if (!word[0] || word[0] == '#' ||
            (word[0] == '+' && (!begun || ended || strcmp(word, table_words[TABLE_UNTUNED]) != 0)))
            continue;
        if (ended)
            return fail(KTUNE_BAD_TABLE, "text follows 'end'");
        ended = begun && strcmp(word, "end") == 0;
        if (!ended)
            TRY(begun ? read_line(&reader, word, line) : read_header(word, line));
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
    blob text = {0};
    ktune_status status = text_decode(file, &text) == KTUNE_OK
                              ? table_parse(path, text.data, out_table)
                              : fail(KTUNE_BAD_TABLE, "%s: %s", path, ktune_last_error());
    blob_free(&file);
    blob_free(&text);
    return status;
}

void table_section_free(table_section *section)
{
    free(section->anchors);
    free(section->configs);
    free(section->wrong);
    free(section->entries);
}

void table_free(table *table)
{
    for (size_t i = 0; i < table->section_count; i++)
        table_section_free(&table->sections[i]);
    if (table->source)
        table_free(table->source);
    free(table->source);
    blob_free(&table->text);
    free(table->definitions);
    free(table->sections);
    *table = (struct table){0};
}

bool section_is_for(const table_section *section, const kernel *kernel)
{
    return !strcmp(section->headings[TABLE_KERNEL], kernel->name) &&
           !strcmp(section->headings[TABLE_DTYPE], dtypes[kernel->dtype].name);
}
