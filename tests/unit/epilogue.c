/* The one epilogue, through each call that has it. Every call here multiplies a column of inputs by
 * 1, so that its sums are the inputs. */
#include <math.h>

#include "tests/unit/bench.h"

enum { COUNT = 1024, SPECIALS = 8 };
typedef enum caller { GEMM, GEMV, QGEMM, CONV2D, CALLERS } caller;

typedef struct rig {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer x, one, packed_one, bias, residual, y;
    float inputs[COUNT], addends[COUNT];
} rig;

static ktune_buffer upload(const rig *rig, const void *data, size_t bytes)
{
    ktune_buffer buffer;
    OK(ktune_buffer_create(rig->device, bytes, &buffer));
    OK(ktune_buffer_write(rig->queue, buffer, data, bytes));
    return buffer;
}

static void open_rig(void **state, rig *rig)
{
    static const float specials[SPECIALS] = {NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 100, -100, 0};
    static const struct {
        int32_t code;
        float scale;
    } packed_one = {1, 1};
    rig->device = open_test_device(state, (ktune_options){0});
    OK(ktune_queue_create(rig->device, &rig->queue));
    for (int i = 0; i < COUNT; i++) {
        rig->inputs[i] = i < SPECIALS ? specials[i] : ((float)i - 500) / 64;
        rig->addends[i] = (float)(i % 7) - 3;
    }
    rig->x = upload(rig, rig->inputs, sizeof rig->inputs);
    rig->residual = upload(rig, rig->addends, sizeof rig->addends);
    rig->y = upload(rig, rig->addends, sizeof rig->addends);
    rig->one = upload(rig, &(float){1}, sizeof(float));
    rig->packed_one = upload(rig, &packed_one, sizeof packed_one);
    float halves[COUNT];
    for (int i = 0; i < COUNT; i++)
        halves[i] = 0.5F;
    rig->bias = upload(rig, halves, sizeof halves);
}

static void close_rig(rig *rig)
{
    const ktune_buffer buffers[] = {rig->x,    rig->one,      rig->packed_one,
                                    rig->bias, rig->residual, rig->y};
    close_all(rig->device, rig->queue, buffers, sizeof buffers / sizeof *buffers);
}

static ktune_status call(const rig *rig, caller caller, bool relu, ktune_activation activation,
                         ktune_buffer residual)
{
#define EPILOGUE .relu = relu, .bias = rig->bias, .activation = activation, .residual = residual
    const int64_t image[] = {1, 1, 4, COUNT / 4}, filter[] = {1, 1, 1, 1};
    const ktune_packed_format format = {sizeof format, .dtype = KTUNE_Q8S, .rank = 2,
                                        .sizes = {1, 1}};
    switch (caller) {
    case GEMM:
        return ktune_gemm(rig->queue,
                          &(ktune_gemm_desc){sizeof(ktune_gemm_desc), KTUNE_F32, .m = 1, .n = COUNT,
                                             .k = 1, .alpha = 1, EPILOGUE},
                          rig->one, rig->x, rig->y);
    case GEMV:
        return ktune_gemv(rig->queue,
                          &(ktune_gemv_desc){sizeof(ktune_gemv_desc), KTUNE_F32, .m = COUNT, .n = 1,
                                             .alpha = 1, EPILOGUE},
                          rig->x, rig->one, rig->y);
    case QGEMM:
        return ktune_qgemm(
            rig->queue,
            &(ktune_qgemm_desc){sizeof(ktune_qgemm_desc), &format, 8, COUNT, KTUNE_F32, EPILOGUE},
            rig->x, rig->packed_one, rig->y);
    default:
        return ktune_conv2d(rig->queue,
                            &(ktune_conv2d_desc){sizeof(ktune_conv2d_desc), KTUNE_F32, EPILOGUE},
                            &(ktune_tensor){rig->x, 4, image}, &(ktune_tensor){rig->one, 4, filter},
                            &(ktune_tensor){rig->y, 4, image});
    }
}

static double activated(ktune_activation activation, double x)
{
    if (!activation || isnan(x))
        return x;
    if (activation == KTUNE_ACTIVATION_RELU || isinf(x))
        return fmax(x, 0);
    return activation == KTUNE_ACTIVATION_GELU ? x * (1 + erf(x / sqrt(2))) / 2 : x / (1 + exp(-x));
}

static void expect(const rig *rig, ktune_activation activation, bool has_residual)
{
    float got[COUNT];
    OK(ktune_buffer_read(rig->queue, got, rig->y, sizeof got));
    for (int i = 0; i < COUNT; i++) {
        double total = (double)rig->inputs[i] + 0.5 + (has_residual ? rig->addends[i] : 0);
        double wanted = activated(activation, total),
               allowed = 0x1p-21 * fmin(fabs(total), 2 + fabs(wanted));
        if (isnan(wanted) ? !isnan(got[i])
                          : got[i] != wanted && !(fabs(got[i] - wanted) <= allowed))
            fail_msg("activation %d of %g is %.9g, not %.9g", activation, total, got[i], wanted);
    }
}

static void every_call_fuses_every_activation(void **state)
{
    static rig rig;
    open_rig(state, &rig);
    for (caller caller = 0; caller < CALLERS; caller++) {
        for (ktune_activation activation = 0; activation <= KTUNE_ACTIVATION_SILU; activation++) {
            OK(call(&rig, caller, false, activation, rig.residual));
            expect(&rig, activation, true);
        }
        OK(ktune_buffer_copy(rig.queue, rig.y, rig.residual, sizeof rig.addends));
        OK(call(&rig, caller, true, KTUNE_ACTIVATION_RELU, rig.y));
        expect(&rig, KTUNE_ACTIVATION_RELU, true);
        REFUSED(call(&rig, caller, true, KTUNE_ACTIVATION_GELU, rig.residual),
                "not relu or not activation");
        // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
        REFUSED(call(&rig, caller, false, (ktune_activation)40, rig.residual), "activation is 40");
    }
    close_rig(&rig);
}

/* Those of 0.1.0 end with the bias, and so do its lists of buffers. */
static void callers_that_know_no_residual_still_work(void **state)
{
    static rig rig;
    open_rig(state, &rig);
    ktune_gemm_desc desc = {offsetof(ktune_gemm_desc, activation),
                            KTUNE_F32,
                            .m = 1,
                            .n = COUNT,
                            .k = 1,
                            .alpha = 1,
                            .relu = true,
                            .bias = rig.bias,
                            .activation = KTUNE_ACTIVATION_GELU,
                            .residual = rig.residual};
    OK(ktune_gemm(rig.queue, &desc, rig.one, rig.x, rig.y));
    expect(&rig, KTUNE_ACTIVATION_RELU, false);

    const ktune_size sizes[] = {{"m", 1}, {"n", COUNT}, {"k", 1}, {"bias", 1}};
    const ktune_kernel_desc named = {
        sizeof named, "gemm", KTUNE_F32, sizes, 4, &(ktune_scalar){"alpha", &(float){1}}, 1};
    const ktune_buffer four[] = {rig.one, rig.x, rig.y, rig.bias};
    OK(ktune_run(rig.queue, &named, four));
    expect(&rig, KTUNE_ACTIVATION_NONE, false);
    close_rig(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EACH(every_call_fuses_every_activation),
                                       ON_EACH(callers_that_know_no_residual_still_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
