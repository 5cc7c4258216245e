/* Parts that the command line can't reach on a machine with no GPU. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/machine.h"
#include "backends/support/file.h"
#include "backends/support/numbers.h"
#include "runtime/table.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_half_value_round_trips),
        cmocka_unit_test(test_apis_merge_into_physical_devices),
        cmocka_unit_test(test_a_table_loads_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
