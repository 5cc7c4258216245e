/* ktune show: the winners, or every trial. */
#include "tuner/commands/options.h"
#include "tuner/store/store.h"

static ktune_status show(const options *options, store *store)
{
    TRY(store_open(options_database(options), false, store));
    sqlite3_stmt *query = store_query(store, options->all ? "show_trials" : "show_winners");
    TRY(store_status(store));
    sheet sheet = {.format = options->sheet_format};
    for (int i = 0; i < sqlite3_column_count(query); i++)
        sheet_column(&sheet, sqlite3_column_name(query, i));
    while (store_next(store, query))
        sheet_query_row(&sheet, query);
    bool hints = sheet.format == SHEET_TEXT && !options->all;
    if (hints && sheet.row_count == 0)
        fprintf(stderr, "%s has no winners\n", store->path);
    sheet_end(&sheet);
    fflush(stdout);
    long long failures = hints ? store_do(store, "count_failures") : 0;
    if (failures)
        fprintf(stderr, "%lld trials failed; --all explains each\n", failures);
    return store_status(store);
}

ktune_status command_show(const options *options)
{
    store store;
    ktune_status status = show(options, &store);
    store_close(&store);
    return status;
}
