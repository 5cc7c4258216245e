/* Quantizes a linear layer, runs it on one token, and prints its error and its speed.
 *
 *     quantized-example [TYPE [DEVICE [TABLE]]]
 *
 * TYPE is q4s, q8s, q2s, e4m3, e2m1 or ternary. The last runs as BitNet b1.58 does, on activations
 * that the device rounds to int8. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "../product.h"

enum { OUTPUTS = 2048, INPUTS = 2048, BLOCK = 128 };

typedef struct layer {
    ktune_device *device;
    ktune_queue *queue;
    ktune_packed_format format;
    ktune_qgemm_desc desc;
    ktune_buffer w, x, codes, y;
} layer;

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Numbers in a bell round 0, as trained weights are. */
static void fill(float *numbers, size_t count)
{
    static uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        numbers[i] =
            (float)((state >> 56) + (state >> 48 & 255) + (state >> 40 & 255)) / 382.5F - 1;
    }
}

static ktune_dtype type_named(const char *name)
{
    static const struct {
        const char *name;
        ktune_dtype type;
    } types[] = {{"q4s", KTUNE_Q4S},   {"q8s", KTUNE_Q8S},   {"q2s", KTUNE_Q2S},
                 {"e4m3", KTUNE_E4M3}, {"e2m1", KTUNE_E2M1}, {"ternary", KTUNE_TERNARY}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].name, name) == 0)
            return types[i].type;
    fprintf(stderr, "unknown type '%s'; there are q4s, q8s, q2s, e4m3, e2m1 and ternary\n", name);
    exit(2);
}

/* Packs along n, as another library may have, so that preparing has something to do. Leaves in
 * `decoded` what the packed weights stand for. */
static void load_weights(layer *layer, ktune_dtype type, const float *weights, float *decoded)
{
    ktune_packed_format given = {sizeof given, type, KTUNE_F16, .rank = 2,
                                 .sizes = {OUTPUTS, INPUTS}};
    if (type != KTUNE_TERNARY) {
        given.axis = 1;
        given.block[0] = 1;
        given.block[1] = BLOCK;
    }
    ktune_packed_info info = {.size = sizeof info};
    must(ktune_packed_describe(&given, &info));
    void *packed = malloc(info.bytes);
    must(ktune_quantize(&given, KTUNE_F32, weights, info.value_count, packed, info.bytes));
    must(ktune_dequantize(&given, packed, info.bytes, KTUNE_F32, decoded, info.value_count));

    double start = seconds();
    layer->format.size = sizeof layer->format;
    must(ktune_prepare_weights(layer->queue, &given, packed, info.bytes, &layer->format, &layer->w,
                               &layer->desc.weight_bytes));
    printf("weights: %.2f bits each, prepared once in %.1f ms\n",
           8.0 * (double)info.bytes / (double)info.value_count, 1e3 * (seconds() - start));
    free(packed);
}

static void run(const layer *layer)
{
    bool rounds = layer->desc.x_type == KTUNE_I8;
    ktune_quantize_rows_desc rows = {sizeof rows, KTUNE_F32, .m = 1, .k = INPUTS};
    if (rounds)
        must(
            ktune_quantize_rows(layer->queue, &rows, layer->x, layer->codes, layer->desc.x_scales));
    must(ktune_qgemm(layer->queue, &layer->desc, rounds ? layer->codes : layer->x, layer->w,
                     layer->y));
}

/* The length of y's error, over that of the exact product. */
static double error_of(const float *y, const float *weights, const float *x)
{
    double errors = 0, squares = 0;
    for (size_t row = 0; row < OUTPUTS; row++) {
        double sum = 0;
        for (size_t i = 0; i < INPUTS; i++)
            sum += (double)weights[row * INPUTS + i] * x[i];
        errors += (y[row] - sum) * (y[row] - sum);
        squares += sum * sum;
    }
    return sqrt(errors / squares);
}

static void print_speed(const layer *layer)
{
    double start = seconds(), calls = 0;
    for (int burst = 1; seconds() - start < 0.1; burst *= 2) {
        for (int i = 0; i < burst; i++)
            run(layer);
        must(ktune_queue_wait(layer->queue));
        calls += burst;
    }
    double each = (seconds() - start) / calls;
    printf("speed: %.1f us a token, %.1f GB/s of weights, from a warm cache\n", 1e6 * each,
           1e-9 * (double)layer->desc.weight_bytes / each);
}

int main(int argc, char **argv)
{
    static float weights[OUTPUTS * INPUTS], decoded[OUTPUTS * INPUTS], x[INPUTS], y[OUTPUTS];
    ktune_dtype type = type_named(argc > 1 ? argv[1] : "q4s");
    ktune_options options = {.size = sizeof options, .table_path = argc > 3 ? argv[3] : NULL};
    layer layer = {.desc = {.size = sizeof layer.desc,
                            .weights = &layer.format,
                            .m = 1,
                            .x_type = type == KTUNE_TERNARY ? KTUNE_I8 : KTUNE_F32,
                            .f32_result = true}};
    must(ktune_open(argc > 2 ? argv[2] : NULL, &options, &layer.device));
    must(ktune_queue_create(layer.device, &layer.queue));
    must(ktune_buffer_create(layer.device, sizeof x, &layer.x));
    must(ktune_buffer_create(layer.device, INPUTS, &layer.codes));
    must(ktune_buffer_create(layer.device, sizeof(float), &layer.desc.x_scales));
    must(ktune_buffer_create(layer.device, sizeof y, &layer.y));

    fill(weights, sizeof weights / sizeof *weights);
    fill(x, INPUTS);
    load_weights(&layer, type, weights, decoded);
    must(ktune_buffer_write(layer.queue, layer.x, x, sizeof x));
    run(&layer);
    must(ktune_buffer_read(layer.queue, y, layer.y, sizeof y));
    printf("error: %.2g against the original weights, %.2g against the decoded ones\n",
           error_of(y, weights, x), error_of(y, decoded, x));
    print_speed(&layer);

    const ktune_buffer buffers[] = {layer.w, layer.x, layer.codes, layer.desc.x_scales, layer.y};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        ktune_buffer_destroy(layer.device, buffers[i]);
    ktune_queue_destroy(layer.queue);
    ktune_close(layer.device);
    return 0;
}
