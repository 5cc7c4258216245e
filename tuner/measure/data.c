/* Inputs that a manifest spells out: a value, a random range, a raw file or a .npy file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/file.h"
#include "backends/support/hash.h"
#include "tuner/manifest/input.h"
#include "tuner/measure/fixture.h"

/* Finds a .npy file's type, and where its elements begin. A raw file keeps both as they are. */
static ktune_status read_npy_header(blob file, ktune_dtype *type, size_t *start)
{
    const unsigned char *bytes = (unsigned char *)file.data;
    if (file.size < 12 || memcmp(bytes, "\x93NUMPY", 6) != 0)
        return KTUNE_OK;
    size_t header = bytes[6] == 1 ? 10 : 12;
    *start = header + (size_t)dtype_load(bytes[6] == 1 ? KTUNE_U16 : KTUNE_U32, bytes + 8, 0);
    char text[1024];
    SET_TEXT(text, "%.*s", (int)(min_u64(*start, file.size) - header), file.data + header);
    const char *key = strstr(text, "'descr': '"), *code = key ? key + strlen("'descr': '") : "";
    if (*start > file.size || strlen(code) < 4)
        return fail(KTUNE_INVALID, "its header is damaged, or its elements are records");
    if (strstr(text, "'fortran_order': True") || code[0] == '>')
        return fail(KTUNE_INVALID,
                    "it is in Fortran order or big-endian; save it in C order, little-endian");
    char name[MAX_SHORT_NAME];
    SET_TEXT(name, "%c%ld", code[1] == 'b' ? 'u' : code[1],
             8 * (strtol(code + 2, NULL, 10) & 0xFF));
    *type = dtype_named(name);
    return *type ? KTUNE_OK : fail(KTUNE_INVALID, "its type %.4s is none of ktune's", code);
}

static ktune_status convert(const operand *operand, blob file, blob contents)
{
    ktune_dtype wanted = operand->type, type = wanted;
    size_t start = 0;
    if (hash_bytes(0, file.data, file.size) != operand->spec->file_hash)
        return fail(KTUNE_IO_ERROR, "it has changed during the run");
    TRY(read_npy_header(file, &type, &start));
    if (file.size - start != operand->count * dtypes[type].size)
        return fail(KTUNE_INVALID, "it has %zu bytes of %s; '%s' needs %zu elements",
                    file.size - start, dtypes[type].name, operand->spec->declared.name,
                    operand->count);
    if (type == wanted)
        memcpy(contents.data, file.data + start, operand->bytes);
    for (size_t i = 0; type != wanted && i < operand->count; i++) {
        double number = dtype_load(type, file.data + start, i);
        if (!dtype_holds(wanted, number))
            return fail(KTUNE_INVALID, "element %zu is %g, which %s cannot hold", i, number,
                        dtypes[wanted].name);
        dtype_store(wanted, contents.data, i, number);
    }
    return KTUNE_OK;
}

static ktune_status fill_from_file(const operand *operand, blob contents)
{
    blob file;
    TRY(file_read(input_place(operand->spec->file), MAX_DATA_BYTES, &file));
    ktune_status status = convert(operand, file, contents);
    blob_free(&file);
    return status == KTUNE_OK ? status
                              : fail(status, "%s: %s", operand->spec->file, ktune_last_error());
}

/* It leaves out its end, as Python's does. */
typedef struct range {
    double low, span;
} range;

static ktune_status read_range(const operand *operand, value *slots, range *out_range)
{
    const arg_spec *spec = operand->spec;
    ktune_dtype type = operand->type;
    value first, end;
    TRY(expr_evaluate(spec->fill, slots, &first));
    TRY(expr_evaluate(spec->fill_end ? spec->fill_end : spec->fill, slots, &end));
    double low = value_number(first), span = value_number(end) - low;
    if (span < 0 || !dtype_holds(type, low) || (span > 0 && !dtype_holds(type, low + span - 1)))
        return fail(KTUNE_INVALID, "%s: %s cannot hold this fill, or its range is reversed",
                    spec->fill->where, dtypes[type].name);
    *out_range = (range){low, span};
    return KTUNE_OK;
}

static double draw(const operand *operand, range range, size_t index)
{
    double step =
        range.span
            ? range.span * (double)(hash_number(operand_seed(operand), index) >> 11) * 0x1p-53
            : 0;
    return range.low + (dtype_is_float(operand->type) ? step : floor(step));
}

static ktune_status fill_from_range(const operand *operand, value *slots, blob contents)
{
    range range;
    TRY(read_range(operand, slots, &range));
    for (size_t i = 0; i < operand->count; i++)
        dtype_store(operand->type, contents.data, i, draw(operand, range, i));
    return KTUNE_OK;
}

void operand_elements(const operand *operand, value *slots, size_t first, size_t stride,
                      size_t count, double *out)
{
    range range;
    if (!operand->spec->fill || read_range(operand, slots, &range) != KTUNE_OK) {
        random_elements(operand_random_type(operand), operand_seed(operand), first, stride, count,
                        out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t rounded;
        dtype_store(operand->type, &rounded, 0, draw(operand, range, first + i * stride));
        out[i] = dtype_load(operand->type, &rounded, 0);
    }
}

ktune_status operand_contents(const operand *operand, value *slots, blob *out_contents)
{
    TRY(blob_allocate(operand->bytes, out_contents));
    ktune_status status = operand->spec->file ? fill_from_file(operand, *out_contents)
                                              : fill_from_range(operand, slots, *out_contents);
    if (status != KTUNE_OK)
        blob_free(out_contents);
    return status;
}
