/* A cast of any types, through a tile of reals. The compiler vectorizes these loops.
 *
 * f32 holds every element of 16 bits or less. A wider one passes through f32 only on its way to
 * a float that is no wider, and else through f64. */
#include <math.h>

#include "backends/dtype.h"
#include "kernels/common/cpu/vector.h"
#include "kernels/common/cpu/walk.h"

#define INTEGERS(statement)                  \
    FOR_LINE(KTUNE_I8, int8_t, statement)    \
    FOR_LINE(KTUNE_U8, uint8_t, statement)   \
    FOR_LINE(KTUNE_I16, int16_t, statement)  \
    FOR_LINE(KTUNE_U16, uint16_t, statement) \
    FOR_LINE(KTUNE_I32, int32_t, statement)  \
    FOR_LINE(KTUNE_U32, uint32_t, statement)

/* A row or a column of a tile. Its elements are `step` apart, and its reals `pitch`. */
typedef struct line {
    void *elements;
    real *restrict reals;
    size_t count, step, pitch;
} line;

typedef void line_function(const walk *walk, line line);

#define FOR_LINE(dtype, type, statement)                                                         \
    case dtype:                                                                                  \
        for (size_t i = 0; line.step == 1 && line.pitch == 1 && i < line.count; i++)             \
            statement(type, ((type *)line.elements)[i], line.reals[i]);                          \
        for (size_t i = 0; (line.step != 1 || line.pitch != 1) && i < line.count; i++)           \
            statement(type, ((type *)line.elements)[i * line.step], line.reals[i * line.pitch]); \
        return;
#define READ(type, element, number) (number) = (real)(element)
#define READ_TO_ODD(type, element, number) (number) = rounded_to_odd(element)
#define ROUND(type, element, number) (element) = (type)(number)
#define CUT(type, element, number)                       \
    (element) =                                          \
        (type)((number) >= (real)MOST(type) ? MOST(type) \
                                            : (type)above(number, (real)(type)~MOST(type)))
#define MOST(type) (type)((UINT64_C(1) << (8 * sizeof(type) - ((type)-1 < 1))) - 1)

static INLINE real above(real number, real least)
{
    return isnan(number) ? 0 : number < least ? least : number;
}

/* Rounding this again, to a half, gives what rounding the number itself would. */
static INLINE float rounded_to_odd(double number)
{
    union {
        float value;
        uint32_t bits;
    } near = {(float)number};
    near.bits = (near.bits - (fabs((double)near.value) > fabs(number))) | (near.value != number);
    return near.value;
}

static INLINE bool is_half(ktune_dtype type)
{
    return type == KTUNE_F16 || type == KTUNE_BF16;
}

static TARGET void read_line(const walk *walk, line line)
{
    switch (REAL_BITS == 32 && is_half(walk->type) ? walk->input_type : KTUNE_F32) {
        FOR_LINE(KTUNE_F64, double, READ_TO_ODD)
        FOR_LINE(KTUNE_I32, int32_t, READ_TO_ODD)
        FOR_LINE(KTUNE_U32, uint32_t, READ_TO_ODD)
    default:
        break;
    }
    switch (walk->input_type) {
        INTEGERS(READ)
    default:
        FOR_LINE(KTUNE_F64, double, READ)
    }
}

static TARGET void write_line(const walk *walk, line line)
{
    switch (walk->type) {
        INTEGERS(CUT)
        FOR_LINE(KTUNE_F32, float, ROUND)
        FOR_LINE(KTUNE_F64, double, ROUND)
    default:
        walk->kernels->finish(
            &(output){line.elements, .type = walk->type, .row_step = line.step, .alpha = 1},
            &(matrix){(const char *)line.reals, REAL, line.count, 1, line.pitch, 1});
    }
}

/* The reals are row-major, with no gaps. Short rows are taken by columns. */
static INLINE void for_lines(line_function *function, const walk *walk, matrix part, real *reals)
{
    if (part.row_step == part.columns * part.column_step)
        part = (matrix){part.data, part.type, 1, part.rows * part.columns, 0, part.column_step};
    bool by_columns = part.columns < 8 && part.rows > part.columns;
    matrix lines = by_columns ? transposed(part) : part;
    for (size_t i = 0; i < lines.rows; i++)
        function(walk, (line){(char *)lines.data + i * lines.row_step * dtypes[part.type].size,
                              reals + (by_columns ? i : i * part.columns), lines.columns,
                              lines.column_step, by_columns ? part.columns : 1});
}

static INLINE matrix part_of(const walk *walk, size_t end, const size_t *offsets, size_t rows,
                             size_t columns)
{
    ktune_dtype type = end ? walk->type : walk->input_type;
    return (matrix){walk->data[end] + offsets[end] * dtypes[type].size,
                    type,
                    rows,
                    columns,
                    walk->axes[1].steps[end],
                    walk->axes[0].steps[end]};
}

static TARGET void convert_tile(const walk *walk, const size_t *offsets, size_t rows,
                                size_t columns)
{
    _Alignas(LINE_BYTES) real reals[WALK_TILE], turned[WALK_TILE];
    matrix from = part_of(walk, 0, offsets, rows, columns);
    if (from.type == REAL || is_half(from.type)) {
        copy_reals(walk->kernels, reals, columns, from);
    } else if (from.row_step == 1 && from.column_step > 1) {
        for_lines(read_line, walk, transposed(from), turned);
        copy_reals(walk->kernels, reals, columns,
                   transposed(row_major(turned, REAL, columns, rows, rows)));
    } else {
        for_lines(read_line, walk, from, reals);
    }
    for_lines(write_line, walk, part_of(walk, WALK_INPUTS, offsets, rows, columns), reals);
}

walk_function *const SIMD_NAME(conversions) = convert_tile;
