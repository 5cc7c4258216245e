/* Whether the run has been asked to end. */
#pragma once

#include <stdbool.h>

/* Makes Ctrl-C and SIGTERM interrupt it, which ends every wait for a worker. */
void catch_interrupts(void);
bool interrupted(void);

/* Interrupts the run, from any thread. The reason is NULL again after a real interrupt. */
void give_up(const char *reason);
const char *reason_for_giving_up(void);
