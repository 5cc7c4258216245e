/* Runs a small convolutional network, checks it, and records its shapes for the tuner.
 *
 *     network-example DEVICE [BACKEND]     writes network.yaml, and prints the untuned time
 *     ktune run network.yaml --device DEVICE --db network.db
 *     network-example DEVICE [BACKEND]     finds network.table, and prints the tuned time too */
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "../must.h"
#include "layers.h"

enum { PASSES = 15 };

/* Everything lies in one buffer, which is laid out like this. */
typedef struct memory {
    weights weights;
    _Alignas(16) float stem[IMAGES][CHANNELS][HALF][HALF];
    float spread[IMAGES][CHANNELS][HALF][HALF], mixed[IMAGES][CHANNELS][HALF][HALF];
    float features[IMAGES][CHANNELS], chances[IMAGES][CLASSES];
} memory;

#define AT(member) ((ktune_buffer){handle, offsetof(memory, member)})
#define SIZES(...)                                                  \
    sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]) \
    {                                                               \
        __VA_ARGS__                                                 \
    }
#define TENSOR(member, ...) (&(ktune_tensor){AT(member), SIZES(__VA_ARGS__)})
#define PLANES(member) TENSOR(member, IMAGES, CHANNELS, HALF, HALF)

static void queue_network(ktune_queue *queue, void *handle)
{
    const ktune_conv2d_desc padded = {sizeof padded,   KTUNE_F32,     .pad_top = 1,
                                      .pad_bottom = 1, .pad_left = 1, .pad_right = 1};
    const ktune_elementwise_desc each = {sizeof each, KTUNE_F32};

    ktune_conv2d_desc halving = padded;
    halving.stride_h = halving.stride_w = 2;
    must(ktune_conv2d(queue, &halving, TENSOR(weights.images, IMAGES, COLOURS, SIDE, SIDE),
                      TENSOR(weights.stem, CHANNELS, COLOURS, 3, 3), PLANES(stem)));
    ktune_batchnorm_desc normal = {sizeof normal, KTUNE_F32, .epsilon = EPSILON};
    must(ktune_batchnorm(queue, &normal, PLANES(stem), AT(weights.scale), AT(weights.shift),
                         AT(weights.mean), AT(weights.variance), PLANES(stem)));
    must(ktune_relu(queue, &each, PLANES(stem), PLANES(stem)));

    ktune_conv2d_desc depthwise = padded;
    depthwise.groups = CHANNELS;
    depthwise.bias = AT(weights.depthwise_bias);
    depthwise.relu = true;
    must(ktune_conv2d(queue, &depthwise, PLANES(stem), TENSOR(weights.depthwise, CHANNELS, 1, 3, 3),
                      PLANES(spread)));
    must(ktune_conv2d(queue, &padded, PLANES(spread), TENSOR(weights.mix, CHANNELS, CHANNELS, 3, 3),
                      PLANES(mixed)));
    must(ktune_add(queue, &each, PLANES(mixed), PLANES(stem), PLANES(mixed)));

    ktune_reduce_desc pool = {sizeof pool, KTUNE_F32, .axes = (int64_t[]){2, 3}, .axis_count = 2};
    must(ktune_reduce_mean(queue, &pool, PLANES(mixed), TENSOR(features, IMAGES, CHANNELS)));
    ktune_gemm_desc dense = {
        sizeof dense, KTUNE_F32,     .trans_b = true, .m = IMAGES,
        .n = CLASSES, .k = CHANNELS, .alpha = 1,      .bias = AT(weights.dense_bias)};
    must(ktune_gemm(queue, &dense, AT(features), AT(weights.dense), AT(chances)));
    ktune_softmax_desc softmax = {sizeof softmax, KTUNE_F32, .axis = -1};
    must(ktune_softmax(queue, &softmax, TENSOR(chances, IMAGES, CLASSES),
                       TENSOR(chances, IMAGES, CLASSES)));
}

static double least_us(ktune_queue *queue, void *handle)
{
    double least = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        queue_network(queue, handle);
        must(ktune_queue_wait(queue));
        clock_gettime(CLOCK_MONOTONIC, &end);
        least = fmin(least, (double)(end.tv_sec - start.tv_sec) * 1e6 +
                                (double)(end.tv_nsec - start.tv_nsec) / 1e3);
    }
    return least;
}

static int count_wrong(ktune_queue *queue, void *handle, const weights *weights)
{
    float chances[IMAGES][CLASSES];
    double expected[IMAGES][CLASSES];
    int wrong = 0;
    must(ktune_buffer_read(queue, chances, AT(chances), sizeof chances));
    reference(weights, expected);
    for (int image = 0; image < IMAGES; image++)
        for (int i = 0; i < CLASSES; i++)
            wrong += !(fabs(chances[image][i] / expected[image][i] - 1) < 1e-5);
    return wrong;
}

/* Gives the number of wrong results. */
static int run(const char *name, const ktune_options *options, const weights *weights)
{
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffer;
    must(ktune_open(name, options, &device));
    must(ktune_queue_create(device, &queue));
    must(ktune_buffer_create(device, sizeof(memory), &buffer));
    must(ktune_buffer_write(queue, buffer, weights, sizeof *weights));

    double us = least_us(queue, buffer.handle);
    int wrong = count_wrong(queue, buffer.handle, weights);
    char statistics[8192];
    must(ktune_statistics_enable(device, true));
    least_us(queue, buffer.handle);
    must(ktune_statistics_format(device, statistics, sizeof statistics));
    printf("%s%s tuning: %.1f us a pass; %d of %d results are wrong\n\n", statistics,
           options->table_path ? "after" : "before", us, wrong, IMAGES * CLASSES);

    ktune_queue_destroy(queue);
    ktune_buffer_destroy(device, buffer);
    ktune_close(device);
    return wrong;
}

int main(int argc, char **argv)
{
    static weights weights;
    float *numbers = (float *)&weights;
    for (size_t i = 0; i < sizeof weights / sizeof *numbers; i++)
        numbers[i] = (float)drand48() / 2 - 0.25F;
    for (int c = 0; c < CHANNELS; c++)
        weights.variance[c] = 0.01F + fabsf(weights.variance[c]) / 10;

    const char *name = argc > 1 ? argv[1] : NULL;
    ktune_options options = {sizeof options, .backend = argc > 2 ? argv[2] : NULL,
                             .record_path = "network.yaml"};
    int wrong = run(name, &options, &weights);
    options.record_path = NULL;
    options.table_path = "network.table";
    if (access(options.table_path, F_OK) == 0)
        wrong += run(name, &options, &weights);
    else
        puts("To tune it: ktune run network.yaml --db network.db, and run this again");
    return wrong != 0;
}
