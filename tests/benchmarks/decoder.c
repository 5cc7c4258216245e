/* One token of a decoder with the shapes of Llama 3 8B and random weights in 4 bits, as a graph.
 *
 *     decoder-benchmark DEVICE BACKEND [LAYERS [TABLE]]
 *
 * The floor is the time that a copy takes to move as many bytes as the weights and
 * the cache have. */
#include <string.h>

#include "backends/support/clock.h"
#include "examples/must.h"

enum { WIDTH = 4096, INNER = 14336, HEADS = 32, KV_HEADS = 8, D = 128, VOCABULARY = 128256 };
enum { CONTEXT = 512, MOST_ROWS = 16, MOST_LAYERS = 32, ROUNDS = 11, HALF = 2 };
enum { QKV, OUT, GATE_UP, DOWN, MATRICES };

static const int64_t shapes[MATRICES][2] = {{(int64_t)(HEADS + 2 * KV_HEADS) * D, WIDTH},
                                            {WIDTH, WIDTH},
                                            {(int64_t)2 * INNER, WIDTH},
                                            {WIDTH, INNER}};

typedef struct matrix {
    ktune_packed_format format;
    ktune_buffer buffer;
    size_t bytes;
} matrix;

static ktune_device *device;
static ktune_queue *queue;
static size_t layer_count;
static matrix layers[MOST_LAYERS][MATRICES], head;
static ktune_buffer caches[MOST_LAYERS], embedding, scale, angles, places, token, x, normed, wide,
    mixed, logits;

#define TENSOR(buffer, ...)                                                    \
    (&(ktune_tensor){buffer, sizeof(int64_t[]){__VA_ARGS__} / sizeof(int64_t), \
                     (int64_t[]){__VA_ARGS__}})

static ktune_buffer after(ktune_buffer buffer, size_t bytes)
{
    return (ktune_buffer){buffer.handle, buffer.offset + bytes};
}

/* Random bytes, which from `plain` on are f16 with that exponent. */
static ktune_buffer random_buffer(size_t bytes, size_t plain, unsigned exponent)
{
    static uint64_t state = 1;
    ktune_buffer buffer;
    uint64_t *words = malloc(bytes + sizeof *words), each = UINT64_C(0x0001000100010001);
    must(words ? ktune_buffer_create(device, bytes, &buffer) : KTUNE_OUT_OF_MEMORY);
    for (size_t i = 0; words && i * sizeof *words < bytes; i++) {
        state ^= state << 13, state ^= state >> 7, state ^= state << 17;
        words[i] =
            i * sizeof *words < plain ? state : (state & 0x83FF * each) | (exponent << 10) * each;
    }
    must(ktune_buffer_write(queue, buffer, words, bytes));
    free(words);
    return buffer;
}

static ktune_buffer random_halves(size_t count)
{
    return random_buffer(count * HALF, 0, 14);
}

static matrix random_matrix(int64_t n, int64_t k)
{
    matrix made = {
        {sizeof made.format, KTUNE_Q4S, KTUNE_F16, .rank = 2, .sizes = {n, k}, .block = {1, 128}}};
    ktune_packed_info info = {sizeof info};
    must(ktune_packed_describe(&made.format, &info));
    made.buffer = random_buffer(made.bytes = info.bytes, info.value_bytes, 5);
    return made;
}

static void linear(const matrix *w, int64_t m, ktune_buffer from, ktune_buffer to, bool adds)
{
    ktune_qgemm_desc desc = {sizeof desc, &w->format, w->bytes, m,
                             .residual = adds ? to : (ktune_buffer){0}};
    must(ktune_qgemm(queue, &desc, from, w->buffer, to));
}

static void normalize(void)
{
    ktune_norm_desc desc = {sizeof desc, KTUNE_F16, 1e-5, TENSOR(scale, WIDTH)};
    must(ktune_rms_norm(queue, &desc, TENSOR(x, WIDTH), TENSOR(normed, WIDTH)));
}

static void attend(ktune_buffer cache)
{
    const ktune_tensor *q = TENSOR(wide, HEADS, 1, D), *position = TENSOR(places, 1);
    ktune_rope_desc rope = {sizeof rope, KTUNE_F16, false, TENSOR(angles, CONTEXT, D / 2),
                            TENSOR(after(angles, sizeof(float[CONTEXT][D / 2])), CONTEXT, D / 2)};
    must(ktune_rope(queue, &rope, q, position, q));
    rope.turned_heads = KV_HEADS;
    rope.starts = position;
    must(ktune_rope(queue, &rope,
                    TENSOR(after(wide, sizeof(char[HEADS][D][HALF])), KV_HEADS + KV_HEADS, 1, D),
                    position, TENSOR(cache, KV_HEADS + KV_HEADS, CONTEXT, D)));
    ktune_attention_desc desc = {sizeof desc, KTUNE_F16,
                                 .lengths = TENSOR(after(places, sizeof(int32_t)), 1)};
    must(ktune_attention(
        queue, &desc, q, TENSOR(cache, KV_HEADS, CONTEXT, D),
        TENSOR(after(cache, sizeof(char[KV_HEADS][CONTEXT][D][HALF])), KV_HEADS, CONTEXT, D),
        TENSOR(mixed, HEADS, 1, D)));
}

