/* What ktune and ktune-mpi both do with their command line. */
#pragma once

#include <stdbool.h>

/* Whether a tuner has started this process as one of its workers. */
bool is_worker(int argc, char **argv);

/* Gives the exit status. */
int program_main(int argc, char **argv);
