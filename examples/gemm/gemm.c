/* Multiplies two matrices with the config that a selection table names.
 *
 *     gemm-example results/ktune.table [DEVICE] */
#include "../product.h"

static void describe_choice(ktune_device *device)
{
    ktune_plan *plan;
    ktune_gemm_desc desc = product_desc();
    ktune_device_info where = {.size = sizeof where};
    ktune_plan_info what = {.size = sizeof what};
    must(ktune_plan_gemm(device, &desc, &plan));
    must(ktune_device_describe(device, &where));
    must(ktune_plan_describe(plan, &what));
    printf("%s (%s) runs the %s config of %s: %s\n", where.name, where.backend,
           what.tier == KTUNE_TIER_DEFAULT ? "default" : "tuned", what.variant, what.config);
    ktune_plan_destroy(plan);
}

int main(int argc, char **argv)
{
    static product product;
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffer;
    ktune_options options = {.size = sizeof options, .table_path = argc > 1 ? argv[1] : NULL};
    must(ktune_open(argc > 2 ? argv[2] : NULL, &options, &device));
    must(ktune_queue_create(device, &queue));
    must(ktune_buffer_create(device, sizeof product, &buffer));

    product_fill(&product);
    must(ktune_buffer_write(queue, buffer, &product, sizeof product));
    product_queue(queue, buffer.handle);
    must(ktune_buffer_read(queue, &product, buffer, sizeof product));
    describe_choice(device);

    ktune_buffer_destroy(device, buffer);
    ktune_queue_destroy(queue);
    ktune_close(device);
    return product_check(&product);
}
