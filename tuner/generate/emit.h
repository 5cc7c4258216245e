/* Writes expressions as C, which uses kernels/engine/operators.h. A function that it writes takes
 * the slots as `v`, and `fault`. */
#pragma once

#include <stdio.h>

#include "kernels/engine/expr.h"

typedef struct emitter {
    FILE *stream;     /* receives the functions and objects that the expressions need */
    const char *slot; /* the C type of one */
    const char *read; /* the printf format that reads one as a double */
    bool is_quick;    /* its functions are for kernels/engine/quick.h */
    value *params;    /* slots with the parameters to build in, or NULL to read them */
    /* If set, receives every operation as a constant of its own, so that each is done once. Both
     * sides of a condition are then computed, and may fault where Python would not. */
    struct emitter *steps;
    void *written;
    size_t count;
} emitter;

void emitter_free(emitter *emitter);

/* Writes "BEFORE NAME AFTER", unless it has been already, and gives the name. */
const char *emit_once(emitter *emitter, const char *before, const char *after);

/* A C expression of type double. Text is a number that only equal text is equal to. */
const char *emit_number(emitter *emitter, const expr *expr);
const char *emit_function(emitter *emitter, const expr *expr);

const char *emit_body(emitter *emitter, const char *returned, const char *more_parameters,
                      const char *body);

/* Whether the expression's value is known already. */
bool emit_fold(const emitter *emitter, const expr *expr, value *out_value);

const char *c_string(const char *text);
const char *c_number(double number);
