/* What selection and dispatch cost the host, for GEMM.
 *
 *     dispatch-benchmark TABLE DEVICE BACKEND [TYPE] */
#include <stdlib.h>

#include "backends/cuda/driver.h"
#include "backends/dtype.h"
#include "backends/opencl/driver.h"
#include "backends/support/clock.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "backends/vulkan/driver.h"
#include "generated/gemm_args.h"
#include "runtime/objects.h"
#include "tuner/support/statistics.h"

enum { ROUNDS = 21, REPEATED_SHAPES = 64, DISPATCHED_SHAPES = 4 };

static ktune_dtype dtype = KTUNE_F32;

typedef struct subject {
    const char *path;
    ktune_device *device;
    ktune_queue *queue;
    const catalog_kernel *gemm;
    ktune_buffer buffer;
    request repeated[REPEATED_SHAPES];
} subject;

typedef ktune_status task(const subject *subject, uint64_t index);

/* Sizes up to 4096, in any layout. */
static void make_request(uint64_t index, request *out_request)
{
    uint64_t bits = (index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    int64_t sizes[GEMM_SIZE_RELU + 1] = {[GEMM_SIZE_TRANS_A] = (int64_t)(bits >> 63),
                                         [GEMM_SIZE_TRANS_B] = (int64_t)(bits >> 62 & 1)};
    for (int i = GEMM_SIZE_M; i <= GEMM_SIZE_K; i++, bits >>= 16)
        sizes[i] = (int64_t)(1 + (bits >> 8 & 15)) << (bits >> 12 & 15) * 9 / 16;
    request_init(out_request, "gemm", dtype, sizes, COUNT_OF(sizes));
    memset(out_request->alignments, FULL_ALIGNMENT, sizeof out_request->alignments);
    out_request->look_up_only = true;
}

static ktune_status load_table(const subject *subject, uint64_t index)
{
    table table;
    catalog catalog;
    (void)index;
    TRY(table_read(subject->path, &table));
    ktune_status status =
        catalog_build(&table, &subject->device->context->target, built_in_kernels, &catalog);
    catalog_free(&catalog);
    table_free(&table);
    return status;
}

static ktune_status look_up_first(const subject *subject, uint64_t index)
{
    request request;
    shape shape;
    choice choice;
    make_request(index, &request);
    TRY(request_shape(&request, subject->gemm->kernel, &shape));
    return selection_choose(
        &(question){subject->gemm, &subject->device->context->target, &shape, request.alignments},
        &choice);
}

static ktune_status look_up_again(const subject *subject, uint64_t index)
{
    ktune_plan *plan;
    const request *request = &subject->repeated[index % REPEATED_SHAPES];
    return LOCKED(subject->queue, queue_find_plan(subject->queue, request, &plan));
}

static ktune_gemm_desc make_desc(uint64_t index)
{
    return (ktune_gemm_desc){.size = sizeof(ktune_gemm_desc),
                             .dtype = dtype,
                             .m = 8 << 2 * (index % DISPATCHED_SHAPES),
                             .n = 512,
                             .k = 512,
                             .alpha = 1};
}

static ktune_status plan_anew(const subject *subject, uint64_t index)
{
    ktune_gemm_desc desc = make_desc(index);
    ktune_plan *plan;
    desc.m = 1 + (int64_t)(index * 7 % 4096);
    desc.n = desc.k = 4096;
    TRY(ktune_plan_gemm(subject->device, &desc, &plan));
    ktune_plan_destroy(plan);
    return KTUNE_OK;
}

static ktune_status dispatch(const subject *subject, uint64_t index)
{
    ktune_gemm_desc desc = make_desc(index);
    return ktune_gemm(subject->queue, &desc, subject->buffer, subject->buffer,
                      buffer_at(subject->buffer, 2 * MIB));
}

static ktune_status report(const subject *subject, const char *name, task *task, uint64_t count)
{
    double times[ROUNDS];
    for (uint64_t round = 0; round < ROUNDS; round++) {
        double started = seconds_now();
        for (uint64_t i = 0; i < count; i++)
            TRY(task(subject, round * count + i));
        times[round] = (seconds_now() - started) * 1e9 / (double)count;
        TRY(ktune_queue_wait(subject->queue));
    }
    printf("%10.0f ns  %s\n", median(times, ROUNDS), name);
    return KTUNE_OK;
}

static int do_nothing(void)
{
    return 0;
}

/* What then remains of a dispatch is what ktune adds to a launch. */
static void silence_launches(void)
{
    void *const launching[] = {&cuda.cuLaunchKernel,
                               &cuda.cuLaunchKernelEx,
                               &opencl.clSetKernelArg,
                               &opencl.clEnqueueNDRangeKernel,
                               &vulkan.vkAllocateDescriptorSets,
                               &vulkan.vkUpdateDescriptorSets,
                               &vulkan.vkResetDescriptorPool,
                               &vulkan.vkCmdBindDescriptorSets,
                               &vulkan.vkCmdBindPipeline,
                               &vulkan.vkCmdPushConstants,
                               &vulkan.vkCmdPipelineBarrier,
                               &vulkan.vkCmdDispatch,
                               &vulkan.vkBeginCommandBuffer,
                               &vulkan.vkEndCommandBuffer,
                               &vulkan.vkQueueSubmit,
                               &vulkan.vkWaitForFences,
                               &vulkan.vkResetFences};
    int (*replacement)(void) = do_nothing;
    for (size_t i = 0; i < COUNT_OF(launching); i++)
        memcpy(launching[i], &replacement, sizeof replacement);
}

static ktune_status measure(subject *subject, const char *device, const char *backend)
{
    ktune_options options = {
        .size = sizeof options, .backend = backend, .table_path = subject->path};
    TRY(ktune_open(device, &options, &subject->device));
    TRY(ktune_queue_create(subject->device, &subject->queue));
    TRY(ktune_buffer_create(subject->device, 4 * MIB, &subject->buffer));
    TRY(device_find_kernel(subject->device, "gemm", dtype, &subject->gemm));
    for (uint64_t i = 0; i < REPEATED_SHAPES; i++)
        make_request(i, &subject->repeated[i]);
    printf("%s (%s), with %zu entries\n", device, backend, subject->device->catalog.entry_count);
    TRY(report(subject, "loading the table", load_table, 4));
    TRY(report(subject, "a first lookup", look_up_first, 1000));
    TRY(report(subject, "a repeated lookup", look_up_again, 100000));
    TRY(ktune_prepare_range(subject->device, "gemm", dtype, "m=1..4096 n=4096 k=4096", 0));
    size_t compiles = subject->device->programs.compiles;
    TRY(report(subject, "a new shape's whole plan, in a prepared range", plan_anew, 4096));
    printf("the range has %zu programs, and its plans compiled %zu more\n", compiles,
           subject->device->programs.compiles - compiles);
    if (strcmp(backend, "cpu") == 0)
        return KTUNE_OK;
    TRY(report(subject, "a warm dispatch", dispatch, 32));
    silence_launches();
    return report(subject, "of which ktune's share", dispatch, 10000);
}

int main(int argc, char **argv)
{
    static subject subject;
    subject.path = argc == 4 || argc == 5 ? argv[1] : NULL;
    dtype = argc == 5 ? dtype_named(argv[4]) : dtype;
    if (subject.path && measure(&subject, argv[2], argv[3]) == KTUNE_OK)
        return 0;
    fprintf(stderr, "%s\n",
            subject.path ? ktune_last_error()
                         : "usage: dispatch-benchmark TABLE DEVICE BACKEND [TYPE]");
    return 1;
}
