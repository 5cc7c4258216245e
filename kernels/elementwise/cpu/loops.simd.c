/* The operations for one instruction set and one real. Memory is slow enough to hide a choice
 * among them at every vector. */
#include "kernels/elementwise/cpu/loops.h"

#include "generated/elementwise_args.h"
#include "kernels/common/epilogue/cpu.h"

#define INPUTS 2
#define INPUT_TYPE(input, type) (type)
#define PATTERNS(X) \
    X(1)            \
    X(2)

static INLINE vector smooth(uint32_t operation, vector a, vector b)
{
    return operation == ELEMENTWISE_GELU   ? gelu(a)
           : operation == ELEMENTWISE_SILU ? silu(a)
                                           : silu(a) * b;
}

/* Out of line, since the loops have many copies of `combine`. */
static TARGET __attribute__((noinline)) vector any_smooth(uint32_t operation, vector a, vector b)
{
    return smooth(operation, a, b);
}

static INLINE vector combine(uint32_t operation, const vector values[INPUTS])
{
    vector a = values[0], b = values[1];
    if (__builtin_expect(REAL_BITS < 64 && operation > ELEMENTWISE_RELU, 0))
        return __builtin_constant_p(operation) ? smooth(operation, a, b)
                                               : any_smooth(operation, a, b);
    if (operation == ELEMENTWISE_DIV)
        return a / b;
    if (operation == ELEMENTWISE_RELU)
        return relu(a);
    return operation == ELEMENTWISE_MUL ? a * b : operation == ELEMENTWISE_SUB ? a - b : a + b;
}

#include "kernels/common/cpu/map_loop.h"
#include "kernels/common/cpu/walk_loop.h"

/* Maps as many of `most` elements as lie together, in whole groups of vectors, and returns how
 * many. Each result is one long chain of operations, so those of a group take turns. */
static INLINE size_t map_smooth(ktune_dtype type, uint32_t operation, map_options options,
                                cursor *inputs, char *to, size_t most)
{
    bool is_unary = operation != ELEMENTWISE_SWIGLU;
    size_t count = count_fitting(type, is_unary ? 2 : 0, inputs, most) / GROUP_LANES * GROUP_LANES;
    size_t bytes = LANES * size_of(type);
    if (count == 0)
        return 0;
    const char *a = cursor_element(&inputs[0]), *b = cursor_element(&inputs[1]);
    for (size_t at = 0; at < count * size_of(type); at += GROUP * bytes) {
        vector results[GROUP];
        FOR_GROUP(i, GROUP) {
            size_t own = at + i * bytes;
            __builtin_prefetch(a + own + options.ahead, 0, INTO_L2);
            if (!is_unary)
                __builtin_prefetch(b + own + options.ahead, 0, INTO_L2);
            results[i] = load_as(type, a + own);
        }
        FOR_GROUP(i, GROUP)
            results[i] = smooth(operation, results[i],
                                is_unary ? results[i] : load_as(type, b + at + i * bytes));
        FOR_GROUP(i, GROUP)
            put(type, options.streams, to + at + i * bytes, results[i]);
    }
    cursor_advance(&inputs[0], count);
    cursor_advance(&inputs[1], count);
    return count;
}

/* Arithmetic limits the smooth activations, so each has a loop of its own for an aligned run. */
static TARGET void map_operation(const map_options *options, cursor *inputs, void *result,
                                 size_t count)
{
    char *to = result;
    size_t size = size_of(options->type), done = 0;
    if (REAL_BITS < 64 && options->operation > ELEMENTWISE_RELU) {
        done = min_u64(count, -(uintptr_t)to / size % LANES);
        map(options, inputs, to, done);
#define RUN(operation) \
    FOR_TYPE(options->type, map_smooth, operation, *options, inputs, to + done * size, count - done)
        done += options->operation == ELEMENTWISE_GELU   ? RUN(ELEMENTWISE_GELU)
                : options->operation == ELEMENTWISE_SILU ? RUN(ELEMENTWISE_SILU)
                                                         : RUN(ELEMENTWISE_SWIGLU);
    }
    map(options, inputs, to + done * size, count - done);
}

const elementwise_loops SIMD_NAME(elementwise_built) = {map_operation, walk_tile};
