/* Finds the untuned shapes that a config may serve, by checking it at edge shapes. Where it fails
 * at some, finds the guards, such as n % 64 == 0, that keep it to the others. */
#pragma once

#include "tuner/store/records.h"
#include "tuner/verify/checker.h"
#include "tuner/verify/edges.h"

typedef struct applicant {
    edge_source source; /* its guards grow with each failure that is explained */
    shape base;
    reach reach; /* REACH_UNKNOWN if time ran out first */
    /* Its first failure, if any. */
    const outcome *failure;
    shape failed_at; /* loose */
    data_kind failed_on;
} applicant;

/* The checker has surveyed a tuned shape. The applicants come in order of importance, and those
 * that can't be compiled by the time `until` stay unknown. So do all, if the checker gives up. */
ktune_status reach_find(checker *checker, applicant *applicants, size_t count, double until);

/* In explain_failure.c. Adds a guard that rules out the shape at which the applicant has failed, or
 * narrows its reach further. */
ktune_status explain_failure(checker *checker, applicant *applicant, const shape *failed_at,
                             double until);

/* There too. An upper bound was found while the other sizes stood still, and a limit may be on a
 * product of sizes. If the bound fails with the others larger, each is held to its tuned value. */
ktune_status confirm_bounds(checker *checker, applicant *applicant, double until);

/* Takes note of a failure, and narrows the reach if no guard could excuse it. */
void applicant_note(applicant *applicant, const suspect *suspect, const shape *loose);
