/* Parses expressions, with Python's grammar and precedence. */
#pragma once

#include "kernels/engine/kernel.h"
#include "tuner/manifest/document.h"

enum { MAX_DEFINES = MAX_CONSTANTS - MAX_PARAMS };

/* The names that an expression may use. A zeroed scope has none. */
typedef struct scope {
    const kernel *kernel;
    const variant *variant;
    const node *args, *defines;
    bool has_device;
    bool has_index;                  /* `i`, in the first local slot */
    const expr *parsed[MAX_DEFINES]; /* a define is parsed at its first use */
    bool parsing[MAX_DEFINES];
} scope;

/* NULL for a NULL node. */
const expr *parse_expr(scope *scope, const node *scalar);
const expr *parse_define(scope *scope, size_t index);

/* One that may depend on sizes only. */
const expr *parse_size_expr(scope *scope, const node *scalar);
/* Such a one, that is the greatest of an expression over all values of the parameters. */
const expr *parse_greatest(scope *scope, const node *scalar);
