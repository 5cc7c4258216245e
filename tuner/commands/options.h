/* The command line, and the commands. */
#pragma once

#include "backends/machine.h"
#include "runtime/table.h"
#include "tuner/search/search.h"
#include "tuner/support/cache_state.h"
#include "tuner/support/sheet.h"

/* A list has commas between its items, and is NULL if it was not given. */
typedef struct options {
    const char *file, *device, *backends, *kernels, *dtypes, *variants, *shapes_file;
    const char *database, *table, *against, *format, *prefix, *output, *depfile, *architectures,
        *embeds;
    const char **shapes, **files;
    size_t shape_count, file_count;
    double budget, timeout; /* the budget is 0 if it was not given */
    double fail_over;       /* in percent; infinite if it was not given */
    uint64_t evals, seed, seeds, jobs, max_configs, alignment;
    strategy strategy;
    cache_state cache;
    bool has_cache, has_jobs, has_strategy, more, dry_run, quick, all, png, help,
        without_shipped_tables;
    bool shows_manifest, shows_source, by_energy;
    sheet_format sheet_format;
} options;

#define DEFAULT_DATABASE "results/ktune.db"

/* `allowed` has the long names of the command's options, and FILE or FILES if it takes any. */
ktune_status options_parse(int argc, char **argv, const char *allowed, options *out_options);

static inline const char *options_database(const options *options)
{
    return options->database ? options->database : DEFAULT_DATABASE;
}

/* KTUNE_INVALID and KTUNE_NOT_FOUND mean bad usage or input. */
ktune_status command_devices(const options *options);
ktune_status command_init(const options *options);
ktune_status command_run(const options *options);
ktune_status command_show(const options *options);
ktune_status command_export(const options *options);
ktune_status command_explain(const options *options);
ktune_status command_bench(const options *options);
ktune_status command_replay(const options *options);
ktune_status command_import(const options *options);
ktune_status command_merge(const options *options);
ktune_status command_report(const options *options);
ktune_status command_compare(const options *options);
ktune_status command_check(const options *options);

/* In export.c: the table that --table or --db names. Free it after a failure too. */
ktune_status options_table(const options *options, const char *kernels, table *out_table);

/* In devices.c: its backends, with their features and limits. */
void print_device(const device *device);
