#include "kernels/common/cpu/team.h"

#include <sched.h>
#include <stdbool.h>

#include "backends/support/numbers.h"
#include "backends/support/spin.h"

/* Jobs take microseconds. After a longer wait, the job's thread probably needs this core. */
enum { SPINS_BEFORE_YIELD = 2048 };

void team_init(team *crew, size_t size)
{
    crew->size = size;
    atomic_init(&crew->finished.value, 0);
    for (size_t rank = 0; rank < size; rank++)
        atomic_init(&crew->next[rank].value, 0);
}

void team_run(team *crew, const host_call *call, size_t wanted,
              void (*member)(void *data, size_t rank), void *data)
{
    team_init(crew, max_u64(1, min_u64(min_u64(wanted, call->threads), TEAM_MAX_SIZE)));
    if (crew->size == 1)
        member(data, 0);
    else
        call->parallel_for(call->pool, member, data, crew->size);
}

/* A counter below `first` is left from an earlier round. One past `end` is in a later round. */
static bool claim_job(atomic_size_t *next, size_t first, size_t end, size_t *out_number)
{
    size_t seen = atomic_load(next);
    do {
        *out_number = seen > first ? seen : first;
        if (*out_number >= end)
            return false;
    } while (!atomic_compare_exchange_weak(next, &seen, *out_number + 1));
    return true;
}

void team_share(team_member *member, team_job *job, const void *data, size_t count)
{
    team *crew = member->team;
    size_t base = member->jobs_seen;
    member->jobs_seen += count;
    if (crew->size == 1) {
        for (size_t index = 0; index < count; index++)
            job(data, index);
        return;
    }

    size_t done = 0;
    for (size_t turn = 0; turn < crew->size; turn++) {
        size_t owner = (member->rank + turn) % crew->size;
        size_t first = base + count * owner / crew->size;
        size_t end = base + count * (owner + 1) / crew->size;
        size_t number;
        while (claim_job(&crew->next[owner].value, first, end, &number)) {
            job(data, number - base);
            done++;
        }
    }
    if (done > 0)
        atomic_fetch_add(&crew->finished.value, done);
}

void team_wait(const team_member *member)
{
    team *crew = member->team;
    if (crew->size == 1)
        return;
    for (size_t spin = 0; atomic_load(&crew->finished.value) < member->jobs_seen; spin++) {
        if (spin < SPINS_BEFORE_YIELD)
            relax();
        else
            sched_yield();
    }
}

typedef struct single_round {
    team team;
    team_job *job;
    const void *data;
    size_t count;
} single_round;

static void join_round(void *data, size_t rank)
{
    single_round *round = data;
    team_share(&(team_member){&round->team, rank}, round->job, round->data, round->count);
}

void team_run_jobs(const host_call *call, size_t wanted, team_job *job, const void *data,
                   size_t count)
{
    single_round round; /* an initializer would clear the counters of the largest team */
    round.job = job;
    round.data = data;
    round.count = count;
    team_run(&round.team, call, min_u64(wanted, count), join_round, &round);
}
