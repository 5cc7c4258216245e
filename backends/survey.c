#include "backends/survey.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/masks.h"
#include "backends/support/text.h"

ktune_status survey_here(const backend *backend, target_list *out_targets)
{
    out_targets->count = 0;
    out_targets->complaint[0] = '\0';
    TRY(backend_start(backend));
    TRY(backend->enumerate(out_targets));
    masks_apply(out_targets);
    return KTUNE_OK;
}

/* In memory that the child shares with its parent. */
typedef struct answer {
    ktune_status status;
    char message[MAX_REASON];
    target_list targets;
} answer;

/* The program's own handlers would take the driver's crash for the program's. */
static _Noreturn void answer_as_child(const backend *backend, answer *answer, int done)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    ktune_status status = survey_here(backend, &answer->targets);
    SET_TEXT(answer->message, "%s", ktune_last_error());
    answer->status = status;
    _exit(write(done, "", 1) != 1);
}

/* The pipe ends when the child does, whatever the program does about SIGCHLD. */
static void await_child(pid_t child, int done)
{
    struct pollfd ending = {done, POLLIN};
    int ready;
    while ((ready = poll(&ending, 1, SURVEY_SECONDS * 1000)) < 0 && errno == EINTR) {
    }
    if (ready == 0)
        kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
}

/* False if there can be no child. */
static bool ask_child(const backend *backend, answer *answer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    answer->status = KTUNE_NOT_FOUND;
    SET_TEXT(answer->message, "its driver crashed or hung");
    pid_t child = fork();
    if (child == 0)
        answer_as_child(backend, answer, ends[1]);
    close(ends[1]);
    if (child > 0)
        await_child(child, ends[0]);
    close(ends[0]);
    return child > 0;
}

/* The program may have started the driver itself, and it would then not work in a child. */
static bool is_here(const backend *backend)
{
    if (!backend->loader || backend_has_started(backend))
        return true;
    void *loader = dlopen(backend->loader, RTLD_LAZY | RTLD_NOLOAD);
    if (loader)
        dlclose(loader);
    return loader;
}

ktune_status survey_apart(const backend *backend, target_list *out_targets)
{
    if (is_here(backend))
        return survey_here(backend, out_targets);
    answer *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return out_of_memory();
    ktune_status status;
    if (ask_child(backend, answer)) {
        *out_targets = answer->targets;
        status =
            answer->status == KTUNE_OK ? KTUNE_OK : fail(answer->status, "%s", answer->message);
    } else {
        status = survey_here(backend, out_targets);
    }
    munmap(answer, sizeof *answer);
    return status;
}
