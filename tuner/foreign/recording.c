#include "tuner/foreign/recording.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/foreign/json.h"
#include "tuner/search/space.h"

typedef struct builder {
    recording *recording;
    param_spec *params;
    record *record; /* the one being read */
    size_t named;   /* how many parameters it has given */
} builder;

static value value_of(const json_t *json)
{
    if (json_is_real(json))
        return real_value(json_real_value(json));
    if (json_is_integer(json) || json_is_boolean(json))
        return integer_value(json_integer_value(json) + json_is_true(json));
    if (!json)
        input_reject(NULL, "a parameter's value is missing");
    if (json_is_string(json))
        return (value){VALUE_TEXT, {.text = json_string_value(json)}};
    char spelt[MAX_VALUE_TEXT] = ""; /* a list, or None */
    json_dumpb(json, spelt, sizeof spelt - 1, JSON_COMPACT | JSON_ENCODE_ANY);
    return (value){VALUE_TEXT, {.text = keep_format("%s", spelt)}};
}

/* The first record names the parameters, and their values are learnt from all of them. */
static void set_param(builder *builder, const char *name, const json_t *json)
{
    size_t *count = &builder->recording->variant.param_count, index = 0, choice = 0;
    while (name && index < *count && strcmp(builder->params[index].name, name) != 0)
        index++;
    if (!name || strlen(name) > 48 || strpbrk(name, " =\n") || index == MAX_PARAMS ||
        (index == *count && builder->recording->count > 1))
        input_reject(NULL,
                     "result %zu has a parameter that is badly named, new, or past the limit of %d",
                     builder->recording->count, MAX_PARAMS);
    param_spec *param = &builder->params[index];
    if (index == *count) {
        *param = (param_spec){.name = keep_format("%s", name),
                              .values = keep(MAX_VALUES, sizeof(value))};
        ++*count;
    }
    value given = value_of(json);
    while (choice < param->value_count && !value_equal(param->values[choice], given))
        choice++;
    if (choice == MAX_VALUES)
        input_reject(NULL, "'%s' has over %d values", name, MAX_VALUES);
    if (choice == param->value_count && given.kind == VALUE_TEXT)
        given.text = keep_format("%s", given.text);
    if (choice == param->value_count)
        ((value *)param->values)[param->value_count++] = given;
    builder->record->config.choices[index] = (uint16_t)choice;
    builder->named++;
}

static void begin_record(builder *builder, size_t total)
{
    recording *recording = builder->recording;
    if (!recording->records)
        recording->records = keep(total, sizeof(record));
    builder->record = &recording->records[recording->count++];
    builder->named = 0;
}

/* `verdict` is the tool's word for a failure, or NULL. */
static void end_record(builder *builder, const char *verdict, double time_us)
{
    static const char *const words[TRIAL_STATUSES] = {
        [TRIAL_WRONG] = "correctness ValidationFailed",
        [TRIAL_OVER_LIMIT] = "constraints InvalidConfig DeviceLimitsExceeded",
        [TRIAL_COMPILE_ERROR] = "compile CompilationFailedConfig CompilationFailed",
        [TRIAL_TIMEOUT] = "timeout"};
    if (builder->named != builder->recording->variant.param_count)
        input_reject(NULL, "result %zu lacks a parameter", builder->recording->count);
    record *record = builder->record;
    record->status = !verdict && time_us > 0 && time_us < 1e15 ? TRIAL_OK : TRIAL_LAUNCH_ERROR;
    for (trial_status status = 0; verdict && status < TRIAL_STATUSES; status++)
        record->status =
            words[status] && is_one_of(verdict, words[status]) ? status : record->status;
    record->time_us = record->status == TRIAL_OK ? time_us : INFINITY;
}

static double microseconds_in(const char *unit)
{
    const char *const prefixes[] = {"nano", "micro", "mil", "sec"}, *const symbols[] = {"ns",
                                                                                        "us µs μs",
                                                                                        "ms", "s"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncasecmp(unit, prefixes[i], strlen(prefixes[i])) == 0 || is_one_of(unit, symbols[i]))
            return pow(1000, (double)i - 1);
    input_reject(NULL, "unknown time unit '%s'", unit);
}

static void read_kernel_tuner(builder *builder, json_t *root)
{
    recording *recording = builder->recording;
    json_t *cache = json_object_get(root, "cache"), *sizes = json_object_get(root, "problem_size"),
           *entry, *item;
    const char *key;
    size_t i;
    recording->tool = "Kernel Tuner";
    recording->device = json_text(root, "device_name", recording->device);
    recording->kernel = json_text(root, "kernel_name", recording->kernel);
    recording->shape = json_is_integer(sizes) ? keep_format("size0=%s", json_spell(sizes)) : "";
    json_array_foreach(sizes, i, item)
        recording->shape =
            keep_format("%s%ssize%zu=%s", recording->shape, i ? " " : "", i, json_spell(item));
    json_object_foreach(cache, key, entry) {
        begin_record(builder, json_object_size(cache));
        json_array_foreach(json_object_get(root, "tune_params_keys"), i, item)
            set_param(builder, json_string_value(item),
                      json_object_get(entry, json_is_string(item) ? json_string_value(item) : ""));
        end_record(builder, json_text(entry, "__error__", json_text(entry, "time", NULL)),
                   1e3 * json_number_value(json_object_get(entry, "time")));
    }
}

/* Of a number, or of the numbers in a list. 0 if there is none. */
static double mean_of(json_t *numbers)
{
    json_t *item;
    double sum = 0, count = 0;
    size_t i;
    json_array_foreach(numbers, i, item) {
        sum += json_number_value(item);
        count += json_is_number(item);
    }
    return count > 0 ? sum / count : json_number_value(numbers);
}

