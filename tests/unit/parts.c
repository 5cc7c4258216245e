/* Parts that the command line can't reach on a machine with no GPU. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/machine.h"
#include "backends/support/file.h"
#include "backends/support/numbers.h"
#include "runtime/catalog.h"
#include "runtime/shipped.h"
#include "tests/unit/bench.h"

static void test_every_half_value_round_trips(void **state)
{
    (void)state;
    for (ktune_dtype type = KTUNE_F16; type <= KTUNE_BF16; type++) {
        for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
            uint16_t stored;
            double number = dtype_load(type, &bits, 0);
            dtype_store(type, &stored, 0, number);
            assert_true(isnan(number) || stored == bits);
        }
    }
    const double numbers[] = {1, 65504, 65520, 1 + 0x1p-11, 1 + 0x3p-11, 0x1p-24};
    const uint16_t halves[] = {0x3C00, 0x7BFF, 0x7C00, 0x3C00, 0x3C02, 1};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint16_t stored;
        dtype_store(KTUNE_F16, &stored, 0, numbers[i]);
        assert_int_equal(stored, halves[i]);
    }
}

static void test_apis_merge_into_physical_devices(void **state)
{
    (void)state;
    static machine machine;
    static const target_list by_cuda = {
        2,
        {{.name = "Card", .is_gpu = true, .uuid = {1}, .pci_address = "a"},
         {.name = "Card", .is_gpu = true, .uuid = {2}, .pci_address = "b"}}};
    static const target_list by_opencl = {
        2, {{.name = "a processor"}, {.name = "card/PCIe ", .is_gpu = true, .pci_address = "b"}}};
    machine_add(&machine, 0, &by_cuda, NULL);
    machine_add(&machine, 2, &by_opencl, NULL);
    const device *device;
    assert_int_equal(machine.device_count, 3);
    assert_int_equal(machine_find(&machine, NULL, &device), KTUNE_OK);
    assert_string_equal(device->targets[0].device, "gpu0");
    assert_int_equal(machine_find(&machine, "gpu1", &device), KTUNE_OK);
    assert_int_equal(device->target_count, 2);
    assert_string_equal(device->targets[1].model, "Card");
}

static void test_a_table_loads_whole_or_not_at_all(void **state)
{
    (void)state;
    blob text;
    table table;
    assert_int_equal(file_read(SAMPLES "/version1.table", MIB, &text), KTUNE_OK);
    assert_int_equal(table_parse("sample", text.data, &table), KTUNE_OK);
    assert_true(table.section_count > 0);
    table_free(&table);
    for (size_t length = text.size - 1; length-- > 0;) {
        text.data[length] = '\0';
        assert_int_equal(table_parse("sample", text.data, &table), KTUNE_BAD_TABLE);
        assert_int_equal(table.section_count, 0);
    }
    blob_free(&text);
}

/* A config is stale once its variant lacks one of its values. scripts/ship then has to be run
 * again. */
static void test_no_shipped_config_is_stale(void **state)
{
    (void)state;
    assert_non_null(shipped_tables[0]);
    for (const char *const *text = shipped_tables; *text; text++) {
        table table;
        OK(table_parse("a shipped table", *text, &table));
        for (const table_section *section = table.sections;
             section < table.sections + table.section_count; section++) {
            const kernel *kernel = kernel_find(built_in_kernels, section->headings[TABLE_KERNEL],
                                               dtype_named(section->headings[TABLE_DTYPE]));
            assert_non_null(kernel);
            for (size_t i = 0; i < section->config_count; i++)
                if (!resolve_config(kernel, &section->configs[i], &(entrant){0}))
                    fail_msg("%s has lost a config that %s was tuned to",
                             section->configs[i].variant, table.sections->headings[TABLE_DEVICE]);
        }
        table_free(&table);
    }
}

static int legal_from(void *least, int config, kt_tiling *tiling)
{
    *tiling = (kt_tiling){0};
    return config >= *(int *)least;
}

/* Each anchor names five configs of its own, and the farther it is, the faster they are. */
static void test_more_anchors_are_asked_only_if_few_configs_are_legal(void **state)
{
    (void)state;
    enum { ANCHORS = 10, CONFIGS = ANCHORS * KT_NAMED };
    float costs[CONFIGS][KT_COST_SIZE] = {0};
    short anchors[ANCHORS][KT_ANCHOR_SIZE] = {0};
    for (int c = 0; c < CONFIGS; c++) {
        costs[c][0] = (float)(CONFIGS - c);
        anchors[c / KT_NAMED][0] = (short)(c / KT_NAMED);
        anchors[c / KT_NAMED][KT_AXES + c % KT_NAMED] = (short)c;
    }
    kt_rule rule = {CONFIGS, ANCHORS, 1, {0}, (const float *)costs, (const short *)anchors};
    kt_problem problem = {1, (int64_t[]){0}, 1, 1, 1};
    for (int least = 0; least < KT_NEAREST * KT_NAMED; least++) {
        kt_estimate ranked[KT_MOST_RANKED] = {0};
        uint64_t listed = 0;
        int expected = KT_NEAREST * KT_NAMED * (least <= (KT_NEAREST - 1) * KT_NAMED ? 1 : 2);
        assert_int_equal(kt_rank(&rule, &problem, -1, 0, &listed, legal_from, &least, ranked),
                         expected);
        assert_int_equal(ranked->config, expected - 1);
        assert_int_equal(kt_rank(&rule, &problem, -1, 1, &listed, legal_from, &least, ranked),
                         CONFIGS - expected);
    }
}

static void test_the_standby_yields_only_to_a_clear_gain(void **state)
{
    (void)state;
    enum { NAMED, STANDBY, UNNAMED, CONFIGS };
    float costs[CONFIGS][KT_COST_SIZE] = {[STANDBY] = {100}, [UNNAMED] = {1}};
    short anchor[KT_ANCHOR_SIZE] = {0};
    kt_rule rule = {CONFIGS, 1, 1, {0}, (const float *)costs, anchor};
    kt_problem problem = {1, (int64_t[]){0}, 1, 1, 1};
    for (int us = 90; us <= 102; us += 6) {
        kt_estimate ranked[KT_MOST_RANKED] = {0};
        uint64_t listed = 0;
        costs[NAMED][0] = (float)us;
        assert_int_equal(
            kt_rank(&rule, &problem, STANDBY, 0, &listed, legal_from, &(int){0}, ranked), 2);
        assert_int_equal(ranked->config, us == 90 ? NAMED : STANDBY);
        assert_true(ranked->us == (us == 90 ? 90 : 100));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_half_value_round_trips),
        cmocka_unit_test(test_apis_merge_into_physical_devices),
        cmocka_unit_test(test_a_table_loads_whole_or_not_at_all),
        cmocka_unit_test(test_no_shipped_config_is_stale),
        cmocka_unit_test(test_the_standby_yields_only_to_a_clear_gain),
        cmocka_unit_test(test_more_anchors_are_asked_only_if_few_configs_are_legal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
