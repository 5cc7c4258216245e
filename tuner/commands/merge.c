/* ktune merge: joins databases. tuner/store/merge.sql says which row stands where two differ. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "tuner/commands/options.h"
#include "tuner/store/store.h"
#include "tuner/support/memory.h"
#include "tuner/support/paths.h"
#include "tuner/worker/worker.h"

extern const char tuner_store_merge_sql[];

static ktune_status find_damage(store *store)
{
    const char *damage = NULL;
    for (sqlite3_stmt *row = store_query(store, "find_damage"); store_next(store, row);) {
        const char *report = column_text(row, 0), *last_line = strrchr(report, '\n');
        damage = keep_format("%s", last_line ? last_line + 1 : report);
    }
    if (damage || strstr(store->failure, "malformed"))
        return fail(KTUNE_INVALID, "%s is damaged: %s", store->path,
                    damage ? damage : store->failure);
    return store_status(store);
}

static ktune_status inspect(const char *path, bool *out_is_blank)
{
    store store;
    ktune_status status = store_open(path, false, &store);
    if (status == KTUNE_OK)
        status = find_damage(&store);
    *out_is_blank = store.is_blank;
    store_close(&store);
    return status == KTUNE_OK ? status : fail(status, "%s; nothing was merged", ktune_last_error());
}

/* A file goes in whole or not at all. */
static ktune_status add_file(store *store, const char *path)
{
    TRY(store_attach(store, path));
    store_script(store, tuner_store_merge_sql);
    store_do(store, "fail_varying_configs");
    store_do(store, "choose_decisions", (int64_t)0, INT64_MAX);
    store_do(store, "commit");
    store_do(store, "detach");
    ktune_status status = store_status(store);
    return status == KTUNE_OK ? status
                              : fail(status, "cannot merge %s into %s", path, ktune_last_error());
}

static void warn_of_stale(store *store)
{
    for (sqlite3_stmt *row = store_query(store, "stale_winners"); store_next(store, row);)
        fprintf(stderr,
                "warning: %s in %s on %s (%s) has only stale winners at %s of its shapes, since a "
                "later run changed %s\n",
                column_text(row, 0), column_text(row, 1), column_text(row, 2), column_text(row, 3),
                column_text(row, 4), column_text(row, 5));
}

static ktune_status merge(const options *options, store *store)
{
    const char *path = options_database(options);
    bool *skipped = keep(options->file_count, sizeof *skipped);
    if (access(path, F_OK) == 0)
        TRY(inspect(path, &(bool){false}));
    for (size_t i = 0; i < options->file_count && !interrupted(); i++) {
        skipped[i] = is_same_file(path, options->files[i]);
        if (!skipped[i])
            TRY(inspect(options->files[i], &skipped[i]));
    }
    TRY(store_open(path, true, store));
    int64_t before = store_do(store, "count_trials");
    for (size_t i = 0; i < options->file_count && !interrupted(); i++)
        if (!skipped[i])
            TRY(add_file(store, options->files[i]));
    int64_t after = store_do(store, "count_trials");
    warn_of_stale(store);
    TRY(store_status(store));
    printf("added %" PRId64 " trials to %s, which now has %" PRId64 "\n", after - before, path,
           after);
    return KTUNE_OK;
}

ktune_status command_merge(const options *options)
{
    store store = {0};
    if (options->file_count == 0)
        return fail(KTUNE_INVALID, "merge needs the databases to add to %s",
                    options_database(options));
    ktune_status status = merge(options, &store);
    store_close(&store);
    return status;
}
