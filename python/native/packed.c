/* The calls on packed tensors. */
#include "native.h"

/* What ktune_prepare_weights made. A capsule holds it, and its memory keeps its device open. */
typedef struct weights {
    PyObject *device, *memory;
    ktune_packed_format format;
    ktune_buffer buffer;
    size_t bytes;
} weights;

static void free_weights(weights *weights)
{
    Py_XDECREF(weights->memory);
    free(weights);
}

static void destroy_weights(PyObject *capsule)
{
    free_weights(PyCapsule_GetPointer(capsule, "ktune_weights"));
}

PyObject *call_prepare_weights(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format format;
    const queue *on;
    PyObject *given;
    loan loan;
    if (!PyArg_ParseTuple(args, "O&O&O", as_queue, &on, as_format, &format, &given))
        return NULL;
    host_loan_begin(&loan);
    const array *packed = borrow_packed(&loan, given, "w", READ, &format);
    weights *made = packed ? malloc(sizeof *made) : NULL;
    if (!made)
        return loan_end(&loan, packed ? PyErr_NoMemory() : NULL);
    *made = (weights){on->device, NULL, format};
    PyObject *done =
        RUN(ktune_prepare_weights(on->queue, &format, packed->tensor.buffer.handle,
                                  bytes_of(packed), &made->format, &made->buffer, &made->bytes));
    made->memory = done ? hold_memory(PyTuple_GetItem(args, 0), made->buffer, made->bytes) : NULL;
    PyObject *capsule = made->memory ? PyCapsule_New(made, "ktune_weights", destroy_weights) : NULL;
    Py_XDECREF(done);
    if (!capsule)
        free_weights(made);
    return loan_end(&loan, capsule);
}

/* With no format, they have been prepared. */
static bool borrow_weights(loan *loan, PyObject *format, PyObject *object, weights *out_weights)
{
    if (format == Py_None) {
        const weights *prepared = PyCapsule_GetPointer(object, "ktune_weights");
        if (prepared)
            *out_weights = *prepared;
        return prepared && keep_for_graph(loan->queue, object) &&
               (prepared->device == loan->queue->device ||
                refuse("'w' was prepared for another Device"));
    }
    const array *packed = as_format(format, &out_weights->format)
                              ? borrow_packed(loan, object, "w", READ, &out_weights->format)
                              : NULL;
    if (packed) {
        out_weights->buffer = packed->tensor.buffer;
        out_weights->bytes = bytes_of(packed);
    }
    return packed;
}

PyObject *call_qgemm(PyObject *Py_UNUSED(module), PyObject *args)
{
    weights w = {0};
    ktune_qgemm_desc desc = {sizeof desc, &w.format};
    const queue *on;
    PyObject *given[7];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&(OO)OOOOOi", as_queue, &on, &given[0], &given[1], &given[2],
                          &given[3], &given[4], &given[5], &given[6], &desc.activation))
        return NULL;
    loan_begin(&loan, on);
    if (!borrow_weights(&loan, given[0], given[1], &w))
        return loan_end(&loan, NULL);
    const array *x = borrow(&loan, given[2], "x", DENSE),
                *y = borrow(&loan, given[3], "out", WRITTEN | DENSE),
                *bias = borrow(&loan, given[4], "bias", OPTIONAL | DENSE),
                *scales = borrow(&loan, given[5], "x_scales", OPTIONAL | DENSE),
                *residual = borrow(&loan, given[6], "residual", OPTIONAL);
    if (!x || !y || !bias || !scales || !residual || !is_matrix(x) ||
        !(w.format.rank == 2 || refuse("'w' must be a matrix")))
        return loan_end(&loan, NULL);
    desc.m = x->tensor.sizes[0];
    desc.x_type = x->dtype;
    desc.f32_result = x->dtype == KTUNE_F32 || y->dtype == KTUNE_F32;
    if (!has_shape(x, desc.m, w.format.sizes[1]) || !has_shape(y, desc.m, w.format.sizes[0]) ||
        !has_type(y, desc.f32_result          ? KTUNE_F32
                     : x->dtype == KTUNE_BF16 ? KTUNE_BF16
                                              : KTUNE_F16) ||
        !is_vector(bias, y, 1, y->dtype) || !is_vector(scales, x, 0, KTUNE_F32) ||
        !is_laid_out_as(residual, y))
        return loan_end(&loan, NULL);
    desc.weight_bytes = w.bytes;
    desc.bias = bias->tensor.buffer;
    desc.x_scales = scales->tensor.buffer;
    desc.residual = residual->tensor.buffer;
    return loan_end(
        &loan, RUN(ktune_qgemm(on->queue, &desc, x->tensor.buffer, w.buffer, y->tensor.buffer)));
}

