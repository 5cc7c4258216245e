#include "tuner/measure/data_file.h"

#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/file.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "tuner/manifest/input.h"

enum { MOST_AXES = 64 };

/* How a file's elements lie. A complex number counts as two. */
typedef struct file_layout {
    ktune_dtype type;
    size_t start, parts;
    bool is_big_endian;
    size_t rank, sizes[MOST_AXES]; /* the rank is 0 unless the order is Fortran's */
} file_layout;

/* The value of a key in the header, which is a Python dictionary. */
static const char *header_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? at + strlen(key) : "";
    return at + strspn(at, "'\": \t");
}

static ktune_status read_type_code(const char *code, file_layout *layout)
{
    if (strlen(code) < 4 || !strchr("<>|=", code[0]))
        return fail(KTUNE_INVALID, "its header is damaged, or its elements are records");
    char name[MAX_SHORT_NAME];
    layout->parts = code[1] == 'c' ? 2 : 1;
    layout->is_big_endian = code[0] == '>';
    SET_TEXT(name, "%c%zu",
             code[1] == 'b'   ? 'u'
             : code[1] == 'c' ? 'f'
                              : code[1],
             8 * (strtoul(code + 2, NULL, 10) & 0xFF) / layout->parts);
    layout->type = dtype_named(name);
    return layout->type ? KTUNE_OK
                        : fail(KTUNE_INVALID, "its type %.*s is none of ktune's",
                               (int)strcspn(code, "'\""), code);
}

/* A raw file leaves the layout as it is. */
static ktune_status read_npy_header(blob file, file_layout *layout)
{
    const unsigned char *bytes = (unsigned char *)file.data;
    if (file.size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0 &&
        memmem(bytes, min_u64(file.size, 256), ".npy", 4))
        return fail(KTUNE_INVALID, "it is a .npz archive; save the one array with numpy.save");
    if (file.size < 12 || memcmp(bytes, "\x93NUMPY", 6) != 0)
        return KTUNE_OK;
    size_t preamble = bytes[6] == 1 ? 10 : 12;
    layout->start =
        preamble + (size_t)dtype_load(bytes[6] == 1 ? KTUNE_U16 : KTUNE_U32, bytes + 8, 0);
    if (layout->start > file.size)
        return fail(KTUNE_INVALID, "its header is damaged");
    char header[2048], *end;
    SET_TEXT(header, "%.*s", (int)min_u64(layout->start - preamble, sizeof header),
             file.data + preamble);
    TRY(read_type_code(header_value(header, "descr"), layout));
    if (strncmp(header_value(header, "fortran_order"), "True", 4) != 0)
        return KTUNE_OK;

    size_t bytes_described = dtypes[layout->type].size * layout->parts;
    for (const char *next = header_value(header, "shape"); layout->rank < MOST_AXES; next = end) {
        next += strspn(next, "(, L");
        size_t size = strtoull(next, &end, 10);
        if (end == next || __builtin_mul_overflow(bytes_described, size, &bytes_described))
            break;
        layout->sizes[layout->rank++] = size;
    }
    return bytes_described == file.size - layout->start
               ? KTUNE_OK
               : fail(KTUNE_INVALID, "it is cut short, or its header is damaged");
}

/* Where the file has the element that is at `index` in C order. */
static size_t place_in_file(const file_layout *layout, size_t index)
{
    size_t place = 0, rest = index / layout->parts;
    for (size_t axis = layout->rank; axis-- > 0; rest /= layout->sizes[axis])
        place = place * layout->sizes[axis] + rest % layout->sizes[axis];
    return layout->rank ? place * layout->parts + index % layout->parts : index;
}

static ktune_status convert(const file_layout *layout, const char *elements, ktune_dtype type,
                            size_t count, char *out_elements)
{
    size_t size = dtypes[layout->type].size;
    if (layout->type == type && !layout->is_big_endian && layout->rank == 0) {
        memcpy(out_elements, elements, count * size);
        return KTUNE_OK;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, elements + place_in_file(layout, i) * size, size);
        bits = layout->is_big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
        double number = dtype_load(layout->type, &bits, 0);
        if (layout->type != type && !dtype_holds(type, number))
            return fail(KTUNE_INVALID, "element %zu is %g, which %s cannot hold", i, number,
                        dtypes[type].name);
        /* A double would round an integer of 64 bits. */
        if (layout->type == type ||
            (size == dtypes[type].size && !dtype_is_float(type) && !dtype_is_float(layout->type)))
            memcpy(out_elements + i * size, &bits, size);
        else
            dtype_store(type, out_elements, i, number);
    }
    return KTUNE_OK;
}

static ktune_status decode(blob file, const char *buffer_name, ktune_dtype type, size_t count,
                           void *out_elements)
{
    file_layout layout = {.type = type, .parts = 1};
    TRY(read_npy_header(file, &layout));
    if (file.size - layout.start != count * dtypes[layout.type].size)
        return fail(KTUNE_INVALID, "it has %zu bytes of %s; '%s' needs %zu elements",
                    file.size - layout.start, dtypes[layout.type].name, buffer_name, count);
    return convert(&layout, file.data + layout.start, type, count, out_elements);
}

ktune_status data_file_read(data_file source, const char *buffer_name, ktune_dtype type,
                            size_t count, void *out_elements)
{
    blob file;
    TRY(file_read(input_place(source.path), MAX_DATA_BYTES, &file));
    ktune_status status = hash_bytes(0, file.data, file.size) == source.hash
                              ? decode(file, buffer_name, type, count, out_elements)
                              : fail(KTUNE_IO_ERROR, "it has changed during the run");
    blob_free(&file);
    return status == KTUNE_OK ? status : fail(status, "%s: %s", source.path, ktune_last_error());
}
