/* What the variants with filters in the lanes share: how Y is cut into jobs, and a job's memory.
 *
 * A job is a box of pixels for some panels of one group's filters. A panel has a row of a few
 * vectors for each term. Depthwise convolution counts as one group, whose filters are the channels.
 */
#pragma once

#include "kernels/conv2d/cpu/patch.h"

typedef struct box_plan {
    conv_problem problem;
    bool is_depthwise;
    size_t groups, filters, panel_filters;
    conv_box most; /* only its counts matter */
    size_t most_filters, pitch, sums_step;
    char *packed; /* all panels, which the team packs first; or NULL */
    char *rooms;
    size_t room_bytes, panel_room, pass_terms, block_channels;
} box_plan;

typedef struct box_job {
    const box_plan *plan;
    patch patch;
    size_t filter, filters; /* the first counts through all groups */
    size_t group;
    uint32_t *starts, *offsets;
    char *sums, *bias, *panel;
} box_job;

/* From the arguments of boxes.yaml. */
box_plan box_plan_of(const launch_arg *args, bool is_depthwise);

/* Each job comes with its patch cleared, and its starts and its bias filled in. */
void box_plan_run(const host_call *call, box_plan *plan, void (*compute)(const box_job *job));

/* The filters in a panel, which is as wide as suits a tile. */
size_t box_panel_filters(const conv_problem *problem);

/* Points a tile at some terms of the filters from one of the job's on, which has `vectors` set. */
void box_aim(const box_job *job, size_t filter, size_t term, window_sums *tile);

/* Some terms of the panel that begins with a filter of the job. It is packed now unless it was. */
const char *box_panel(const box_job *job, size_t filter, size_t term, size_t terms);

/* Where that would be read from. */
lookahead box_look_at_panel(const box_job *job, size_t filter, size_t term, size_t terms,
                            size_t turns);

/* Stores the sums of some of the job's filters, which lie at the start of their rows. */
void box_store(const box_job *job, size_t filter, size_t filters);
