/* Runs the tests' kernel y = a x + 2 y by name, on the first backend of cpu0, at tile edges and
 * with misaligned buffers; then on host pointers, with all of the backends to choose from.
 *
 *     launch TABLE BACKEND... */
#include <stdio.h>
#include <stdlib.h>

#include "examples/product.h"

enum { ROOM = 128, MOST_DEVICES = 4 };

static ktune_device *devices[MOST_DEVICES];
static ktune_queue *queues[MOST_DEVICES];
static _Alignas(16) float x[ROOM], y[ROOM];

static void fill(void)
{
    for (int i = 0; i < ROOM; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }
}

static const char *verdict(int64_t n)
{
    for (int i = 0; i < ROOM; i++)
        if (y[i] != (i < n ? 5 * x[i] + 2 : 1))
            return "wrong";
    return "right";
}

static void run_on_device(const ktune_kernel_desc *desc, size_t offset)
{
    ktune_buffer buffers[2];
    ktune_plan *plan;
    ktune_plan_info info = {.size = sizeof info};
    fill();
    for (int b = 0; b < 2; b++) {
        must(ktune_buffer_create(devices[0], sizeof x + offset, &buffers[b]));
        buffers[b].offset = offset;
        must(ktune_buffer_write(queues[0], buffers[b], b ? y : x, sizeof x));
    }
    must(ktune_run(queues[0], desc, buffers));
    must(ktune_buffer_read(queues[0], y, buffers[1], sizeof y));
    must(ktune_plan_kernel(devices[0], desc, &plan));
    must(ktune_plan_describe(plan, &info));
    printf("n=%d offset=%zu %s %s\n", (int)desc->sizes->value, offset, info.config,
           verdict(desc->sizes->value));
    ktune_plan_destroy(plan);
    for (int b = 0; b < 2; b++)
        ktune_buffer_destroy(devices[0], buffers[b]);
}

int main(int argc, char **argv)
{
    size_t count = (size_t)argc - 2, chosen;
    if (argc < 3 || count > MOST_DEVICES)
        return 2;
    for (size_t i = 0; i < count; i++) {
        ktune_options options = {
            .size = sizeof options, .table_path = argv[1], .backend = argv[2 + i]};
        must(ktune_open("cpu0", &options, &devices[i]));
        must(ktune_queue_create(devices[i], &queues[i]));
    }
    must(ktune_prepare(devices[0], "k", 0));

    static const int64_t counts[] = {0, 1, 31, 33, 64};
    ktune_size n = {"n"};
    ktune_kernel_desc desc = {sizeof desc, "k", 0, &n, 1, &(ktune_scalar){"a", &(float){5}}, 1};
    for (size_t i = 0; i < 2 * sizeof counts / sizeof *counts; i++) {
        n.value = counts[i / 2];
        desc.alignment = i % 2 * 4;
        run_on_device(&desc, desc.alignment);
    }
    fill();
    must(ktune_run_on_host(queues, count, &desc, (void *[]){x, y}, &chosen));
    printf("host %s %s\n", argv[2 + chosen], verdict(n.value));

    static product product;
    ktune_gemm_desc gemm = product_desc();
    product_fill(&product);
    must(ktune_gemm_on_host(queues, count, &gemm, product.a, product.b, product.c, NULL));
    for (size_t i = 0; i < count; i++) {
        ktune_queue_destroy(queues[i]);
        ktune_close(devices[i]);
    }
    return product_check(&product);
}
