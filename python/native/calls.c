/* The calls on tensors. The library checks their shapes; what it takes as a bare buffer, and every
 * type, is checked here. */
#include "native.h"

/* Only these backends have buffers that are plain pointers. */
static int as_direct_queue(PyObject *capsule, void *out_queue)
{
    const queue **queue = out_queue;
    return as_queue(capsule, queue) &&
           ((*queue)->is_cpu || (*queue)->stream != Py_None ||
            refuse("this call takes arrays only on the backends cpu and cuda"));
}

static bool widens(const array *input, const array *result)
{
    return result->dtype == KTUNE_F32 && input->element_bytes == 2;
}

static bool is_vector(const array *vector, const array *beside, size_t axis, ktune_dtype dtype)
{
    int64_t count = axis < beside->tensor.rank ? beside->tensor.sizes[axis] : 1;
    return has_type(vector, dtype) &&
           (!vector->dtype || (int64_t)vector->count == count ||
            refuse("'%s' must have %lld elements", vector->name, (long long)count));
}

static bool is_laid_out_as(const array *residual, const array *result)
{
    const ktune_tensor *a = &residual->tensor, *b = &result->tensor;
    bool is_same = a->rank == b->rank && !a->strides == !b->strides;
    for (size_t i = 0; is_same && i < a->rank; i++)
        is_same = a->sizes[i] == b->sizes[i] &&
                  (!a->strides || a->sizes[i] == 1 || a->strides[i] == b->strides[i]);
    return has_type(residual, result->dtype) &&
           (!residual->dtype || is_same || refuse("'residual' must be laid out as 'out' is"));
}

PyObject *call_matmul(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_matmul_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[3];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOOdd", as_direct_queue, &on, &given[0], &given[1], &given[2],
                          &desc.alpha, &desc.beta))
        return NULL;
    loan_begin(&loan, on);
    const array *a = borrow(&loan, given[0], "a", READ), *b = borrow(&loan, given[1], "b", READ),
                *c = borrow(&loan, given[2], "out", WRITTEN);
    if (!a || !b || !c || !has_type(b, a->dtype) || !(widens(a, c) || has_type(c, a->dtype)))
        return loan_end(&loan, NULL);
    desc.dtype = a->dtype;
    desc.f32_result = widens(a, c);
    return loan_end(&loan,
                    RUN(on, ktune_matmul(on->queue, &desc, &a->tensor, &b->tensor, &c->tensor)));
}

PyObject *call_arithmetic(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[3];
    loan loan;
    int sign;
    if (!PyArg_ParseTuple(args, "O&COOO", as_direct_queue, &on, &sign, &given[0], &given[1],
                          &given[2]))
        return NULL;
    loan_begin(&loan, on);
    const array *a = borrow(&loan, given[0], "a", READ), *b = borrow(&loan, given[1], "b", READ),
                *c = borrow(&loan, given[2], "out", WRITTEN);
    if (!a || !b || !c || !has_type(b, a->dtype) || !has_type(c, a->dtype))
        return loan_end(&loan, NULL);
    ktune_elementwise_desc desc = {sizeof desc, a->dtype};
    __typeof__(&ktune_add) call = sign == '+'   ? ktune_add
                                  : sign == '-' ? ktune_sub
                                  : sign == '*' ? ktune_mul
                                                : ktune_div;
    return loan_end(&loan, RUN(on, call(on->queue, &desc, &a->tensor, &b->tensor, &c->tensor)));
}

/* An input and a result of one type, which are then the loan's first two arrays. */
static bool borrow_pair(loan *loan, const queue *on, PyObject *const given[2])
{
    loan_begin(loan, on);
    const array *x = borrow(loan, given[0], "x", READ), *y = borrow(loan, given[1], "out", WRITTEN);
    return x && y && has_type(y, x->dtype);
}

