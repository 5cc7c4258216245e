#include "tuner/verify/checker.h"

#include <math.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "tuner/measure/expect.h"
#include "tuner/support/memory.h"

enum { LEAST_LAUNCHES = 4, MOST_LAUNCHES = 256, MOST_EDGE_LAUNCHES = 8 };
/* A user's kernel gets only the usual and the sparse data where the reference and a launch take
 * longer than the first, and no further rounds where they take longer than the second. */
#define SLOW_SET_SECONDS 1
#define SLOW_ROUND_SECONDS 0.05
/* A reference may loop for ever on data that it was not written for. */
#define LEAST_PATIENCE 5

/* What a run has learnt or said of a kernel, and need not again at every shape. */
typedef struct notes {
    const kernel *kernel;
    uint64_t stays_narrow; /* a bit for each buffer whose whole range is not borne */
    bool has_warned_of_nan;
} notes;

static notes *notes_of(const kernel *kernel)
{
    static notes **all;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (all[i]->kernel == kernel)
            return all[i];
    APPEND(all, count, keep_copy(&(notes){kernel}, sizeof(notes)));
    return all[count - 1];
}

bool default_is_reference(const kernel *kernel)
{
    return !kernel->host_reference && !kernel->reference && kernel_needs_reference(kernel);
}

static ktune_status ask(const checker *checker, job *job, reply *out_reply)
{
    job->target = checker->pool->job.target;
    job->host = checker->pool->job.host;
    job->is_one_of_several = checker->pool->job.is_one_of_several;
    if (job->setting.is_derived)
        job->patience =
            fmax(LEAST_PATIENCE, 100 * checker->tuned.reference_seconds) +
            (default_is_reference(checker->kernel) ? checker->pool->workers->timeout : 0);
    job_set_kernel(job, checker->kernel);
    return worker_pool_ask(checker->pool, job, out_reply);
}

ktune_status checker_prepare(const checker *checker, const setting *setting, reply *out_reply)
{
    return ask(checker, &(job){.kind = JOB_PREPARE, .setting = *setting}, out_reply);
}

ktune_status checker_launch(const checker *checker, const setting *setting, const entrant *entrant,
                            repeats repeats, reply *out_reply)
{
    TRY(ask(checker,
            &(job){.kind = JOB_CHECK, .setting = *setting, .entrant = *entrant, .repeats = repeats},
            out_reply));
    return out_reply->outcome.is_machines
               ? fail(KTUNE_DRIVER_ERROR, "%s", out_reply->outcome.detail)
               : KTUNE_OK;
}

ktune_status checker_survey(checker *checker, const shape *shape)
{
    const kernel *kernel = checker->kernel;
    reply reply;
    TRY(checker_prepare(checker, &(setting){*shape, checker->skew}, &reply));
    checker->tuned = reply.facts;
    if (reply.facts.nan_share < 0.25 || notes_of(kernel)->has_warned_of_nan)
        return KTUNE_OK;
    notes_of(kernel)->has_warned_of_nan = true;
    fprintf(stderr,
            "warning: %s: the inputs give NaN in %.0f%% of '%s', and those results check "
            "nothing; " HOW_TO_FILL "\n",
            kernel->name, 100 * reply.facts.nan_share,
            kernel->variants->args[reply.facts.nan_output]->declared.name);
    return KTUNE_OK;
}

/* One call of checker_run. */
typedef struct pass {
    checker *checker;
    depth depth;
    setting setting;
    fixture_facts facts; /* of the usual data at this shape */
    suspect *suspects;
    size_t count;
    double optional_seconds; /* that are left */
    reply reply;
} pass;

static bool is_at_edge(const pass *pass)
{
    return pass->depth >= DEPTH_EDGE;
}

static bool has_suspect_left(const pass *pass)
{
    for (size_t i = 0; i < pass->count; i++)
        if (pass->suspects[i].finding == FINDING_RIGHT)
            return !interrupted();
    return false;
}

static void note_failure(const pass *pass, suspect *suspect, const outcome *outcome)
{
    /* Dispatch goes on past a config that does not load. */
    bool is_refusal = outcome->status == TRIAL_OVER_LIMIT || outcome->status == TRIAL_COMPILE_ERROR;
    suspect->finding = is_refusal && is_at_edge(pass) ? FINDING_NONE : FINDING_FAILED;
    suspect->failure = keep_copy(outcome, sizeof *outcome);
    suspect->failed_on = pass->setting.data;
}

