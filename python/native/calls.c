/* The calls on tensors. */
#include "native.h"

PyObject *call_matmul(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_matmul_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[3];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOOdd", as_queue, &on, &given[0], &given[1], &given[2],
                          &desc.alpha, &desc.beta))
        return NULL;
    loan_begin(&loan, on);
    const array *a = borrow(&loan, given[0], "a", READ), *b = borrow(&loan, given[1], "b", READ),
                *c = borrow(&loan, given[2], "out", WRITTEN);
    if (!a || !b || !c || !has_type(b, a->dtype) || !suits_as_result(a, c))
        return loan_end(&loan, NULL);
    desc.dtype = a->dtype;
    desc.f32_result = widens(a, c);
    return loan_end(&loan, RUN(ktune_matmul(on->queue, &desc, &a->tensor, &b->tensor, &c->tensor)));
}

/* BLAS takes a matrix whose rows, or else whose columns, have no gaps. */
static bool find_leading(const array *matrix, bool *out_is_transposed, int64_t *out_leading)
{
    const int64_t *sizes = matrix->tensor.sizes, *strides = matrix->tensor.strides;
    for (int inner = 1; strides && inner >= !out_is_transposed; inner--) {
        if ((strides[inner] == 1 || sizes[inner] == 1) &&
            (strides[!inner] >= sizes[inner] || sizes[!inner] == 1)) {
            *out_leading = sizes[!inner] == 1 ? 0 : strides[!inner];
            if (out_is_transposed)
                *out_is_transposed = !inner;
            return true;
        }
    }
    return !strides || refuse("the rows%s of '%s' must have no gaps",
                              out_is_transposed ? " or the columns" : "", matrix->name);
}

PyObject *call_gemm(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_gemm_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[5];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOiOOOddi", as_queue, &on, &given[0], &given[1], &desc.b_layout,
                          &given[2], &given[3], &given[4], &desc.alpha, &desc.beta,
                          &desc.activation))
        return NULL;
    loan_begin(&loan, on);
    const array *a = borrow(&loan, given[0], "a", READ), *b = borrow(&loan, given[1], "b", READ),
                *c = borrow(&loan, given[2], "out", WRITTEN),
                *bias = borrow(&loan, given[3], "bias", OPTIONAL | DENSE),
                *residual = borrow(&loan, given[4], "residual", OPTIONAL);
    if (!a || !b || !c || !bias || !residual || !is_matrix(a) || !is_matrix(b))
        return loan_end(&loan, NULL);
    desc.m = a->tensor.sizes[0], desc.k = a->tensor.sizes[1], desc.n = b->tensor.sizes[1];
    if (!has_shape(b, desc.k, desc.n) || !has_shape(c, desc.m, desc.n) || !has_type(b, a->dtype) ||
        !suits_as_result(a, c) || !is_vector(bias, b, 1, a->dtype) ||
        !is_laid_out_as(residual, c) || !find_leading(a, &desc.trans_a, &desc.lda) ||
        !find_leading(b, &desc.trans_b, &desc.ldb) || !find_leading(c, NULL, &desc.ldc))
        return loan_end(&loan, NULL);
    desc.dtype = a->dtype;
    desc.f32_result = widens(a, c);
    desc.bias = bias->tensor.buffer;
    desc.residual = residual->tensor.buffer;
    return loan_end(&loan, RUN(ktune_gemm(on->queue, &desc, a->tensor.buffer, b->tensor.buffer,
                                          c->tensor.buffer)));
}

PyObject *call_arithmetic(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[3];
    loan loan;
    int sign;
    if (!PyArg_ParseTuple(args, "O&COOO", as_queue, &on, &sign, &given[0], &given[1], &given[2]))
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
                                  : sign == '/' ? ktune_div
                                                : ktune_swiglu;
    return loan_end(&loan, RUN(call(on->queue, &desc, &a->tensor, &b->tensor, &c->tensor)));
}

