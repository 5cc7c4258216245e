/* Generated headers hold a copy of this file. */
#pragma once

/* How a config cuts the work up. */
typedef struct kt_tiling {
    double tiles, filled;  /* all of them, and how many full ones the work would make */
    double sliced, slices; /* those that are cut again in depth, and into how many pieces */
} kt_tiling;
