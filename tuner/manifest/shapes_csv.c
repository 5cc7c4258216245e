/* Shapes in a CSV file. The header is the first row that names every size that a shape needs, and
 * the separator is the one under which such a row exists. */
#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/pairs.h"
#include "tuner/manifest/shapes.h"

enum { MAX_COLUMNS = 256 };

typedef struct sheet {
    const kernel *kernel;
    const char *path;
    const char *text;
    char separator;
    shape_list *shapes;
    struct csv_parser parser;
    size_t line, row_line, cell_count, column_count;
    size_t needed_cells; /* up to the last column that has a name */
    char cells[MAX_COLUMNS][MAX_VALUE_TEXT];
    const char *columns[MAX_COLUMNS]; /* the size or the extra in each, or NULL */
} sheet;

/* Its letters and digits, so that transA and "Trans A" both name trans_a. */
static const char *bare(const char *name)
{
    char *letters = keep(strlen(name) + 1, 1), *end = letters;
    for (; *name; name++)
        if (isalnum((unsigned char)*name) || *name & 0x80)
            *end++ = (char)tolower((unsigned char)*name);
    return letters;
}

static const char *column_name(const kernel *kernel, const char *cell)
{
    static const char *const endings[] = {"", "size", "count"};
    const char *letters = bare(cell);
    for (size_t i = 0; i < kernel->size_count; i++)
        if (strcmp(kernel->sizes[i].name, cell) == 0)
            return kernel->sizes[i].name;
    for (size_t ending = 0; ending < COUNT_OF(endings); ending++)
        for (size_t i = 0; i < kernel->size_count; i++)
            if (strcmp(keep_format("%s%s", bare(kernel->sizes[i].name), endings[ending]),
                       letters) == 0)
                return kernel->sizes[i].name;
    return is_one_of(letters, "weight dtype") ? letters : NULL;
}

static void tell_of_ignored(const sheet *sheet)
{
    char ignored[MAX_PAIRS_TEXT] = "", sizes[MAX_PAIRS_TEXT] = "";
    for (size_t i = 0; i < sheet->column_count; i++)
        if (!sheet->columns[i] && sheet->cells[i][0])
            text_append(ignored, sizeof ignored, "%s'%s'", ignored[0] ? ", " : "", sheet->cells[i]);
    for (size_t i = 0; i < sheet->kernel->size_count; i++)
        text_append(sizes, sizeof sizes, " %s", sheet->kernel->sizes[i].name);
    if (ignored[0])
        input_warn(sheet->path, "ignoring the columns %s; the sizes of %s are%s", ignored,
                   sheet->kernel->name, sizes);
}

static void try_header(sheet *sheet)
{
    char named[MAX_PAIRS_TEXT] = "";
    for (size_t i = 0; i < sheet->cell_count; i++)
        if ((sheet->columns[i] = column_name(sheet->kernel, sheet->cells[i]))) {
            text_append(named, sizeof named, "%s ", sheet->columns[i]);
            sheet->needed_cells = i + 1;
        }
    for (size_t i = 0; i < sheet->kernel->size_count; i++)
        if (!sheet->kernel->sizes[i].fallback && !is_one_of(sheet->kernel->sizes[i].name, named))
            return;
    sheet->column_count = named[0] ? sheet->cell_count : 0;
    tell_of_ignored(sheet);
}

/* Spreadsheets of many languages write 0,5. But 4,096 could mean two things, and so could 4.096
 * where the cells are not parted by commas. */
static const char *with_decimal_point(const sheet *sheet, const char *where, const char *name,
                                      const char *cell)
{
    size_t whole = strspn(cell, "0123456789");
    char mark = cell[whole], *number = keep_format("%s", cell);
    bool may_be_thousands =
        whole >= 1 && whole <= 3 && cell[0] != '0' &&
        (mark == ',' ||
         (mark == '.' && (sheet->separator == ';' || strcmp(name, "weight") != 0))) &&
        strspn(cell + whole + 1, "0123456789") == 3 &&
        tolower((unsigned char)cell[whole + 4]) != 'e';
    if (may_be_thousands)
        input_reject(where, "%s is '%s'; write the number with no separators", name, cell);
    number[whole] = (char)(mark == ',' ? '.' : mark);
    return number;
}

/* Takes 4096.0, as data frames write it, and 5.12E+02, as Excel does. */
static int64_t read_size(const sheet *sheet, const char *where, const char *name, const char *cell)
{
    const kernel *kernel = sheet->kernel;
    const char *word = bare(cell);
    int64_t size;
    if (size_read_word(kernel, name, strlen(name), cell, strlen(cell), &size))
        return size;
    if (is_one_of(word, "true false") ||
        (kernel->sizes[size_named(kernel, name, strlen(name))].is_flag &&
         is_one_of(word, "t n yes no")))
        return is_one_of(word, "true t yes");

    const char *digits = with_decimal_point(sheet, where, name, cell);
    char *end;
    errno = 0;
    size = strtoll(digits, &end, 10);
    if (end != digits && !errno && !*end)
        return size;
    double number = parse_real(digits, &end);
    if (end == digits || *end || number != floor(number) || !(fabs(number) <= 0x1p53) ||
        strpbrk(digits, "xX"))
        input_reject(where, "%s is '%s'; write a whole number with no separators", name, cell);
    if (number >= pow(10, (double)strcspn(digits, "eE") - (strchr(digits, '.') != NULL)))
        input_warn(where, "%s is '%s', which is read as %.0f; a spreadsheet may have rounded it",
                   name, cell, number);
    return (int64_t)number;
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
        if (!read_shape_extra(where, name, with_decimal_point(sheet, where, name, cell), &shape))
            input_require(where, shape_set(sheet->kernel, &shape.shape, name, strlen(name),
                                           read_size(sheet, where, name, cell)));
    }
    if (empty)
        return;
    input_require(where, shape_complete(sheet->kernel, &shape.shape));
    shape_list_add(sheet->shapes, where, &shape);
}

/* A note may have several lines, but not lines that are rows. */
static void check_quotes(const sheet *sheet, const char *cell, size_t size)
{
    size_t separators = 0;
    bool is_later_line = false;
    for (size_t i = 0; i < size && sheet->column_count > 0; i++) {
        bool is_break = cell[i] == '\n' || cell[i] == '\r';
        separators = is_break ? 0 : separators + (cell[i] == sheet->separator);
        if (is_later_line && !is_break && separators + 1 >= sheet->needed_cells)
            input_reject(keep_format("%s:%zu", sheet->path, sheet->row_line),
                         "a quote is not closed, and so takes in the rows below it");
        is_later_line |= is_break;
    }
}

static void on_cell(void *bytes, size_t size, void *state)
{
    sheet *sheet = state;
    const char *text = bytes;
    check_quotes(sheet, text, size);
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
    sheet->row_line = sheet->line + 1;
}

static int is_blank(unsigned char c)
{
    return c == ' ';
}

/* The parser is fed a line at a time, so that messages can give the line. */
static void read_lines(void *state)
{
    sheet *sheet = state;
    const char *line = sheet->text;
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
    const char *text = input_text(where, path);
    size_t before = shapes->count;
    for (const char *separator = ",;\t|"; *separator && sheet->column_count == 0; separator++) {
        *sheet = (struct sheet){.kernel = kernel,
                                .path = path,
                                .text = text,
                                .separator = *separator,
                                .shapes = shapes};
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