/* Both give the bytes that they must read. */
static size_t whole_token(int64_t rows)
{
    size_t bytes = head.bytes;
    must(ktune_gather(queue, &(ktune_gather_desc){sizeof(ktune_gather_desc), KTUNE_F16},
                      TENSOR(embedding, VOCABULARY, WIDTH), TENSOR(token, 1), TENSOR(x, 1, WIDTH)));
    for (size_t i = 0; i < layer_count; i++) {
        normalize();
        linear(&layers[i][QKV], rows, normed, wide, false);
        attend(caches[i]);
        linear(&layers[i][OUT], rows, mixed, x, true);
        normalize();
        linear(&layers[i][GATE_UP], rows, normed, wide, false);
        must(ktune_swiglu(
            queue, &(ktune_elementwise_desc){sizeof(ktune_elementwise_desc), KTUNE_F16},
            TENSOR(wide, INNER), TENSOR(after(wide, sizeof(char[INNER][HALF])), INNER),
            TENSOR(mixed, INNER)));
        linear(&layers[i][DOWN], rows, mixed, x, true);
        for (size_t j = 0; j < MATRICES; j++)
            bytes += layers[i][j].bytes;
    }
    normalize();
    linear(&head, rows, normed, logits, false);
    must(ktune_argmax(queue, &(ktune_argmax_desc){sizeof(ktune_argmax_desc), KTUNE_F16},
                      TENSOR(logits, VOCABULARY), TENSOR(token, 1)));
    return bytes + layer_count * sizeof(char[2][KV_HEADS][CONTEXT][D][HALF]);
}

static size_t linear_layers(int64_t rows)
{
    size_t bytes = 0;
    for (size_t i = 0; i < layer_count * MATRICES; i++) {
        linear(&layers[i / MATRICES][i % MATRICES], rows, embedding, wide, false);
        bytes += layers[i / MATRICES][i % MATRICES].bytes;
    }
    return bytes;
}

/* By a kernel, since on NVIDIA's cards Vulkan's own copy has under a third of the speed. */
static size_t copies(int64_t count)
{
    size_t bytes = sizeof(char[VOCABULARY][WIDTH][HALF]) / 2;
    for (int64_t i = 0; i < count; i++)
        must(ktune_relu(queue, &(ktune_elementwise_desc){sizeof(ktune_elementwise_desc), KTUNE_F32},
                        TENSOR(embedding, (int64_t)bytes / 4),
                        TENSOR(after(embedding, bytes), (int64_t)bytes / 4)));
    return (size_t)count * 2 * bytes;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_launch(ktune_graph *graph)
{
    double began = seconds_now();
    must(ktune_graph_launch(graph));
    must(ktune_queue_wait(queue));
    return seconds_now() - began;
}

/* Gives bytes a second, by the median of the host's times from a launch to its end. */
static double measure(const char *name, size_t (*work)(int64_t), int64_t rows, double bandwidth)
{
    double seconds[ROUNDS];
    ktune_graph *graph;
    must(ktune_graph_begin(queue));
    double bytes = (double)work(rows);
    must(ktune_graph_end(queue, &graph));
    /* Under Vulkan, a GPU that has been idle takes about a second to raise its clock. */
    for (double warming = 0; warming < 1.5;)
        warming += time_launch(graph);
    for (size_t i = 0; i < ROUNDS; i++)
        seconds[i] = time_launch(graph);
    ktune_graph_destroy(graph);
    qsort(seconds, ROUNDS, sizeof *seconds, by_size);
    double speed = bytes / seconds[ROUNDS / 2];
    printf("%-22s %9.3f ms %8.1f GB/s, %.2f of the floor\n", name, seconds[ROUNDS / 2] * 1e3,
           speed / 1e9, bandwidth > 0 ? speed / bandwidth : 1);
    return speed;
}

static void make_model(void)
{
    static float tables[2][CONTEXT][D / 2];
    for (size_t i = 0; i < layer_count; i++) {
        for (size_t j = 0; j < MATRICES; j++)
            layers[i][j] = random_matrix(shapes[j][0], shapes[j][1]);
        caches[i] = random_halves(sizeof(char[2][KV_HEADS][CONTEXT][D]));
    }
    head = random_matrix(VOCABULARY, WIDTH);
    embedding = random_halves((size_t)VOCABULARY * WIDTH);
    ktune_buffer *const rest[] = {&scale,  &angles, &places, &token, &x,
                                  &normed, &wide,   &mixed,  &logits};
    for (size_t i = 0; i < sizeof rest / sizeof(void *); i++)
        *rest[i] = random_halves((size_t)MOST_ROWS * 2 * INNER);
    must(ktune_rope_tables(500000, CONTEXT, D / 2, *tables[0], *tables[1]));
    must(ktune_buffer_write(queue, angles, tables, sizeof tables));
    must(ktune_buffer_write(queue, places, (int32_t[]){CONTEXT - 1, CONTEXT}, 2 * sizeof(int32_t)));
    must(ktune_buffer_write(queue, token, &(int32_t){1}, sizeof(int32_t)));
}

int main(int count, char **words)
{
    layer_count = count > 3 ? strtoul(words[3], NULL, 10) : MOST_LAYERS;
    if (count < 3 || layer_count > MOST_LAYERS) {
        fputs("usage: decoder-benchmark DEVICE BACKEND [LAYERS [TABLE]], with at most 32 layers\n",
              stderr);
        return 2;
    }
    ktune_options options = {sizeof options, words[2], count > 4 ? words[4] : NULL};
    must(ktune_open(words[1], &options, &device));
    must(ktune_queue_create(device, &queue));
    make_model();
    double bandwidth = measure("the copy", copies, 8, 0);
    measure("a whole token", whole_token, 1, bandwidth);
    measure("linear layers, m=1", linear_layers, 1, bandwidth);
    measure("linear layers, m=16", linear_layers, MOST_ROWS, bandwidth);
    ktune_queue_destroy(queue);
    ktune_close(device);
    return 0;
}
