/* Borrows any library's arrays through DLPack, whose specification gives these layouts. */
#include "native.h"

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *sizes, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* The start of a library's table of C functions. */
typedef struct dl_exchange {
    uint32_t major, minor;
    const struct dl_exchange *older;
    void *allocate;
    int (*lend)(PyObject *object, dl_versioned **out_tensor);
    void *take, *view;
    int (*current_stream)(int device_type, int32_t device_id, void **out_stream);
} dl_exchange;

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

static const struct {
    const char *name;
    uint8_t code, bits;
} types[] = {[KTUNE_F32] = {"f32", DL_FLOAT, 32}, [KTUNE_F64] = {"f64", DL_FLOAT, 64},
             [KTUNE_F16] = {"f16", DL_FLOAT, 16}, [KTUNE_BF16] = {"bf16", DL_BFLOAT, 16},
             [KTUNE_I8] = {"i8", DL_INT, 8},      [KTUNE_U8] = {"u8", DL_UINT, 8},
             [KTUNE_I16] = {"i16", DL_INT, 16},   [KTUNE_U16] = {"u16", DL_UINT, 16},
             [KTUNE_I32] = {"i32", DL_INT, 32},   [KTUNE_U32] = {"u32", DL_UINT, 32},
             [KTUNE_I64] = {"i64", DL_INT, 64},   [KTUNE_U64] = {"u64", DL_UINT, 64}};

ktune_dtype type_named(const char *name)
{
    for (ktune_dtype type = KTUNE_F32; type <= KTUNE_U64; type++)
        if (strcmp(types[type].name, name) == 0)
            return type;
    refuse("there is no plain type '%s'", name);
    return 0;
}

size_t type_bytes(ktune_dtype dtype)
{
    return types[dtype].bits / 8;
}

bool keep_for_graph(const queue *queue, PyObject *object)
{
    return !queue->kept || PyList_Append(queue->kept, object) == 0;
}

bool has_type(const array *array, ktune_dtype dtype)
{
    return !array->dtype || array->dtype == dtype ||
           refuse("'%s' is of %s, and must be of %s", array->name, types[array->dtype].name,
                  dtype <= KTUNE_U64 ? types[dtype].name : "a packed type");
}

/* A library from before DLPack 1.0 refuses max_version. */
static PyObject *export(PyObject *object, PyObject *stream)
{
    static PyObject *method, *version, *keywords, *old_keywords;
    if (!old_keywords && !((method = PyUnicode_InternFromString("__dlpack__")) &&
                           (version = Py_BuildValue("ii", 1, 0)) &&
                           (keywords = Py_BuildValue("NN", PyUnicode_InternFromString("stream"),
                                                     PyUnicode_InternFromString("max_version"))) &&
                           (old_keywords = PyTuple_GetSlice(keywords, 0, 1))))
        return NULL;
    PyObject *args[] = {object, stream, version};
    PyObject *capsule = PyObject_VectorcallMethod(method, args, 1, keywords);
    if (capsule || !PyErr_ExceptionMatches(PyExc_TypeError))
        return capsule;
    PyErr_Clear();
    return PyObject_VectorcallMethod(method, args, 1, old_keywords);
}

/* What an array's type has. */
typedef struct lender {
    const dl_exchange *exchange; /* or NULL */
    PyObject *is_neg;            /* the names of PyTorch's two flags; or NULL */
    PyObject *requires_grad;
    PyObject *view; /* the name of a ktune.Tensor's; or NULL */
} lender;

/* The latest few types' are kept, and with them those types. */
static lender lender_of(PyObject *type)
{
    enum { KEPT = 4 };
    static PyObject *types_seen[KEPT], *is_neg, *requires_grad, *view_name;
    static lender known[KEPT];
    static size_t next;
    for (size_t i = 0; i < KEPT; i++)
        if (type == types_seen[i])
            return known[i];
    is_neg = is_neg ? is_neg : PyUnicode_InternFromString("is_neg");
    requires_grad = requires_grad ? requires_grad : PyUnicode_InternFromString("requires_grad");
    PyObject *capsule = PyObject_GetAttrString(type, "__dlpack_c_exchange_api__");
    lender found = {capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL};
    PyErr_Clear();
    while (found.exchange && found.exchange->major != 1)
        found.exchange = found.exchange->older;
    if (is_neg && requires_grad && PyObject_HasAttr(type, is_neg))
        found = (lender){found.exchange, is_neg, requires_grad};
    view_name = view_name ? view_name : PyUnicode_InternFromString("_ktune_view");
    found.view = view_name && PyObject_HasAttr(type, view_name) ? view_name : NULL;
    Py_XDECREF(capsule);
    next = (next + 1) % KEPT;
    known[next] = found;
    Py_XSETREF(types_seen[next], Py_NewRef(type));
    return found;
}

static void give_back(array *array)
{
    if (array->lent && array->lent->deleter)
        array->lent->deleter(array->lent);
    array->lent = NULL;
    Py_CLEAR(array->capsule);
}

static bool works_on_stream(const dl_exchange *exchange, const dl_tensor *tensor, PyObject *stream)
{
    void *current = NULL;
    return stream == Py_None ||
           (tensor->device_type == DL_CUDA &&
            exchange->current_stream(DL_CUDA, tensor->device_id, &current) == 0 &&
            (current ? (Py_ssize_t)current : 1) == PyLong_AsSsize_t(stream));
}

static bool is_true(PyObject *answer)
{
    bool is = answer == Py_True;
    Py_XDECREF(answer);
    PyErr_Clear();
    return is;
}

/* Many times quicker than __dlpack__. But it makes no stream wait for another, and so serves only
 * while the library works on the call's own. What fails here is left to __dlpack__, and so is a
 * tensor that autograd follows, which that refuses. */
