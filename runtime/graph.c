/* Graphs: a queue's commands, captured with the scratch memory that they use. */
#include <stdlib.h>

#include "backends/commands.h"
#include "runtime/objects.h"

struct ktune_graph {
    ktune_queue *queue;
    command_list commands;
    /* The graph's own, which the queue's later calls can't outgrow. While the graph is captured,
     * it has changed places with the queue's. */
    scratch workspace, staging;
};

static void swap(scratch *a, scratch *b)
{
    scratch first = *a;
    *a = *b;
    *b = first;
}

static void set_capture(ktune_graph *graph, bool is_on)
{
    ktune_queue *queue = graph->queue;
    swap(&queue->workspace, &graph->workspace);
    swap(&queue->staging, &graph->staging);
    queue->capture = is_on ? graph : NULL;
    queue->queue->captured = is_on ? &graph->commands : NULL;
}

static void release(ktune_graph *graph)
{
    command_list_free(&graph->commands);
    scratch_release(graph->queue->device->context, &graph->workspace);
    scratch_release(graph->queue->device->context, &graph->staging);
    free(graph);
}

static ktune_status begin(ktune_queue *queue)
{
    if (queue->capture)
        return fail(KTUNE_INVALID, "the queue is already capturing a graph");
    ktune_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return out_of_memory();
    graph->queue = queue;
    set_capture(graph, true);
    return KTUNE_OK;
}

ktune_status ktune_graph_begin(ktune_queue *queue)
{
    REQUIRE(queue);
    return LOCKED(queue, begin(queue));
}

static ktune_status end(ktune_queue *queue, ktune_graph **out_graph)
{
    ktune_graph *graph = queue->capture;
    if (!graph)
        return fail(KTUNE_INVALID, "the queue is not capturing a graph");
    set_capture(graph, false);
    ktune_status status = out_graph ? command_list_seal(&graph->commands, queue->queue) : KTUNE_OK;
    if (out_graph && status == KTUNE_OK)
        *out_graph = graph;
    else
        release(graph);
    return status;
}

ktune_status ktune_graph_end(ktune_queue *queue, ktune_graph **out_graph)
{
    REQUIRE(queue);
    if (out_graph)
        *out_graph = NULL;
    return LOCKED(queue, end(queue, out_graph));
}

static ktune_status launch(const ktune_graph *graph)
{
    if (graph->queue->capture)
        return fail(KTUNE_INVALID, "a graph can't be launched while its queue captures another");
    return command_list_submit(&graph->commands, graph->queue->queue);
}

ktune_status ktune_graph_launch(ktune_graph *graph)
{
    REQUIRE(graph);
    return LOCKED(graph->queue, launch(graph));
}

void ktune_graph_destroy(ktune_graph *graph)
{
    if (!graph || context_is_orphaned(graph->queue->device->context))
        return;
    ktune_queue_wait(graph->queue);
    release(graph);
}
