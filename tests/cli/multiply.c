/* multiply DEVICE BACKEND: does ONNX's MatMul and Gemm in f32, through the public API.
 *
 * A case is a line of the input: 1 for Gemm or 0 for MatMul, alpha, beta, transA, transB, and the
 * tensors A, B and C. A tensor is its rank, its sizes and its elements. For each case, the output
 * has a line with the resulting tensor. */
#include <inttypes.h>
#include <ktune/ktune.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROOM = 4096 };

typedef struct array {
    ktune_tensor tensor;
    int64_t sizes[KTUNE_MAX_RANK];
    float elements[ROOM];
} array;

static void check(ktune_status status)
{
    if (status != KTUNE_OK) {
        fprintf(stderr, "%s\n", ktune_last_error());
        exit(1);
    }
}

static size_t count_of(const array *array)
{
    size_t count = 1;
    for (size_t i = 0; i < array->tensor.rank; i++)
        count *= (size_t)array->sizes[i];
    return count;
}

static void read_array(ktune_queue *queue, char **line, array *array)
{
    array->tensor.rank = strtoul(*line, line, 10);
    array->tensor.sizes = array->sizes;
    for (size_t i = 0; i < array->tensor.rank; i++)
        array->sizes[i] = strtol(*line, line, 10);
    for (size_t i = 0; i < count_of(array); i++)
        array->elements[i] = strtof(*line, line);
    check(ktune_buffer_write(queue, array->tensor.buffer, array->elements, sizeof array->elements));
}

static void print_array(ktune_queue *queue, array *array)
{
    check(ktune_buffer_read(queue, array->elements, array->tensor.buffer, sizeof array->elements));
    printf("%zu", array->tensor.rank);
    for (size_t i = 0; i < array->tensor.rank; i++)
        printf(" %" PRId64, array->sizes[i]);
    for (size_t i = 0; i < count_of(array); i++)
        printf(" %.9g", array->elements[i]);
    puts("");
}

static void run_case(ktune_queue *queue, char *line, array *a, array *b, array *c)
{
    bool is_gemm = strtol(line, &line, 10);
    ktune_gemm_desc gemm = {.size = sizeof gemm, .dtype = KTUNE_F32};
    gemm.alpha = strtod(line, &line);
    gemm.beta = strtod(line, &line);
    gemm.trans_a = strtol(line, &line, 10);
    gemm.trans_b = strtol(line, &line, 10);
    read_array(queue, &line, a);
    read_array(queue, &line, b);
    read_array(queue, &line, c);
    if (is_gemm) {
        gemm.m = a->sizes[gemm.trans_a];
        gemm.k = a->sizes[!gemm.trans_a];
        gemm.n = b->sizes[!gemm.trans_b];
        check(ktune_gemm(queue, &gemm, a->tensor.buffer, b->tensor.buffer, c->tensor.buffer));
    } else {
        ktune_matmul_desc matmul = {.size = sizeof matmul, .dtype = KTUNE_F32, .alpha = 1};
        check(ktune_matmul_shape(&a->tensor, &b->tensor, &c->tensor.rank, c->sizes));
        check(ktune_matmul(queue, &matmul, &a->tensor, &b->tensor, &c->tensor));
    }
    print_array(queue, c);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    static array arrays[3];
    ktune_device *device;
    ktune_queue *queue;
    check(ktune_open(words[1], &(ktune_options){.size = sizeof(ktune_options), .backend = words[2]},
                     &device));
    check(ktune_queue_create(device, &queue));
    for (int i = 0; i < 3; i++)
        check(ktune_buffer_create(device, sizeof arrays[i].elements, &arrays[i].tensor.buffer));
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;)
        run_case(queue, line, &arrays[0], &arrays[1], &arrays[2]);
    free(line);
    ktune_queue_destroy(queue);
    for (int i = 0; i < 3; i++)
        ktune_buffer_destroy(device, arrays[i].tensor.buffer);
    ktune_close(device);
    return 0;
}
