/* Linear least squares, small enough to be solved from the normal equations. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_UNKNOWNS = 16 };

typedef struct regression {
    size_t count; /* of unknowns */
    double products[MAX_UNKNOWNS][MAX_UNKNOWNS], moments[MAX_UNKNOWNS], squares;
} regression;

void regression_add(regression *regression, const double *terms, double value, double weight);

/* `ridge` is added to the diagonal, and draws the unknowns towards 0. Gives the squared error. */
double regression_solve(const regression *regression, double ridge, bool nonnegative,
                        double *out_unknowns);