static ktune_status launch_suspects(pass *pass, repeats repeats)
{
    for (suspect *suspect = pass->suspects; suspect < pass->suspects + pass->count; suspect++) {
        if (suspect->is_optional && pass->optional_seconds <= 0 &&
            suspect->finding == FINDING_RIGHT)
            suspect->finding = FINDING_NONE;
        if (suspect->finding != FINDING_RIGHT)
            continue;
        double started = seconds_now();
        struct repeats own = repeats;
        own.seconds /= suspect->is_optional ? 20 : 1;
        TRY(checker_launch(pass->checker, &pass->setting, &suspect->entrant, own, &pass->reply));
        pass->optional_seconds -= suspect->is_optional ? seconds_now() - started : 0;
        if (pass->reply.outcome.status != TRIAL_OK)
            note_failure(pass, suspect, &pass->reply.outcome);
        else if (pass->setting.data.kind == DATA_USUAL && pass->setting.data.round == 0)
            suspect->launch_seconds = pass->reply.outcome.time_us * 1e-6;
    }
    return KTUNE_OK;
}

/* A user's reference need not bear every derived shape and data set. A built-in one must. */
static ktune_status prepare(pass *pass, data_set data, bool *out_is_borne)
{
    const checker *checker = pass->checker;
    pass->setting.data = data;
    pass->setting.is_derived = true;
    pass->setting.is_gross = pass->depth == DEPTH_LARGE;
    memcpy(pass->setting.scales, checker->tuned.scales, sizeof pass->setting.scales);
    ktune_status status = checker_prepare(checker, &pass->setting, &pass->reply);
    *out_is_borne = status == KTUNE_OK;
    bool is_excused =
        status == KTUNE_OVER_LIMIT || (checker->kernel->path && !pass->reply.outcome.is_machines);
    return is_excused && !interrupted() && status != KTUNE_IO_ERROR ? KTUNE_OK : status;
}

static ktune_status try_data(pass *pass, data_kind kind, uint32_t round)
{
    bool is_borne = false;
    if (has_suspect_left(pass))
        TRY(prepare(pass, (data_set){kind, round}, &is_borne));
    /* Zeros send a histogram's threads to one bin, where they are likeliest to race. */
    repeats repeats = {1, kind == DATA_SPARSE && round == 0 ? MOST_EDGE_LAUNCHES : 1,
                       pass->checker->seconds / 20};
    return is_borne ? launch_suspects(pass, repeats) : KTUNE_OK;
}

/* They are worth trying only where the reference turns out exact. Every element is in one round. */
static ktune_status try_halves(pass *pass)
{
    uint64_t rounds = 1;
    while (rounds * MOST_HALVES <
           pass->facts.longest_input / max_u64(pass->facts.longest_output, 1))
        rounds *= 2;
    bool is_exact = pass->facts.has_random_floats && pass->checker->kernel->path &&
                    has_reference_function(pass->checker->kernel);
    for (uint32_t round = 0; is_exact && round < rounds && has_suspect_left(pass); round++) {
        TRY(prepare(pass, (data_set){DATA_HALVES, round}, &is_exact));
        is_exact = is_exact && pass->reply.facts.is_exact;
        if (is_exact)
            TRY(launch_suspects(pass, (repeats){1, 1}));
    }
    return KTUNE_OK;
}

/* An input may be an index or a count, which only the reference and the default config can tell. */
static ktune_status try_wide(pass *pass, uint32_t buffer)
{
    const checker *checker = pass->checker;
    const kernel *kernel = checker->kernel;
    bool is_borne;
    candidate chosen;
    entrant entrant;
    TRY(prepare(pass, (data_set){DATA_WIDE, buffer}, &is_borne));
    if (is_borne && candidate_default(&chosen, kernel, &checker->pool->job.target,
                                      &pass->setting.shape, NULL, &entrant) == KTUNE_OK) {
        TRY(checker_launch(checker, &pass->setting, &entrant, (repeats){1, 1}, &pass->reply));
        is_borne = pass->reply.outcome.status == TRIAL_OK;
        if (pass->reply.outcome.status == TRIAL_WRONG)
            fprintf(
                stderr,
                "warning: %s is checked only on small integers, since its default config differs "
                "from the reference on large ones: %.300s\n",
                kernel->name, pass->reply.outcome.detail);
    }
    notes_of(kernel)->stays_narrow |= (uint64_t)!is_borne << buffer;
    return is_borne ? launch_suspects(pass, (repeats){1, 1}) : KTUNE_OK;
}

/* With no reference, a wild index would first be tried on a device, where it may not even fault. */
static ktune_status try_all_wide(pass *pass)
{
    const kernel *kernel = pass->checker->kernel;
    bool is_on_host = kernel->variants->launches->language == LANGUAGE_HOST;
    if (!kernel->path || !(has_reference_function(kernel) || is_on_host))
        return KTUNE_OK;
    for (uint32_t i = 0; i < MAX_ARGS && has_suspect_left(pass); i++)
        if ((pass->facts.narrow_integers & ~notes_of(kernel)->stays_narrow) >> i & 1)
            TRY(try_wide(pass, i));
    return KTUNE_OK;
}

static double seconds_for_a_set(const pass *pass)
{
    return pass->facts.reference_seconds + pass->suspects->launch_seconds;
}

