/* interpreter.py describes what goes through the socket. */
#include "tuner/measure/python.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/dtype.h"

enum { RAISED, ROUNDED, EXACT };

extern const char tuner_measure_interpreter_py[];

static struct {
    pid_t child; /* 0 while there is none */
    int socket;
} interpreter;

static const char *program_name(void)
{
    const char *name = getenv("PYTHON");
    return name && name[0] ? name : "python3";
}

static ktune_status start(void)
{
    const char *words[] = {program_name(), "-c", tuner_measure_interpreter_py, NULL};
    posix_spawn_file_actions_t actions;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(KTUNE_IO_ERROR, "cannot make a socket: %s", strerror(errno));
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    int error =
        posix_spawnp(&interpreter.child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    interpreter.socket = ends[0];
    if (!error)
        return KTUNE_OK;
    close(ends[0]);
    interpreter.child = 0;
    return fail(KTUNE_INVALID, "cannot run %s: %s; $PYTHON names the interpreter", words[0],
                strerror(error));
}

static void stop(void)
{
    close(interpreter.socket);
    kill(interpreter.child, SIGKILL);
    waitpid(interpreter.child, NULL, 0);
    interpreter.child = 0;
}

static bool transfer(const void *bytes, size_t size, bool is_sent)
{
    for (size_t done = 0; done < size;) {
        char *at = (char *)bytes + done;
        ssize_t moved = is_sent ? send(interpreter.socket, at, size - done, MSG_NOSIGNAL)
                                : recv(interpreter.socket, at, size - done, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return false;
        done += moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

static bool send_item(const void *bytes, uint64_t size)
{
    return transfer(&size, sizeof size, true) && transfer(bytes, size, true);
}

static bool send_request(const call *call, const ktune_buffer *buffers, uint64_t results)
{
    const variant *function = call->variant;
    const launch_spec *launch = function->launches;
    char words[MAX_ARGS * 16] = "";
    text_append(words, sizeof words, "%s %d", function->name, FE_INEXACT);
    for (size_t i = 0; i < function->arg_count; i++) {
        const char *kind = results >> i & 1 ? "result" : "input";
        text_append(words, sizeof words, " %s:%s",
                    arg_is_buffer(function->args[i]) ? kind : "scalar",
                    dtypes[call->types[i]].name);
    }
    const char *texts[] = {words, launch->file, launch->entry, launch->text};
    bool is_sent = true;
    for (size_t i = 0; is_sent && i < COUNT_OF(texts); i++)
        is_sent = send_item(texts[i], strlen(texts[i]));
    for (size_t i = 0; is_sent && i < function->arg_count; i++)
        is_sent = arg_is_buffer(function->args[i])
                      ? send_item(buffers[call->buffer_indices[i]].handle, call->args[i].bytes)
                      : send_item(call->args[i].scalar,
                                  function->args[i]->declared.lanes * dtypes[call->types[i]].size);
    return is_sent;
}

ktune_status python_call(const call *call, const ktune_buffer *buffers, uint64_t results,
                         bool *out_is_exact)
{
    struct {
        uint8_t ending;
        char message[1023];
    } reply = {0};
    if (!interpreter.child)
        TRY(start());
    bool is_alive = send_request(call, buffers, results) && transfer(&reply, sizeof reply, false);
    for (size_t i = 0; is_alive && reply.ending != RAISED && i < call->variant->arg_count; i++)
        if (results >> i & 1)
            is_alive =
                transfer(buffers[call->buffer_indices[i]].handle, call->args[i].bytes, false);
    *out_is_exact = reply.ending == EXACT;
    if (is_alive && reply.ending != RAISED)
        return KTUNE_OK;
    if (is_alive)
        return fail(KTUNE_INVALID, "the %s function fails:\n%.*s", call->variant->name,
                    (int)sizeof reply.message, reply.message);
    stop();
    return fail(KTUNE_INVALID, "%s ended during the %s function", program_name(),
                call->variant->name);
}
