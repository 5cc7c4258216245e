/* A device's own memory, and views of it. */
#include "native.h"

typedef struct memory {
    PyObject *queue;
    ktune_buffer buffer;
    size_t bytes;
} memory;

static void release(PyObject *queue_capsule, ktune_buffer buffer)
{
    const queue *on;
    ktune_device *device;
    if (as_queue(queue_capsule, &on) && as_device(on->device, &device)) {
        ktune_queue_wait(on->queue);
        ktune_buffer_destroy(device, buffer);
    }
}

static void destroy_memory(PyObject *capsule)
{
    memory *held = PyCapsule_GetPointer(capsule, "ktune_memory");
    release(held->queue, held->buffer);
    Py_DECREF(held->queue);
    free(held);
}

PyObject *hold_memory(PyObject *queue_capsule, ktune_buffer buffer, size_t bytes)
{
    memory *held = malloc(sizeof *held);
    PyObject *capsule =
        held ? PyCapsule_New(held, "ktune_memory", destroy_memory) : PyErr_NoMemory();
    if (held && capsule) {
        *held = (memory){Py_NewRef(queue_capsule), buffer, bytes};
        return capsule;
    }
    release(queue_capsule, buffer);
    free(held);
    return NULL;
}

PyObject *make_memory(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    ktune_device *device;
    ktune_buffer buffer;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(args, "O&n", as_queue, &on, &bytes) || !as_device(on->device, &device))
        return NULL;
    ktune_status status = ktune_buffer_create(device, (size_t)bytes, &buffer);
    return status ? outcome(status) : hold_memory(PyTuple_GetItem(args, 0), buffer, (size_t)bytes);
}

static void destroy_view(PyObject *capsule)
{
    view *held = PyCapsule_GetPointer(capsule, "ktune_view");
    Py_DECREF(held->memory);
    free(held);
}

/* The offset and the strides are in elements. */
PyObject *make_view(PyObject *Py_UNUSED(module), PyObject *args)
{
    view made = {.extent = 1};
    const queue *on;
    const char *type;
    PyObject *sizes, *strides;
    Py_ssize_t offset;
    if (!PyArg_ParseTuple(args, "OsnOO", &made.memory, &type, &offset, &sizes, &strides))
        return NULL;
    const memory *held = PyCapsule_GetPointer(made.memory, "ktune_memory");
    if (!held || !as_queue(held->queue, &on) || !(made.dtype = type_named(type)) ||
        !read_integers(sizes, "shape", made.sizes) ||
        !read_integers(strides, "strides", made.strides))
        return NULL;
    made.device = on->device;
    made.rank = (size_t)PyTuple_Size(sizes);
    bool is_empty = false;
    for (size_t axis = 0; axis < made.rank; axis++) {
        if (made.strides[axis] < 0 && !refuse("a Tensor's axes can't be reversed"))
            return NULL;
        made.extent += (size_t)((made.sizes[axis] - 1) * made.strides[axis]);
        is_empty |= made.sizes[axis] == 0;
    }
    made.extent = is_empty ? 0 : made.extent;
    made.buffer =
        (ktune_buffer){held->buffer.handle, is_empty ? 0 : (size_t)offset * type_bytes(made.dtype)};
    if (made.buffer.offset + made.extent * type_bytes(made.dtype) > held->bytes &&
        !refuse("the view lies outside its memory"))
        return NULL;
    view *kept = malloc(sizeof *kept);
    PyObject *capsule = kept ? PyCapsule_New(kept, "ktune_view", destroy_view) : PyErr_NoMemory();
    if (!kept || !capsule) {
        free(kept);
        return NULL;
    }
    *kept = made;
    Py_INCREF(made.memory);
    return Py_BuildValue("Nn", capsule, (Py_ssize_t)made.extent);
}

/* Moves all the bytes from a view's first element to its last. */
PyObject *call_transfer(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *capsule, *given;
    loan loan;
    int writes;
    if (!PyArg_ParseTuple(args, "O&OOp", as_queue, &on, &capsule, &given, &writes))
        return NULL;
    const view *own = PyCapsule_GetPointer(capsule, "ktune_view");
    host_loan_begin(&loan);
    const array *host =
        own ? borrow(&loan, given, "array", DENSE | (writes ? READ : WRITTEN)) : NULL;
    if (!host || !(bytes_of(host) == own->extent * type_bytes(own->dtype) ||
                   refuse("the array's length is not the Tensor's")))
        return loan_end(&loan, NULL);
    void *data = host->tensor.buffer.handle;
    return loan_end(&loan,
                    RUN(writes ? ktune_buffer_write(on->queue, own->buffer, data, bytes_of(host))
                               : ktune_buffer_read(on->queue, data, own->buffer, bytes_of(host))));
}

/* Gives the weights' memory and their layout. */
PyObject *call_prepare_dense(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format format = {sizeof format};
    const queue *on;
    const char *type;
    PyObject *given;
    ktune_buffer buffer;
    size_t bytes;
    loan loan;
    if (!PyArg_ParseTuple(args, "O&Osi", as_queue, &on, &given, &type, &format.layout) ||
        !(format.dtype = type_named(type)))
        return NULL;
    host_loan_begin(&loan);
    const array *weights = borrow(&loan, given, "w", DENSE);
    if (!weights)
        return loan_end(&loan, NULL);
    format.rank = weights->tensor.rank;
    memcpy(format.sizes, weights->tensor.sizes, format.rank * sizeof *format.sizes);
    PyObject *done = RUN(ktune_prepare_weights(on->queue, &format, weights->tensor.buffer.handle,
                                               bytes_of(weights), &format, &buffer, &bytes));
    PyObject *held = done ? hold_memory(PyTuple_GetItem(args, 0), buffer, bytes) : NULL;
    Py_XDECREF(done);
    return loan_end(&loan, held ? Py_BuildValue("Ni", held, format.layout) : NULL);
}
