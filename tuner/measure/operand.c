#include "tuner/measure/operand.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "tuner/manifest/fill.h"
#include "tuner/measure/data_file.h"

/* Sparse data has about this many values for each output, and at most one in this many elements. */
enum { SPARSE_VALUES = 8 };

static ktune_status read_range(const fill_spec *fill, value *slots, operand *operand)
{
    ktune_dtype type = operand->type;
    TRY(expr_number(fill->value, slots, &operand->low));
    TRY(expr_number(fill->end ? fill->end : fill->value, slots, &operand->high));
    operand->is_random = operand->high > operand->low;
    if (operand->high < operand->low || !dtype_holds(type, operand->low) ||
        (operand->is_random && !dtype_holds(type, operand->high - 1)))
        return fail(KTUNE_INVALID, "%s: %s cannot hold this fill, or its range is reversed",
                    fill->value->where, dtypes[type].name);
    return KTUNE_OK;
}

ktune_status operand_describe(candidate *sizes, size_t index, operand *out_operand)
{
    const arg_spec *spec = sizes->variant->args[index];
    ktune_dtype type = candidate_type(sizes, spec);
    launch_arg sized;
    value is_read = integer_value(spec->is_read);
    TRY(candidate_arg(sizes, spec, &sized));
    if (spec->read_if)
        TRY(expr_evaluate(spec->read_if, sizes->slots, &is_read));
    double low = dtype_is_float(type) ? -1 : dtypes[type].is_signed ? -128 : 0;
    *out_operand = (operand){.kernel = sizes->kernel,
                             .spec = spec,
                             .index = index,
                             .type = type,
                             .bytes = sized.bytes,
                             .count = sized.bytes / dtypes[type].size,
                             .is_read = value_truth(is_read),
                             .is_random = value_truth(is_read) && !fill_is_given(&spec->fill),
                             .low = low,
                             .high = dtype_is_float(type) ? 1 : low + 256};
    return spec->fill.value && !spec->fill.is_indexed
               ? read_range(&spec->fill, sizes->slots, out_operand)
               : KTUNE_OK;
}

bool element_is_untouched(const operand *output, const void *elements, size_t index)
{
    static const uint32_t poison[2] = {POISON, POISON};
    size_t size = dtypes[output->type].size;
    return !output->is_read && (size >= 4 || dtype_is_float(output->type)) &&
           memcmp((const char *)elements + index * size, poison, size) == 0;
}

/* ---- Patterns ---- */

/* The multiple of 0.5, other than 0, that is nearest to zero and may be in the range. */
static double least_half(const operand *operand)
{
    return operand->high > 0.5 ? fmax(ceil(2 * operand->low), 1) / 2
                               : fmin(ceil(2 * operand->high) - 1, -1) / 2;
}

static bool takes_kind(const operand *operand, size_t place, data_set data, size_t longest)
{
    bool has_both_signs = operand->low < 0 && operand->high > 0;
    if (!operand->is_random || operand->spec->codes)
        return false;
    /* Short inputs, such as a filter or a vector beside a matrix, stay dense. */
    if (data.kind == DATA_SPARSE)
        return operand->count >= longest / 4;
    if (data.kind == DATA_HALVES)
        return dtype_is_float(operand->type) && least_half(operand) >= operand->low &&
               least_half(operand) < operand->high;
    return data.kind == DATA_WIDE ? place == data.round : has_both_signs;
}

static uint32_t mask_for(uint64_t period)
{
    uint32_t mask = 0;
    while (mask + UINT64_C(1) < period && mask < INT32_MAX)
        mask = 2 * mask + 1;
    return mask;
}

void operands_choose_data(operand *operands, size_t count, data_set data)
{
    size_t longest = 0, outputs = 1;
    for (const operand *operand = operands; operand < operands + count; operand++) {
        longest = operand->is_random ? max_u64(longest, operand->count) : longest;
        outputs = operand_is_output(operand) ? max_u64(outputs, operand->count) : outputs;
    }
    for (size_t i = 0; i < count; i++) {
        operand *operand = &operands[i];
        pattern *pattern = &operand->pattern;
        *pattern = (struct pattern){
            .type = operand->spec->codes ? operand->spec->codes : operand->type,
            .kind = takes_kind(operand, i, data, longest) ? data.kind : DATA_USUAL,
            .seed = (uint32_t)operand->index + 1 + MAX_ARGS * (data.kind + 8 * data.round)};
        if (pattern->kind == DATA_SPARSE) {
            pattern->places = data.round;
            pattern->mask = mask_for(max_u64(longest / outputs / SPARSE_VALUES, SPARSE_VALUES));
        } else if (pattern->kind == DATA_HALVES && operand->count >= longest / 4) {
            pattern->mask = mask_for(divide_up(longest / outputs, MOST_HALVES));
            pattern->phase = data.round & pattern->mask;
        }
    }
}

/* ---- Values ---- */

double operand_background(const operand *operand)
{
    double last =
        operand->high - (dtype_is_float(operand->type) ? (operand->high - operand->low) / 256 : 1);
    return fmax(operand->low, fmin(0, last));
}

