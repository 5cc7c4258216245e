/* ktune._native: devices, queues and errors. */
#include "native.h"

static PyObject *error_type;

static void raise_error(ktune_status status, PyObject *message)
{
    PyObject *error = message ? PyObject_CallFunction(error_type, "Ni", message, status) : NULL;
    if (error)
        PyErr_SetObject(error_type, error);
    Py_XDECREF(error);
}

PyObject *outcome(ktune_status status)
{
    if (status == KTUNE_OK)
        Py_RETURN_NONE;
    raise_error(status, PyUnicode_FromFormat("%s", ktune_last_error()));
    return NULL;
}

bool refuse(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyErr_Clear();
    raise_error(KTUNE_INVALID, PyUnicode_FromFormatV(format, values));
    va_end(values);
    return false;
}

static void close_device(PyObject *capsule)
{
    ktune_close(PyCapsule_GetPointer(capsule, "ktune_device"));
}

int as_device(PyObject *capsule, void *out_device)
{
    return (*(ktune_device **)out_device = PyCapsule_GetPointer(capsule, "ktune_device")) != NULL;
}

static PyObject *open_device(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_options options = {sizeof options};
    ktune_device_info info = {sizeof info};
    ktune_device *device = NULL;
    const char *name;
    if (!PyArg_ParseTuple(args, "zzkzzz", &name, &options.backend, &options.threads,
                          &options.table_path, &options.record_path, &options.bundle_path))
        return NULL;
    ktune_status status = ktune_open(name, &options, &device);
    status = status ? status : ktune_device_describe(device, &info);
    PyObject *capsule =
        status ? outcome(status) : PyCapsule_New(device, "ktune_device", close_device);
    if (!capsule)
        ktune_close(device);
    return capsule ? Py_BuildValue("Nsss", capsule, info.name, info.model, info.backend) : NULL;
}

static void free_queue(queue *queue)
{
    ktune_queue_destroy(queue->queue);
    Py_DECREF(queue->device);
    Py_XDECREF(queue->stream);
    Py_XDECREF(queue->kept);
    free(queue);
}

static void destroy_queue(PyObject *capsule)
{
    free_queue(PyCapsule_GetPointer(capsule, "ktune_queue"));
}

int as_queue(PyObject *capsule, void *out_queue)
{
    return (*(const queue **)out_queue = PyCapsule_GetPointer(capsule, "ktune_queue")) != NULL;
}

static PyObject *open_queue(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_device_info info = {sizeof info};
    ktune_device *device;
    Py_ssize_t stream;
    if (!PyArg_ParseTuple(args, "O&n", as_device, &device, &stream))
        return NULL;
    ktune_device_describe(device, &info);
    bool is_cuda = strcmp(info.backend, "cuda") == 0;
    if (stream && !is_cuda && !refuse("only the backend cuda has streams"))
        return NULL;
    queue *queue = malloc(sizeof *queue);
    if (!queue)
        return PyErr_NoMemory();
    /* DLPack calls CUDA's default stream 1. */
    *queue = (struct queue){NULL, Py_NewRef(PyTuple_GetItem(args, 0)),
                            is_cuda ? PyLong_FromSsize_t(stream ? stream : 1) : Py_NewRef(Py_None),
                            strcmp(info.backend, "cpu") == 0};
    ktune_status status =
        is_cuda
            ? ktune_queue_wrap(device, PyLong_AsVoidPtr(PyTuple_GetItem(args, 1)), &queue->queue)
            : ktune_queue_create(device, &queue->queue);
    PyObject *capsule = status          ? outcome(status)
                        : queue->stream ? PyCapsule_New(queue, "ktune_queue", destroy_queue)
                                        : NULL;
    if (!capsule)
        free_queue(queue);
    return capsule;
}

static PyObject *wait_for_queue(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const queue *on;
    return as_queue(capsule, &on) ? RUN(ktune_queue_wait(on->queue)) : NULL;
}

static PyObject *prepare(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_device *device;
    const char *kernel, *type, *sizes;
    if (!PyArg_ParseTuple(args, "O&szz", as_device, &device, &kernel, &type, &sizes))
        return NULL;
    ktune_dtype dtype = type ? type_named(type) : 0;
    if (type && !dtype)
        return NULL;
    PyThreadState *state = PyEval_SaveThread();
    ktune_status status = sizes ? ktune_prepare_range(device, kernel, dtype, sizes, 0)
                                : ktune_prepare(device, kernel, dtype);
    PyEval_RestoreThread(state);
    return outcome(status);
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {{"open_device", open_device, METH_VARARGS},
                                      {"open_queue", open_queue, METH_VARARGS},
                                      {"wait", wait_for_queue, METH_O},
                                      {"prepare", prepare, METH_VARARGS},
                                      {"matmul", call_matmul, METH_VARARGS},
                                      {"arithmetic", call_arithmetic, METH_VARARGS},
                                      {"activation", call_activation, METH_VARARGS},
                                      {"cast", call_cast, METH_VARARGS},
                                      {"norm", call_norm, METH_VARARGS},
                                      {"rope", call_rope, METH_VARARGS},
                                      {"rope_tables", call_rope_tables, METH_VARARGS},
                                      {"attention", call_attention, METH_VARARGS},
                                      {"pool", call_pool, METH_VARARGS},
                                      {"gather", call_gather, METH_VARARGS},
                                      {"argmax", call_argmax, METH_VARARGS},
                                      {"make_memory", make_memory, METH_VARARGS},
                                      {"make_view", make_view, METH_VARARGS},
                                      {"transfer", call_transfer, METH_VARARGS},
                                      {"begin_graph", begin_graph, METH_VARARGS},
                                      {"end_graph", end_graph, METH_VARARGS},
                                      {"import_weights", call_import, METH_VARARGS},
                                      {"launch_graph", launch_graph, METH_O},
                                      {"reduce", call_reduce, METH_VARARGS},
                                      {"softmax", call_softmax, METH_VARARGS},
                                      {"conv2d", call_conv2d, METH_VARARGS},
                                      {"batchnorm", call_batchnorm, METH_VARARGS},
                                      {"make_format", make_format, METH_VARARGS},
                                      {"gemm", call_gemm, METH_VARARGS},
                                      {"quantize", call_quantize, METH_VARARGS},
                                      {"pack", call_pack, METH_VARARGS},
                                      {"prepare_weights", call_prepare_weights, METH_VARARGS},
                                      {"prepare_dense", call_prepare_dense, METH_VARARGS},
                                      {"qgemm", call_qgemm, METH_VARARGS},
                                      {"quantize_rows", call_quantize_rows, METH_VARARGS},
                                      {"bitgemm", call_bitgemm, METH_VARARGS},
                                      {"bitwise", call_bitwise, METH_VARARGS},
                                      {"run", call_named, METH_VARARGS},
                                      {NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ktune._native", NULL, -1, functions};
    PyObject *errors = PyImport_ImportModule("ktune.errors");
    error_type = errors ? PyObject_GetAttrString(errors, "Error") : NULL;
    Py_XDECREF(errors);
    return error_type ? PyModule_Create(&definition) : NULL;
}
