/* What the extension's files share. A function that fails has set a Python exception. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "ktune/ktune.h"

/* A capsule holds each, and keeps its device open. */
typedef struct queue {
    ktune_queue *queue;
    PyObject *device;
    PyObject *stream; /* as __dlpack__ takes it; None unless the backend is cuda */
    bool is_cpu;
    PyObject *kept; /* a list of what the graph that is being captured uses; or NULL */
} queue;

/* Whether the backend's buffers are plain pointers. */
static inline bool is_direct(const queue *queue)
{
    return queue->is_cpu || queue->stream != Py_None;
}

/* ---- module.c ---- */

/* Converters for "O&", to a `ktune_device *` and to a `const queue *`. */
int as_device(PyObject *capsule, void *out_device);
int as_queue(PyObject *capsule, void *out_queue);
/* Gives None, or raises the library's error. */
PyObject *outcome(ktune_status status);
/* Raises an error with the status KTUNE_INVALID, and gives false. */
bool refuse(const char *format, ...);

/* Other threads go on meanwhile. */
#define RUN(work)                                   \
    __extension__({                                 \
        PyThreadState *state = PyEval_SaveThread(); \
        ktune_status status = (work);               \
        PyEval_RestoreThread(state);                \
        outcome(status);                            \
    })

/* ---- arrays.c ---- */

typedef struct array {
    const char *name;
    ktune_tensor tensor;
    ktune_dtype dtype; /* 0 for None */
    size_t count, element_bytes;
    bool is_tensor;            /* a ktune.Tensor */
    PyObject *capsule;         /* that holds it; or else */
    struct dl_versioned *lent; /* what its library lent directly */
} array;

/* The arrays that one call has borrowed. */
typedef struct loan {
    const queue *queue;
    bool copies_host; /* host arrays will do, whatever the backend */
    size_t count;
    array arrays[KTUNE_MAX_ARGS];
} loan;

typedef enum use { READ = 0, WRITTEN = 1, OPTIONAL = 2, DENSE = 4 } use;

void loan_begin(loan *loan, const queue *queue);
/* NULL on failure, and after an earlier one. `uses` are any of `use`; DENSE means row-major with
 * no gaps. */
const array *borrow(loan *loan, PyObject *object, const char *name, int uses);
/* Begins a loan with an input and a result of one type, which are then its first two arrays. */
bool borrow_pair(loan *loan, const queue *on, PyObject *const given[2]);
/* Gives the arrays back, and passes the result on. */
PyObject *loan_end(loan *loan, PyObject *result);

bool has_type(const array *array, ktune_dtype dtype);
/* 0 after a failure. */
ktune_dtype type_named(const char *name);
size_t type_bytes(ktune_dtype dtype);
/* Has the graph that the queue is capturing, if any, keep the object alive. */
bool keep_for_graph(const queue *queue, PyObject *object);
/* NULL for an array that was left out. */
static inline const ktune_tensor *tensor_of(const array *array)
{
    return array->dtype ? &array->tensor : NULL;
}

static inline size_t bytes_of(const array *array)
{
    return array->count * array->element_bytes;
}

/* ---- tensors.c ---- */

/* What a ktune.Tensor's `_ktune_view` holds. */
typedef struct view {
    PyObject *memory, *device;
    ktune_dtype dtype;
    ktune_buffer buffer;
    size_t rank, extent; /* the second in elements */
    int64_t sizes[KTUNE_MAX_RANK], strides[KTUNE_MAX_RANK];
} view;

/* A capsule that owns a buffer, and keeps its queue. After a failure the buffer is gone. */
PyObject *hold_memory(PyObject *queue_capsule, ktune_buffer buffer, size_t bytes);

/* ---- checks.c ---- */

bool widens(const array *input, const array *result);
/* It has the input's type, or widens it. */
bool suits_as_result(const array *input, const array *result);
/* These two pass an array that was left out. */
bool is_vector(const array *vector, const array *beside, size_t axis, ktune_dtype dtype);
bool is_laid_out_as(const array *residual, const array *result);
bool has_shape(const array *array, int64_t rows, int64_t columns);
bool is_matrix(const array *array);
bool read_integers(PyObject *tuple, const char *name, int64_t out_integers[KTUNE_MAX_RANK]);

/* ---- formats.c ---- */

/* A converter for "O&", to a ktune_packed_format. */
int as_format(PyObject *bytes, void *out_format);
void host_loan_begin(loan *loan);
/* An array of any type that has as many bytes as the format. */
const array *borrow_packed(loan *loan, PyObject *object, const char *name, int uses,
                           const ktune_packed_format *format);

/* ---- The module's functions ---- */

PyObject *make_format(PyObject *module, PyObject *args);
PyObject *call_quantize(PyObject *module, PyObject *args);
PyObject *call_pack(PyObject *module, PyObject *args);
PyObject *call_prepare_weights(PyObject *module, PyObject *args);
PyObject *call_prepare_dense(PyObject *module, PyObject *args);
PyObject *call_qgemm(PyObject *module, PyObject *args);
PyObject *call_quantize_rows(PyObject *module, PyObject *args);
PyObject *call_bitgemm(PyObject *module, PyObject *args);
PyObject *call_bitwise(PyObject *module, PyObject *args);
PyObject *call_gemm(PyObject *module, PyObject *args);
PyObject *call_matmul(PyObject *module, PyObject *args);
PyObject *call_arithmetic(PyObject *module, PyObject *args);
PyObject *call_activation(PyObject *module, PyObject *args);
PyObject *call_reduce(PyObject *module, PyObject *args);
PyObject *call_softmax(PyObject *module, PyObject *args);
PyObject *call_conv2d(PyObject *module, PyObject *args);
PyObject *call_batchnorm(PyObject *module, PyObject *args);
PyObject *call_cast(PyObject *module, PyObject *args);
PyObject *call_norm(PyObject *module, PyObject *args);
PyObject *call_rope(PyObject *module, PyObject *args);
PyObject *call_rope_tables(PyObject *module, PyObject *args);
PyObject *call_attention(PyObject *module, PyObject *args);
PyObject *call_pool(PyObject *module, PyObject *args);
PyObject *call_gather(PyObject *module, PyObject *args);
PyObject *call_argmax(PyObject *module, PyObject *args);
PyObject *call_import(PyObject *module, PyObject *args);
PyObject *make_memory(PyObject *module, PyObject *args);
PyObject *make_view(PyObject *module, PyObject *args);
PyObject *call_transfer(PyObject *module, PyObject *args);
PyObject *begin_graph(PyObject *module, PyObject *args);
PyObject *end_graph(PyObject *module, PyObject *args);
PyObject *launch_graph(PyObject *module, PyObject *args);
PyObject *call_named(PyObject *module, PyObject *args);
