/* Multiplies two matrices with the config that a selection table names.
 *
 *     gemm-example results/ktune.table [DEVICE] */
#include <ktune/ktune.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 256 };
static float a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];

static void must(ktune_status status)
{
    if (status != KTUNE_OK) {
        fprintf(stderr, "%s\n", ktune_last_error());
        exit(1);
    }
}

static void describe_choice(ktune_device *device, const ktune_gemm_desc *desc)
{
    ktune_plan *plan;
    ktune_device_info where = {.size = sizeof where};
    ktune_plan_info what = {.size = sizeof what};
    must(ktune_plan_gemm(device, desc, &plan));
    must(ktune_device_describe(device, &where));
    must(ktune_plan_describe(plan, &what));
    printf("%s (%s) runs the %s config of %s: %s\n", where.name, where.backend,
           what.tier == KTUNE_TIER_DEFAULT ? "default" : "tuned", what.variant, what.config);
    ktune_plan_destroy(plan);
}

static int count_wrong(void)
{
    int wrong = 0;
    for (int i = 0; i < SIZE; i++) {
        for (int j = 0; j < SIZE; j++) {
            float sum = 0; /* exact, since the inputs are small integers */
            for (int k = 0; k < SIZE; k++)
                sum += a[i][k] * b[k][j];
            wrong += c[i][j] != sum;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < SIZE; i++) {
        for (int j = 0; j < SIZE; j++) {
            a[i][j] = (float)((i + 2 * j) % 7 - 3);
            b[i][j] = (float)((3 * i + j) % 5 - 2);
        }
    }

    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer on_device[3];
    ktune_options options = {.size = sizeof options, .table_path = argc > 1 ? argv[1] : NULL};
    must(ktune_open(argc > 2 ? argv[2] : NULL, &options, &device));
    must(ktune_queue_create(device, &queue));
    for (int i = 0; i < 3; i++)
        must(ktune_buffer_create(device, sizeof a, &on_device[i]));

    ktune_gemm_desc desc = {
        .size = sizeof desc, .dtype = KTUNE_F32, .m = SIZE, .n = SIZE, .k = SIZE, .alpha = 1};
    must(ktune_buffer_write(queue, on_device[0], a, sizeof a));
    must(ktune_buffer_write(queue, on_device[1], b, sizeof b));
    must(ktune_gemm(queue, &desc, on_device[0], on_device[1], on_device[2]));
    must(ktune_buffer_read(queue, c, on_device[2], sizeof c));

    describe_choice(device, &desc);
    int wrong = count_wrong();
    printf("%d of %d elements are wrong\n", wrong, SIZE * SIZE);

    for (int i = 0; i < 3; i++)
        ktune_buffer_destroy(device, on_device[i]);
    ktune_queue_destroy(queue);
    ktune_close(device);
    return wrong != 0;
}