PyObject *call_activation(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[2];
    loan loan;
    int kind;
    if (!PyArg_ParseTuple(args, "O&iOO", as_queue, &on, &kind, &given[0], &given[1]))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    ktune_elementwise_desc desc = {sizeof desc, x->dtype};
    __typeof__(&ktune_relu) call = kind == KTUNE_ACTIVATION_GELU   ? ktune_gelu
                                   : kind == KTUNE_ACTIVATION_SILU ? ktune_silu
                                                                   : ktune_relu;
    return loan_end(&loan, RUN(call(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_reduce(PyObject *Py_UNUSED(module), PyObject *args)
{
    int64_t axes[KTUNE_MAX_RANK];
    ktune_reduce_desc desc = {sizeof desc, .axes = axes};
    const queue *on;
    PyObject *given[2], *listed;
    loan loan;
    int is_mean, keeps_axes;
    if (!PyArg_ParseTuple(args, "O&pOOOp", as_queue, &on, &is_mean, &given[0], &given[1], &listed,
                          &keeps_axes))
        return NULL;
    desc.keep_axes = keeps_axes;
    desc.none_if_empty = listed != Py_None;
    if (listed != Py_None && !read_integers(listed, "axes", axes))
        return NULL;
    desc.axis_count = listed == Py_None ? 0 : (size_t)PyTuple_Size(listed);
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    __typeof__(&ktune_reduce_sum) call = is_mean ? ktune_reduce_mean : ktune_reduce_sum;
    return loan_end(&loan, RUN(call(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_softmax(PyObject *Py_UNUSED(module), PyObject *args)
{
    const queue *on;
    PyObject *given[2];
    loan loan;
    int axis;
    if (!PyArg_ParseTuple(args, "O&OOi", as_queue, &on, &given[0], &given[1], &axis))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    ktune_softmax_desc desc = {sizeof desc, x->dtype, axis};
    return loan_end(&loan, RUN(ktune_softmax(on->queue, &desc, &x->tensor, &y->tensor)));
}

PyObject *call_conv2d(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_conv2d_desc desc = {sizeof desc};
    const queue *on;
    PyObject *given[5];
    loan loan;
    if (!PyArg_ParseTuple(args, "O&OOiOOO(LLLL)(LL)(LL)Li", as_queue, &on, &given[0], &given[1],
                          &desc.w_layout, &given[2], &given[3], &given[4], &desc.pad_top,
                          &desc.pad_bottom, &desc.pad_left, &desc.pad_right, &desc.stride_h,
                          &desc.stride_w, &desc.dilation_h, &desc.dilation_w, &desc.groups,
                          &desc.activation))
        return NULL;
    loan_begin(&loan, on);
    const array *x = borrow(&loan, given[0], "x", READ), *w = borrow(&loan, given[1], "w", READ),
                *y = borrow(&loan, given[2], "out", WRITTEN),
                *bias = borrow(&loan, given[3], "bias", OPTIONAL | DENSE),
                *residual = borrow(&loan, given[4], "residual", OPTIONAL);
    if (!x || !w || !y || !bias || !residual || !has_type(w, x->dtype) || !suits_as_result(x, y) ||
        !is_vector(bias, w, 0, x->dtype) || !is_laid_out_as(residual, y))
        return loan_end(&loan, NULL);
    desc.dtype = x->dtype;
    desc.f32_result = widens(x, y);
    desc.bias = bias->tensor.buffer;
    desc.residual = residual->tensor.buffer;
    return loan_end(&loan, RUN(ktune_conv2d(on->queue, &desc, &x->tensor, &w->tensor, &y->tensor)));
}

PyObject *call_batchnorm(PyObject *Py_UNUSED(module), PyObject *args)
{
    static const char *const names[] = {"scale",    "bias",         "mean",
                                        "variance", "running_mean", "running_variance"};
    ktune_batchnorm_desc desc = {sizeof desc};
    ktune_buffer vectors[6];
    const queue *on;
    PyObject *given[8];
    loan loan;
    int is_training;
    if (!PyArg_ParseTuple(args, "O&OOOOOOOOpdd", as_queue, &on, &given[0], &given[1], &given[2],
                          &given[3], &given[4], &given[5], &given[6], &given[7], &is_training,
                          &desc.epsilon, &desc.momentum))
        return NULL;
    if (!borrow_pair(&loan, on, given))
        return loan_end(&loan, NULL);
    const array *x = &loan.arrays[0], *y = &loan.arrays[1];
    desc.dtype = x->dtype;
    for (size_t i = 0; i < 6; i++) {
        const array *vector =
            borrow(&loan, given[2 + i], names[i], i < 4 ? DENSE : DENSE | WRITTEN | OPTIONAL);
        if (!vector || !is_vector(vector, x, 1, x->dtype == KTUNE_F64 ? KTUNE_F64 : KTUNE_F32))
            return loan_end(&loan, NULL);
        vectors[i] = vector->tensor.buffer;
    }
    desc.training = is_training;
    desc.running_mean = vectors[4];
    desc.running_variance = vectors[5];
    return loan_end(&loan, RUN(ktune_batchnorm(on->queue, &desc, &x->tensor, vectors[0], vectors[1],
                                               vectors[2], vectors[3], &y->tensor)));
}