/* The measurement named "time", in its own unit if it has one; or else the mean of the runs. */
static double t4_time_us(json_t *result, double files_unit, size_t index)
{
    json_t *runs = json_object_get(json_object_get(result, "times"), "runtimes"), *item;
    size_t i;
    json_array_foreach(json_object_get(result, "measurements"), i, item) {
        const char *unit = json_text(item, "unit", NULL);
        if (strcasecmp(json_text(item, "name", ""), "time") == 0)
            return mean_of(json_object_get(item, "value")) *
                   (unit ? microseconds_in(unit) : files_unit);
    }
    if (!runs)
        input_reject(NULL,
                     "result %zu is correct, but has no measurement named time, and no runtimes",
                     index + 1);
    return mean_of(runs) * files_unit;
}

/* NULL for a correct result. */
static const char *t4_verdict(json_t *result)
{
    const char *verdict = json_text(result, "invalidity", "correct");
    const json_t *correctness = json_object_get(result, "correctness");
    if (strcmp(verdict, "correct") != 0)
        return verdict;
    return json_is_false(correctness) ||
                   (json_is_number(correctness) && json_number_value(correctness) <= 0)
               ? "correctness"
               : NULL;
}

static void read_t4(builder *builder, json_t *root)
{
    recording *recording = builder->recording;
    json_t *metadata = json_object_get(root, "metadata"),
           *results = json_object_get(root, "results"), *result, *item;
    double unit = microseconds_in(json_text(metadata, "timeunit", "milliseconds"));
    const char *key;
    size_t i;
    const char *version = json_text(root, "schema_version", "1");
    if (version[0] != '1' || isdigit((unsigned char)version[1]))
        input_reject(NULL, "its schema_version is %s; ktune reads version 1", version);
    recording->tool = "T4";
    json_t *problem = json_object_get(json_array_get(results, 0), "ktune");
    recording->device = json_text(problem, "device", recording->device);
    recording->kernel = json_text(problem, "kernel", recording->kernel);
    recording->shape = json_text(problem, "shape", recording->shape);
    json_array_foreach(results, i, result) {
        if (problem && !json_equal(problem, json_object_get(result, "ktune")))
            input_reject(
                NULL,
                "it mixes several shapes, variants or backends; export a database that has one");
        begin_record(builder, json_array_size(results));
        json_object_foreach(json_object_get(result, "configuration"), key, item)
            set_param(builder, key, item);
        const char *verdict = t4_verdict(result);
        end_record(builder, verdict, verdict ? 0 : t4_time_us(result, unit, i));
    }
}

static void read_ktt(builder *builder, json_t *root)
{
    recording *recording = builder->recording;
    json_t *metadata = json_object_get(root, "Metadata"),
           *results = json_object_get(root, "Results"), *result, *item;
    double unit = microseconds_in(json_text(metadata, "TimeUnit", "milliseconds"));
    size_t i, j;
    recording->tool = "KTT";
    recording->device = json_text(metadata, "Device", recording->device);
    recording->kernel = json_text(json_array_get(results, 0), "KernelName", recording->kernel);
    json_array_foreach(results, i, result) {
        begin_record(builder, json_array_size(results));
        json_array_foreach(json_object_get(result, "Configuration"), j, item)
            set_param(builder, json_string_value(json_object_get(item, "Name")),
                      json_object_get(item, "Value"));
        const char *verdict = json_text(result, "Status", "Ok");
        end_record(builder, strcmp(verdict, "Ok") == 0 ? NULL : verdict,
                   unit * json_number_value(json_object_get(result, "TotalDuration")));
    }
}

static int by_config_then_time(const void *a, const void *b)
{
    double first = ((const record *)a)->time_us, second = ((const record *)b)->time_us;
    int order = config_compare(a, b);
    return order ? order : (first > second) - (first < second);
}

static void read_root(void *state, json_t *root)
{
    recording *recording = state;
    builder builder = {.recording = recording, .params = keep(MAX_PARAMS, sizeof(param_spec))};
    recording->variant = (variant){.name = "imported", .params = builder.params};
    if (json_object_get(root, "cache"))
        read_kernel_tuner(&builder, root);
    else if (json_object_get(root, "results"))
        read_t4(&builder, root);
    else if (json_object_get(root, "Results"))
        read_ktt(&builder, root);
    else
        input_reject(NULL, "this is no Kernel Tuner cache, T4 results or KTT results%s",
                     json_object_get(root, "ConfigurationSpace") ? "; a T1 file is for 'ktune run'"
                                                                 : "");
    if (recording->count == 0 || recording->variant.param_count == 0)
        input_reject(NULL, "it holds no results with parameters");

    /* Of a config that was measured twice, the better result is kept. */
    qsort(recording->records, recording->count, sizeof(record), by_config_then_time);
    size_t kept = 1;
    for (size_t i = 1; i < recording->count; i++)
        if (config_compare(&recording->records[i], &recording->records[kept - 1]) != 0)
            recording->records[kept++] = recording->records[i];
    recording->count = kept;
}

static void read_file(void *state)
{
    json_read(((recording *)state)->path, read_root, state);
}

ktune_status recording_read(const char *path, recording *out_recording)
{
    const char *name = basename(path);
    *out_recording = (recording){.path = path,
                                 .device = keep_format("the device of %s", name),
                                 .kernel = keep_copy(name, strcspn(name, ".")),
                                 .shape = ""};
    return input_try(read_file, out_recording);
}
