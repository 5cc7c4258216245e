/* Graphs. A capsule holds one, and its context is a list of what the graph needs: the arrays that
 * its calls borrowed, and its queue. */
#include "native.h"

PyObject *begin_graph(PyObject *Py_UNUSED(module), PyObject *args)
{
    queue *on;
    PyObject *kept = PyArg_ParseTuple(args, "O&", as_queue, &on) ? PyList_New(0) : NULL;
    ktune_status status = kept ? ktune_graph_begin(on->queue) : KTUNE_OK;
    if (!kept || status) {
        Py_XDECREF(kept);
        return status ? outcome(status) : NULL;
    }
    on->kept = kept;
    Py_RETURN_NONE;
}

static void destroy_graph(PyObject *capsule)
{
    ktune_graph_destroy(PyCapsule_GetPointer(capsule, "ktune_graph"));
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

/* Gives None unless the graph is wanted. */
PyObject *end_graph(PyObject *Py_UNUSED(module), PyObject *args)
{
    queue *on;
    ktune_graph *graph = NULL;
    int is_wanted;
    if (!PyArg_ParseTuple(args, "O&p", as_queue, &on, &is_wanted))
        return NULL;
    PyObject *kept = on->kept, *result = RUN(ktune_graph_end(on->queue, is_wanted ? &graph : NULL));
    on->kept = NULL;
    if (graph) {
        Py_XDECREF(result);
        result = PyList_Append(kept, PyTuple_GetItem(args, 0)) == 0
                     ? PyCapsule_New(graph, "ktune_graph", destroy_graph)
                     : NULL;
        if (result && PyCapsule_SetContext(result, kept) == 0)
            return result;
        ktune_graph_destroy(graph);
    }
    Py_XDECREF(kept);
    return result;
}

PyObject *launch_graph(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_graph *graph = PyCapsule_GetPointer(args, "ktune_graph");
    return graph ? RUN(ktune_graph_launch(graph)) : NULL;
}
