#include "tuner/support/interrupt.h"

#include <signal.h>
#include <stddef.h>

static _Atomic bool interrupt_seen;
static const char *_Atomic given_up_for;

static void note_interrupt(int signal)
{
    (void)signal;
    interrupt_seen = true;
}

void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool interrupted(void)
{
    return interrupt_seen || given_up_for;
}

void give_up(const char *reason)
{
    given_up_for = reason;
}

const char *reason_for_giving_up(void)
{
    return interrupt_seen ? NULL : given_up_for;
}
