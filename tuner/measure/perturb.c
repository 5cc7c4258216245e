#include "tuner/measure/perturb.h"

#include <math.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"

/* One input, with the values that it must stay within. */
typedef struct input {
    const operand *operand;
    void *elements;
    double low, high;
    uint64_t random;
} input;

static double element_at(const input *input, size_t index)
{
    return dtype_load(input->operand->type, input->elements, index);
}

/* Data from a file or an expression stays within its own extremes. */
static void find_extremes(input *input)
{
    input->low = INFINITY;
    input->high = -INFINITY;
    for (size_t i = 0; i < input->operand->count; i++) {
        input->low = fmin(input->low, element_at(input, i));
        input->high = fmax(input->high, element_at(input, i));
    }
}

/* From -1 to -0.5, or from 0.5 to 1. */
static double next_step(input *input)
{
    input->random = input->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    double size = 0.5 + (double)(uint32_t)(input->random >> 31) * 0x1p-33;
    return input->random >> 63 ? -size : size;
}

/* A step that would leave the range is taken the other way. */
static void move(const input *input, size_t index, double number, double step)
{
    double moved = number + step;
    moved = moved >= input->low && moved < input->high ? moved : number - step;
    if (moved >= input->low && moved < input->high)
        dtype_store(input->operand->type, input->elements, index, moved);
}

/* Random values share one scale. Those of a file may span many, so each is its own. */
static void shift(input *input)
{
    bool is_float = dtype_is_float(input->operand->type);
    double scale = fmax(fabs(input->low), fabs(input->high)) / 2;
    for (size_t i = 0; i < input->operand->count; i++) {
        double number = element_at(input, i), step = next_step(input);
        double size = SHIFT_SHARE * (input->operand->is_random ? scale : fabs(number));
        move(input, i, number, is_float ? step * size : copysign(1, step));
    }
}

/* Zeros are moved so little that a million of them add up to nothing, unless the kernel gives
 * integers. Those may be indices, whose ties a function such as exp must not restore. */
static void nudge(input *input, double direction, bool gives_integers)
{
    ktune_dtype type = input->operand->type;
    double share = ldexp(dtypes[type].size > 2 ? 16 : 4, -(int)dtypes[type].mantissa_bits);
    double least = gives_integers ? 0x1p-20 : type == KTUNE_F16 ? 0x1p-23 : 0x1p-60;
    for (size_t i = 0; i < input->operand->count; i++) {
        double number = element_at(input, i);
        move(input, i, number,
             direction * next_step(input) * (number != 0 ? share * fabs(number) : least));
    }
}

static void change_ends(const input *input)
{
    double step = (input->high - input->low) / 2;
    size_t last = input->operand->count - 1;
    step = dtype_is_float(input->operand->type) ? step : floor(step);
    move(input, 0, element_at(input, 0), step);
    move(input, last, element_at(input, last), step);
}

static void clear(const input *input)
{
    for (size_t i = 0; i < input->operand->count; i++)
        dtype_store(input->operand->type, input->elements, i, operand_background(input->operand));
}

static bool applies(const fixture *fixture, const operand *operand, perturbation kind)
{
    const fill_spec *fill = &operand->spec->fill;
    bool is_float = dtype_is_float(operand->type);
    bool may_change = operand->is_random || (is_float && (fill->file || fill->is_indexed));
    if (!may_change || operand->count == 0)
        return false;
    switch (kind) {
    case SHIFT_FLOATS:
        return is_float;
    case SHIFT_INTEGERS:
        return !is_float;
    case NUDGE_FLOATS: /* the last bits of a 16-bit float are too large a step for tight bounds */
        return is_float &&
               (dtypes[operand->type].size > 2 || fixture->setting.data.kind != DATA_USUAL);
    case CHANGE_ENDS:
        return operand->count >= fixture->facts.longest_input;
    default:
        return operand->pattern.kind == DATA_SPARSE;
    }
}

static bool gives_integers(const fixture *fixture)
{
    for (size_t i = 0; i < fixture->count; i++)
        if (operand_is_output(&fixture->operands[i]) && !dtype_is_float(fixture->operands[i].type))
            return true;
    return false;
}

bool perturb(const fixture *fixture, perturbation kind, uint32_t round, host_copy *copy)
{
    bool has_changed = false;
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (!applies(fixture, operand, kind))
            continue;
        input input = {
            operand, copy->arrays[i].handle, operand->low, operand->high,
            hash_number(operand->pattern.seed, kind == NUDGE_FLOATS ? round / 2 : ~round)};
        if (!operand->is_random)
            find_extremes(&input);
        if (kind == NUDGE_FLOATS)
            nudge(&input, round % 2 ? -1 : 1, gives_integers(fixture));
        else if (kind == CHANGE_ENDS)
            change_ends(&input);
        else if (kind == CLEAR_SPARSE)
            clear(&input);
        else
            shift(&input);
        has_changed = true;
    }
    return has_changed;
}
