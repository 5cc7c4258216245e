/* A frame, drawn by gnuplot. */
#pragma once

#include "backends/support/text.h"
#include "tuner/report/frame.h"

typedef struct plot {
    const char *script; /* the text of one of plots/ */
    const char *title, *subtitle;
    frame frame;
    bool has_series;     /* the first column names them */
    const double *given; /* two numbers for the script, or NULL */
} plot;

/* KTUNE_NOT_FOUND if there is no gnuplot. */
ktune_status plot_draw(const plot *plot, bool as_png, blob *out_image);
