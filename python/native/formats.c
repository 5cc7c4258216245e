/* Packed formats, and the calls that convert tensors on the host. A format is passed as the bytes
 * of its struct. */
#include "native.h"

static const queue host = {.stream = Py_None, .is_cpu = true};

static ktune_dtype packed_type_named(const char *name)
{
    static const char *const names[] = {
        [KTUNE_Q8F] = "q8f",       [KTUNE_Q4F] = "q4f",         [KTUNE_Q2F] = "q2f",
        [KTUNE_Q8S] = "q8s",       [KTUNE_Q4S] = "q4s",         [KTUNE_Q2S] = "q2s",
        [KTUNE_E4M3] = "e4m3",     [KTUNE_E5M2] = "e5m2",       [KTUNE_E2M1] = "e2m1",
        [KTUNE_BINARY] = "binary", [KTUNE_TERNARY] = "ternary", [KTUNE_Q8U] = "q8u",
        [KTUNE_Q4U] = "q4u"};
    for (ktune_dtype type = KTUNE_Q8F; type < sizeof names / sizeof *names; type++)
        if (strcmp(names[type], name) == 0)
            return type;
    refuse("there is no packed type '%s'", name);
    return 0;
}

static PyObject *format_tuple(const ktune_packed_format *format)
{
    ktune_packed_info info = {sizeof info};
    ktune_status status = ktune_packed_describe(format, &info);
    return status ? outcome(status)
                  : Py_BuildValue("y#nn", (const char *)format, (Py_ssize_t)sizeof *format,
                                  (Py_ssize_t)info.bytes, (Py_ssize_t)info.scale_count);
}

PyObject *make_format(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format format = {sizeof format};
    const char *type, *scale_type;
    PyObject *sizes, *block;
    if (!PyArg_ParseTuple(args, "ssinO!O!", &type, &scale_type, &format.store, &format.axis,
                          &PyTuple_Type, &sizes, &PyTuple_Type, &block) ||
        !(format.dtype = packed_type_named(type)) ||
        !(format.scale_type = type_named(scale_type)) ||
        !read_integers(sizes, "shape", format.sizes) ||
        !read_integers(block, "block", format.block))
        return NULL;
    format.rank = (size_t)PyTuple_Size(sizes);
    if (PyTuple_Size(block) != 0 && PyTuple_Size(block) != PyTuple_Size(sizes) &&
        !refuse("'block' must have a size for each axis"))
        return NULL;
    return format_tuple(&format);
}

int as_format(PyObject *bytes, void *out_format)
{
    if (!PyBytes_Check(bytes) || PyBytes_Size(bytes) != sizeof(ktune_packed_format))
        return refuse("a packed tensor needs a ktune.Format");
    memcpy(out_format, PyBytes_AsString(bytes), sizeof(ktune_packed_format));
    return true;
}

const array *borrow_packed(loan *loan, PyObject *object, const char *name, int uses,
                           const ktune_packed_format *format)
{
    ktune_packed_info info = {sizeof info};
    const array *packed = borrow(loan, object, name, uses | DENSE);
    ktune_packed_describe(format, &info);
    return packed && (bytes_of(packed) == info.bytes ||
                      refuse("'%s' has %zu bytes, and its format %zu", name, bytes_of(packed),
                             info.bytes))
               ? packed
               : NULL;
}

void host_loan_begin(loan *loan)
{
    loan_begin(loan, &host);
}

/* The library checks the count alone, and so would take a transposed tensor. */
static bool has_sizes(const array *array, const ktune_packed_format *format)
{
    return (array->tensor.rank == format->rank &&
            memcmp(array->tensor.sizes, format->sizes, format->rank * sizeof(int64_t)) == 0) ||
           refuse("'%s' must have the format's shape", array->name);
}

