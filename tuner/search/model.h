/* Predicts how fast a variant's untried configs are, from those tried: a Gaussian process. It uses
 * only the parameters' values and the workgroup's size, never their names. */
#pragma once

#include "kernels/engine/candidate.h"
#include "kernels/engine/kernel.h"

enum { MAX_OBSERVED = 128, MAX_FEATURES = 2 * MAX_PARAMS + 1 };

/* The time is infinite for a config that failed, and NaN for one that is still being tried. */
typedef struct observation {
    config config;
    double time_us;
} observation;

/* Where a config lies: a number from 0 to 1 for each of the model's features. */
typedef struct point {
    float along[MAX_FEATURES];
} point;

typedef struct axis {
    size_t param;
    float *places;   /* of each of the parameter's values */
    float work_span; /* the logarithm of its range, if it is a factor of a thread's work */
} axis;

typedef struct model {
    candidate candidate;
    size_t axis_count, count; /* the features are the axes, and then the work */
    axis axes[MAX_FEATURES];
    double weights[MAX_FEATURES],
        usual_weights[MAX_FEATURES]; /* how much a step along each axis matters */
    point points[MAX_OBSERVED];
    double priors[MAX_OBSERVED];
    double trust, next_trust; /* the share of the prior that counts, in this fit and the next */
    double scores[MAX_OBSERVED], scale;        /* beyond what the prior gives */
    double goal;                               /* the score to beat */
    double pull[MAX_OBSERVED];                 /* the scores, solved by the factor */
    double factor[MAX_OBSERVED][MAX_OBSERVED]; /* Cholesky's, of the points' similarities */
} model;

model *model_create(const candidate *candidate);
void model_destroy(model *model);

/* What a config's score is expected to lose by breaking the rules of thumb; 0 or less. */
double model_prior(model *model, const config *config);

/* The observations are sorted with the fastest first, and the pending ones last. */
void model_fit(model *model, const observation *observations, size_t count);

/* By how much the config is expected to beat the best so far. */
double model_promise(model *model, const config *config);
