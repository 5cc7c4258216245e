/* Finds the machine's devices, with a worker for each backend, so that one broken driver can't
 * hide the others. */
#pragma once

#include "backends/machine.h"

ktune_status discover(const machine **out_machine);

/* cpu0 through the cpu backend. */
ktune_status find_host(const machine *machine, const target **out_host);

const char *host_name(void);
