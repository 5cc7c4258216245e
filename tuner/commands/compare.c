/* ktune compare: what got faster or slower between two databases, or two tables. */
#include <math.h>
#include <string.h>

#include "tuner/commands/compare_tables.h"

enum { SHARED, FASTER, SLOWER, FAILED, MISSING, OVER_THRESHOLD, COUNTS };

extern const char tuner_commands_compare_sql[];

static bool is_table(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".table") == 0;
}

static ktune_status pair_up(const options *options, store *store)
{
    const char *old = options->files[0], *new = options->files[1];
    if (is_table(old) != is_table(new))
        return fail(KTUNE_INVALID, "give two databases or two tables, not one of each");
    if (!is_table(old) && (options->device || options->cache != CACHE_COLD))
        return fail(KTUNE_INVALID, "--device and --cache are for timing two tables");
    TRY(is_table(old) ? store_open_in_memory(store) : store_open(old, false, store));
    store->more_statements = tuner_commands_compare_sql;
    if (is_table(old))
        return pair_up_tables(options, store);
    TRY(store_attach(store, new));
    store_do(store, "pair_up");
    return store_status(store);
}

static ktune_status compare(const options *options, store *store)
{
    const char *old = options->files[0], *new = options->files[1];
    int counts[COUNTS] = {0};
    TRY(pair_up(options, store));
    for (sqlite3_stmt *row = store_query(store, "tally", options->fail_over);
         store_next(store, row);)
        for (int i = 0; i < COUNTS; i++)
            counts[i] = sqlite3_column_int(row, i);
    TRY(store_status(store));
    if (counts[SHARED] == 0)
        return fail(KTUNE_INVALID, "%s and %s have no shape that %s", old, new,
                    is_table(old) ? "both can run on this machine"
                                  : "was tuned on the same model and backend");

    sheet sheet = {.format = options->sheet_format};
    sqlite3_stmt *query = store_query(store, "changes", (int64_t)options->all);
    for (int i = 0; i < sqlite3_column_count(query); i++)
        sheet_column(&sheet, sqlite3_column_name(query, i));
    while (store_next(store, query))
        sheet_query_row(&sheet, query);
    sheet_end(&sheet);
    fflush(stdout);
    fprintf(stderr,
            "of %d shapes, %d got faster, %d got slower and %d now fail; %d more are only in %s",
            counts[SHARED], counts[FASTER], counts[SLOWER], counts[FAILED], counts[MISSING], old);
    if (!is_table(old))
        fprintf(stderr, ", and %d only in %s", (int)store_do(store, "count_only_new"), new);
    fputc('\n', stderr);
    TRY(store_status(store));
    if (isfinite(options->fail_over) && counts[OVER_THRESHOLD] > 0)
        return fail(KTUNE_DRIVER_ERROR, "%d shapes fail, are missing, or take over %g%% longer",
                    counts[OVER_THRESHOLD], options->fail_over);
    return KTUNE_OK;
}

ktune_status command_compare(const options *options)
{
    store store = {0};
    if (options->file_count != 2)
        return fail(KTUNE_INVALID,
                    "compare needs two databases or two tables: the old one, and the new");
    ktune_status status = compare(options, &store);
    store_close(&store);
    return status;
}
