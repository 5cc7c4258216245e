/* What the tuner and a worker send each other: one job, then one reply. Both are the same program,
 * so the structs go as they are. */
#pragma once

#include <limits.h>

#include "tuner/measure/duel.h"
#include "tuner/measure/fixture.h"
#include "tuner/measure/outcome.h"
#include "tuner/measure/peaks.h"
#include "tuner/support/cache_state.h"

#define WORKER_FLAG "--worker"

/* The names, among the input files, of the table that is timed, and of the one that `compare` sets
 * it against. */
#define BENCH_TABLE "\nthe table"
#define OLD_TABLE "\nthe old table"

/* The variant of a job that compiles a user's reference. */
#define THE_REFERENCE SIZE_MAX

enum { WORKER_SOCKET = 3, WORKER_PROGRESS, WORKER_INPUTS, WORKER_DESCRIPTORS };

typedef enum job_kind {
    JOB_DISCOVER,
    JOB_PROBE, /* whether the device works at all */
    JOB_METER, /* whether its energy can be measured */
    JOB_COMPILE,
    JOB_PREPARE, /* makes a fixture, and tells its facts */
    JOB_CHECK,
    JOB_TRIAL,
    JOB_FINAL,
    JOB_PEAKS,
    JOB_DUEL,
    JOB_REMATCH,
    JOB_PRODUCT
} job_kind;

/* All of a worker's jobs have the same targets. */
typedef struct job {
    job_kind kind;
    size_t backend; /* to discover */
    target target, host, peer_target;
    bool is_one_of_several; /* devices in the run */

    char kernel[PATH_MAX]; /* a manifest's path, or a built-in kernel's name */
    ktune_dtype built_in_dtype;
    setting setting;
    double patience; /* the seconds that the reference may take, or 0 for the usual limit */
    repeats repeats; /* of a check */
    cache_state cache;
    double best_us;
    entrant entrant;
    /* A duel's peer runs `entrant` of the same kernel, or of this one; or else it is a copy. */
    char stand_in[MAX_NAME];
    ktune_dtype stand_in_dtype;
    shape peer_shape;
    bool peer_is_copy, without_shipped_tables;
    final final;
    size_t product, layouts; /* which of the edge products, and in how many */
} job;

typedef struct reply {
    ktune_status
        status; /* if not KTUNE_OK, no config is at fault, and the outcome has the message */
    outcome outcome;
    union {
        target_list targets;
        fixture_facts facts;
        final_result final;
        peaks peaks;
        duel_result duel;
        rematch_result rematch;
    };
} reply;

void job_set_kernel(job *job, const kernel *kernel);

/* A worker's whole life. */
int worker_main(void);
