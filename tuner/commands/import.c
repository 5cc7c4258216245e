/* ktune import: another tuner's results become trials of their own device. ktune has not checked
 * them, so they guide searches but never win. */
#include <string.h>

#include "kernels/engine/pairs.h"
#include "tuner/commands/options.h"
#include "tuner/foreign/recording.h"
#include "tuner/store/records.h"

static ktune_status import(store *store, const recording *recording)
{
    store_do(store, "begin");
    int64_t target = store_do(store, "add_target", recording->device, IMPORTED, "", recording->tool,
                              "", (int64_t)0, (int64_t)0, "", "");
    int64_t variant =
        store_do(store, "add_variant", recording->kernel, "", IMPORTED, "", "", "", "");
    int64_t problem = store_do(store, "add_problem", target, recording->kernel, "",
                               recording->shape, "", 1.0, 0.0, 0.0);
    int before = sqlite3_total_changes(store->database);
    for (const record *record = recording->records; record < recording->records + recording->count;
         record++) {
        char config[MAX_PAIRS_TEXT];
        config_format(&recording->variant, &record->config, config);
        store_do(store, "add_trial", problem, variant, config, trial_status_name(record->status),
                 record->time_us, 0.0, (int64_t)0, "", recording->device, basename(recording->path),
                 0.0, (int64_t)0);
    }
    int added = sqlite3_total_changes(store->database) - before;
    store_do(store, "commit");
    TRY(store_status(store));
    printf("imported %d of %zu trials of %s on %s\n", added, recording->count, recording->kernel,
           recording->device);
    return KTUNE_OK;
}

ktune_status command_import(const options *options)
{
    recording recording;
    store store;
    if (!options->file)
        return fail(KTUNE_INVALID, "import needs a file of results");
    TRY(recording_read(options->file, &recording));
    ktune_status status = store_open(options_database(options), true, &store);
    if (status == KTUNE_OK)
        status = import(&store, &recording);
    store_close(&store);
    return status;
}
