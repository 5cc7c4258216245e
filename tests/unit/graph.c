/* Graphs, and the plans of the calls between a model's products. The Python package's tests check
 * those calls' results in depth. */
#include <math.h>

#include "tests/unit/bench.h"

enum { ROOM = 64, BUFFERS = 6 };

typedef struct rig {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[BUFFERS + 1]; /* and a workspace */
} rig;

#define TENSOR(index, ...)                                                                 \
    (&(ktune_tensor){rig.buffers[index], sizeof(int64_t[]){__VA_ARGS__} / sizeof(int64_t), \
                     (int64_t[]){__VA_ARGS__}})
#define PUT(index, type, ...)                                                   \
    OK(ktune_buffer_write(rig.queue, rig.buffers[index], (type[]){__VA_ARGS__}, \
                          sizeof(type[]){__VA_ARGS__}))
#define EXPECT(index, ...) \
    expect(&rig, index, (float[]){__VA_ARGS__}, sizeof(float[]){__VA_ARGS__} / sizeof(float))

static rig open_rig(void **state)
{
    rig rig = {open_test_device(state, (ktune_options){0})};
    EQUIP(rig, 1 << 20);
    return rig;
}

static void expect(const rig *rig, size_t index, const float *expected, size_t count)
{
    float got[ROOM];
    OK(ktune_buffer_read(rig->queue, got, rig->buffers[index], count * sizeof *got));
    for (size_t i = 0; i < count; i++)
        assert_float_equal(got[i], expected[i], 1e-5);
}

static void launch_once(const rig *rig, ktune_plan *plan)
{
    OK(ktune_launch(plan, rig->queue, rig->buffers, rig->buffers[BUFFERS]));
    ktune_plan_destroy(plan);
}

static void plans_take_their_buffers_in_the_stated_order(void **state)
{
    rig rig = open_rig(state);
    ktune_plan *plan;
    PUT(0, float, 1, 3);
    PUT(2, float, 2, 10);
    PUT(3, float, 100, 200);
    PUT(5, float, 0, 4);
    ktune_norm_desc norm = {sizeof norm,  KTUNE_F32,    75,          TENSOR(2, 2),
                            TENSOR(3, 2), TENSOR(5, 2), TENSOR(4, 2)};
    OK(ktune_plan_rms_norm(rig.device, &norm, TENSOR(0, 2), TENSOR(1, 2), &plan));
    launch_once(&rig, plan);
    EXPECT(1, 100.2F, 207);
    EXPECT(4, 1, 7);

    PUT(2, int32_t, 1);
    PUT(3, float, 1, 0);
    PUT(4, float, 0, 1);
    PUT(5, int32_t, 1);
    ktune_rope_desc rope = {sizeof rope,     KTUNE_F32, false,       TENSOR(3, 2, 1),
                            TENSOR(4, 2, 1), 0,         TENSOR(5, 1)};
    OK(ktune_plan_rope(rig.device, &rope, TENSOR(0, 1, 2), TENSOR(2, 1), TENSOR(1, 2, 2), &plan));
    launch_once(&rig, plan);
    EXPECT(1, 100.2F, 207, -3, 1);

    PUT(1, float, 0, 0, NAN);
    PUT(2, float, 4, 8, NAN);
    PUT(4, float, logf(3), 0, 0);
    PUT(5, int32_t, 2);
    ktune_attention_desc attention = {sizeof attention, KTUNE_F32, .mask = TENSOR(4, 3),
                                      .lengths = TENSOR(5, 1)};
    OK(ktune_plan_attention(rig.device, &attention, TENSOR(0, 1, 1), TENSOR(1, 3, 1),
                            TENSOR(2, 3, 1), TENSOR(3, 1, 1), &plan));
    launch_once(&rig, plan);
    EXPECT(3, 5);

    int64_t sizes[4];
    ktune_pool_desc pool = {sizeof pool, KTUNE_F32, .window_h = 1, .window_w = 2, .pad_right = 1};
    OK(ktune_pool_shape(&pool, TENSOR(0, 1, 1, 1, 2), sizes));
    OK(ktune_plan_average_pool(rig.device, &pool, TENSOR(0, 1, 1, 1, 2),
                               &(ktune_tensor){{0}, 4, sizes}, &plan));
    launch_once(&rig, plan);
    EXPECT(1, 2, 3);

    OK(ktune_plan_argmax(rig.device, &(ktune_argmax_desc){sizeof(ktune_argmax_desc), KTUNE_F32},
                         TENSOR(0, 2), TENSOR(1, 1), &plan));
    launch_once(&rig, plan);
    OK(ktune_plan_gather(rig.device, &(ktune_gather_desc){sizeof(ktune_gather_desc), KTUNE_F32},
                         TENSOR(0, 2), TENSOR(1, 1), TENSOR(2, 1), &plan));
    launch_once(&rig, plan);
    EXPECT(2, 3);

    PUT(0, uint8_t, 7, 250);
    OK(ktune_plan_cast(rig.device, &(ktune_cast_desc){sizeof(ktune_cast_desc), KTUNE_U8, KTUNE_F32},
                       TENSOR(0, 2), TENSOR(1, 2), &plan));
    launch_once(&rig, plan);
    EXPECT(1, 7, 250);
    close_bench(&rig);
}

static void a_graph_keeps_each_calls_scalars_and_outlives_its_plans(void **state)
{
    rig rig = open_rig(state);
    ktune_graph *graph;
    ktune_plan *plan;
    ktune_norm_desc norm = {sizeof norm, KTUNE_F32, 75};
    PUT(0, float, 1, 7);
    PUT(3, float, 0, 0);
    OK(ktune_statistics_enable(rig.device, true));
    OK(ktune_graph_begin(rig.queue));
    OK(ktune_plan_rms_norm(rig.device, &norm, TENSOR(0, 2), TENSOR(1, 2), &plan));
    launch_once(&rig, plan);
    for (size_t i = 2; i <= 3; i++) {
        norm.epsilon = i == 2 ? 0 : 375;
        OK(ktune_rms_norm(rig.queue, &norm, TENSOR(0, 2), TENSOR(i, 2)));
    }
    OK(ktune_buffer_copy(rig.queue, rig.buffers[4], rig.buffers[1], 2 * sizeof(float)));
    OK(ktune_graph_end(rig.queue, &graph));
    EXPECT(3, 0, 0);
    OK(ktune_graph_launch(graph));
    PUT(0, float, 7, 1);
    EXPECT(2, 0.2F, 1.4F);
    OK(ktune_graph_launch(graph));
    EXPECT(3, 0.35F, 0.05F);
    EXPECT(4, 0.7F, 0.1F);

    REFUSED(ktune_graph_end(rig.queue, NULL), "not capturing");
    OK(ktune_graph_begin(rig.queue));
    REFUSED(ktune_graph_begin(rig.queue), "already capturing");
    REFUSED(ktune_graph_launch(graph), "while its queue captures");
    REFUSED(ktune_buffer_write(rig.queue, rig.buffers[0], "", 1), "while it captures");
    ktune_graph_destroy(graph);
    close_bench(&rig); /* in the middle of a capture */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(plans_take_their_buffers_in_the_stated_order),
        ON_EACH(a_graph_keeps_each_calls_scalars_and_outlives_its_plans)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
