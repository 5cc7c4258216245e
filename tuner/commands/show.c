/* ktune show: the winners, or every trial. */
#include "tuner/commands/options.h"
#include "tuner/store/store.h"
#include "tuner/support/words.h"

static void add_rows(const options *options, store *store, sqlite3_stmt *query, sheet *sheet)
{
    while (store_next(store, query))
        if (is_listed((const char *)sqlite3_column_text(query, 0), options->kernels))
            sheet_query_row(sheet, query);
}

static ktune_status show(const options *options, store *store)
{
    TRY(store_open(options_database(options), false, store));
    sqlite3_stmt *query = store_query(store, options->all ? "show_trials" : "show_winners");
    TRY(store_status(store));
    sheet sheet = {.format = options->sheet_format};
    for (int i = 0; i < sqlite3_column_count(query); i++)
        sheet_column(&sheet, sqlite3_column_name(query, i));
    add_rows(options, store, query, &sheet);
    if (options->kernels && sheet.row_count == 0 && store_status(store) == KTUNE_OK)
        fprintf(stderr, "--kernel %s matches nothing\n", options->kernels);
    bool hints = sheet.format == SHEET_TEXT && !options->all;
    if (hints && sheet.row_count == 0 && !options->kernels)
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
