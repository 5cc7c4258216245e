/* Statistics, and the record of shapes. */
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/bench.h"

enum { SIDE = 64, BYTES = SIDE * SIDE * 4 };

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[3];
} bench;

static bench open_bench(void **state, const char *record_path)
{
    static const float zeros[SIDE * SIDE];
    bench bench = {open_test_device(state, (ktune_options){.record_path = record_path})};
    EQUIP(bench, BYTES);
    for (int i = 0; i < 3; i++)
        OK(ktune_buffer_write(bench.queue, bench.buffers[i], zeros, BYTES));
    return bench;
}

static void multiply(const bench *bench, int64_t m, int times)
{
    ktune_gemv_desc desc = {.size = sizeof desc, .dtype = KTUNE_F32, .m = m, .n = SIDE, .alpha = 1};
    while (times-- > 0)
        OK(ktune_gemv(bench->queue, &desc, bench->buffers[0], bench->buffers[1],
                      bench->buffers[2]));
}

static void test_calls_are_timed_only_while_statistics_are_on(void **state)
{
    bench bench = open_bench(state, NULL);
    ktune_kernel_statistics row = {.size = sizeof row};
    multiply(&bench, SIDE, 1);
    assert_int_equal(ktune_statistics_kernel(bench.device, 0, &row), KTUNE_NOT_FOUND);
    OK(ktune_statistics_enable(bench.device, true));
    multiply(&bench, SIDE, 3);
    OK(ktune_statistics_enable(bench.device, false));
    multiply(&bench, SIDE, 1);

    OK(ktune_statistics_kernel(bench.device, 0, &row));
    assert_string_equal(row.kernel, "gemv");
    assert_int_equal(row.calls, 3);
    assert_int_equal(row.timed_calls, 3);
    assert_true(0 < row.least_us && row.least_us <= row.mean_us * (1 + 1e-12) &&
                row.mean_us <= row.greatest_us * (1 + 1e-12));
    assert_int_equal(lround(row.flops_per_second * row.mean_us / 1e6), 2 * SIDE * SIDE);
    assert_int_equal(lround(row.bytes_per_second * row.mean_us / 1e6), BYTES + 2 * 4 * SIDE);
    assert_int_equal(ktune_statistics_kernel(bench.device, 1, &row), KTUNE_NOT_FOUND);

    char text[1024];
    ktune_device_info info = {.size = sizeof info};
    OK(ktune_device_describe(bench.device, &info));
    OK(ktune_statistics_format(bench.device, text, sizeof text));
    bool tells = strcmp(info.backend, "cuda") == 0;
    assert_true(tells ? row.occupancy > 0 && row.occupancy <= 1 : row.occupancy == 0);
    assert_true((strstr(text, "unknown") == NULL) == tells);

    OK(ktune_statistics_reset(bench.device));
    OK(ktune_statistics_kernel(bench.device, 0, &row));
    assert_true(row.calls == 0 && row.greatest_us == 0);
    close_bench(&bench);
}

static void assert_memory(const bench *bench, int buffers, int peak_buffers, int allocations)
{
    ktune_memory_statistics memory = {.size = sizeof memory};
    OK(ktune_statistics_memory(bench->device, &memory));
    assert_int_equal(memory.bytes, buffers * BYTES);
    assert_int_equal(memory.peak_bytes, peak_buffers * BYTES);
    assert_int_equal(memory.allocations, allocations);
}

static void test_memory_is_counted(void **state)
{
    bench bench = open_bench(state, NULL);
    ktune_buffer more;
    OK(ktune_buffer_create(bench.device, (size_t)2 * BYTES, &more));
    assert_memory(&bench, 5, 5, 4);
    ktune_buffer_destroy(bench.device, more);
    assert_memory(&bench, 3, 5, 4);
    OK(ktune_statistics_reset(bench.device));
    assert_memory(&bench, 3, 3, 0);
    close_bench(&bench);
}

