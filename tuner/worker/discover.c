#include "tuner/worker/discover.h"

#include <math.h>
#include <unistd.h>

#include "backends/survey.h"
#include "tuner/worker/worker.h"

ktune_status discover(const machine **out_machine)
{
    static machine machine;
    static reply replies[MAX_BACKENDS], reply;
    worker workers[MAX_BACKENDS] = {0};
    size_t count = 0;
    for (; backends[count]; count++) {
        replies[count].status = KTUNE_NOT_FOUND;
        SET_TEXT(replies[count].outcome.detail, "its driver gave no answer in %d s",
                 SURVEY_SECONDS);
        TRY(worker_submit(&workers[count], &(job){.kind = JOB_DISCOVER, .backend = count}));
    }
    double until = seconds_now() + SURVEY_SECONDS;
    for (size_t answered = 0; answered < count; answered++) {
        int index = workers_wait(workers, count, until, &reply);
        if (index != NOT_SET)
            replies[index] = reply;
    }
    for (size_t i = 0; i < count; i++) {
        worker_stop(&workers[i]);
        machine_add(&machine, i, &replies[i].targets,
                    replies[i].status == KTUNE_OK ? NULL : replies[i].outcome.detail);
    }
    *out_machine = &machine;
    return interrupted() ? fail(KTUNE_IO_ERROR, "interrupted") : KTUNE_OK;
}

ktune_status find_host(const machine *machine, const target **out_host)
{
    const device *cpu;
    TRY(machine_find(machine, "cpu0", &cpu));
    return device_find_target(machine, cpu, "cpu", out_host);
}

const char *host_name(void)
{
    static char name[MAX_NAME];
    gethostname(name, sizeof name - 1);
    return name;
}
