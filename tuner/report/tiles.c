/* The heat map's cells: a variant's configs at one shape, by tile and workgroup. A kernel that has
 * no workgroups, or no descriptor, gets its most influential parameters in their place. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "kernels/engine/definition/definition.h"
#include "kernels/engine/pairs.h"
#include "tuner/report/analyses.h"
#include "tuner/report/settings.h"
#include "tuner/search/space.h"
#include "tuner/support/memory.h"

enum { TILE, WORKGROUP, SPEED, FAILED, OVER_LIMIT, WON, COLUMNS };
enum { AXIS_PARAMS = 3, MOST_TICS = 14, SURVEY_STEPS = 200000 };

typedef struct axis {
    const char *params[AXIS_PARAMS];
    size_t count;
} axis;

typedef struct map {
    arena arena;
    target target;
    candidate candidate; /* its kernel is NULL if there is no descriptor */
    axis axes[2];        /* that of workgroups has no parameters where the launch tells them */
    frame cells;         /* with the least time in place of the speed, until the end */
} map;

/* ---- The axes ---- */

static const kernel *find_kernel(map *map, const focus *focus)
{
    ktune_dtype dtype = dtype_named(focus->dtype);
    if (focus->is_built_in)
        return kernel_find(built_in_kernels, focus->kernel, dtype);
    kernel *defined = keep_copy(&(kernel){focus->kernel, "", dtype}, sizeof(kernel));
    return dtype && definition_read(focus->definition, &map->arena, defined) == KTUNE_OK ? defined
                                                                                         : NULL;
}

static void find_descriptor(map *map, const focus *focus)
{
    shape shape;
    const kernel *kernel = find_kernel(map, focus);
    const variant *variant = kernel ? variant_find(kernel, focus->variant_name) : NULL;
    limits_parse(focus->limits, map->target.limits);
    if (variant && variant->hash == strtoull(focus->hash, NULL, 16) &&
        shape_parse(kernel, focus->shape, &shape) == KTUNE_OK)
        candidate_init(&map->candidate, kernel, variant, &map->target, &shape);
}

static bool has_workgroups(const map *map)
{
    return map->candidate.kernel && map->target.limits[LIMIT_WORKGROUP] &&
           map->candidate.variant->launches[0].language < LANGUAGE_HOST;
}

static void add_param(axis *axis, const char *name)
{
    if (axis->count < AXIS_PARAMS)
        axis->params[axis->count++] = name;
}

/* The parameters that each decide a side of the workgroup alone, and so are on its axis already. */
static uint64_t workgroup_params(const variant *variant)
{
    uint64_t params = 0;
    for (size_t i = 0; i < 3 && variant->launches[0].workgroup[i]; i++)
        if (__builtin_popcountll(variant->launches[0].workgroup[i]->params) == 1)
            params |= variant->launches[0].workgroup[i]->params;
    return params;
}

static void take_tile_params(const variant *variant, axis *axis)
{
    uint64_t params = 0;
    for (size_t i = 0; i < MAX_TILE_AXES && variant->tiles[i]; i++)
        params |= variant->tiles[i]->params;
    params &= ~workgroup_params(variant);
    for (size_t i = 0; i < variant->param_count; i++)
        if ((params >> i & 1) && variant->params[i].value_count > 1)
            add_param(axis, variant->params[i].name);
}

/* Kernel Tuner's users name them alike. */
static void take_named_params(const frame *influence, const char *start, axis *axis)
{
    for (const char *end = "xyz"; *end; end++)
        for (size_t i = 0; i < frame_rows(influence); i++)
            if (strcmp(frame_row(influence, i)->text, keep_format("%s_%c", start, *end)) == 0)
                add_param(axis, frame_row(influence, i)->text);
}

static bool is_on_an_axis(const map *map, const char *name)
{
    const variant *variant = map->candidate.variant;
    for (size_t i = 0; has_workgroups(map) && i < variant->param_count; i++)
        if ((workgroup_params(variant) >> i & 1) && strcmp(variant->params[i].name, name) == 0)
            return true;
    for (const axis *axis = map->axes; axis <= &map->axes[WORKGROUP]; axis++)
        for (size_t i = 0; i < axis->count; i++)
            if (strcmp(axis->params[i], name) == 0)
                return true;
    return false;
}

static const char *name_axis(const axis *axis, const char *kind)
{
    const char *names = "";
    for (size_t i = 0; i < axis->count; i++)
        names = keep_format("%s%s%s", names, i ? " × " : "", axis->params[i]);
    return keep_format("%s (%s)", kind, names);
}

/* False if there is not enough to fill both. */
static bool choose_axes(map *map, const frame *influence)
{
    if (has_workgroups(map)) {
        take_tile_params(map->candidate.variant, &map->axes[TILE]);
        map->cells.names[WORKGROUP] = "workgroup (threads)";
    } else {
        take_named_params(influence, "tile_size", &map->axes[TILE]);
        take_named_params(influence, "block_size", &map->axes[WORKGROUP]);
    }
    for (int i = TILE; i <= (has_workgroups(map) ? TILE : WORKGROUP); i++) {
        axis *axis = &map->axes[i];
        const char *kind = axis->count == 0 ? "value" : i == TILE ? "tile" : "workgroup";
        for (size_t row = 0; axis->count == 0 && row < frame_rows(influence); row++)
            if (!is_on_an_axis(map, frame_row(influence, row)->text))
                add_param(axis, frame_row(influence, row)->text);
        if (axis->count == 0)
            return false;
        map->cells.names[i] = name_axis(axis, kind);
    }
    return true;
}

