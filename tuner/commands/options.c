#include "tuner/commands/options.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "backends/cpu/cores.h"
#include "tuner/manifest/document.h"
#include "tuner/support/words.h"
#include "tuner/worker/worker.h"

#define DEFAULT_TIMEOUT 30

typedef struct parsing {
    int argc;
    char **argv;
    const char *allowed;
    options *options;
} parsing;

static bool set_flag(options *options, const char *name)
{
    const struct {
        const char *name;
        bool *flag;
    } flags[] = {{"--more", &options->more},
                 {"--dry-run", &options->dry_run},
                 {"--quick", &options->quick},
                 {"--all", &options->all},
                 {"--png", &options->png},
                 {"--manifest", &options->shows_manifest},
                 {"--source", &options->shows_source},
                 {"--help", &options->help},
                 {"--without-shipped-tables", &options->without_shipped_tables}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strcmp(name, flags[i].name) == 0)
            return *flags[i].flag = true;
    if (!is_one_of(name, "--csv --json"))
        return false;
    if (options->sheet_format != SHEET_TEXT)
        input_reject(NULL, "give one of --csv and --json");
    options->sheet_format = strcmp(name, "--csv") == 0 ? SHEET_CSV : SHEET_JSON;
    return true;
}

/* A list option that is repeated adds to its list. */
static bool set_text(options *options, const char *name, const char *text)
{
    const struct {
        const char *name, **field;
        bool is_list;
    } texts[] = {
        {"--device", &options->device, false},   {"--backend", &options->backends, true},
        {"--kernel", &options->kernels, true},   {"--dtype", &options->dtypes, true},
        {"--variant", &options->variants, true}, {"--shapes", &options->shapes_file, false},
        {"--db", &options->database, false},     {"--table", &options->table, false},
        {"--against", &options->against, true},  {"--format", &options->format, false},
        {"--prefix", &options->prefix, false},   {"--output", &options->output, false},
        {"--depfile", &options->depfile, false}, {"--architecture", &options->architectures, true},
        {"--embed", &options->embeds, true}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (strcmp(name, texts[i].name) != 0)
            continue;
        if (*texts[i].field && !texts[i].is_list)
            input_reject(name, "it is given twice");
        *texts[i].field = *texts[i].field ? keep_format("%s,%s", *texts[i].field, text) : text;
        return true;
    }
    return false;
}

static void set_value(options *options, const char *name, const char *text)
{
    const node value = {.text = text, .where = name};
    if (set_text(options, name, text))
        return;
    if (strcmp(name, "--shape") == 0) {
        options->shapes[options->shape_count++] = text;
    } else if (is_one_of(name, "--budget --timeout")) {
        input_require(name,
                      parse_duration(text, strcmp(name, "--budget") == 0 ? &options->budget
                                                                         : &options->timeout));
    } else if (strcmp(name, "--fail-over") == 0) {
        char *end;
        options->fail_over = parse_real(text, &end);
        if (end == text || end[*end == '%'] || !(options->fail_over >= 0))
            input_reject(name, "'%s' is not a percentage of 0 or more", text);
    } else if (strcmp(name, "--evals") == 0) {
        options->evals = (uint64_t)node_integer(&value, 1, INT64_MAX);
    } else if (strcmp(name, "--seed") == 0) {
        options->seed = (uint64_t)node_integer(&value, 0, INT64_MAX);
    } else if (strcmp(name, "--seeds") == 0) {
        options->seeds = (uint64_t)node_integer(&value, 1, INT32_MAX);
    } else if (strcmp(name, "--max-configs") == 0) {
        options->max_configs = (uint64_t)node_integer(&value, 1, INT32_MAX);
    } else if (strcmp(name, "--align") == 0) {
        options->alignment = (uint64_t)node_integer(&value, 1, INT32_MAX);
        if (options->alignment & (options->alignment - 1))
            input_reject(name, "%s is not a power of two", text);
    } else if (strcmp(name, "--jobs") == 0) {
        options->jobs = (uint64_t)node_integer(&value, 1, MAX_WORKERS - 1);
        options->has_jobs = true;
    } else if (strcmp(name, "--cache") == 0) {
        options->cache = cache_state_named(text);
        options->has_cache = true;
        if (options->cache == CACHE_STATES)
            input_reject(name, "'%s' is not cold, warm or chain", text);
    } else if (strcmp(name, "--objective") == 0) {
        if (!is_one_of(text, "time energy"))
            input_reject(name, "'%s' is neither time nor energy", text);
        options->by_energy = strcmp(text, "energy") == 0;
    } else {
        options->has_strategy = true;
        for (options->strategy = 0; strcmp(strategy_names[options->strategy], text) != 0;)
            if (++options->strategy == STRATEGIES)
                input_reject(
                    name,
                    "there is no strategy '%s'; there are auto, exhaustive, random and annealing",
                    text);
    }
}

static void parse(void *state)
{
    const parsing *parsing = state;
    options *options = parsing->options;
    for (int i = 0; i < parsing->argc; i++) {
        const char *word = parsing->argv[i];
        word = !strcmp(word, "-o") ? "--output" : !strcmp(word, "-h") ? "--help" : word;
        if (word[0] != '-') {
            if (!is_one_of("FILES", parsing->allowed) &&
                (options->file || !is_one_of("FILE", parsing->allowed)))
                input_reject(NULL, "unexpected argument '%s'", word);
            options->file = options->files[options->file_count++] = word;
            continue;
        }
        const char *equals = strchrnul(word, '='), *name = keep_copy(word, (size_t)(equals - word));
        if (!is_one_of(name, parsing->allowed) && strcmp(name, "--help") != 0)
            input_reject(NULL, "unknown option '%s'%s", name, did_you_mean(name, parsing->allowed));
        if (set_flag(options, name)) {
            if (*equals)
                input_reject(name, "it takes no value");
            continue;
        }
        const char *text = *equals ? equals + 1 : ++i < parsing->argc ? parsing->argv[i] : "";
        if (!text[0] || !strncmp(text, "--", 2))
            input_reject(name, "it needs a value");
        set_value(options, name, text);
    }
    if (options->database && options->table)
        input_reject(NULL, "give one of --db and --table");
}

ktune_status options_parse(int argc, char **argv, const char *allowed, options *out_options)
{
    cpu_set_t cores;
    cores_allowed(&cores);
    uint64_t jobs = min_u64(max_u64((uint64_t)CPU_COUNT(&cores), 1), cores_in_quota());
    *out_options = (options){.shapes = keep((size_t)argc, sizeof(char *)),
                             .files = keep((size_t)argc, sizeof(char *)),
                             .timeout = DEFAULT_TIMEOUT,
                             .fail_over = INFINITY,
                             .evals = UINT64_MAX,
                             .seeds = 20,
                             .max_configs = UINT64_MAX,
                             .alignment = FULL_ALIGNMENT,
                             .jobs = min_u64(jobs, USUAL_MOST_JOBS)};
    return input_try(parse, &(parsing){argc, argv, allowed, out_options});
}
