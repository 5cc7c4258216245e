/* Captures a run of calls once, to launch it many times at little cost to the host. ktune.h
 * includes this file. */
#include "ktune/ktune.h"

#ifndef KTUNE_GRAPH_H
#define KTUNE_GRAPH_H

#ifdef __cplusplus
extern "C" {
#endif

/* A CUDA graph, a Vulkan command buffer, or else a list of launches. It keeps the calls' buffers,
 * sizes and scalars as they were, so what changes between launches must lie in buffers. */
typedef struct ktune_graph ktune_graph;

/* Until ktune_graph_end, the queue selects and compiles its calls and copies, but runs none.
 * Meanwhile it can't write or read a buffer. */
KTUNE_API ktune_status ktune_graph_begin(ktune_queue *queue);

/* The queue runs calls again, even after a failure. With a NULL out_graph, they are thrown away. */
KTUNE_API ktune_status ktune_graph_end(ktune_queue *queue, ktune_graph **out_graph);

/* Puts the calls on the queue that captured them. Their buffers must still exist; their plans need
 * not. */
KTUNE_API ktune_status ktune_graph_launch(ktune_graph *graph);

/* Waits for the queue, which must outlive the graph. */
KTUNE_API void ktune_graph_destroy(ktune_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
