/* Shares successive rounds of jobs among the tasks of one parallel_for.
 *
 * Every member makes the same sequence of calls. In each round it does its own run of consecutive
 * jobs, which share data in its cache, and then helps with the others' runs. Members wait for jobs
 * that have begun and never for each other, so they may start late, or one after another. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

#include "backends/program.h"

enum { TEAM_MAX_SIZE = 256, TEAM_CACHE_LINE = 64 };

typedef struct team_counter {
    alignas(TEAM_CACHE_LINE) atomic_size_t value;
} team_counter;

/* Jobs are numbered on from one round to the next, so no counter is ever reset. */
typedef struct team {
    size_t size;
    team_counter finished;
    team_counter next[TEAM_MAX_SIZE]; /* in each member's run */
} team;

typedef struct team_member {
    team *team;
    size_t rank;
    size_t jobs_seen; /* in all its rounds so far; starts at 0 */
} team_member;

typedef void team_job(const void *data, size_t index);

/* The size is from 1 to TEAM_MAX_SIZE. */
void team_init(team *crew, size_t size);

/* Starts a team of about the wanted size, as far as the call has threads, and runs each member. */
void team_run(team *crew, const host_call *call, size_t wanted,
              void (*member)(void *data, size_t rank), void *data);

/* Runs a single round on a team of its own, and returns when it has finished. */
void team_run_jobs(const host_call *call, size_t wanted, team_job *job, const void *data,
                   size_t count);

/* One round. Returns when each job below count has been begun by some member. */
void team_share(team_member *member, team_job *job, const void *data, size_t count);

/* Returns when the jobs of all rounds so far have finished. */
void team_wait(const team_member *member);
