/* Turns the heads of tokens, a vector of pairs at a time. */
#include "generated/rope_args.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/shuffle.h"

#define PARTNER(i, x) ((i) ^ 1)
#define TWICE(i, x) ((i) / 2)

typedef struct head {
    const char *x, *cosines, *sines;
    char *y;
} head;

static INLINE void turn_halves(ktune_dtype type, const head *head, size_t pairs, size_t i,
                               size_t count)
{
    size_t low = i * size_of(type), high = (pairs + i) * size_of(type);
    vector a = load_some_as(type, head->x + low, count),
           b = load_some_as(type, head->x + high, count);
    vector cosine = load_some_as(REAL, head->cosines + i * sizeof(real), count);
    vector sine = load_some_as(REAL, head->sines + i * sizeof(real), count);
    store_some_as(type, head->y + low, a * cosine - b * sine, count);
    store_some_as(type, head->y + high, b * cosine + a * sine, count);
}

static INLINE void turn_neighbours(ktune_dtype type, const head *head, size_t i, size_t count)
{
    vector x = load_some_as(type, head->x + i * size_of(type), count);
    vector cosine = load_some_as(REAL, head->cosines + i / 2 * sizeof(real), count / 2);
    vector sine = load_some_as(REAL, head->sines + i / 2 * sizeof(real), count / 2);
    vector across = SHUFFLED(x, x, PARTNER, 0) * SHUFFLED(sine, sine, TWICE, 0);
    across = (vector)((bits)across ^ ~LANE_INDICES << (REAL_BITS - 1));
    store_some_as(type, head->y + i * size_of(type),
                  MULTIPLY_ADD(x, SHUFFLED(cosine, cosine, TWICE, 0), across), count);
}

static INLINE __attribute__((unused)) void turn_tokens(ktune_dtype type, const launch_arg *args,
                                                       size_t first, size_t end)
{
    const int32_t *positions = host_pointer(args[ROPE_POSITIONS].buffer);
    const int32_t *starts = args[ROPE_STARTS].bytes ? host_pointer(args[ROPE_STARTS].buffer) : NULL;
    size_t tokens = args[ROPE_TOKENS].u32, d = args[ROPE_D].u32, size = size_of(type);
    for (size_t number = first; number < end; number++) {
        /* A negative number is taken for a large one. */
        size_t item = number / tokens, token = number % tokens,
               position = (uint32_t)positions[number];
        size_t row = token + (starts ? (uint32_t)starts[item] : 0);
        if (position >= args[ROPE_TABLE_ROWS].u32 || row >= args[ROPE_CAPACITY].u32)
            continue;
        size_t angles = position * args[ROPE_TURNED].u32 / 2;
        size_t from = item * args[ROPE_X_BATCH].u32 + token * args[ROPE_X_TOKEN].u32;
        size_t to = item * args[ROPE_Y_BATCH].u32 + row * args[ROPE_Y_TOKEN].u32;
        for (size_t h = 0; h < args[ROPE_HEADS].u32; h++) {
            head head = {element_at(&args[ROPE_X], type, from + h * args[ROPE_X_HEAD].u32),
                         element_at(&args[ROPE_COSINES], REAL, angles),
                         element_at(&args[ROPE_SINES], REAL, angles),
                         element_at(&args[ROPE_Y], type, to + h * args[ROPE_Y_HEAD].u32)};
            size_t turned = h < args[ROPE_TURNED_HEADS].u32 ? args[ROPE_TURNED].u32 : 0;
            if (args[ROPE_INTERLEAVED].u32)
                FOR_VECTORS(turned, turn_neighbours, type, &head);
            else
                FOR_VECTORS(turned / 2, turn_halves, type, &head, turned / 2);
            if (turned < d && head.x != head.y)
                memcpy(head.y + turned * size, head.x + turned * size, (d - turned) * size);
        }
    }
}

EXPORT_SPANS(ROPE, rope_spans, turn_tokens);