/* ---- The cells ---- */

static void format_workgroup(map *map, const char *text, char out[MAX_NAME])
{
    const variant *variant = map->candidate.variant;
    config config;
    if (!config_parse(variant, text, &config))
        return;
    candidate_choose(&map->candidate, &config);
    for (size_t i = 0; i < 3 && variant->launches[0].workgroup[i]; i++) {
        double size = candidate_number(&map->candidate, variant->launches[0].workgroup[i], 1);
        if (i == 0 || size > 1 || (i == 1 && variant->launches[0].workgroup[2] == NULL))
            text_append(out, MAX_NAME, "%s%.0f", i ? "×" : "", size);
    }
}

/* NULL for a config that the variant no longer has. */
static field *find_cell(map *map, const char *config)
{
    char tics[2][MAX_NAME] = {"", ""};
    setting param;
    for (int i = TILE; i <= WORKGROUP; i++)
        for (size_t p = 0; p < map->axes[i].count; p++)
            if (find_setting(config, map->axes[i].params[p], &param))
                text_append(tics[i], MAX_NAME, "%s%.*s", p ? "×" : "", param.value_length,
                            param.value);
    if (has_workgroups(map))
        format_workgroup(map, config, tics[WORKGROUP]);
    if (!tics[TILE][0] || !tics[WORKGROUP][0])
        return NULL;
    size_t row = 0;
    for (; row < frame_rows(&map->cells); row++)
        if (!strcmp(frame_row(&map->cells, row)[TILE].text, tics[TILE]) &&
            !strcmp(frame_row(&map->cells, row)[WORKGROUP].text, tics[WORKGROUP]))
            return frame_row(&map->cells, row);
    frame_add(&map->cells, (field[COLUMNS]){{keep_format("%s", tics[TILE])},
                                            {keep_format("%s", tics[WORKGROUP])},
                                            {NULL, INFINITY}});
    return frame_row(&map->cells, row);
}

static void add_trials(map *map, store *store, const focus *focus)
{
    for (sqlite3_stmt *row = store_query(store, "configs", focus->problem, focus->variant);
         store_next(store, row);) {
        field *cell = find_cell(map, column_text(row, 0));
        const char *status = column_text(row, 1);
        if (cell && strcmp(column_text(row, 0), focus->winner) == 0)
            cell[WON].number = 1;
        if (cell && strcmp(status, "ok") == 0)
            cell[SPEED].number = fmin(cell[SPEED].number, sqlite3_column_double(row, 2));
        else if (cell)
            cell[strcmp(status, "over_limit") == 0 ? OVER_LIMIT : FAILED].number = 1;
    }
}

/* The search passes these over, and mostly leaves no trial of them. */
static void add_pruned(map *map)
{
    static space space;
    char text[MAX_PAIRS_TEXT];
    space_create(&map->candidate, SURVEY_STEPS, &space);
    for (size_t i = 0; i < space.over_limit_count; i++) {
        config_format(map->candidate.variant, &space.over_limit[i], text);
        field *cell = find_cell(map, text);
        if (cell)
            cell[OVER_LIMIT].number = 1;
    }
    space_free(&space);
}

static int by_time(const void *a, const void *b)
{
    double first = ((const field *)a)[SPEED].number, second = ((const field *)b)[SPEED].number;
    return (first > second) - (first < second);
}

static size_t find_tic(const char *const tics[MOST_TICS], const char *text)
{
    size_t i = 0;
    while (i < MOST_TICS && tics[i] && strcmp(tics[i], text) != 0)
        i++;
    return i;
}

/* An axis has room for only so many labels, which go to the fastest cells. */
static void finish_cells(frame *cells)
{
    const char *tics[2][MOST_TICS] = {0};
    size_t kept = 0;
    if (frame_rows(cells) == 0)
        return;
    qsort(cells->fields, frame_rows(cells), COLUMNS * sizeof(field), by_time);
    double best_us = cells->fields[SPEED].number;
    for (size_t row = 0; row < frame_rows(cells); row++) {
        field *cell = frame_row(cells, row);
        size_t up = find_tic(tics[TILE], cell[TILE].text),
               across = find_tic(tics[WORKGROUP], cell[WORKGROUP].text);
        if (up == MOST_TICS || across == MOST_TICS)
            continue;
        tics[TILE][up] = cell[TILE].text;
        tics[WORKGROUP][across] = cell[WORKGROUP].text;
        cell[SPEED].number = isinf(cell[SPEED].number) ? NAN : 100 * (best_us / cell[SPEED].number);
        memmove(frame_row(cells, kept++), cell, COLUMNS * sizeof(field));
    }
    cells->field_count = kept * COLUMNS;
}

frame analyse_tiles(store *store, const focus *focus, const frame *influence)
{
    map map = {.cells = {{[SPEED] = "speed (% of the fastest)", "failed", "over a limit", "winner"},
                         .column_count = COLUMNS}};
    find_descriptor(&map, focus);
    if (choose_axes(&map, influence)) {
        add_trials(&map, store, focus);
        if (has_workgroups(&map))
            add_pruned(&map);
        finish_cells(&map.cells);
    }
    arena_free(&map.arena);
    return map.cells;
}
