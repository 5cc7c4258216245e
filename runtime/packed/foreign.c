/* The public calls that import weights. */
#include "runtime/packed/foreign.h"

#include <inttypes.h>

#include "runtime/objects.h"
#include "runtime/packed/processor.h"

ktune_status import_check_array(const char *name, const void *array, size_t bytes, size_t expected)
{
    if (bytes != expected)
        return fail(KTUNE_INVALID,
                    "the weights' %s has %zu bytes, but their layout and sizes take %zu", name,
                    bytes, expected);
    return array || !bytes ? KTUNE_OK : fail(KTUNE_INVALID, "the weights' %s is NULL", name);
}

static ktune_status describe(const ktune_foreign_weights *weights, import *out_import,
                             ktune_packed_format *out_format)
{
    *out_import = (import){0};
    ktune_foreign_weights *from = &out_import->from;
    TRY(read_sized("ktune_foreign_weights", weights,
                   offsetof(ktune_foreign_weights, groups) + sizeof(void *), from, sizeof *from));
    if (from->layout < KTUNE_GGUF_Q4_0 || from->layout > KTUNE_AWQ)
        return fail(KTUNE_INVALID, "the weights' layout is %d; it must be a ktune_layout",
                    from->layout);
    if (from->n < 0 || from->k < 0 || from->n > INT32_MAX || from->k > INT32_MAX)
        return fail(KTUNE_INVALID,
                    "the weights are [%" PRId64 ", %" PRId64 "]; each size must be from 0 to %d",
                    from->n, from->k, INT32_MAX);
    *out_format = (ktune_packed_format){sizeof *out_format, .rank = 2, .sizes = {from->n, from->k},
                                        .block = {1}};
    TRY(from->layout < KTUNE_GPTQ ? gguf_describe(out_import, out_format)
                                  : gptq_describe(out_import, out_format));
    return packed_layout_of(out_format, &out_import->layout);
}

ktune_status ktune_import_format(const ktune_foreign_weights *weights,
                                 ktune_packed_format *out_format)
{
    REQUIRE(weights);
    REQUIRE(out_format);
import import;
    ktune_packed_format format;
    TRY(describe(weights, &import, &format));
    if (format.sub_block && out_format->size < sizeof format)
        return fail(KTUNE_INVALID, "the ktune_packed_format has no room for sub_block");
    return write_sized("ktune_packed_format", out_format, &format, sizeof format);
}

ktune_status ktune_import_weights(const ktune_foreign_weights *weights, void *out_packed,
                                  size_t bytes, int32_t *out_order)
{
    REQUIRE(weights);
import import;
    ktune_packed_format format;
    TRY(describe(weights, &import, &format));
    TRY(packed_check_array("bytes", out_packed, bytes, import.layout.bytes));
    if (!import.gguf && import.from.groups)
        TRY(gptq_find_order(&import, out_order));
    for (int32_t i = 0; out_order && !import.order && i < import.from.k; i++)
        out_order[i] = i;
    if (import.layout.value_count == 0)
        return KTUNE_OK;
    import.packed = memset(out_packed, 0, import.layout.code_bytes);
    helpers helpers = helpers_start(import.layout.value_count);
    helpers_run(helpers, import.gguf ? gguf_import_rows : gptq_import_rows, &import,
                (size_t)import.from.n, 1);
    helpers_stop(helpers);
    return KTUNE_OK;
}
