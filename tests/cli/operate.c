/* operate DEVICE BACKEND: does ONNX's operators in f32, through the public API.
 *
 * A case is a line of the input: the operator, its attributes as one tensor, and its input tensors.
 * A tensor is its rank, its sizes and its elements. For each case, the output has a line with the
 * resulting tensors. */
#include <inttypes.h>
#include <string.h>

#include "examples/must.h"

enum { ROOM = 4096, INPUTS = 5 };

typedef struct array {
    ktune_tensor tensor;
    int64_t sizes[KTUNE_MAX_RANK];
    float elements[ROOM];
} array;

static ktune_queue *queue;
static array attributes, in[INPUTS], out;

static size_t count_of(const array *array)
{
    size_t count = 1;
    for (size_t i = 0; i < array->tensor.rank; i++)
        count *= (size_t)array->sizes[i];
    return count;
}

static void read_array(char **line, array *array)
{
    array->tensor.rank = strtoul(*line, line, 10);
    for (size_t i = 0; i < array->tensor.rank; i++)
        array->sizes[i] = strtol(*line, line, 10);
    for (size_t i = 0; i < count_of(array); i++)
        array->elements[i] = strtof(*line, line);
}

static void print_array(array *array)
{
    must(ktune_buffer_read(queue, array->elements, array->tensor.buffer, sizeof array->elements));
    printf(" %zu", array->tensor.rank);
    for (size_t i = 0; i < array->tensor.rank; i++)
        printf(" %" PRId64, array->sizes[i]);
    for (size_t i = 0; i < count_of(array); i++)
        printf(" %.9g", array->elements[i]);
}

static int64_t whole(size_t attribute)
{
    return (int64_t)attributes.elements[attribute];
}

static void shape_output_as_input(void)
{
    out.tensor.rank = in->tensor.rank;
    memcpy(out.sizes, in->sizes, sizeof out.sizes);
}

/* alpha, beta, transA, transB. The result replaces C. */
static void gemm(void)
{
    ktune_gemm_desc desc = {sizeof desc, KTUNE_F32, .trans_a = whole(2), .trans_b = whole(3)};
    desc.alpha = attributes.elements[0];
    desc.beta = attributes.elements[1];
    desc.m = in[0].sizes[desc.trans_a];
    desc.k = in[0].sizes[!desc.trans_a];
    desc.n = in[1].sizes[!desc.trans_b];
    must(ktune_gemm(queue, &desc, in[0].tensor.buffer, in[1].tensor.buffer, in[2].tensor.buffer));
    print_array(&in[2]);
}

static void matmul(void)
{
    ktune_matmul_desc desc = {sizeof desc, KTUNE_F32, .alpha = 1};
    must(ktune_matmul_shape(&in[0].tensor, &in[1].tensor, &out.tensor.rank, out.sizes));
    must(ktune_matmul(queue, &desc, &in[0].tensor, &in[1].tensor, &out.tensor));
    print_array(&out);
}

static void combine(__typeof__(ktune_add) *operation)
{
    ktune_elementwise_desc desc = {sizeof desc, KTUNE_F32};
    must(ktune_broadcast_shape(&in[0].tensor, &in[1].tensor, &out.tensor.rank, out.sizes));
    must(operation(queue, &desc, &in[0].tensor, &in[1].tensor, &out.tensor));
    print_array(&out);
}

static void relu(void)
{
    ktune_elementwise_desc desc = {sizeof desc, KTUNE_F32};
    shape_output_as_input();
    must(ktune_relu(queue, &desc, &in->tensor, &out.tensor));
    print_array(&out);
}

/* keepdims, noop_with_empty_axes. The second input has the axes. */
static void reduce(__typeof__(ktune_reduce_sum) *operation)
{
    int64_t axes[KTUNE_MAX_RANK];
    ktune_reduce_desc desc = {sizeof desc, KTUNE_F32, whole(0), whole(1), axes, count_of(&in[1])};
    for (size_t i = 0; i < desc.axis_count; i++)
        axes[i] = (int64_t)in[1].elements[i];
    must(ktune_reduce_shape(&desc, &in->tensor, &out.tensor.rank, out.sizes));
    must(operation(queue, &desc, &in->tensor, &out.tensor));
    print_array(&out);
}

