/* Two configs are similar by exp(-sum of weight * distance along each axis). The weights are learnt
 * as the search goes, so the model finds out which parameters matter. */
#include "tuner/search/model.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/support/memory.h"

#define NOISE 0.008 /* as a share of the scores' variance */

/* Before anything is learnt, how much it matters to go from one end of an axis to the other. */
#define SIZE_WEIGHT 0.65
#define SWITCH_WEIGHT 0.6
#define POWER_OF_TWO_WEIGHT 0.17
#define FIRMNESS 4 /* of those weights, against the evidence */
/* The fastest configs stand out more than the scatter of the rest suggests. */
#define BOLDNESS 1.7

enum { LEARNING_STEPS = 2 };

static bool is_power_of_two(value value)
{
    return value.kind == VALUE_INTEGER && value.integer >= 0 &&
           (value.integer & (value.integer - 1)) == 0;
}

/* Adds an axis, scaled to run from 0 to 1, unless every value has the same place on it. */
static void add_axis(model *model, size_t param, float *places, size_t count, double weight)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = fminf(low, places[i]);
        high = fmaxf(high, places[i]);
    }
    if (!(high > low)) {
        free(places);
        return;
    }
    for (size_t i = 0; i < count; i++)
        places[i] = (places[i] - low) / (high - low);
    model->weights[model->axis_count] = model->usual_weights[model->axis_count] = weight;
    model->axes[model->axis_count++] = (axis){param, places};
}

/* Sizes act by their ratios, and hardware favours powers of two: an axis for each of those. */
model *model_create(const candidate *candidate)
{
    const variant *variant = candidate->variant;
    model *model = must(calloc(1, sizeof *model));
    model->candidate = *candidate;
    for (size_t p = 0; p < variant->param_count; p++) {
        const param_spec *param = &variant->params[p];
        float *sizes = must(calloc(param->value_count, sizeof *sizes)),
              *powers = must(calloc(param->value_count, sizeof *powers));
        for (size_t i = 0; i < param->value_count; i++) {
            value value = param->values[i];
            sizes[i] = value.kind == VALUE_TEXT ? (float)i : (float)asinh(value_number(value));
            powers[i] = is_power_of_two(value);
        }
        add_axis(model, p, sizes, param->value_count,
                 param->value_count == 2 ? SWITCH_WEIGHT : SIZE_WEIGHT);
        add_axis(model, p, powers, param->value_count, POWER_OF_TWO_WEIGHT);
    }
    return model;
}

void model_destroy(model *model)
{
    for (size_t i = 0; model && i < model->axis_count; i++)
        free(model->axes[i].places);
    free(model);
}

/* Large sizes do best as powers of two, and a GPU's workgroups as whole warps of 128 to 256
 * threads. */
double model_prior(model *model, const config *config)
{
    const double odd_size = 0.35, each_octave = 0.1, partial_warp = 0.15;
    candidate *candidate = &model->candidate;
    const variant *variant = candidate->variant;
    double prior = 0, threads = 1;
    candidate_choose(candidate, config);
    for (size_t p = 0; p < variant->param_count; p++) {
        value size = candidate->slots[SLOT_PARAMS + p];
        prior -=
            odd_size * (size.kind == VALUE_INTEGER && size.integer > 8 && !is_power_of_two(size));
    }
    if (!variant->launches || (candidate->target && !candidate->target->is_gpu))
        return prior;
    for (int axis = 0; axis < 3; axis++)
        threads *= fmax(candidate_number(candidate, variant->launches->workgroup[axis], 1), 1);
    return prior - each_octave * fmax(fabs(log2(threads) - 7.5) - 0.5, 0) -
           partial_warp * (fmod(threads, 32) != 0);
}

static void locate(const model *model, const config *config, point *out_point)
{
    for (size_t a = 0; a < model->axis_count; a++)
        out_point->along[a] = model->axes[a].places[config->choices[model->axes[a].param]];
}

static double apart(const point *a, const point *b, size_t axis)
{
    return fabsf(a->along[axis] - b->along[axis]);
}

static double distance(const model *model, const point *a, const point *b)
{
    double sum = 0;
    for (size_t i = 0; i < model->axis_count; i++)
        sum += model->weights[i] * apart(a, b, i);
    return sum;
}

static double similarity(const model *model, const point *a, const point *b)
{
    return exp(-distance(model, a, b));
}

static double dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Solves factor * x = column in place, over the first `count` points. */
static void solve(const model *model, double *column, size_t count)
{
    for (size_t i = 0; i < count; i++)
        column[i] = (column[i] - dot(model->factor[i], column, i)) / model->factor[i][i];
}

