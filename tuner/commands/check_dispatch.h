/* What `ktune check --quick` runs: the configs that dispatch would select on the device. */
#pragma once

#include "tuner/commands/check_choice.h"

/* `tasks` are of one kernel and target, and the table has the shipped ones added. Each variant that
 * is selected at any of their shapes is run, and so is each config at a usual large shape. Gives
 * the number of shapes at which nothing is legal, and prints those. */
size_t choose_dispatched(const table *table, const task *tasks, size_t count, check_cases *cases);

/* Adds the default config of each variant that has no case yet, at the last shape where it is
 * legal. */
void choose_other_variants(const task *tasks, size_t count, check_cases *cases);
