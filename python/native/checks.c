/* The library checks the shapes of tensors. What it takes as a bare buffer, and every type, is
 * checked here. */
#include "native.h"

bool widens(const array *input, const array *result)
{
    return result->dtype == KTUNE_F32 && input->element_bytes == 2;
}

bool suits_as_result(const array *input, const array *result)
{
    return widens(input, result) || has_type(result, input->dtype);
}

bool is_vector(const array *vector, const array *beside, size_t axis, ktune_dtype dtype)
{
    int64_t count = axis < beside->tensor.rank ? beside->tensor.sizes[axis] : 1;
    return has_type(vector, dtype) &&
           (!vector->dtype || (int64_t)vector->count == count ||
            refuse("'%s' must have %lld elements", vector->name, (long long)count));
}

bool is_laid_out_as(const array *residual, const array *result)
{
    const ktune_tensor *a = &residual->tensor, *b = &result->tensor;
    bool is_same = a->rank == b->rank && !a->strides == !b->strides;
    for (size_t i = 0; is_same && i < a->rank; i++)
        is_same = a->sizes[i] == b->sizes[i] &&
                  (!a->strides || a->sizes[i] == 1 || a->strides[i] == b->strides[i]);
    return has_type(residual, result->dtype) &&
           (!residual->dtype || is_same || refuse("'residual' must be laid out as 'out' is"));
}

bool has_shape(const array *array, int64_t rows, int64_t columns)
{
    const ktune_tensor *tensor = &array->tensor;
    return (tensor->rank == 2 && tensor->sizes[0] == rows && tensor->sizes[1] == columns) ||
           refuse("'%s' must be a matrix of [%lld, %lld]", array->name, (long long)rows,
                  (long long)columns);
}

bool is_matrix(const array *array)
{
    return array->tensor.rank == 2 || refuse("'%s' must be a matrix", array->name);
}

bool read_integers(PyObject *tuple, const char *name, int64_t out_integers[KTUNE_MAX_RANK])
{
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) > KTUNE_MAX_RANK)
        return refuse("'%s' is a tuple of up to %d", name, KTUNE_MAX_RANK);
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple) && !PyErr_Occurred(); i++)
        out_integers[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    return !PyErr_Occurred();
}