/* axis */
static void softmax(void)
{
    ktune_softmax_desc desc = {sizeof desc, KTUNE_F32, whole(0)};
    shape_output_as_input();
    must(ktune_softmax(queue, &desc, &in->tensor, &out.tensor));
    print_array(&out);
}

/* epsilon, momentum, training_mode. The running statistics replace the given ones. */
static void batchnorm(void)
{
    ktune_buffer mean = in[3].tensor.buffer, variance = in[4].tensor.buffer;
    ktune_batchnorm_desc desc = {sizeof desc, KTUNE_F32, .training = whole(2)};
    desc.epsilon = attributes.elements[0];
    desc.momentum = attributes.elements[1];
    if (desc.training) {
        desc.running_mean = mean;
        desc.running_variance = variance;
    }
    shape_output_as_input();
    must(ktune_batchnorm(queue, &desc, &in->tensor, in[1].tensor.buffer, in[2].tensor.buffer, mean,
                         variance, &out.tensor));
    print_array(&out);
    for (size_t i = 3; desc.training && i < INPUTS; i++)
        print_array(&in[i]);
}

/* The pads at the top, left, bottom and right, and the strides. */
static void convolve(void)
{
    ktune_conv2d_desc desc = {sizeof desc,
                              KTUNE_F32,
                              .pad_top = whole(0),
                              .pad_left = whole(1),
                              .pad_bottom = whole(2),
                              .pad_right = whole(3),
                              .stride_h = whole(4),
                              .stride_w = whole(5)};
    out.tensor.rank = 4;
    must(ktune_conv2d_shape(&desc, &in[0].tensor, &in[1].tensor, out.sizes));
    must(ktune_conv2d(queue, &desc, &in[0].tensor, &in[1].tensor, &out.tensor));
    print_array(&out);
}

static void run_case(char *line)
{
    static const struct {
        const char *name;
        void (*run)(void);
        __typeof__(ktune_add) *combination;
        __typeof__(ktune_reduce_sum) *reduction;
    } operators[] = {{"Gemm", gemm},
                     {"MatMul", matmul},
                     {"Relu", relu},
                     {"Softmax", softmax},
                     {"Conv", convolve},
                     {"BatchNormalization", batchnorm},
                     {"Add", .combination = ktune_add},
                     {"Sub", .combination = ktune_sub},
                     {"Mul", .combination = ktune_mul},
                     {"Div", .combination = ktune_div},
                     {"ReduceSum", .reduction = ktune_reduce_sum},
                     {"ReduceMean", .reduction = ktune_reduce_mean}};
    const char *name = strsep(&line, " ");
    read_array(&line, &attributes);
    for (array *next = in; next < in + INPUTS; next++) {
        read_array(&line, next);
        must(ktune_buffer_write(queue, next->tensor.buffer, next->elements, sizeof next->elements));
    }
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
        if (strcmp(operators[i].name, name) != 0)
            continue;
        if (operators[i].run)
            operators[i].run();
        else if (operators[i].combination)
            combine(operators[i].combination);
        else
            reduce(operators[i].reduction);
    }
    puts("");
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    array *arrays[] = {&out, &in[0], &in[1], &in[2], &in[3], &in[4]};
    ktune_options options = {.size = sizeof options, .backend = words[2]};
    ktune_device *device;
    must(ktune_open(words[1], &options, &device));
    must(ktune_queue_create(device, &queue));
    for (size_t i = 0; i <= INPUTS; i++) {
        arrays[i]->tensor.sizes = arrays[i]->sizes;
        must(ktune_buffer_create(device, sizeof out.elements, &arrays[i]->tensor.buffer));
    }
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;)
        run_case(line);
    free(line);
    ktune_queue_destroy(queue);
    for (size_t i = 0; i <= INPUTS; i++)
        ktune_buffer_destroy(device, arrays[i]->tensor.buffer);
    ktune_close(device);
    return 0;
}
