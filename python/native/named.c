/* Runs any kernel by its name, on arguments that are checked against its manifest. */
#include "native.h"

typedef union number {
    float f32;
    double f64;
    int64_t whole; /* every machine that ktune runs on is little-endian */
} number;

typedef struct named_call {
    ktune_kernel_desc desc;
    ktune_size sizes[KTUNE_MAX_ARGS];
    ktune_scalar scalars[KTUNE_MAX_ARGS];
    number numbers[KTUNE_MAX_ARGS];
    ktune_buffer buffers[KTUNE_MAX_ARGS];
    void *pointers[KTUNE_MAX_ARGS];
} named_call;

static bool take_sizes(PyObject *sizes, named_call *call)
{
    PyObject *key, *value;
    if (PyDict_Size(sizes) > KTUNE_MAX_ARGS)
        return refuse("there are more sizes than any kernel has");
    for (Py_ssize_t at = 0; !PyErr_Occurred() && PyDict_Next(sizes, &at, &key, &value);) {
        const char *name = PyUnicode_AsUTF8(key);
        call->sizes[call->desc.size_count++] =
            (ktune_size){name, name ? PyLong_AsLongLong(value) : 0};
    }
    return !PyErr_Occurred();
}

static bool take_number(const ktune_arg_info *arg, PyObject *value, number *out_number)
{
    static const struct {
        size_t bytes;
        int64_t least, most;
    } types[] = {[KTUNE_F32] = {4},
                 [KTUNE_F64] = {8},
                 [KTUNE_I8] = {1, INT8_MIN, INT8_MAX},
                 [KTUNE_U8] = {1, 0, UINT8_MAX},
                 [KTUNE_I16] = {2, INT16_MIN, INT16_MAX},
                 [KTUNE_U16] = {2, 0, UINT16_MAX},
                 [KTUNE_I32] = {4, INT32_MIN, INT32_MAX},
                 [KTUNE_U32] = {4, 0, UINT32_MAX},
                 [KTUNE_I64] = {8, INT64_MIN, INT64_MAX},
                 [KTUNE_U64] = {8, 0, INT64_MAX}};
    if (arg->dtype > KTUNE_U64 || arg->bytes != types[arg->dtype].bytes)
        return refuse("'%s' is a vector or a 16-bit float, which Python can't give", arg->name);
    if (arg->dtype == KTUNE_F32)
        out_number->f32 = (float)PyFloat_AsDouble(value);
    else if (arg->dtype == KTUNE_F64)
        out_number->f64 = PyFloat_AsDouble(value);
    else
        out_number->whole = PyLong_AsLongLong(value);
    return !PyErr_Occurred() && (!types[arg->dtype].most ||
                                 (out_number->whole >= types[arg->dtype].least &&
                                  out_number->whole <= types[arg->dtype].most) ||
                                 refuse("'%s' does not fit its type", arg->name));
}

static bool take_buffer(loan *loan, const ktune_arg_info *arg, PyObject *value, named_call *call)
{
    int uses = DENSE | (arg->is_written ? WRITTEN : READ) | (arg->bytes ? 0 : OPTIONAL);
    if (!value && arg->bytes)
        return refuse("%s needs the array '%s'", call->desc.name, arg->name);
    const array *array = borrow(loan, value ? value : Py_None, arg->name, uses);
    if (!array || !has_type(array, arg->dtype))
        return false;
    call->buffers[loan->count - 1] = array->tensor.buffer;
    call->pointers[loan->count - 1] = array->tensor.buffer.handle;
    return bytes_of(array) >= arg->bytes ||
           refuse("'%s' has %zu elements, and these sizes need %zu", arg->name, array->count,
                  arg->bytes / array->element_bytes);
}

static bool take_args(loan *loan, PyObject *given, named_call *call)
{
    ktune_arg_info args[KTUNE_MAX_ARGS];
    size_t count = 0;
    Py_ssize_t taken = 0;
    PyThreadState *state = PyEval_SaveThread();
    ktune_status status = ktune_describe_args(loan->queue->queue, &call->desc, args, &count);
    PyEval_RestoreThread(state);
    if (status != KTUNE_OK)
        return outcome(status) != NULL;
    for (size_t i = 0; i < count; i++) {
        PyObject *value = PyDict_GetItemString(given, args[i].name);
        taken += value != NULL;
        if (args[i].is_buffer ? !take_buffer(loan, &args[i], value, call)
                              : value && !take_number(&args[i], value, &call->numbers[i]))
            return false;
        if (value && !args[i].is_buffer)
            call->scalars[call->desc.scalar_count++] =
                (ktune_scalar){args[i].name, &call->numbers[i]};
    }
    if (taken == PyDict_Size(given))
        return true;
    PyObject *key;
    for (Py_ssize_t at = 0; PyDict_Next(given, &at, &key, NULL);) {
        size_t i = 0;
        while (i < count &&
               (!PyUnicode_Check(key) || PyUnicode_CompareWithASCIIString(key, args[i].name)))
            i++;
        if (i == count)
            return refuse("%s has no argument %R", call->desc.name, key);
    }
    return true;
}

/* The two dictionaries are the call's own, so that no other thread frees their names. */
PyObject *call_named(PyObject *Py_UNUSED(module), PyObject *args)
{
    named_call call = {{sizeof call.desc, .sizes = call.sizes, .scalars = call.scalars}};
    const queue *on;
    const char *type;
    PyObject *sizes, *given;
    loan loan;
    if (!PyArg_ParseTuple(args, "O&szO!O!", as_queue, &on, &call.desc.name, &type, &PyDict_Type,
                          &sizes, &PyDict_Type, &given))
        return NULL;
    call.desc.dtype = type ? type_named(type) : 0;
    loan_begin(&loan, on);
    loan.copies_host = true;
    if (!take_sizes(sizes, &call) || !take_args(&loan, given, &call))
        return loan_end(&loan, NULL);
    bool has_tensors = false, has_others = false;
    for (const array *array = loan.arrays; array < loan.arrays + loan.count; array++) {
        has_tensors |= array->is_tensor;
        has_others |= array->dtype && !array->is_tensor;
    }
    if (is_direct(on) || !has_others)
        return loan_end(&loan, RUN(ktune_run(on->queue, &call.desc, call.buffers)));
    if (has_tensors &&
        !refuse("on this backend the arrays must be all on the host, or all ktune.Tensors"))
        return loan_end(&loan, NULL);
    return loan_end(&loan, RUN(ktune_run_on_host(&on->queue, 1, &call.desc, call.pointers, NULL)));
}
