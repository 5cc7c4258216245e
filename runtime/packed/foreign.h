/* Reads other libraries' weights, a row at a time. */
#pragma once

#include "runtime/packed/layout.h"

typedef struct import {
    ktune_foreign_weights from;   /* with its defaults spelt out */
    const struct gguf_type *gguf; /* NULL for GPTQ and AWQ */
    const int32_t *order;         /* of the columns; or NULL */
    packed_layout layout;
    uint8_t *packed;
} import;

/* Each checks `from`, and gives the format. */
ktune_status gguf_describe(import *import, ktune_packed_format *format);
ktune_status gptq_describe(import *import, ktune_packed_format *format);

/* range_tasks over the rows of an import, whose values have been cleared. */
void gguf_import_rows(void *data, size_t first, size_t end);
void gptq_import_rows(void *data, size_t first, size_t end);

/* Sorts the columns by their groups. `out_order` may be NULL if they are sorted already. */
ktune_status gptq_find_order(import *import, int32_t *out_order);

ktune_status import_check_array(const char *name, const void *array, size_t bytes, size_t expected);

static inline void import_codes(const import *import, size_t row, size_t column, size_t count,
                                const uint8_t *codes)
{
    const packed_layout *layout = &import->layout;
    packed_run run = {.count = count,
                      .bit = (row * layout->slot_steps[0] + column) * layout->slot_bits,
                      .bit_step = layout->slot_bits};
    packed_write_codes(layout, &run, codes, import->packed);
}
