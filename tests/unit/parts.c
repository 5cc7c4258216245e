/* Parts that the command line can't reach on a machine with no GPU. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* ktune has a macro of that name */
#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/machine.h"
#include "backends/support/file.h"
#include "backends/support/numbers.h"
#include "kernels/pairs.h"
#include "runtime/selection.h"

static const char *sample_table;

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
    assert_int_equal(file_read(sample_table, MIB, &text), KTUNE_OK);
    assert_int_equal(table_parse("sample", text.data, &table), KTUNE_OK);
    assert_true(table.count > 0);
    table_free(&table);
    for (size_t length = text.size - 1; length-- > 0;) {
        text.data[length] = '\0';
        assert_int_equal(table_parse("sample", text.data, &table), KTUNE_BAD_TABLE);
        assert_int_equal(table.count, 0);
    }
    blob_free(&text);
}

static void expect_choice(const selection *selection, const target *target, const char *sizes,
                          const char *variant, ktune_tier tier)
{
    const kernel *gemm = kernel_find(built_in_kernels, "gemm", KTUNE_F32);
    shape shape;
    candidate chosen;
    config config;
    ktune_tier actual;
    assert_int_equal(shape_parse(gemm, sizes, &shape), KTUNE_OK);
    assert_int_equal(
        selection_choose(selection, gemm, target, &shape, NULL, &chosen, &config, &actual),
        KTUNE_OK);
    assert_string_equal(chosen.variant->name, variant);
    assert_int_equal(actual, tier);
}

static void test_the_nearest_legal_entry_is_chosen(void **state)
{
    (void)state;
    const kernel *gemm = kernel_find(built_in_kernels, "gemm", KTUNE_F32);
    const char *const names[] = {"streamed", "blocked", "general"}, *const shapes[] = {
                                                                        "m=16 n=16 k=4096",
                                                                        "m=4096 n=4096 k=64",
                                                                        "m=8 n=8 k=8"};
    char configs[3][MAX_PAIRS_TEXT];
    table_entry entries[3];
    for (size_t i = 0; i < 3; i++) {
        const variant *variant = variant_find(gemm, names[i]);
        config config = variant_default(variant);
        config_format(variant, &config, configs[i]);
        entries[i] = (table_entry){"Card",   "vulkan",   "old",
                                   "gemm",   "f32",      shapes[i],
                                   names[i], configs[i], variant->hash + (i == 2)};
    }
    target card = {
        .backend = "vulkan",
        .model = "Card",
        .driver = "new",
        .limits = {1, 32, 1024, 1024, 1024, 64, 65535, 65535, 65535, 0, 32768, 4 * GIB, 4 * GIB}};
    selection selection;
    assert_int_equal(selection_build(&(table){.entries = entries, .count = 3}, &card,
                                     built_in_kernels, &selection),
                     KTUNE_OK);
    assert_int_equal(selection.stale_count, 1);
    assert_true(selection.driver_changed);
    expect_choice(&selection, &card, "m=16 n=16 k=4096", "streamed", KTUNE_TIER_EXACT);
    expect_choice(&selection, &card, "m=17 n=16 k=3000", "streamed", KTUNE_TIER_NEAREST);
    expect_choice(&selection, &card, "m=200 n=200 k=4096", "blocked", KTUNE_TIER_NEAREST);
    expect_choice(&selection, &card, "m=9000000 n=1 k=1", "general", KTUNE_TIER_DEFAULT);
    selection_free(&selection);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_half_value_round_trips),
        cmocka_unit_test(test_apis_merge_into_physical_devices),
        cmocka_unit_test(test_a_table_loads_whole_or_not_at_all),
        cmocka_unit_test(test_the_nearest_legal_entry_is_chosen),
    };
    sample_table = argv[argc - 1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
