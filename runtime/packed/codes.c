/* Packs and unpacks codes that the caller has chosen. */
#include <math.h>
#include <string.h>

#include "runtime/objects.h"
#include "runtime/packed/layout.h"

ktune_status ktune_packed_describe(const ktune_packed_format *format, ktune_packed_info *out_info)
{
    REQUIRE(format);
    REQUIRE(out_info);
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    ktune_packed_info info = {.bytes = layout.bytes,
                              .value_bytes = layout.value_bytes,
                              .value_count = layout.value_count,
                              .scale_count = layout.scale_count};
    return write_sized("ktune_packed_info", out_info, &info, sizeof info);
}

static bool is_code(ktune_dtype type, uint8_t byte)
{
    if (is_integer_code(type))
        return (int8_t)byte >= dtypes[type].least && (int8_t)byte <= dtypes[type].greatest;
    return byte >> dtypes[type].width == 0 && isfinite(dtype_decode(type, byte));
}

static ktune_status check_codes(ktune_dtype type, const uint8_t *codes, size_t count)
{
    bool allowed[UINT8_MAX + 1];
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        allowed[byte] = is_code(type, byte);
    size_t i = 0;
    while (i < count && allowed[codes[i]])
        i++;
    if (i == count)
        return KTUNE_OK;
    if (is_integer_code(type))
        return fail(KTUNE_INVALID, "codes[%zu] is %d; %s goes from %g to %g", i, (int8_t)codes[i],
                    dtypes[type].name, dtypes[type].least, dtypes[type].greatest);
    return fail(KTUNE_INVALID, "codes[%zu] is 0x%02X, which is no finite value of %s", i, codes[i],
                dtypes[type].name);
}

static ktune_status check_scales(ktune_dtype type, const float *scales, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t stored;
        dtype_store(type, &stored, 0, scales[i]);
        if (!isfinite(dtype_load(type, &stored, 0)))
            return fail(KTUNE_INVALID, "scales[%zu] is %g; it must be finite in %s", i, scales[i],
                        dtypes[type].name);
    }
    return KTUNE_OK;
}

ktune_status ktune_pack(const ktune_packed_format *format, const void *codes, size_t count,
                        const float *scales, size_t scale_count, void *out_packed, size_t bytes)
{
    REQUIRE(format);
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    TRY(packed_check_plain(&layout));
    TRY(packed_check_array("codes", codes, count, layout.value_count));
    TRY(packed_check_array("scales", scales, scale_count, layout.scale_count));
    TRY(packed_check_array("bytes", out_packed, bytes, layout.bytes));
    TRY(check_codes(layout.dtype, codes, count));
    TRY(check_scales(layout.scale_type, scales, scale_count));
    if (bytes == 0)
        return KTUNE_OK;

    memset(out_packed, 0, layout.value_bytes);
    for (packed_run run = {0}; packed_next_run(&layout, &run);)
        packed_write_codes(&layout, &run, (const uint8_t *)codes + run.first, out_packed);
    packed_write_scales(&layout, scales, out_packed);
    return KTUNE_OK;
}

ktune_status ktune_unpack(const ktune_packed_format *format, const void *packed, size_t bytes,
                          void *out_codes, size_t count, float *out_scales, size_t scale_count)
{
    REQUIRE(format);
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    TRY(packed_check_array("bytes", packed, bytes, layout.bytes));
    TRY(packed_check_array("codes", out_codes, count, layout.value_count));
    TRY(packed_check_array("scales", out_scales, scale_count, layout.scale_count));

    for (packed_run run = {0}; packed_next_run(&layout, &run);)
        packed_read_codes(&layout, &run, packed, (uint8_t *)out_codes + run.first);
    packed_read_scales(&layout, packed, out_scales);
    return KTUNE_OK;
}
