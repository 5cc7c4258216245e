/* The interface that every API implements. A backend's own context and queue begin with the
 * structs of those names here. */
#pragma once

#include "backends/program.h"
#include "backends/support/forks.h"
#include "backends/support/text.h"
#include "backends/target.h"
#include "backends/usage.h"

enum { MAX_BACKENDS = 8, MAX_BACKEND_TARGETS = 32, MAX_REASON = 256 };

typedef struct backend backend;
struct bundle_flavor;
typedef struct program program; /* each backend casts it to its own type */

typedef struct context {
    const backend *backend;
    uint32_t generation; /* of the process that opened it */
    target target;
    ktune_native native; /* zero unless it is the caller's own */
    usage usage;
    blob bundle;       /* empty, unless one was adopted; whoever offered it frees it */
    bool loads_afresh; /* a program has none of the state that an earlier load of it left */
} context;

typedef struct vendor_session vendor_session;

typedef struct queue {
    context *context;
    vendor_session *session;
    bool is_wrapped;   /* the work goes to a native queue of the caller's */
    bool is_recording; /* the work is only recorded, for launch_recording */
    bool lacks_timer;
    struct command_list *captured; /* receives the commands in place of the backend; or NULL */
    ktune_buffer zeros;            /* for queue_clear, once that has been called */
} queue;

typedef struct target_list {
    size_t count;
    target items[MAX_BACKEND_TARGETS];
    char complaint[MAX_REASON]; /* why a device that the driver lists is left out, or empty */
} target_list;

/* A context may be used by many threads at once, and a queue by one at a time. */
struct backend {
    const char *name;
    const char *loader; /* the library through which it reaches drivers, or NULL */
    uint32_t languages; /* a bit for each language that it compiles */
    bool handle_is_address;
    bool slows_when_idle; /* its driver lowers the clock between short launches */
    bool survives_fork;
    bool is_opt_in; /* it has never run, so a program gets it only by its name or by a table */
    size_t context_size, queue_size;

    /* Adds the backend's targets, or says why there are none. Call it through survey.h. */
    ktune_status (*enumerate)(target_list *targets);

    /* Describes the caller's own device. It and `wrap` are NULL where the API has no such thing. */
    ktune_status (*identify)(const ktune_native *native, target *out_target);
    /* Follows open_queue for a wrapped queue, and may be repeated once its work has finished. */
    ktune_status (*wrap)(queue *queue, void *native);

    /* The open functions get a zeroed struct with its first member set. The close functions
     * follow a failed open too. */
    ktune_status (*open)(context *context, const ktune_options *options);
    void (*close)(context *context);
    ktune_status (*open_queue)(queue *queue);
    void (*close_queue)(queue *queue);

    ktune_status (*allocate)(context *context, size_t bytes, void **out_handle);
    void (*release)(context *context, void *handle);
    ktune_status (*write)(queue *queue, ktune_buffer to, const void *from, size_t bytes);
    ktune_status (*read)(queue *queue, void *to, ktune_buffer from, size_t bytes);
    ktune_status (*copy)(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes);

    /* The whole text that `compile` gives its compiler. */
    ktune_status (*expand)(const context *context, const program_source *source, blob *out_text);
    /* The compiler's part of `compile`, which needs no device. NULL where there are no bundles. */
    ktune_status (*translate)(const context *context, const program_source *source, blob *out_code);
    /* Readies a zeroed context that has a target for those two, as if its device had a flavor. */
    ktune_status (*imagine)(context *context, const struct bundle_flavor *flavor);
    /* Narrows an open context to a flavor, if it can. NULL where the target says all. */
    bool (*adopt)(context *context, const struct bundle_flavor *flavor);
    /* Compiling does all of the slow work, the driver's too, so that loading is quick. */
    ktune_status (*compile)(context *context, const program_source *source, blob *out_binary);
    ktune_status (*load)(context *context, const program_source *source, blob binary,
                         program **out_program);
    void (*unload)(context *context, program *program);

    /* Copies the ARG_SYMBOL arguments to their place. NULL where the API has none. */
    ktune_status (*set_symbols)(queue *queue, program *program, const launch_arg *args);
    /* KTUNE_OVER_LIMIT if the compiled program can't have this grid. May be NULL. */
    ktune_status (*check_grid)(context *context, program *program, const launch_grid *grid);
    ktune_status (*launch)(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args);
    ktune_status (*flush)(queue *queue);
    ktune_status (*wait)(queue *queue);

    /* Whether this queue could launch a recording. The three are NULL where the API has none. */
    bool (*can_record)(const queue *queue);
    ktune_status (*end_recording)(queue *recording);
    ktune_status (*launch_recording)(queue *on, queue *recording);

    /* The device's time for the launches between the two calls. Stopping waits for them. */
    ktune_status (*start_timer)(queue *queue);
    ktune_status (*stop_timer)(queue *queue, double *out_us);
    /* Makes a running timer span this point. NULL where it spans all of the queue's work anyway. */
    ktune_status (*mark)(queue *queue);

    /* The share of a compute unit's threads that a launch can keep resident, or 0. May be NULL. */
    double (*occupancy)(context *context, program *program, const launch_grid *grid);

    /* The API's own queue, for vendor libraries. NULL where none of them needs it. */
    void *(*native_queue)(queue *queue);
};

#define LANGUAGE_BIT(language) (1U << (language))

/* In order of preference, ending in NULL. */
extern const backend *const backends[];

const backend *backend_named(const char *name);
static inline bool backend_compiles(const backend *backend, language language)
{
    return backend->languages & LANGUAGE_BIT(language);
}

/* A driver's threads and handles don't follow a process through fork, so a child that used them
 * would hang. There the backend and its contexts are orphaned, and give an error. */
ktune_status backend_start(const backend *backend); /* before any use of its driver */
bool backend_has_started(const backend *backend);
ktune_status orphan_error(const backend *backend);

static inline bool context_is_orphaned(const context *context)
{
    return !context->backend->survives_fork && context->generation != process_generation();
}

/* A zeroed target at the list's end, or NULL if the list is full. */
target *target_list_add(target_list *targets);
/* Takes it back after a failure, which becomes the complaint. One bad device hides no other. */
void target_list_drop_last(target_list *targets);

/* `native` and `options` may be NULL. */
ktune_status context_open(const target *target, const ktune_native *native,
                          const ktune_options *options, context **out_context);
void context_close(context *context);
ktune_status queue_open(context *context, void *const *native, queue **out_queue);
ktune_status queue_open_recording(context *context, queue **out_queue);
void queue_close(queue *queue);

ktune_status buffer_allocate(context *context, size_t bytes, ktune_buffer *out_buffer);
void buffer_release(context *context, ktune_buffer *buffer);

/* These accept empty ranges, which the backends' own functions are never given. */
ktune_status queue_write(queue *queue, ktune_buffer to, const void *from, size_t bytes);
ktune_status queue_read(queue *queue, void *to, ktune_buffer from, size_t bytes);
ktune_status queue_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes);
ktune_status queue_clear(queue *queue, ktune_buffer to, size_t bytes);

static inline const backend *backend_of(const queue *queue)
{
    return queue->context->backend;
}