static bool borrow_directly(const lender *lender, PyObject *object, PyObject *stream, array *array)
{
    if (!lender->exchange ||
        (lender->requires_grad && is_true(PyObject_GetAttr(object, lender->requires_grad))))
        return false;
    if (lender->exchange->lend(object, &array->lent) != 0 ||
        !works_on_stream(lender->exchange, &array->lent->tensor, stream))
        give_back(array);
    PyErr_Clear();
    return array->lent;
}

static const dl_tensor *open_versioned(const array *array, const dl_versioned *versioned,
                                       bool is_written)
{
    if (versioned->major != 1)
        refuse("'%s' is of DLPack %u", array->name, versioned->major);
    else if (is_written && versioned->flags & (DL_READ_ONLY | DL_IS_COPIED))
        refuse("'%s' is read-only", array->name);
    else
        return &versioned->tensor;
    return NULL;
}

/* A capsule is left unconsumed, so that it frees the tensor itself. */
static const dl_tensor *open_array(lender lender, PyObject *object, PyObject *stream,
                                   bool is_written, array *array)
{
    if (lender.is_neg && is_true(PyObject_CallMethodNoArgs(object, lender.is_neg))) {
        refuse("'%s' is a negated view, which DLPack can't express; use resolve_neg()",
               array->name);
        return NULL;
    }
    if (borrow_directly(&lender, object, stream, array))
        return open_versioned(array, array->lent, is_written);
    array->capsule = export(object, stream);
    if (!array->capsule)
        return NULL;
    if (!PyCapsule_IsValid(array->capsule, "dltensor_versioned"))
        return PyCapsule_GetPointer(array->capsule, "dltensor");
    return open_versioned(array, PyCapsule_GetPointer(array->capsule, "dltensor_versioned"),
                          is_written);
}

static bool describe(ktune_tensor tensor, int uses, array *array)
{
    bool is_dense = true;
    array->element_bytes = type_bytes(array->dtype);
    array->count = 1;
    for (size_t axis = tensor.rank; axis-- > 0; array->count *= (size_t)tensor.sizes[axis])
        is_dense &= !tensor.strides || tensor.sizes[axis] == 1 ||
                    tensor.strides[axis] == (int64_t)array->count;
    is_dense |= array->count == 0;
    array->tensor = tensor;
    array->tensor.strides = is_dense ? NULL : tensor.strides;
    return is_dense || !(uses & DENSE) ||
           refuse("'%s' must be row-major, with no gaps", array->name);
}

static bool describe_lent(const loan *loan, const dl_tensor *tensor, int uses, array *array)
{
    bool is_cuda = loan->queue->stream != Py_None;
    int place = tensor->device_type;
    if (!is_direct(loan->queue) && !loan->copies_host)
        return refuse("on this backend '%s' must be a ktune.Tensor; see Device.upload",
                      array->name);
    if (is_cuda ? place != DL_CUDA && place != DL_CUDA_MANAGED
                : place != DL_CPU && place != DL_CUDA_HOST)
        return refuse("'%s' must be in the memory of the %s", array->name,
                      is_cuda ? "GPU" : "host");
    for (ktune_dtype type = KTUNE_F32; type <= KTUNE_U64; type++)
        if (types[type].code == tensor->code && types[type].bits == tensor->bits)
            array->dtype = type;
    if (!array->dtype || tensor->lanes != 1)
        return refuse("'%s' is of a type that ktune lacks", array->name);
    void *start = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    return describe(
        (ktune_tensor){{start, 0}, (size_t)tensor->rank, tensor->sizes, tensor->strides}, uses,
        array);
}

static bool describe_own(const loan *loan, PyObject *object, PyObject *name, int uses, array *array)
{
    array->capsule = PyObject_GetAttr(object, name);
    const view *own = array->capsule ? PyCapsule_GetPointer(array->capsule, "ktune_view") : NULL;
    if (!own)
        return false;
    if (own->device != loan->queue->device)
        return refuse(loan->queue->device ? "'%s' belongs to another Device"
                                          : "'%s' must be an array on the host",
                      array->name);
    array->is_tensor = true;
    array->dtype = own->dtype;
    return describe((ktune_tensor){own->buffer, own->rank, own->sizes, own->strides}, uses, array);
}

void loan_begin(loan *loan, const queue *queue)
{
    loan->queue = queue;
    loan->count = 0;
    loan->copies_host = false;
}

const array *borrow(loan *loan, PyObject *object, const char *name, int uses)
{
    if (PyErr_Occurred())
        return NULL;
    array *array = &loan->arrays[loan->count++];
    *array = (struct array){.name = name};
    if (object == Py_None && uses & OPTIONAL)
        return array;
    if (!keep_for_graph(loan->queue, object))
        return NULL;
    lender lender = lender_of((PyObject *)Py_TYPE(object));
    if (lender.view)
        return describe_own(loan, object, lender.view, uses, array) ? array : NULL;
    const dl_tensor *tensor =
        open_array(lender, object, loan->queue->stream, uses & WRITTEN, array);
    return tensor && describe_lent(loan, tensor, uses, array) ? array : NULL;
}

bool borrow_pair(loan *loan, const queue *on, PyObject *const given[2])
{
    loan_begin(loan, on);
    const array *x = borrow(loan, given[0], "x", READ), *y = borrow(loan, given[1], "out", WRITTEN);
    return x && y && has_type(y, x->dtype);
}

PyObject *loan_end(loan *loan, PyObject *result)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (size_t i = 0; i < loan->count; i++)
        give_back(&loan->arrays[i]);
    PyErr_Restore(type, value, traceback);
    return result;
}