/* A few results say little of many inputs: a maximum depends on just one. They get more rounds. */
static ktune_status try_more_rounds(pass *pass)
{
    enum { FEW_RESULTS = 64 };
    const fixture_facts *facts = &pass->facts;
    uint64_t rounds = is_at_edge(pass) ? min_u64(8, (1 << 16) / facts->longest_input)
                                       : min_u64(32, (1 << 21) / facts->longest_input);
    if (facts->longest_output >= FEW_RESULTS || seconds_for_a_set(pass) > SLOW_ROUND_SECONDS)
        return KTUNE_OK;
    for (uint32_t round = 0; round < rounds; round++)
        TRY(try_data(pass, round % 2 ? DATA_SPARSE : DATA_USUAL, 2 + round / 2));
    return KTUNE_OK;
}

static bool has_time_for_all_data(const pass *pass)
{
    if (pass->depth != DEPTH_TUNED)
        return pass->depth != DEPTH_LARGE;
    /* A built-in kernel's bounds are exact enough for the usual data to show a lost term. */
    return seconds_for_a_set(pass) <
           (pass->checker->kernel->path ? SLOW_SET_SECONDS : pass->checker->seconds / 20);
}

static bool has_fixed_results(const kernel *kernel)
{
    for (size_t i = 0; i < kernel->arg_count; i++)
        if (fill_is_given(&kernel->variants->args[i]->expected))
            return true;
    return false;
}

static ktune_status try_other_data(pass *pass)
{
    const kernel *kernel = pass->checker->kernel;
    if (pass->depth == DEPTH_QUICK || pass->depth == DEPTH_FURTHER ||
        pass->facts.longest_input == 0 || has_fixed_results(kernel))
        return KTUNE_OK;
    if (!kernel->path && pass->depth == DEPTH_TUNED && seconds_for_a_set(pass) > SLOW_SET_SECONDS)
        return KTUNE_OK; /* it gets them at its edges */
    TRY(try_data(pass, DATA_SPARSE, 0));
    if (!has_time_for_all_data(pass))
        return KTUNE_OK;
    TRY(try_data(pass, DATA_NEGATIVE, 0));
    TRY(try_data(pass, DATA_POSITIVE, 0));
    if (!kernel->path)
        return KTUNE_OK;
    TRY(try_data(pass, DATA_SPARSE, 1));
    TRY(try_more_rounds(pass));
    if (is_at_edge(pass))
        return KTUNE_OK;
    TRY(try_halves(pass));
    return try_all_wide(pass);
}

/* Where the default config is the reference, its own failure at an edge leaves nothing to check by,
 * and so counts against every config. */
static ktune_status open_edge(pass *pass)
{
    const checker *checker = pass->checker;
    outcome *outcome = &pass->reply.outcome;
    bool is_borne;
    TRY(prepare(pass, (data_set){DATA_USUAL}, &is_borne));
    pass->facts = pass->reply.facts;
    bool has_failed = is_borne ? pass->facts.untouched > 0 && checker->tuned.untouched == 0
                               : pass->reply.status == KTUNE_DEVICE_LOST ||
                                     pass->reply.status == KTUNE_DRIVER_ERROR;
    has_failed &= default_is_reference(checker->kernel);
    if (has_failed && is_borne)
        SET_TEXT(outcome->detail,
                 "the default config, which is the reference, leaves results unwritten");
    outcome->status = outcome->status == TRIAL_TIMEOUT ? TRIAL_TIMEOUT : TRIAL_WRONG;
    for (size_t i = 0; i < pass->count; i++) {
        if (has_failed)
            note_failure(pass, &pass->suspects[i], outcome);
        else if (!is_borne)
            pass->suspects[i].finding = FINDING_NONE;
    }
    return KTUNE_OK;
}

static repeats repeats_for(const pass *pass)
{
    double seconds = pass->checker->seconds;
    if (pass->depth == DEPTH_QUICK)
        return (repeats){1, 1};
    if (pass->depth == DEPTH_FURTHER)
        return (repeats){1, 1, 0, true};
    return is_at_edge(pass) ? (repeats){1, MOST_EDGE_LAUNCHES, seconds / 20, true}
                            : (repeats){LEAST_LAUNCHES, MOST_LAUNCHES, seconds, true};
}

ktune_status checker_run(checker *checker, const shape *shape, depth depth, suspect *suspects,
                         size_t count)
{
    pass pass = {checker,
                 depth,
                 {*shape, checker->skew},
                 .suspects = suspects,
                 .count = count,
                 .optional_seconds = 10 * checker->seconds};
    for (size_t i = 0; i < count; i++)
        suspects[i] = (suspect){suspects[i].entrant, suspects[i].is_optional, FINDING_RIGHT};
    TRY(is_at_edge(&pass) ? open_edge(&pass) : checker_survey(checker, shape));
    if (!is_at_edge(&pass))
        pass.facts = checker->tuned;
    checker->reference_seconds = pass.facts.reference_seconds;
    TRY(launch_suspects(&pass, repeats_for(&pass)));
    TRY(try_other_data(&pass));
    return interrupted() ? fail(KTUNE_IO_ERROR, "interrupted") : KTUNE_OK;
}
