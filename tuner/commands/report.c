/* ktune report: a page with plots, from the database. */
#include "tuner/report/report.h"

#include <string.h>
#include <unistd.h>

#include "tuner/commands/options.h"
#include "tuner/commands/peaks.h"
#include "tuner/support/memory.h"
#include "tuner/support/output.h"
#include "tuner/worker/discover.h"
#include "tuner/worker/worker.h"

extern const char tuner_report_queries_sql[];

/* The report reads a copy of the database. The file gets the peaks too, unless it is read-only. */
static ktune_status measure_and_keep(const options *options, const device *device,
                                     const target *host, store *copy)
{
    peaks peaks;
    store file = {0};
    TRY(peaks_find(device, host, options->timeout, copy, &peaks));
    if (access(copy->path, W_OK) == 0 && store_open(copy->path, true, &file) == KTUNE_OK)
        peaks_record(&file, device->targets->model, &peaks);
    store_close(&file);
    return KTUNE_OK;
}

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
            return measure_and_keep(options, &machine->devices[i], host, store);
    return fail(KTUNE_NOT_FOUND, "it is not in this machine; 'ktune bench' measures them there");
}

/* A report is worth having without them, so a failure is only told. */
static void measure_missing_peaks(const options *options, store *store)
{
    frame models = frame_of_query(store, store_query(store, "models_without_peaks"));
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
    TRY(page_end(&page, report_write(store, options->kernels, &page)));
    printf("%s/index.html\n", options->output);
    return KTUNE_OK;
}

ktune_status command_report(const options *options)
{
    store store;
    if (!options->output)
        return fail(KTUNE_INVALID, "report needs -o, with the folder to write to");
    TRY(output_check(keep_format("%s/index.html", options->output), OUTPUT_REPORT));
    ktune_status status = write_report(options, &store);
    store_close(&store);
    return status;
}
