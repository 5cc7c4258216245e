/* The calls between a model's products. The library checks their shapes. */
#include "native.h"

/* NULL on failure. */
static const array *borrow_as(loan *loan, PyObject *object, const char *name, int uses,
                              ktune_dtype dtype)
{
    const array *array = borrow(loan, object, name, uses);
    return array && has_type(array, dtype) ? array : NULL;
}

PyObject *call_cast(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[2];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OO", as_queue, &on, &given[0], &given[1]))
        return NULL;
    loan_begin(&loan, on);
    const array *x = borrow(&loan, given[0], "x", READ),
                *y = borrow(&loan, given[1], "out", WRITTEN);
    if (!x || !y)
        return loan_end(&loan, NULL);
    ktune_cast_desc desc = {sizeof desc, x->dtype, y->dtype};
    return loan_end(&loan, RUN(ktune_cast(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_norm(PyObject *Py_UNUSED(module), PyObject *args)
{
    static const char *const names[] = {"scale", "bias", "residual", "total"};
    ktune_norm_desc desc = {sizeof desc};
    const ktune_tensor **parts[] = {&desc.scale, &desc.bias, &desc.residual, &desc.total};
    const queue *on;
    PyObject *given[6];
    loan loan;
    int is_centred;
    if (!PyArg_ParseTuple(args, "O&pOOOOOOd", as_queue, &on, &is_centred, &given[0], &given[1],
                          &given[2], &given[3], &given[4], &given[5], &desc.epsilon))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    for (size_t i = 0; i < 4; i++) {
        const array *part = borrow_as(&loan, given[2 + i], names[i],
                                      OPTIONAL | (i == 3 ? WRITTEN : READ), x->dtype);
        if (!part)
            return loan_end(&loan, NULL);
        *parts[i] = tensor_of(part);
    }
    __typeof__(&ktune_rms_norm) call = is_centred ? ktune_layer_norm : ktune_rms_norm;
    return loan_end(&loan, RUN(call(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_rope(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_rope_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[6];
    loan loan;
    int is_interleaved;
    if (!PyArg_ParseTuple(args, "O&OOOOOOpL", as_queue, &on, &given[0], &given[1], &given[2],
                          &given[3], &given[4], &given[5], &is_interleaved, &desc.turned_heads))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    const array *positions = borrow_as(&loan, given[2], "positions", READ, KTUNE_I32),
                *cosines = borrow_as(&loan, given[3], "cosines", READ, KTUNE_F32),
                *sines = borrow_as(&loan, given[4], "sines", READ, KTUNE_F32),
                *starts = borrow_as(&loan, given[5], "starts", OPTIONAL, KTUNE_I32);
    if (!positions || !cosines || !sines || !starts)
        return loan_end(&loan, NULL);
    desc.dtype = x->dtype;
    desc.interleaved = is_interleaved;
    desc.cosines = &cosines->tensor;
    desc.sines = &sines->tensor;
    desc.starts = tensor_of(starts);
    return loan_end(&loan,
                    RUN(ktune_rope(on->queue, &desc, &x->tensor, &positions->tensor, &y->tensor)));
}

PyObject *call_rope_tables(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *given;
    loan loan;
    double base;
    if (!PyArg_ParseTuple(args, "dO", &base, &given))
        return NULL;
    host_loan_begin(&loan);
    const array *both = borrow_as(&loan, given, "out", WRITTEN | DENSE, KTUNE_F32);
    if (!both || !((both->tensor.rank == 3 && both->tensor.sizes[0] == 2) ||
                   refuse("'out' must be two tables")))
        return loan_end(&loan, NULL);
    float *tables = both->tensor.buffer.handle;
    return loan_end(&loan, RUN(ktune_rope_tables(base, (size_t)both->tensor.sizes[1],
                                                 (size_t)both->tensor.sizes[2], tables,
                                                 tables + both->count / 2)));
}

PyObject *call_attention(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_attention_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[6];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOOOOOid", as_queue, &on, &given[0], &given[1], &given[2],
                          &given[3], &given[4], &given[5], &desc.causality, &desc.scale))
        return NULL;
    loan_begin(&loan, on);
    const array *q = borrow(&loan, given[0], "q", READ);
    desc.dtype = q ? q->dtype : 0;
    const array *k = borrow_as(&loan, given[1], "k", READ, desc.dtype),
                *v = borrow_as(&loan, given[2], "v", READ, desc.dtype),
                *y = borrow_as(&loan, given[3], "out", WRITTEN, desc.dtype),
                *mask = borrow_as(&loan, given[4], "mask", OPTIONAL, desc.dtype),
                *lengths = borrow_as(&loan, given[5], "lengths", OPTIONAL, KTUNE_I32);
    if (!q || !k || !v || !y || !mask || !lengths)
        return loan_end(&loan, NULL);
    desc.mask = tensor_of(mask);
    desc.lengths = tensor_of(lengths);
    return loan_end(&loan, RUN(ktune_attention(on->queue, &desc, &q->tensor, &k->tensor, &v->tensor,
                                               &y->tensor)));
}

PyObject *call_pool(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_pool_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[2];
    loan loan;
    int is_mean, ceil_mode, counts_padding;
    if (!PyArg_ParseTuple(args, "O&pOO(LL)(LLLL)(LL)(LL)pp", as_queue, &on, &is_mean, &given[0],
                          &given[1], &desc.window_h, &desc.window_w, &desc.pad_top,
                          &desc.pad_bottom, &desc.pad_left, &desc.pad_right, &desc.stride_h,
                          &desc.stride_w, &desc.dilation_h, &desc.dilation_w, &ceil_mode,
                          &counts_padding))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    desc.ceil_mode = ceil_mode;
    desc.counts_padding = counts_padding;
    __typeof__(&ktune_max_pool) call = is_mean ? ktune_average_pool : ktune_max_pool;
    return loan_end(&loan, RUN(call(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_gather(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_gather_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[3];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOOL", as_queue, &on, &given[0], &given[1], &given[2],
                          &desc.axis))
        return NULL;
    const array *indices = borrow_pair(&loan, on, given)
                               ? borrow_as(&loan, given[2], "indices", READ, KTUNE_I32)
                               : NULL;
    if (!indices)
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    return loan_end(&loan,
                    RUN(ktune_gather(on->queue, &desc, &x->tensor, &indices->tensor, &y->tensor)));
}

PyObject *call_argmax(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_argmax_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[2];
    loan loan;
    int last;
    if (!PyArg_ParseTuple(args, "O&OOLp", as_queue, &on, &given[0], &given[1], &desc.axis, &last))
        return NULL;
    loan_begin(&loan, on);
    const array *x = borrow(&loan, given[0], "x", READ),
                *y = borrow_as(&loan, given[1], "out", WRITTEN, KTUNE_I32);
    if (!x || !y)
        return loan_end(&loan, NULL);
    desc.dtype = x->dtype;
    desc.last = last;
    return loan_end(&loan, RUN(ktune_argmax(on->queue, &desc, &x->tensor, &y->tensor)));
}
