/* The thorough check at one shape: several data sets, and many launches that are each compared. */
#pragma once

#include "tuner/worker/pool.h"

typedef enum finding {
    FINDING_NONE, /* it could not be run there, or there was no time */
    FINDING_RIGHT,
    FINDING_FAILED
} finding;

/* A config under check. */
typedef struct suspect {
    entrant entrant;
    bool is_optional; /* it is checked only as far as time allows */
    finding finding;
    const outcome *failure; /* kept; NULL unless it failed */
    data_set failed_on;
    double launch_seconds;
} suspect;

typedef enum depth {
    /* At a shape that the user gave. */
    DEPTH_QUICK,    /* the usual data, once */
    DEPTH_TUNED,    /* every data set, unless the kernel or its reference is too slow for that */
    DEPTH_COMPLETE, /* every data set */
    /* At a derived shape, for which checker_survey must have seen one of the user's. */
    DEPTH_EDGE,
    DEPTH_FURTHER, /* the usual data */
    DEPTH_LARGE    /* the usual and the sparse data */
} depth;

typedef struct checker {
    worker_pool *pool;
    const kernel *kernel;
    size_t skew;
    double seconds; /* for a config's repeated launches; the optional ones share ten times that */
    double gives_up_at;       /* the time after which no more edge shapes are begun */
    fixture_facts tuned;      /* of the latest shape of the user's */
    double reference_seconds; /* at the latest shape of any kind */
} checker;

/* Learns the facts of a shape of the user's, and warns once if its results are largely NaN. */
ktune_status checker_survey(checker *checker, const shape *shape);

/* Gives each suspect its finding. A failure means that the machine, the device or a reference at a
 * shape of the user's has failed, and is no config's fault. */
ktune_status checker_run(checker *checker, const shape *shape, depth depth, suspect *suspects,
                         size_t count);

/* Has a worker make a fixture, or check a config on it. Either leaves `out_reply` as it came. */
ktune_status checker_prepare(const checker *checker, const setting *setting, reply *out_reply);
ktune_status checker_launch(const checker *checker, const setting *setting, const entrant *entrant,
                            repeats repeats, reply *out_reply);

/* Without a reference, the default config's output is taken as right. */
bool default_is_reference(const kernel *kernel);
