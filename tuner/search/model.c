/* Two configs are similar by exp(-sum of weight * distance along each axis). The weights are learnt
 * as the search goes, so the model finds out which parameters matter. */
#include "tuner/search/model.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/support/memory.h"

#define NOISE 0.015 /* as a share of the scores' variance */

/* Before anything is learnt, how much it matters to go from one end of an axis to the other. */
#define SIZE_WEIGHT 0.65
#define SWITCH_WEIGHT 0.4
#define POWER_OF_TWO_WEIGHT 0.25
#define WORK_WEIGHT 0.5
#define FIRMNESS 4 /* of those weights, and of the trust in the prior, against the evidence */
/* The fastest configs stand out more than the scatter of the rest suggests. */
#define BOLDNESS 1.7
/* A config promises only what it may score beyond the best by this much, or else the search would
 * spend its trials on a plateau round the leader. */
#define WORTHWHILE_GAIN 0.1

enum { LEARNING_STEPS = 2 };

static bool is_power_of_two(value value)
{
    return value.kind == VALUE_INTEGER && value.integer >= 0 &&
           (value.integer & (value.integer - 1)) == 0;
}

/* Adds an axis, scaled to run from 0 to 1, unless every value has the same place on it. */
static void add_axis(model *model, size_t param, float *places, size_t count, double weight,
                     bool is_work)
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
    model->axes[model->axis_count++] = (axis){param, places, is_work ? high - low : 0};
}

/* A bit for each parameter that the workgroup's size depends on. */
static uint64_t workgroup_params(const variant *variant)
{
    uint64_t params = 0;
    for (int axis = 0; variant->launches && axis < 3; axis++)
        if (variant->launches->workgroup[axis])
            params |= variant->launches->workgroup[axis]->params;
    return params;
}

/* Sizes act by their ratios, and hardware favours powers of two: an axis for each of those.
 * The sizes other than the workgroup's mostly multiply to a thread's work, and so to its registers.
 * The last axis is that product, on which a tile of 2 by 8 is like one of 4 by 4. */
model *model_create(const candidate *candidate)
{
    const variant *variant = candidate->variant;
    model *model = must(calloc(1, sizeof *model));
    model->candidate = *candidate;
    model->next_trust = 1;
    for (size_t p = 0; p < variant->param_count; p++) {
        const param_spec *param = &variant->params[p];
        float *sizes = must(calloc(param->value_count, sizeof *sizes)),
              *powers = must(calloc(param->value_count, sizeof *powers));
        for (size_t i = 0; i < param->value_count; i++) {
            value value = param->values[i];
            sizes[i] = value.kind == VALUE_TEXT ? (float)i : (float)asinh(value_number(value));
            powers[i] = is_power_of_two(value);
        }
        bool is_switch = param->value_count == 2;
        bool is_work = !is_switch && param->values->kind == VALUE_INTEGER &&
                       !(workgroup_params(variant) >> p & 1);
        add_axis(model, p, sizes, param->value_count, is_switch ? SWITCH_WEIGHT : SIZE_WEIGHT,
                 is_work);
        add_axis(model, p, powers, param->value_count, POWER_OF_TWO_WEIGHT, false);
    }
    model->weights[model->axis_count] = model->usual_weights[model->axis_count] = WORK_WEIGHT;
    return model;
}

void model_destroy(model *model)
{
    for (size_t i = 0; model && i < model->axis_count; i++)
        free(model->axes[i].places);
    free(model);
}

static float place_on(const axis *axis, const config *config)
{
    return axis->places[config->choices[axis->param]];
}

/* Large sizes do best as powers of two, and a GPU's workgroups as whole warps of 128 to 256
 * threads. More work for a thread reuses more of what it loads. */
double model_prior(model *model, const config *config)
{
    const double odd_size = 0.35, each_octave = 0.15, partial_warp = 0.15, least_work = 0.05;
    candidate *candidate = &model->candidate;
    const variant *variant = candidate->variant;
    double prior = 0, threads = 1;
    candidate_choose(candidate, config);
    for (size_t p = 0; p < variant->param_count; p++) {
        value size = candidate->slots[SLOT_PARAMS + p];
        prior -=
            odd_size * (size.kind == VALUE_INTEGER && size.integer > 8 && !is_power_of_two(size));
    }
    for (const axis *axis = model->axes; axis < model->axes + model->axis_count; axis++)
        prior -= axis->work_span > 0 ? least_work * (1 - place_on(axis, config)) : 0;
    if (!variant->launches || (candidate->target && !candidate->target->is_gpu))
        return prior;
    for (int axis = 0; axis < 3; axis++)
        threads *= fmax(candidate_number(candidate, variant->launches->workgroup[axis], 1), 1);
    return prior - each_octave * fmax(fabs(log2(threads) - 7.5) - 0.5, 0) -
           partial_warp * (fmod(threads, 32) != 0);
}

static void locate(const model *model, const config *config, point *out_point)
{
    float work = 0, most_work = 0;
    for (size_t a = 0; a < model->axis_count; a++) {
        out_point->along[a] = place_on(&model->axes[a], config);
        work += model->axes[a].work_span * out_point->along[a];
        most_work += model->axes[a].work_span;
    }
    out_point->along[model->axis_count] = most_work > 0 ? work / most_work : 0;
}

static double apart(const point *a, const point *b, size_t axis)
{
    return fabsf(a->along[axis] - b->along[axis]);
}

static double distance(const model *model, const point *a, const point *b)
{
    double sum = 0;
    for (size_t i = 0; i <= model->axis_count; i++)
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
            for (size_t axis = 0; axis <= model->axis_count; axis++)
                slopes[axis] += pressure * apart(a, b, axis);
        }
    }
    for (size_t axis = 0; axis <= model->axis_count; axis++) {
        double *weight = &model->weights[axis];
        double slope =
            slopes[axis] * *weight - FIRMNESS * log(*weight / model->usual_weights[axis]);
        *weight *= exp(fmax(fmin(0.15 * slope, 0.3), -0.3));
    }
}

/* Regresses the scores on the prior, so that a kernel that breaks the rules of thumb is soon
 * searched without them. */
static void learn_trust(model *model, size_t count)
{
    double priors[MAX_OBSERVED], mean = 0;
    double variance = model->scale * model->scale;
    for (size_t i = 0; i < count; i++)
        mean += model->priors[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        priors[i] = model->priors[i] - mean;
    solve(model, priors, count);
    double step = (dot(priors, model->pull, count) + FIRMNESS * variance * (1 - model->trust)) /
                  (dot(priors, priors, count) + FIRMNESS * variance);
    model->next_trust = fmax(fmin(model->trust + step, 1.5), 0);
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
        model->priors[i] = model_prior(model, &chosen[i]->config);
        model->scores[i] -= model->trust * model->priors[i];
        mean += model->scores[i] / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        model->scores[i] -= mean;
    model->goal = 1 + WORTHWHILE_GAIN - mean;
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
    model->trust = model->next_trust;
    score(model, chosen, used);
    factorize(model, used);
    for (int step = 0; step < LEARNING_STEPS; step++) {
        learn_weights(model, used);
        factorize(model, used);
    }
    model->scale = sqrt(dot(model->pull, model->pull, used) / (double)used) + 1e-9;
    learn_trust(model, used);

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
    double lead = (dot(row, model->pull, model->count) + model->trust * model_prior(model, config) -
                   model->goal) /
                  doubt;
    return doubt * (lead * erfc(-lead / M_SQRT2) / 2 + exp(-lead * lead / 2) / sqrt(2 * M_PI));
}