PyObject *call_relu(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[2];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OO", as_direct_queue, &on, &given[0], &given[1]))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    ktune_elementwise_desc desc = {sizeof desc, x->dtype};
    return loan_end(&loan, RUN(on, ktune_relu(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_reduce(PyObject *Py_UNUSED(module), PyObject *args)
{
    int64_t axes[KTUNE_MAX_RANK];
    ktune_reduce_desc desc = {sizeof desc, .axes = axes};
    const queue *on;
    PyObject *given[2], *listed;
    loan loan;
    int is_mean, keeps_axes;
    if (!PyArg_ParseTuple(args, "O&pOOOp", as_direct_queue, &on, &is_mean, &given[0], &given[1],
                          &listed, &keeps_axes))
        return NULL;
    desc.keep_axes = keeps_axes;
    desc.none_if_empty = listed != Py_None;
    desc.axis_count = listed == Py_None ? 0 : (size_t)PyTuple_Size(listed);
    if (desc.axis_count > KTUNE_MAX_RANK &&
        !refuse("'axes' is a tuple of up to %d", KTUNE_MAX_RANK))
        return NULL;
    for (size_t i = 0; i < desc.axis_count && !PyErr_Occurred(); i++)
        axes[i] = PyLong_AsLongLong(PyTuple_GetItem(listed, (Py_ssize_t)i));
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    __typeof__(&ktune_reduce_sum) call = is_mean ? ktune_reduce_mean : ktune_reduce_sum;
    return loan_end(&loan, RUN(on, call(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_softmax(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[2];
    loan loan;
    int axis;
    if (!PyArg_ParseTuple(args, "O&OOi", as_direct_queue, &on, &given[0], &given[1], &axis))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    ktune_softmax_desc desc = {sizeof desc, x->dtype, axis};
    return loan_end(&loan, RUN(on, ktune_softmax(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_conv2d(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_conv2d_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[5];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOOOO(LLLL)(LL)(LL)Li", as_direct_queue, &on, &given[0],
                          &given[1], &given[2], &given[3], &given[4], &desc.pad_top,
                          &desc.pad_bottom, &desc.pad_left, &desc.pad_right, &desc.stride_h,
                          &desc.stride_w, &desc.dilation_h, &desc.dilation_w, &desc.groups,
                          &desc.activation))
        return NULL;
    loan_begin(&loan, on);
    const array *x = borrow(&loan, given[0], "x", READ), *w = borrow(&loan, given[1], "w", READ),
                *y = borrow(&loan, given[2], "out", WRITTEN),
                *bias = borrow(&loan, given[3], "bias", OPTIONAL | DENSE),
                *residual = borrow(&loan, given[4], "residual", OPTIONAL);
    if (!x || !w || !y || !bias || !residual || !has_type(w, x->dtype) ||
        !(widens(x, y) || has_type(y, x->dtype)) || !is_vector(bias, w, 0, x->dtype) ||
        !is_laid_out_as(residual, y))
        return loan_end(&loan, NULL);
    desc.dtype = x->dtype;
    desc.f32_result = widens(x, y);
    desc.bias = bias->tensor.buffer;
    desc.residual = residual->tensor.buffer;
    return loan_end(&loan,
                    RUN(on, ktune_conv2d(on->queue, &desc, &x->tensor, &w->tensor, &y->tensor)));
}

PyObject *call_batchnorm(PyObject *Py_UNUSED(module), PyObject *args)
{
    static const char *const names[] = {"scale", "bias", "mean", "variance"};
    ktune_batchnorm_desc desc = {sizeof desc};
    ktune_buffer vectors[4];
    const queue *on;
    PyObject *given[6];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOOOOOd", as_direct_queue, &on, &given[0], &given[1], &given[2],
                          &given[3], &given[4], &given[5], &desc.epsilon))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    for (size_t i = 0; i < 4; i++) {
        const array *vector = borrow(&loan, given[2 + i], names[i], DENSE);
        if (!vector || !is_vector(vector, x, 1, x->dtype == KTUNE_F64 ? KTUNE_F64 : KTUNE_F32))
            return loan_end(&loan, NULL);
        vectors[i] = vector->tensor.buffer;
    }
    return loan_end(&loan,
                    RUN(on, ktune_batchnorm(on->queue, &desc, &x->tensor, vectors[0], vectors[1],
                                            vectors[2], vectors[3], &y->tensor)));
}
