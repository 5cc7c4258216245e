/* Which configs `ktune check` runs, and at which shapes. */
#pragma once

#include "runtime/table.h"
#include "tuner/commands/task_list.h"
#include "tuner/worker/pool.h"

typedef struct check_case {
    placed_entrant placed;
    bool is_derived; /* its shape is an edge of one that the user gave */
} check_case;

typedef struct check_cases {
    check_case *items;
    size_t count;
} check_cases;

/* False if it is not legal, not asked for, or there already. */
bool add_if_legal(const task *task, const check_case *fresh, check_cases *cases);

/* Each variant's default, and some configs whose values are at the ends of their lists. */
void choose_extremes(const options *options, const task *task, size_t skew, check_cases *cases);

/* The table's configs, at the task's shape if dispatch might take them there. */
void choose_from_table(const table *table, const task *task, size_t skew, check_cases *cases);

/* Those of a user's kernel at the shapes where they won, and at the edges of those. */
void choose_table_edges(const table *table, const task *task, check_cases *cases);
