/* ktune replay: runs a strategy against a recorded space, through the same search as `run`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/clock.h"
#include "kernels/engine/pairs.h"
#include "tuner/commands/options.h"
#include "tuner/foreign/recording.h"
#include "tuner/support/memory.h"
#include "tuner/worker/worker.h"

enum { DEFAULT_EVALS = 100 };

typedef struct replay {
    const options *options;
    recording recording;
    config *configs;
    uint64_t evals, evaluated;
    sheet sheet;
} replay;

static void print_step(replay *replay, uint64_t seed, uint64_t step, const record *record)
{
    char config[MAX_PAIRS_TEXT];
    config_format(&replay->recording.variant, &record->config, config);
    sheet_integer(&replay->sheet, (int64_t)seed);
    sheet_integer(&replay->sheet, (int64_t)step);
    sheet_text(&replay->sheet, config);
    sheet_number(&replay->sheet, record->time_us);
}

/* The search is told the time of a config only after it has asked for it. */
static ktune_status run_seed(replay *replay, uint64_t seed, double *out_best_us)
{
    const recording *recording = &replay->recording;
    space space;
    space_from_list(&recording->variant, replay->configs, recording->count, &space);
    search search = search_of_space(&space, replay->options->strategy, seed);
    ktune_status status = KTUNE_OK;
    for (uint64_t step = 1; step <= replay->evals && !interrupted(); step++) {
        entrant entrant;
        bool found;
        status = search_ask(&search, INFINITY, &entrant, &found);
        if (status != KTUNE_OK || !found)
            break;
        const record *record = must(bsearch(&entrant.config, recording->records, recording->count,
                                            sizeof *record, config_compare));
        search_tell(&search, &entrant, record->time_us);
        replay->evaluated++;
        if (replay->sheet.column_count)
            print_step(replay, seed, step, record);
    }
    *out_best_us = subsearch_best_us(search.subsearches);
    search_free(&search);
    return status;
}

/* Kernel Tuner takes the workgroup from parameters with these names. A real run has it from the
 * manifest. */
static void find_workgroup(variant *variant)
{
    static const char *const names[] = {"block_size_x", "block_size_y", "block_size_z"};
    launch_spec *launch = keep(1, sizeof *launch);
    for (size_t axis = 0; axis < COUNT_OF(names); axis++) {
        for (uint32_t p = 0; p < variant->param_count; p++) {
            if (strcmp(variant->params[p].name, names[axis]) != 0)
                continue;
            expr size = {EXPR_SLOT, SLOT_PARAMS + p};
            expr_summarize(&size);
            launch->workgroup[axis] = keep_copy(&size, sizeof size);
            variant->launches = launch;
        }
    }
}

ktune_status command_replay(const options *options)
{
    replay replay = {.options = options,
                     .evals = options->evals == UINT64_MAX ? DEFAULT_EVALS : options->evals,
                     .sheet.format = options->sheet_format};
    if (!options->file)
        return fail(KTUNE_INVALID, "replay needs a file of recorded results");
    TRY(recording_read(options->file, &replay.recording));
    find_workgroup(&replay.recording.variant);
    double optimum = INFINITY, share = 0, best_us;
    replay.configs = keep(replay.recording.count, sizeof(config));
    for (size_t i = 0; i < replay.recording.count; i++) {
        replay.configs[i] = replay.recording.records[i].config;
        optimum = fmin(optimum, replay.recording.records[i].time_us);
    }
    if (!isfinite(optimum))
        return fail(KTUNE_INVALID, "%s: every config in it failed", options->file);

    if (options->sheet_format != SHEET_TEXT)
        sheet_columns(&replay.sheet, "seed,step,config,time_us");
    double started = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (uint64_t i = 0; i < options->seeds && !interrupted(); i++) {
        TRY(run_seed(&replay, options->seed + i, &best_us));
        share += optimum / best_us / (double)options->seeds;
    }
    double cost_ms =
        (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - started) * 1e3 / (double)replay.evaluated;
    if (replay.sheet.column_count)
        sheet_end(&replay.sheet);
    else
        printf("%.4f of the optimum's speed (%s, %llu evaluations of %zu configs, mean of %llu "
               "seeds, %.2f ms an evaluation)\n",
               share, strategy_names[options->strategy], (unsigned long long)replay.evals,
               replay.recording.count, (unsigned long long)options->seeds, cost_ms);
    return KTUNE_OK;
}
