/* Shapes that are spread evenly over ranges of sizes, on a logarithmic scale. */
#include <math.h>
#include <string.h>

#include "backends/support/hash.h"
#include "kernels/engine/pairs.h"
#include "tuner/manifest/parse.h"
#include "tuner/manifest/shapes.h"

enum { TRIES_EACH = 1000, ODD_ONE_IN = 12 };
#define MOST_SIZE (INT64_C(1) << 48)

static uint64_t first_index;

void spread_anew(uint64_t seed)
{
    first_index = seed ? hash_number(seed, 0) >> 36 : 0;
}

/* Multiples of the roots of primes never repeat a pattern, and leave no large gaps. */
static double fraction(uint64_t index, size_t axis)
{
    static const int primes[MAX_SIZES] = {2,  3,  5,  7,   11,  13,  17,  19,  23,  29, 31,
                                          37, 41, 43, 47,  53,  59,  61,  67,  71,  73, 79,
                                          83, 89, 97, 101, 103, 107, 109, 113, 127, 131};
    return fmod((double)index * sqrt(primes[axis]), 1);
}

/* Programs' sizes are mostly round: here, at most three bits from the highest to the lowest. */
static int64_t pick_size(int64_t low, int64_t high, double share, bool round, const node *multiple)
{
    double size = ((double)low + 1) * pow(((double)high + 2) / ((double)low + 1), share) - 1;
    if (high - low < 4)
        size = (double)low + share * (double)(high - low + 1);
    double unit = multiple             ? (double)node_integer(multiple, 1, MOST_SIZE)
                  : round && size >= 8 ? fmax(exp2(floor(log2(size)) - 2), 4)
                                       : 1;
    return (int64_t)fmax(floor(size / unit) * unit, (double)low);
}

static void fill_slots(const kernel *kernel, const shape *shape, value *slots)
{
    for (size_t i = 0; i < kernel->size_count; i++)
        slots[SLOT_SIZES + i] = integer_value(shape->sizes[i]);
}

/* A range is [LOW, HIGH], one of the size's words, or an expression of the sizes before it. */
static int64_t size_in(const kernel *kernel, const node *map, size_t axis, uint64_t index,
                       const shape *so_far)
{
    const node *ranges = node_get(map, "spread"), *range = ranges->items[axis];
    if (range->kind == NODE_SCALAR) {
        const char *name = ranges->keys[axis]->text;
        int64_t named;
        if (size_read_word(kernel, name, strlen(name), range->text, strlen(range->text), &named))
            return named;
        value slots[SLOT_COUNT];
        uint64_t size;
        fill_slots(kernel, so_far, slots);
        input_require(NULL,
                      expr_count(parse_expr(&(scope){.kernel = kernel}, range), slots, 0, &size));
        return (int64_t)size;
    }
    size_t ends = node_length(range, 2);
    if (ends == 0)
        input_reject(range->where, "a range is [LOW, HIGH], or one value");
    int64_t low = node_integer(node_item(range, 0), 0, MOST_SIZE);
    int64_t high = node_integer(node_item(range, ends - 1), low, MOST_SIZE);
    return pick_size(low, high, fraction(index, axis), (index + 5 * axis) % ODD_ONE_IN != 0,
                     node_get(node_get(map, "multiple_of"), ranges->keys[axis]->text));
}

static bool make_shape(const kernel *kernel, const node *map, uint64_t index, shape *out_shape)
{
    const node *ranges = node_get(map, "spread");
    *out_shape = shape_unset();
    for (size_t i = 0; i < node_pairs(ranges, MAX_SIZES); i++) {
        const node *name = ranges->keys[i];
        input_require(name->where, shape_set(kernel, out_shape, name->text, strlen(name->text),
                                             size_in(kernel, map, i, index, out_shape)));
    }
    return shape_complete(kernel, out_shape) == KTUNE_OK;
}

static bool is_wanted(const kernel *kernel, const expr *condition, const shape *shape)
{
    value slots[SLOT_COUNT], holds = integer_value(1);
    fill_slots(kernel, shape, slots);
    if (condition)
        input_require(NULL, expr_evaluate(condition, slots, &holds));
    return value_truth(holds);
}

bool is_spread(const node *item)
{
    const node *ranges = item->kind == NODE_MAP ? node_get(item, "spread") : NULL;
    return ranges && ranges->kind == NODE_MAP;
}

void read_shapes_spread(const kernel *kernel, const node *map, shape_list *shapes)
{
    node_allow_keys(map, "spread multiple_of count where");
    const expr *condition = parse_expr(&(scope){.kernel = kernel}, node_get(map, "where"));
    uint64_t count = (uint64_t)node_integer(node_need(map, "count"), 1, 4096), found = 0;
    set_error("'where' holds for too few");
    for (uint64_t index = 1; found < count; index++) {
        listed_shape shape = {.weight = 1};
        if (index > TRIES_EACH * (found + 1))
            input_reject(map->where, "cannot find %zu shapes in these ranges: %s", (size_t)count,
                         ktune_last_error());
        if (make_shape(kernel, map, first_index + index, &shape.shape) &&
            is_wanted(kernel, condition, &shape.shape)) {
            shape_list_add(shapes, map->where, &shape);
            found++;
        }
    }
}
