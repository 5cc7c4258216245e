/* ktune run: shares the budget among the problems, tunes each, and exports the winners. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "tuner/commands/preflight.h"
#include "tuner/search/campaign.h"

#define DEFAULT_BUDGET 600

typedef struct run {
    const options *options;
    agenda agenda;
    store store;
    crew crew;
    tuning tuning;
    sheet summary;
    double started;
    size_t failed;
    bool bad_input;
} run;

/* A count of trials, or an exhaustive search, is not cut short by a budget that nobody asked for.
 */
static double choose_budget(const options *options, const agenda *agenda)
{
    if (options->budget)
        return options->budget;
    if (options->file && agenda->budget)
        return agenda->budget;
    if (options->evals != UINT64_MAX || options->strategy == STRATEGY_EXHAUSTIVE)
        return INFINITY;
    return agenda->budget ? agenda->budget : DEFAULT_BUDGET;
}

/* Says whether configs failed, as against none having had time to run. */
static bool explain_no_winner(run *run, const problem *problem)
{
    size_t kinds = 0;
    for (sqlite3_stmt *row = store_query(&run->store, "failures_of_problem", "i", problem->id);
         store_next(&run->store, row); kinds++)
        fprintf(stderr, "%s  %s %s, such as %s: %.600s\n",
                kinds ? "" : "no config is correct and within the limits:\n", column_text(row, 1),
                column_text(row, 0), column_text(row, 2), column_text(row, 3));
    if (kinds == 0)
        fprintf(stderr, "%s %s on %s: no trial ended within the budget; give a larger --budget\n",
                problem->kernel->name, problem->text, problem->target->backend);
    return kinds > 0;
}

static ktune_status report_problem(void *state, const problem *problem, ktune_status status)
{
    run *run = state;
    TRY(store_status(&run->store));
    if (status != KTUNE_OK)
        fprintf(stderr, "%s %s on %s: %s\n", problem->kernel->name, problem->text,
                problem->target->backend, ktune_last_error());
    size_t rows = run->summary.row_count;
    for (sqlite3_stmt *row = store_query(&run->store, "winner_of_problem", "i", problem->id);
         store_next(&run->store, row);)
        sheet_query_row(&run->summary, row);
    run->failed +=
        status != KTUNE_OK || (rows == run->summary.row_count && explain_no_winner(run, problem));
    run->bad_input |= status == KTUNE_INVALID;
    return store_status(&run->store);
}

static ktune_status run_target(run *run, size_t first, size_t count, double end)
{
    campaign campaign = {.tuning = &run->tuning,
                         .entries = keep(count, sizeof(campaign_entry)),
                         .count = count,
                         .first_position = first + 1,
                         .evals = run->options->evals,
                         .end = end,
                         .decided = report_problem,
                         .state = run};
    for (size_t i = 0; i < count; i++) {
        const task *task = &run->agenda.tasks[first + i];
        problem *problem = &campaign.entries[i].problem;
        campaign.entries[i].variants = task->variants;
        TRY(problem_init(problem, task->kernel, task->target, &task->shape, !run->options->warm));
        problem->timeout = run->options->timeout;
        const struct problem *sibling =
            i > 0 && task->kernel == task[-1].kernel ? &campaign.entries[i - 1].problem : NULL;
        TRY(problem_register(&run->store, problem, true, sibling));
        if (!sibling)
            drop_excluded_winners(&run->store, problem);
    }
    return campaign_run(&campaign);
}

static ktune_status run_tasks(run *run)
{
    const options *options = run->options;
    const agenda *agenda = &run->agenda;
    double budget = choose_budget(options, agenda), end = run->started + budget;
    tuning *tuning = &run->tuning;
    *tuning = (struct tuning){.store = &run->store,
                              .crew = &run->crew,
                              .strategy = options->strategy,
                              .seed = options->seed,
                              .shown_at = seconds_now(),
                              .more = options->more,
                              .run_end = end,

                              .hard_end = end - fmin(0.1 * budget, 2),
                              .total = agenda->count};
    tuning->settings = keep_format(
        "strategy=%s seed=%" PRIu64 " evals=%" PRId64 " budget=%g timeout=%g variants=%s",
        strategy_names[options->strategy], options->seed, (int64_t)options->evals, budget,
        options->timeout, options->variants ? options->variants : "all");
    for (size_t first = 0, count; first < agenda->count && !interrupted(); first += count) {
        for (count = 1;
             first + count < agenda->count && !agenda_starts_target(agenda, first + count);)
            count++;
        crew_stop(&run->crew);
        crew_init(&run->crew, agenda->tasks[first].target, agenda->host, options->jobs,
                  options->timeout);
        double now = seconds_now(), share = (double)count / (double)(agenda->count - first);
        TRY(run_target(run, first, count, now + share * (tuning->hard_end - now)));
    }
    return KTUNE_OK;
}

static ktune_status tune_and_export(run *run)
{
    TRY(agenda_make(run->options, false, &run->agenda));
    if (run->options->dry_run)
        return dry_run(&run->agenda);
    TRY(preflight(run->options, &run->agenda));
    TRY(store_open(options_database(run->options), true, &run->store));
    TRY(run_tasks(run));
    fprintf(stderr, "measured %zu configs in %.1f s\n", run->tuning.measured,
            seconds_now() - run->started);
    if (interrupted())
        return KTUNE_OK;
    if (run->summary.row_count > 0)
        TRY(export_beside(run->store.path));
    if (run->failed)
        return fail(run->bad_input ? KTUNE_INVALID : KTUNE_DRIVER_ERROR,
                    "%zu of %zu problems have no winner from this run; 'ktune show --all' explains "
                    "each trial",
                    run->failed, run->agenda.count);
    return run->summary.row_count ? KTUNE_OK
                                  : fail(KTUNE_DRIVER_ERROR, "nothing was tuned within the budget");
}

ktune_status command_run(const options *options)
{
    static run run;
    run.options = options;
    run.started = seconds_now();
    sheet_columns(
        &run.summary,
        "kernel,dtype,shape,backend,time (us),GFLOP/s,GB/s,gain over default,variant,config");
    ktune_status status = tune_and_export(&run);
    sheet_end(&run.summary);
    crew_stop(&run.crew);
    store_close(&run.store);
    agenda_free(&run.agenda);
    return status;
}