static void test_devices_that_name_one_file_add_up_their_shapes(void **state)
{
    char path[] = "/tmp/ktune-record-XXXXXX", text[1024] = "";
    close(mkstemp(path));
    for (int round = 0; round < 2; round++) {
        bench bench = open_bench(state, path);
        multiply(&bench, 10, 2);
        multiply(&bench, 9, round);
        multiply(&bench, 0, 1);
        close_bench(&bench);
    }
    FILE *file = fopen(path, "r");
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    unlink(path);
    assert_string_equal(strstr(text, "tune:"), "tune:\n  - kernel: gemv\n    dtype: f32\n"
                                               "    backend: cpu\n    shapes:\n"
                                               "      - {m: 9, n: 64, weight: 1}\n"
                                               "      - {m: 10, n: 64, weight: 4}\n");
}

static void read_file(const char *path, char text[1024])
{
    FILE *file = fopen(path, "r");
    text[fread(text, 1, 1023, file)] = '\0';
    fclose(file);
}

static void test_processes_add_up_their_shapes(void **state)
{
    enum { CHILDREN = 8 };
    char path[] = "/tmp/ktune-record-XXXXXX", text[1024];
    close(mkstemp(path));
    bench before = open_bench(state, path);
    multiply(&before, 7, 1); /* not yet saved when the children start */
    for (int child = 0; child < CHILDREN; child++) {
        if (fork() != 0)
            continue;
        bench bench = open_bench(state, path);
        for (int i = 0; i < 5; i++) {
            multiply(&bench, 7, 2);
            ktune_record_save(bench.device);
        }
        _exit(0);
    }
    while (wait(NULL) > 0) {
    }
    close_bench(&before);
    read_file(path, text);
    unlink(path);
    assert_non_null(strstr(text, "    shapes:\n      - {m: 7, n: 64, weight: 81}\n"));
}

static void test_a_record_may_be_saved_by_an_editor(void **state)
{
    static const char saved[] =
        "\xEF\xBB\xBF# The shapes that a program dispatched.\r\nbudget: 9s\r\n"
        "tune: \r\n  - kernel: relu\r\n    shapes:\r\n\r\n      - {n: 5, weight: 3}";
    char path[] = "/tmp/ktune-record-XXXXXX", text[1024];
    int descriptor = mkstemp(path);
    assert_true(write(descriptor, saved, strlen(saved)) > 0);
    close(descriptor);
    ktune_device *device = open_test_device(state, (ktune_options){.record_path = path});
    OK(ktune_record_save(device));
    ktune_close(device);
    read_file(path, text);
    unlink(path);
    assert_string_equal(text, "# The shapes that a program dispatched.\nbudget: 9s\n"
                              "tune:\n  - kernel: relu\n    shapes:\n      - {n: 5, weight: 3}\n");
}

static void test_a_file_that_is_no_record_is_left_alone(void **state)
{
    static const char mine[] = "name: mine\ntune: []\n";
    char path[] = "/tmp/ktune-record-XXXXXX", text[1024];
    int descriptor = mkstemp(path);
    assert_true(write(descriptor, mine, strlen(mine)) > 0);
    close(descriptor);
    ktune_device *device;
    ktune_options options = {.size = sizeof options, .backend = *state, .record_path = path};
    REFUSED(ktune_open("cpu0", &options, &device), "is left alone");
    read_file(path, text);
    unlink(path);
    assert_string_equal(text, mine);
}

static void test_a_record_that_cannot_be_written_is_refused_at_once(void **state)
{
    ktune_device *device;
    ktune_options options = {.size = sizeof options, .backend = *state};
    options.record_path = "/dev/null/below/shapes.yaml";
    assert_int_equal(ktune_open("cpu0", &options, &device), KTUNE_IO_ERROR);
    assert_null(device);
    assert_non_null(strstr(ktune_last_error(), "/dev/null/below"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_calls_are_timed_only_while_statistics_are_on),
        ON_EACH(test_memory_is_counted),
        ON(test_devices_that_name_one_file_add_up_their_shapes, "cpu"),
        ON(test_processes_add_up_their_shapes, "cpu"),
        ON(test_a_record_may_be_saved_by_an_editor, "cpu"),
        ON(test_a_file_that_is_no_record_is_left_alone, "cpu"),
        ON(test_a_record_that_cannot_be_written_is_refused_at_once, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
