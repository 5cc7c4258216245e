/* Picks the winner, by time or by energy. The fastest of many trials is partly the luckiest, so a
 * heat picks one challenger, and fresh samples then decide whether it really beats the config that
 * holds the title: the previous winner, or else the default. */
#include <math.h>

#include "tuner/measure/trial.h"
#include "tuner/support/statistics.h"

typedef struct race {
    rig *rig;
    cache_state cache;
    int count;
    contender contenders[MAX_FINALISTS];
    series times[MAX_FINALISTS];
    bool running[MAX_FINALISTS];
    double *joules;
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
            race->rig->progress->entrant = i;
            TRY_TRIAL(trial_sample(&race->contenders[i], race->cache, &race->times[i].us[round],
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

/* The default takes the title back if it beats the holder, and the challenger must beat that one.
 */
static int decide(const race *race, const final *final, int challenger,
                  bool (*beats)(const struct race *race, int a, int b))
{
    int base = final->default_index,
        winner = final->holder_index != NOT_SET ? final->holder_index : base;
    if (winner != base && base != NOT_SET && beats(race, base, winner))
        winner = base;
    if (challenger != NOT_SET && (winner == NOT_SET || beats(race, challenger, winner)))
        winner = challenger;
    return winner;
}

static bool is_faster(const race *race, int a, int b)
{
    return series_is_faster(&race->times[a], &race->times[b]);
}

static bool takes_less_energy(const race *race, int a, int b)
{
    const double least_saving = 0.02;
    return race->joules[a] < (1 - least_saving) * race->joules[b];
}

/* Runs the heat, and gives its winner; or NOT_SET if there are no challengers. */
static ktune_status find_challenger(race *race, double *seconds, int *out_challenger,
                                    outcome *out_outcome)
{
    int challengers = 0;
    for (int i = 0; i < race->count; i++) {
        challengers += race->running[i];
        *out_challenger = race->running[i] ? i : *out_challenger;
    }
    if (challengers > 1) {
        *seconds /= 2;
        TRY_TRIAL(run_rounds(race, *seconds, out_outcome));
        *out_challenger = leader(race);
    }
    return KTUNE_OK;
}

/* The same by energy, which it measures for every entrant. */
static ktune_status find_thriftiest(race *race, int *out_challenger, outcome *out_outcome)
{
    meter meter;
    TRY(meter_open(rig_target(race->rig), RAPL_FOLDER, &meter));
    for (int i = 0; i < race->count; i++) {
        race->rig->progress->entrant = i;
        TRY_TRIAL(trial_energy(&race->contenders[i], &meter, &race->joules[i], out_outcome));
        if (race->running[i] &&
            (*out_challenger == NOT_SET || race->joules[i] < race->joules[*out_challenger]))
            *out_challenger = i;
    }
    return KTUNE_OK;
}

ktune_status final_run(fixture *fixture, const final *final, cache_state cache,
                       final_result *out_result, outcome *out_outcome)
{
    race race = {fixture->rig, cache, .count = final->count, .joules = out_result->joules};
    int base = final->default_index, challenger = NOT_SET;
    double seconds = final->seconds;
    for (int i = 0; i < final->count; i++) {
        fixture->rig->progress->entrant = i;
        TRY_TRIAL(trial_check(fixture, &final->entrants[i], &race.contenders[i], out_outcome));
        race.running[i] = i != base && i != final->holder_index;
    }
    TRY_TRIAL(final->by_energy ? find_thriftiest(&race, &challenger, out_outcome)
                               : find_challenger(&race, &seconds, &challenger, out_outcome));
    for (int i = 0; i < final->count; i++)
        race.running[i] = i == challenger || i == base || i == final->holder_index;
    TRY_TRIAL(run_rounds(&race, seconds, out_outcome));
    int winner = decide(&race, final, challenger, final->by_energy ? takes_less_energy : is_faster);
    out_result->winner = winner;
    out_result->time_us = series_median(race.times[winner]);
    out_result->default_time_us =
        base == NOT_SET
            ? 0
            : out_result->time_us * series_speedup(&race.times[winner], &race.times[base]);
    return KTUNE_OK;
}

ktune_status final_between(const contender old_and_new[2], cache_state cache,
                           rematch_result *out_result, outcome *out_outcome)
{
    const double seconds = 2;
    race race = {old_and_new->fixture->rig,
                 cache,
                 2,
                 {old_and_new[0], old_and_new[1]},
                 .running = {true, true}};
    TRY_TRIAL(run_rounds(&race, seconds, out_outcome));
    out_result->us[0] = series_median(race.times[0]);
    out_result->us[1] = out_result->us[0] * series_speedup(&race.times[0], &race.times[1]);
    for (int i = 0; i < 2; i++)
        out_result->is_faster[i] = is_faster(&race, i, !i);
    return KTUNE_OK;
}
