/* The keys of a T1 file that are about the run, and not about its kernel. */
#include <math.h>
#include <string.h>

#include "backends/support/text.h"
#include "tuner/foreign/t1.h"
#include "tuner/foreign/t1_parts.h"
#include "tuner/manifest/input.h"

typedef struct reading {
    spot root;
    t1_settings *settings;
    char unused[MAX_MESSAGE / 2];
} reading;

static void note_unused(reading *reading, spot spot)
{
    if (spot.json && !json_is_false(spot.json))
        text_append(reading->unused, sizeof reading->unused, "%s%s", reading->unused[0] ? ", " : "",
                    spot.path);
}

static void note_all_but(reading *reading, spot object, const char *used)
{
    const char *key;
    json_t *value;
    json_object_foreach(object.json, key, value)
        if (!is_one_of(key, used))
            note_unused(reading, spot_key(object, key));
}

static void note_in_each(reading *reading, spot list, const char *used)
{
    for (size_t i = 0; i < spot_length(list); i++)
        note_all_but(reading, spot_item(list, i), used);
}

/* The run ends at the first limit that it reaches. */
static void read_budget(const reading *reading, spot budget)
{
    t1_settings *settings = reading->settings;
    for (size_t i = 0; i < spot_length(budget); i++) {
        spot value = spot_key(spot_item(budget, i), "BudgetValue");
        const char *type =
            spot_word(spot_key(spot_item(budget, i), "Type"),
                      "TuningDuration ConfigurationCount ConfigurationFraction", NULL);
        double number = json_number_value(value.json),
               *limit = strstr(type, "Duration") ? &settings->seconds
                        : strstr(type, "Count")  ? &settings->evals
                                                 : &settings->share_of_space;
        if (!(number > 0))
            input_reject(spot_where(value), "a budget is a number above 0");
        *limit = *limit > 0 ? fmin(*limit, number) : number;
    }
}

static void read_search(reading *reading, spot search)
{
    static const char *const strategies[][2] = {{"Random random random_sample", "random"},
                                                {"Deterministic brute_force", "exhaustive"},
                                                {"simulated_annealing", "annealing"}};
    for (size_t i = 0; i < COUNT_OF(strategies); i++)
        if (is_one_of(json_text(search.json, "Name", ""), strategies[i][0]))
            reading->settings->strategy = strategies[i][1];
    note_all_but(reading, search, reading->settings->strategy ? "Name" : "");
}

static void read_root(reading *reading)
{
    spot root = reading->root, general = spot_key(root, "General"),
         kernel = spot_key(root, "KernelSpecification"),
         space = spot_key(root, "ConfigurationSpace");
    spot_word(spot_key(general, "FormatVersion"), "1", "1");
    read_budget(reading, spot_key(root, "Budget"));
    read_search(reading, spot_key(root, "Search"));
    note_all_but(reading, root,
                 "General Budget Search ConfigurationSpace KernelSpecification $schema");
    note_all_but(reading, general, "FormatVersion BenchmarkName");
    note_all_but(reading, space, "TuningParameters Conditions");
    note_in_each(reading, spot_key(space, "TuningParameters"), "Name Type Values Default");
    note_all_but(
        reading, kernel,
        "Language CompilerOptions KernelName KernelFile GlobalSizeType SharedMemory GlobalSize "
        "LocalSize "
        "Arguments ReferenceArguments ProblemSize GridDivX GridDivY GridDivZ BenchmarkName");
    note_in_each(reading, spot_key(kernel, "Arguments"),
                 "Name Type Size TypeSize FillType FillValue DataSource AccessType MemoryType "
                 "MemType Output");
    note_in_each(
        reading, spot_key(kernel, "ReferenceArguments"),
        "Name TargetName FillType FillValue DataSource ValidationMethod ValidationThreshold");
    if (reading->unused[0])
        input_warn(root.file, "ktune does not act on %s; 'ktune run --help' lists its own options",
                   reading->unused);
}

static void read_file(void *state)
{
    reading *reading = state;
    reading->root.json = json_read_input(reading->root.file);
    if (json_object_get(reading->root.json, "KernelSpecification"))
        read_root(reading);
}

ktune_status t1_read_settings(const char *path, t1_settings *out_settings)
{
    reading reading = {{.file = path, .path = ""}, out_settings};
    *out_settings = (t1_settings){0};
    ktune_status status = input_try(read_file, &reading);
    json_decref(reading.root.json);
    return status;
}
