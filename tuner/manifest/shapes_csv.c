/* Shapes in a CSV file. The header is the first row that names every size that a shape needs, and
 * the separator is the one under which such a row exists. */
#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/pairs.h"
#include "tuner/manifest/shapes.h"

enum { MAX_COLUMNS = 256 };

typedef struct sheet {
    const kernel *kernel;
    const char *path;
    blob contents;
    shape_list *shapes;
    struct csv_parser parser;
    size_t line, cell_count, column_count;
    char cells[MAX_COLUMNS][MAX_VALUE_TEXT];
    const char *columns[MAX_COLUMNS]; /* the size or the extra in each, or NULL */
} sheet;

static const char *column_name(const kernel *kernel, char *cell)
{
    for (char *c = cell; *c; c++)
        *c = (char)(*c == ' ' || *c == '-' ? '_' : *c);
    for (int exact = 1; exact >= 0; exact--)
        for (size_t i = 0; i < kernel->size_count; i++)
            if ((exact ? strcmp : strcasecmp)(kernel->sizes[i].name, cell) == 0)
                return kernel->sizes[i].name;
    return !strcasecmp(cell, "weight") ? "weight" : !strcasecmp(cell, "dtype") ? "dtype" : NULL;
}

static void try_header(sheet *sheet)
{
    char named[MAX_PAIRS_TEXT] = "";
    for (size_t i = 0; i < sheet->cell_count; i++)
        if ((sheet->columns[i] = column_name(sheet->kernel, sheet->cells[i])))
            text_append(named, sizeof named, "%s ", sheet->columns[i]);
    for (size_t i = 0; i < sheet->kernel->size_count; i++)
        if (!sheet->kernel->sizes[i].fallback && !is_one_of(sheet->kernel->sizes[i].name, named))
            return;
    sheet->column_count = named[0] ? sheet->cell_count : 0;
}

/* Takes 4096.0, as data frames write it. 4.000 and 4,096 could each mean two things. */
static int64_t read_size(const kernel *kernel, const char *where, const char *name,
                         const char *cell)
{
    int64_t size;
    if (size_read_word(kernel, name, strlen(name), cell, strlen(cell), &size))
        return size;
    if (!strcasecmp(cell, "true") || !strcasecmp(cell, "false"))
        return tolower((unsigned char)cell[0]) == 't';
    char *end;
    errno = 0;
    size = strtoll(cell, &end, 10);
    if (end == cell || errno || (*end && !is_one_of(end, ".0 .00 ,0 ,00")))
        input_reject(where, "%s is '%s'; write a whole number with no separators", name, cell);
    return size;
}

static void read_row(sheet *sheet)
{
    const char *where = keep_format("%s:%zu", sheet->path, sheet->line);
    listed_shape shape = {shape_unset(), 1, 0};
    bool empty = true;
    for (size_t i = 0; i < sheet->cell_count; i++) {
        const char *name = i < sheet->column_count ? sheet->columns[i] : NULL,
                   *cell = sheet->cells[i];
        if (cell[0] && i >= sheet->column_count)
            input_reject(where, "the row has more cells than the header");
        if (!name || !cell[0])
            continue;
        empty = false;
        if (!read_shape_extra(where, name, cell, &shape))
            input_require(where, shape_set(sheet->kernel, &shape.shape, name, strlen(name),
                                           read_size(sheet->kernel, where, name, cell)));
    }
    if (empty)
        return;
    input_require(where, shape_complete(sheet->kernel, &shape.shape));
    shape_list_add(sheet->shapes, where, &shape);
}

static void on_cell(void *bytes, size_t size, void *state)
{
    sheet *sheet = state;
    const char *text = bytes;
    for (; size > 0 && isspace((unsigned char)*text); size--)
        text++;
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    if (sheet->cell_count < MAX_COLUMNS)
        snprintf(sheet->cells[sheet->cell_count++], MAX_VALUE_TEXT, "%.*s", (int)size,
                 size ? text : "");
}

/* A spreadsheet's #N/A and a label such as #1 are cells, and their rows must not vanish. */
static bool is_comment(const char *first_cell)
{
    return first_cell[0] == '#' && (first_cell[1] == ' ' || !first_cell[1]);
}

static void on_row(int terminator, void *state)
{
    (void)terminator;
    sheet *sheet = state;
    if (sheet->column_count == 0)
        try_header(sheet);
    else if (!is_comment(sheet->cells[0]))
        read_row(sheet);
    sheet->cell_count = 0;
}

static int is_blank(unsigned char c)
{
    return c == ' ';
}

/* The parser is fed a line at a time, so that messages can give the line. */
static void read_lines(void *state)
{
    sheet *sheet = state;
    const char *line = skip_byte_order_mark(sheet->contents.data);
    for (size_t length; *line; line += length) {
        length = strcspn(line, "\r\n");
        length += strncmp(line + length, "\r\n", 2) == 0 ? 2 : line[length] != '\0';
        sheet->line++;
        csv_parse(&sheet->parser, line, length, on_cell, on_row, sheet);
    }
    csv_fini(&sheet->parser, on_cell, on_row, sheet);
}

void read_shapes_csv(const kernel *kernel, const char *where, const char *path, shape_list *shapes)
{
    sheet *sheet = keep(1, sizeof *sheet);
    blob contents = input_read(where, path);
    size_t before = shapes->count;
    if (strlen(contents.data) != contents.size)
        input_reject(path, "the file is UTF-16 or not text; save it as CSV in UTF-8");
    for (const char *separator = ",;\t|"; *separator && sheet->column_count == 0; separator++) {
        *sheet =
            (struct sheet){.kernel = kernel, .path = path, .contents = contents, .shapes = shapes};
        csv_init(&sheet->parser, 0);
        csv_set_delim(&sheet->parser, (unsigned char)*separator);
        csv_set_space_func(&sheet->parser, is_blank);
        ktune_status status = input_try(read_lines, sheet);
        csv_free(&sheet->parser);
        input_require(NULL, status);
    }
    char needed[MAX_PAIRS_TEXT] = "";
    for (size_t i = 0; i < kernel->size_count; i++)
        text_append(needed, sizeof needed, kernel->sizes[i].fallback ? "%.0s" : " %s",
                    kernel->sizes[i].name);
    if (sheet->column_count == 0)
        input_reject(path, "no row is a header that names the sizes of %s:%s", kernel->name,
                     needed);
    if (shapes->count == before)
        input_reject(path, "no shape follows the header");
}