/* Adds the factor's row for a point, and gives the score that the points before it predict. */
static double extend(model *model, size_t index)
{
    double *row = model->factor[index];
    for (size_t j = 0; j < index; j++)
        row[j] = similarity(model, &model->points[index], &model->points[j]);
    solve(model, row, index);
    row[index] = sqrt(fmax(1 + NOISE - dot(row, row, index), NOISE));
    return dot(row, model->pull, index);
}

static void factorize(model *model, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double predicted = extend(model, i);
        model->pull[i] = (model->scores[i] - predicted) / model->factor[i][i];
    }
}

/* One step up the likelihood of the scores. The usual weights act as a prior. */
static void learn_weights(model *model, size_t count)
{
    static double inverse[MAX_OBSERVED][MAX_OBSERVED]; /* the factor's, by columns */
    double slopes[MAX_FEATURES] = {0}, shares[MAX_OBSERVED];
    double variance = dot(model->pull, model->pull, count) / (double)count + 1e-9;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++)
            inverse[i][j] = j < i ? 0
                                  : ((i == j) - dot(model->factor[j] + i, inverse[i] + i, j - i)) /
                                        model->factor[j][j];
        shares[i] = dot(inverse[i], model->pull, count);
        for (size_t j = 0; j < i; j++) {
            const point *a = &model->points[i], *b = &model->points[j];
            double pressure =
                dot(inverse[i] + i, inverse[j] + i, count - i) - shares[i] * shares[j] / variance;
            pressure *= similarity(model, a, b);
            for (size_t axis = 0; axis < model->axis_count; axis++)
                slopes[axis] += pressure * apart(a, b, axis);
        }
    }
    for (size_t axis = 0; axis < model->axis_count; axis++) {
        double *weight = &model->weights[axis];
        double slope =
            slopes[axis] * *weight - FIRMNESS * log(*weight / model->usual_weights[axis]);
        *weight *= exp(fmax(fmin(0.15 * slope, 0.3), -0.3));
    }
}

/* A score follows mostly from a config's rank, so that one very slow config can't outweigh the
 * rest, and is steeper among the fast ones. A failure scores as the slowest. */
static void score(model *model, const observation *const *chosen, size_t count)
{
    const double of_speed = 0.25;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        double us = chosen[i]->time_us, by_rank = pow(1 - (double)i / (double)count, 1.2);
        model->scores[i] =
            isfinite(us) ? by_rank + of_speed * (chosen[0]->time_us / us - by_rank) : 0;
        model->scores[i] -= model_prior(model, &chosen[i]->config);
        mean += model->scores[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        model->scores[i] -= mean;
    model->best_score = 1 - mean;
}

void model_fit(model *model, const observation *observations, size_t count)
{
    size_t known = 0;
    while (known < count && !isnan(observations[known].time_us))
        known++;
    size_t pending = count - known < MAX_OBSERVED / 4 ? count - known : MAX_OBSERVED / 4;
    size_t used = known < MAX_OBSERVED - pending ? known : MAX_OBSERVED - pending,
           leaders = used / 2;

    /* Of too many, the fastest are kept, and the rest are thinned evenly. */
    const observation *chosen[MAX_OBSERVED];
    for (size_t i = 0; i < used; i++) {
        chosen[i] = &observations[i < leaders ? i
                                              : leaders + (i - leaders) * (known - leaders) /
                                                              (used - leaders)];
        locate(model, &chosen[i]->config, &model->points[i]);
    }
    score(model, chosen, used);
    factorize(model, used);
    for (int step = 0; step < LEARNING_STEPS; step++) {
        learn_weights(model, used);
        factorize(model, used);
    }
    model->scale = sqrt(dot(model->pull, model->pull, used) / (double)used) + 1e-9;

    /* A pending config is taken to score as predicted, which sends the next ones elsewhere. */
    for (model->count = used; model->count < used + pending; model->count++) {
        locate(model, &observations[known + model->count - used].config,
               &model->points[model->count]);
        extend(model, model->count);
        model->pull[model->count] = 0;
    }
}

double model_promise(model *model, const config *config)
{
    point point;
    double row[MAX_OBSERVED];
    locate(model, config, &point);
    for (size_t i = 0; i < model->count; i++)
        row[i] = similarity(model, &point, &model->points[i]);
    solve(model, row, model->count);
    double doubt = BOLDNESS * model->scale * sqrt(fmax(1 - dot(row, row, model->count), 1e-9));
    double lead =
        (dot(row, model->pull, model->count) + model_prior(model, config) - model->best_score) /
        doubt;
    return doubt * (lead * erfc(-lead / M_SQRT2) / 2 + exp(-lead * lead / 2) / sqrt(2 * M_PI));
}