/* The ends of sparse data lie further from the background than any other element. They swap places
 * in every other round. */
static double end_value(const operand *operand, size_t index)
{
    double zero = operand_background(operand), up = operand->high - zero,
           down = operand->low - zero;
    double further = up >= -down ? up : down, nearer = up >= -down ? down : up;
    bool is_greater = (index + 1 == operand->count) != (operand->pattern.places & 1);
    double offset = is_greater ? further * 15 / 16
                               : (fabs(nearer) * 4 > fabs(further) ? nearer : further) * 7 / 8;
    return zero + (dtype_is_float(operand->type) ? offset : trunc(offset));
}

static bool is_end(const operand *operand, size_t index)
{
    return operand->pattern.kind == DATA_SPARSE && (index == 0 || index + 1 == operand->count);
}

/* An element of a range that the manifest gives. */
static double draw(const operand *operand, size_t index)
{
    const pattern *pattern = &operand->pattern;
    if (!operand->is_random)
        return operand->low;
    if (is_end(operand, index))
        return end_value(operand, index);
    if (!pattern_keeps(pattern, index))
        return operand_background(operand);

    double fraction = (double)(hash_number(pattern->seed, index) >> 11) * 0x1p-53;
    double low = pattern->kind == DATA_POSITIVE ? 0 : operand->low,
           high = pattern->kind == DATA_NEGATIVE ? 0 : operand->high;
    if (pattern->kind == DATA_HALVES)
        return (fraction < 0.5 && low <= -0.5 && high > 0.5 ? -1 : 1) * least_half(operand);
    double number = low + (high - low) * fraction;
    number = pattern->kind == DATA_SPARSE ? (number + operand_background(operand)) / 2 : number;
    return dtype_is_float(operand->type) ? number : fmin(floor(number), high - 1);
}

void operand_elements(const operand *operand, size_t first, size_t stride, size_t count,
                      double *out)
{
    bool has_fill = operand->spec->fill.value;
    if (!has_fill)
        pattern_elements(&operand->pattern, first, stride, count, out);
    if (!has_fill && operand->pattern.kind != DATA_SPARSE)
        return;
    for (size_t i = 0, index = first; i < count; i++, index += stride) {
        uint64_t rounded;
        if (!has_fill && !is_end(operand, index))
            continue;
        dtype_store(operand->type, &rounded, 0, draw(operand, index));
        out[i] = dtype_load(operand->type, &rounded, 0);
    }
}

static ktune_status evaluate_each(const operand *operand, const expr *each, value *slots,
                                  void *out_contents)
{
    for (size_t i = 0; i < operand->count; i++) {
        value element;
        slots[SLOT_LOCALS] = integer_value((int64_t)i);
        TRY(expr_evaluate(each, slots, &element));
        if (element.kind == VALUE_TEXT || !dtype_holds(operand->type, value_number(element)))
            return fail(KTUNE_INVALID, "%s: %s cannot hold what '%s' gives for element %zu",
                        each->where, dtypes[operand->type].name, each->text, i);
        if (element.kind == VALUE_INTEGER)
            dtype_store_integer(operand->type, out_contents, i, element.integer);
        else
            dtype_store(operand->type, out_contents, i, element.real);
    }
    return KTUNE_OK;
}

ktune_status operand_contents(const operand *operand, const fill_spec *fill, value *slots,
                              void *out_contents)
{
    if (fill->is_by_function) {
        memset(out_contents, 0, operand->count * dtypes[operand->type].size);
        return KTUNE_OK;
    }
    data_file file;
    TRY(fill_find_file(fill, operand->kernel, slots, &file));
    if (fill->file)
        return data_file_read(file, operand->spec->declared.name, operand->type, operand->count,
                              out_contents);
    if (fill->is_indexed || fill != &operand->spec->fill)
        return evaluate_each(operand, fill->value, slots, out_contents);
    for (size_t i = 0; i < operand->count; i++)
        dtype_store(operand->type, out_contents, i, draw(operand, i));
    return KTUNE_OK;
}

static ktune_status write_end(const operand *operand, rig *rig, ktune_buffer data, size_t index)
{
    size_t size = dtypes[operand->type].size;
    uint64_t element;
    dtype_store(operand->type, &element, 0, end_value(operand, index));
    return queue_write(rig->queue, buffer_at(data, index * size), &element, size);
}

ktune_status operand_fill(const operand *operand, value *slots, rig *rig, ktune_buffer data)
{
    const fill_spec *fill = &operand->spec->fill;
    if (!fill_is_given(fill)) {
        TRY(rig_fill_pattern(rig, data, operand->bytes, &operand->pattern));
        if (operand->pattern.kind != DATA_SPARSE || operand->count == 0)
            return KTUNE_OK;
        TRY(write_end(operand, rig, data, 0));
        return write_end(operand, rig, data, operand->count - 1);
    }
    blob contents;
    TRY(blob_allocate(operand->bytes, &contents));
    ktune_status status = operand_contents(operand, fill, slots, contents.data);
    if (status == KTUNE_OK)
        status = queue_write(rig->queue, data, contents.data, operand->bytes);
    blob_free(&contents);
    return status;
}
