/* ktune report: a page with plots, from the database. */
#include "tuner/report/report.h"

#include <string.h>

#include "tuner/commands/options.h"
#include "tuner/commands/peaks.h"
#include "tuner/support/memory.h"
#include "tuner/worker/discover.h"
#include "tuner/worker/worker.h"

extern const char tuner_report_queries_sql[];

static ktune_status measure_model(const options *options, store *store, const char *model)
{
    static const machine *machine;
    const device *cpu;
    const target *host;
    if (!machine)
        TRY(discover(&machine));
    TRY(machine_find(machine, "cpu0", &cpu));
    TRY(device_find_target(machine, cpu, "cpu", &host));
    for (size_t i = 0; i < machine->device_count; i++)
        if (strcmp(machine->devices[i].targets->model, model) == 0)
            return peaks_find(&machine->devices[i], host, options->timeout, store, &(peaks){0});
    return fail(KTUNE_NOT_FOUND, "it is not in this machine; 'ktune bench' measures them there");
}

/* A report is worth having without them, so a failure is only told. */
static void measure_missing_peaks(const options *options, store *store)
{
    frame models = frame_of_query(store, store_query(store, "models_without_peaks", ""));
    for (size_t i = 0; i < frame_rows(&models) && !interrupted(); i++) {
        const char *model = frame_row(&models, i)->text;
        struct store own = *store;
        if (measure_model(options, &own, model) != KTUNE_OK)
            fprintf(stderr, "%s has no floor or roofline, for lack of its peaks: %s\n", model,
                    ktune_last_error());
    }
    frame_free(&models);
}

static ktune_status write_report(const options *options, store *store)
{
    static page page;
    TRY(store_open(options_database(options), false, store));
    store->more_statements = tuner_report_queries_sql;
    measure_missing_peaks(options, store);
    page_begin(&page, options->output, options->png);
    ktune_status status = report_write(store, options->kernels, &page);
    if (status != KTUNE_OK) {
        keep_end(&page.html);
        return status;
    }
    TRY(page_end(&page));
    printf("%s/index.html\n", options->output);
    return KTUNE_OK;
}

ktune_status command_report(const options *options)
{
    store store;
    if (!options->output)
        return fail(KTUNE_INVALID, "report needs -o, with the folder to write to");
    ktune_status status = write_report(options, &store);
    store_close(&store);
    return status;
}
