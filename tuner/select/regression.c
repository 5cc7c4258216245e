#include "tuner/select/regression.h"

#include <math.h>

enum { SWEEPS = 1000 };
#define NEGLIGIBLE 1e-10 /* a term's share of the squares */

void regression_add(regression *regression, const double *terms, double value, double weight)
{
    for (size_t i = 0; i < regression->count; i++) {
        for (size_t j = 0; j < regression->count; j++)
            regression->products[i][j] += weight * terms[i] * terms[j];
        regression->moments[i] += weight * terms[i] * value;
    }
    regression->squares += weight * value * value;
}

/* What is left of a moment once every other unknown has explained its share. */
static double remainder_of(const regression *regression, const double *unknowns, size_t i)
{
    double rest = regression->moments[i];
    for (size_t j = 0; j < regression->count; j++)
        rest -= j == i ? 0 : regression->products[i][j] * unknowns[j];
    return rest;
}

/* By coordinate descent, which takes the bound in its stride and can't fail on dependent terms. */
double regression_solve(const regression *regression, double ridge, bool nonnegative,
                        double *out_unknowns)
{
    double error = regression->squares;
    for (size_t i = 0; i < regression->count; i++)
        out_unknowns[i] = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < regression->count; i++) {
            double own = regression->products[i][i] + ridge;
            double best = own > 0 ? remainder_of(regression, out_unknowns, i) / own : 0;
            out_unknowns[i] = nonnegative ? fmax(best, 0) : best;
        }
    }
    for (size_t i = 0; i < regression->count; i++)
        if (out_unknowns[i] * out_unknowns[i] * regression->products[i][i] <
            NEGLIGIBLE * regression->squares)
            out_unknowns[i] = 0;
    for (size_t i = 0; i < regression->count; i++)
        error -=
            out_unknowns[i] * (regression->moments[i] + remainder_of(regression, out_unknowns, i) -
                               regression->products[i][i] * out_unknowns[i]);
    return error;
}