PyObject *call_quantize(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format format;
    PyObject *given[2];
    loan loan;
    int packs;
    if (!PyArg_ParseTuple(args, "O&pOO", as_format, &format, &packs, &given[0], &given[1]))
        return NULL;
    host_loan_begin(&loan);
    const array *x = borrow(&loan, given[0], packs ? "x" : "out", packs ? DENSE : DENSE | WRITTEN),
                *packed = borrow_packed(&loan, given[1], packs ? "out" : "packed",
                                        packs ? WRITTEN : READ, &format);
    if (!x || !packed || !has_sizes(x, &format))
        return loan_end(&loan, NULL);
    void *numbers = x->tensor.buffer.handle, *bytes = packed->tensor.buffer.handle;
    return loan_end(&loan, RUN(packs ? ktune_quantize(&format, x->dtype, numbers, x->count, bytes,
                                                      bytes_of(packed))
                                     : ktune_dequantize(&format, bytes, bytes_of(packed), x->dtype,
                                                        numbers, x->count)));
}

PyObject *call_pack(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_packed_format format;
    PyObject *given[3];
    loan loan;
    int packs;
    if (!PyArg_ParseTuple(args, "O&pOOO", as_format, &format, &packs, &given[0], &given[1],
                          &given[2]))
        return NULL;
    host_loan_begin(&loan);
    int uses = packs ? DENSE : DENSE | WRITTEN;
    const array *codes = borrow(&loan, given[0], "codes", uses),
                *scales = borrow(&loan, given[1], "scales", uses),
                *packed = borrow_packed(&loan, given[2], packs ? "out" : "packed",
                                        packs ? WRITTEN : READ, &format);
    if (!codes || !scales || !packed || !has_sizes(codes, &format) ||
        !(codes->dtype == KTUNE_U8 || has_type(codes, KTUNE_I8)) || !has_type(scales, KTUNE_F32))
        return loan_end(&loan, NULL);
    void *values = codes->tensor.buffer.handle, *factors = scales->tensor.buffer.handle,
         *bytes = packed->tensor.buffer.handle;
    return loan_end(&loan, RUN(packs ? ktune_pack(&format, values, codes->count, factors,
                                                  scales->count, bytes, bytes_of(packed))
                                     : ktune_unpack(&format, bytes, bytes_of(packed), values,
                                                    codes->count, factors, scales->count)));
}

/* With no array for the result, it gives the format. */
PyObject *call_import(PyObject *Py_UNUSED(module), PyObject *args)
{
    ktune_foreign_weights from = {sizeof from};
    ktune_packed_format format = {sizeof format};
    PyObject *given[6];
    loan loan;
    if (!PyArg_ParseTuple(args, "i(LL)LOOOOOO", &from.layout, &from.n, &from.k, &from.group,
                          &given[0], &given[1], &given[2], &given[3], &given[4], &given[5]))
        return NULL;
    host_loan_begin(&loan);
    const array *data = borrow(&loan, given[0], "data", DENSE),
                *scales = borrow(&loan, given[1], "scales", DENSE | OPTIONAL),
                *zeros = borrow(&loan, given[2], "zeros", DENSE | OPTIONAL),
                *groups = borrow(&loan, given[3], "groups", DENSE | OPTIONAL),
                *out = borrow(&loan, given[4], "out", DENSE | OPTIONAL | WRITTEN),
                *order = borrow(&loan, given[5], "order", DENSE | OPTIONAL | WRITTEN);
    const array columns = {.tensor = {.rank = 1, .sizes = &from.k}};
    if (!order || !is_vector(groups, &columns, 0, KTUNE_I32) ||
        !is_vector(order, &columns, 0, KTUNE_I32))
        return loan_end(&loan, NULL);
    from.data = data->tensor.buffer.handle, from.bytes = bytes_of(data);
    from.scales = scales->tensor.buffer.handle, from.scale_bytes = bytes_of(scales);
    from.zeros = zeros->tensor.buffer.handle, from.zero_bytes = bytes_of(zeros);
    from.groups = groups->tensor.buffer.handle;
    from.scale_type = scales->dtype;
    if (out->dtype)
        return loan_end(&loan,
                        RUN(ktune_import_weights(&from, out->tensor.buffer.handle, bytes_of(out),
                                                 order->tensor.buffer.handle)));
    ktune_status status = ktune_import_format(&from, &format);
    return loan_end(&loan, status ? outcome(status) : format_tuple(&format));
}
