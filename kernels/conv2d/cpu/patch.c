#include "kernels/conv2d/cpu/patch.h"

#include <string.h>

enum { SPARE_PLACES = 256, SHORT_ROW = 48 };

static patch_axis axis_of(const conv_axis *axis, size_t outputs)
{
    size_t span = (outputs - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
    if (span > axis->taps * outputs)
        return (patch_axis){axis->taps * outputs, 1, outputs, true};
    return (patch_axis){span, axis->stride, axis->dilation, false};
}

patch patch_of(const conv_problem *problem, conv_box box, size_t pitch, char *data)
{
    return (patch){problem,
                   box,
                   axis_of(&problem->sizes.down, box.rows),
                   axis_of(&problem->sizes.across, box.columns),
                   pitch,
                   data};
}

/* Places that follow each other, for inputs that are `step` apart. */
typedef struct stretch {
    size_t place, count, input, step;
} stretch;

static size_t stretches_in(const conv_axis *axis, patch_axis places)
{
    return places.by_tap ? axis->taps : 1;
}

static stretch stretch_of(conv_axis axis, patch_axis places, size_t first_output, size_t index)
{
    size_t count = places.by_tap ? places.tap_step : places.places;
    if (!places.by_tap) {
        first_output *= axis.stride;
        axis.stride = 1;
    }
    conv_run run = conv_run_of(&axis, index, first_output, count);
    return (stretch){index * count + run.before, run.inside, run.first_input, axis.stride};
}

static bool has_padding(const conv_axis *axis, size_t first, size_t count)
{
    return first * axis->stride < axis->pad ||
           (first + count - 1) * axis->stride + (axis->taps - 1) * axis->dilation >=
               axis->pad + axis->in;
}

void patch_clear(const patch *patch)
{
    const conv_geometry *sizes = &patch->problem->sizes;
    if (has_padding(&sizes->down, patch->box.row, patch->box.rows) ||
        has_padding(&sizes->across, patch->box.column, patch->box.columns))
        memset(patch->data, 0, patch_places(patch) * patch->pitch * patch->problem->real_bytes);
}

/* `image` has a row for each of its pixels. Short rows of planes are transposed several at a time,
 * which fills the vectors. */
static void fill_part(const patch *patch, char *to, matrix image, stretch down, stretch across)
{
    size_t width = patch->problem->sizes.across.in,
           place_bytes = patch->pitch * patch->problem->real_bytes;
    bool goes_aside = image.column_step != 1 && width <= SHORT_ROW;
    size_t row_step = down.step * width,
           most = goes_aside ? (SPARE_PLACES - width) / row_step + 1 : down.count;
    to += (down.place * patch->across.places + across.place) * place_bytes;
    for (size_t first = 0; first < down.count; first += most) {
        size_t rows = min_u64(most, down.count - first);
        matrix from =
            rows_of(image, down.input * width + first * row_step, (rows - 1) * row_step + width);
        if (goes_aside) {
            char *aside = patch->data + patch_places(patch) * place_bytes;
            copy_reals(patch->problem->kernels, aside, patch->pitch, from);
            from = row_major(aside, patch->problem->kernels->real, from.rows, from.columns,
                             patch->pitch);
        }
        for (size_t row = 0; row < rows; row++, to += patch->across.places * place_bytes) {
            matrix part = rows_of(from, row * row_step + across.input, across.count);
            part.row_step *= across.step;
            copy_reals(patch->problem->kernels, to, patch->pitch, part);
        }
    }
}

void patch_fill(const patch *patch, size_t first_channel, size_t channels)
{
    const conv_problem *problem = patch->problem;
    const conv_geometry *sizes = &problem->sizes;
    size_t image_bytes =
        patch->down.places * patch->across.places * patch->pitch * problem->real_bytes;
    matrix image = {NULL,
                    problem->type,
                    sizes->down.in * sizes->across.in,
                    channels,
                    conv_x_index(sizes, 0, 0, 1),
                    conv_x_index(sizes, 0, 1, 0)};
    for (size_t u = 0; u < stretches_in(&sizes->down, patch->down); u++) {
        stretch down = stretch_of(sizes->down, patch->down, patch->box.row, u);
        for (size_t v = 0; v < stretches_in(&sizes->across, patch->across) && down.count; v++) {
            stretch across = stretch_of(sizes->across, patch->across, patch->box.column, v);
            for (size_t i = 0; i < patch->box.images && across.count; i++) {
                image.data =
                    problem->x + conv_x_index(sizes, patch->box.image + i, first_channel, 0) *
                                     size_of(problem->type);
                fill_part(patch, patch->data + i * image_bytes, image, down, across);
            }
        }
    }
}

void patch_find_windows(const patch *patch, size_t unit, uint32_t *out_starts)
{
    size_t count = 0;
    for (size_t image = 0; image < patch->box.images; image++) {
        for (size_t row = 0; row < patch->box.rows; row++) {
            size_t first =
                (image * patch->down.places + row * patch->down.output_step) * patch->across.places;
            for (size_t column = 0; column < patch->box.columns; column++)
                out_starts[count++] =
                    (uint32_t)((first + column * patch->across.output_step) * patch->pitch);
        }
    }
    for (; count % unit != 0; count++)
        out_starts[count] = out_starts[count - 1];
}

void patch_find_terms(const patch *patch, size_t channels, uint32_t *out_offsets)
{
    const conv_geometry *sizes = &patch->problem->sizes;
    size_t taps = sizes->down.taps * sizes->across.taps, step = sizes->filters_last ? 1 : taps;
    for (size_t u = 0; u < sizes->down.taps; u++) {
        for (size_t v = 0; v < sizes->across.taps; v++) {
            size_t place =
                u * patch->down.tap_step * patch->across.places + v * patch->across.tap_step;
            for (size_t channel = 0; channel < channels; channel++)
                out_offsets[channel * step] = (uint32_t)(place * patch->pitch + channel);
            out_offsets += sizes->filters_last ? channels : 1;
        }
    }
}
