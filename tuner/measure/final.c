/* Picks the winner. The fastest of many trials is partly the luckiest, so a heat picks one
 * challenger, and fresh samples then decide whether it really beats the config that holds the
 * title: the previous winner, or else the default. */
#include <math.h>

#include "tuner/measure/trial.h"
#include "tuner/support/statistics.h"

typedef struct race {
    bool cold;
    int count;
    contender contenders[MAX_FINALISTS];
    series times[MAX_FINALISTS];
    bool running[MAX_FINALISTS];
} race;

static int leader(const race *race)
{
    int best = NOT_SET;
    for (int i = 0; i < race->count; i++)
        if (race->running[i] &&
            (best == NOT_SET || series_speedup(&race->times[i], &race->times[best]) > 1))
            best = i;
    return best;
}

/* Retires those that lost every round by half or more, and counts the rest. */
static int retire_slow(race *race)
{
    const series *best = &race->times[leader(race)];
    int left = 0;
    for (int i = 0; i < race->count; i++) {
        bool hopeless = race->running[i];
        for (size_t round = 0; hopeless && round < best->count; round++)
            hopeless = race->times[i].us[round] > 2 * best->us[round];
        race->running[i] &= !hopeless;
        left += race->running[i];
    }
    return left;
}

/* Every other round runs backwards, so that a drifting clock favours no one. */
static ktune_status run_rounds(race *race, double seconds, outcome *out_outcome)
{
    double started = seconds_now();
    for (size_t round = 0; round < MAX_ROUNDS; round++) {
        for (int turn = 0; turn < race->count; turn++) {
            int i = round % 2 ? race->count - 1 - turn : turn;
            if (!race->running[i])
                continue;
            race->contenders[i].fixture->rig->progress->entrant = i;
            TRY_TRIAL(trial_sample(&race->contenders[i], race->cold, &race->times[i].us[round],
                                   out_outcome));
            race->times[i].count = round + 1;
        }
        if (round >= 1 && seconds_now() - started > seconds)
            break;
        if (round >= 2 && retire_slow(race) == 1 && round >= 6)
            break;
    }
    return KTUNE_OK;
}

static final_result decide(const race *race, const final *final, int challenger)
{
    const series *times = race->times;
    int base = final->default_index,
        winner = final->holder_index != NOT_SET ? final->holder_index : base;
    if (winner != base && base != NOT_SET && series_is_faster(&times[base], &times[winner]))
        winner = base;
    if (challenger != NOT_SET &&
        (winner == NOT_SET || series_is_faster(&times[challenger], &times[winner])))
        winner = challenger;
    double time_us = series_median(times[winner]);
    return (final_result){winner, time_us,
                          base == NOT_SET ? 0
                                          : time_us * series_speedup(&times[winner], &times[base])};
}

ktune_status final_run(fixture *fixture, const final *final, bool cold, final_result *out_result,
                       outcome *out_outcome)
{
    race race = {.cold = cold, .count = final->count};
    int challengers = 0, challenger = NOT_SET;
    for (int i = 0; i < final->count; i++) {
        fixture->rig->progress->entrant = i;
        TRY_TRIAL(trial_check(fixture, &final->entrants[i], &race.contenders[i], out_outcome));
        race.running[i] = i != final->default_index && i != final->holder_index;
        challengers += race.running[i];
        challenger = race.running[i] ? i : challenger;
    }
    if (challengers > 1) {
        TRY_TRIAL(run_rounds(&race, final->seconds / 2, out_outcome));
        challenger = leader(&race);
    }
    for (int i = 0; i < final->count; i++)
        race.running[i] = i == challenger || i == final->default_index || i == final->holder_index;
    TRY_TRIAL(run_rounds(&race, final->seconds / (challengers > 1 ? 2 : 1), out_outcome));
    *out_result = decide(&race, final, challenger);
    return KTUNE_OK;
}
