#include "backends/support/forks.h"

#include <pthread.h>

static uint32_t generation = 1; /* changes only while the process has one thread */

static void enter_child(void)
{
    generation++;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, enter_child);
}

uint32_t process_generation(void)
{
    return generation;
}