PyObject *call_quantize_rows(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[3];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOO", as_queue, &on, &given[0], &given[1], &given[2]))
        return NULL;
    loan_begin(&loan, on);
    const array *x = borrow(&loan, given[0], "x", DENSE),
                *codes = borrow(&loan, given[1], "codes", WRITTEN | DENSE),
                *scales = borrow(&loan, given[2], "scales", WRITTEN | DENSE);
    if (!x || !codes || !scales || !is_matrix(x))
        return loan_end(&loan, NULL);
    ktune_quantize_rows_desc desc = {sizeof desc, x->dtype, x->tensor.sizes[0], x->tensor.sizes[1]};
    if (!has_shape(codes, desc.m, desc.k) || !has_type(codes, KTUNE_I8) ||
        !is_vector(scales, x, 0, KTUNE_F32))
        return loan_end(&loan, NULL);
    return loan_end(&loan, RUN(ktune_quantize_rows(on->queue, &desc, x->tensor.buffer,
                                                   codes->tensor.buffer, scales->tensor.buffer)));
}

PyObject *call_bitgemm(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format formats[2];
    const queue *on;
    PyObject *given[3];
    loan loan;
    int trans_b;
    if (!PyArg_ParseTuple(args, "O&(O&O)(O&O)Op", as_queue, &on, as_format, &formats[0], &given[0],
                          as_format, &formats[1], &given[1], &given[2], &trans_b))
        return NULL;
    ktune_bitgemm_desc desc = {
        sizeof desc,      formats->dtype, trans_b, formats->sizes[0], formats[1].sizes[!trans_b],
        formats->sizes[1]};
    if ((formats->rank != 2 || formats[1].rank != 2 || formats[1].dtype != desc.dtype ||
         formats[1].sizes[trans_b] != desc.k) &&
        !refuse("'a' and 'b' must be matrices of one type, with the same k"))
        return NULL;
    loan_begin(&loan, on);
    const array *a = borrow_packed(&loan, given[0], "a", READ, &formats[0]),
                *b = borrow_packed(&loan, given[1], "b", READ, &formats[1]),
                *c = borrow(&loan, given[2], "out", WRITTEN | DENSE);
    if (!a || !b || !c || !has_shape(c, desc.m, desc.n) || !has_type(c, KTUNE_F32))
        return loan_end(&loan, NULL);
    return loan_end(&loan, RUN(ktune_bitgemm(on->queue, &desc, a->tensor.buffer, b->tensor.buffer,
                                             c->tensor.buffer)));
}

PyObject *call_bitwise(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format format, other;
    ktune_bitwise_desc desc = {sizeof desc, .n = 1};
    const queue *on;
    PyObject *given[3];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&i(O&O)(O&O)O", as_queue, &on, &desc.op, as_format, &format,
                          &given[0], as_format, &other, &given[1], &given[2]))
        return NULL;
    if ((format.dtype != KTUNE_BINARY || other.dtype != KTUNE_BINARY ||
         memcmp(format.sizes, other.sizes, sizeof format.sizes) != 0) &&
        !refuse("'a' and 'b' must be binary, and of one shape"))
        return NULL;
    for (size_t i = 0; i < format.rank; i++)
        desc.n *= format.sizes[i];
    loan_begin(&loan, on);
    const array *a = borrow_packed(&loan, given[0], "a", READ, &format),
                *b = borrow_packed(&loan, given[1], "b", READ, &format),
                *c = borrow_packed(&loan, given[2], "out", WRITTEN, &format);
    if (!a || !b || !c)
        return loan_end(&loan, NULL);
    return loan_end(&loan, RUN(ktune_bitwise(on->queue, &desc, a->tensor.buffer, b->tensor.buffer,
                                             c->tensor.buffer)));
}
