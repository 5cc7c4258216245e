/* Looks up a kernel through the public API, in the user's locale.
 *
 *     lookup TABLE KERNEL [NAME=VALUE]... */
#include <ktune/ktune.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    ktune_size sizes[16];
    if (argc < 3 || argc > 16 || !setlocale(LC_ALL, ""))
        return 2;
    for (int i = 3; i < argc; i++) {
        sizes[i - 3].name = strsep(&argv[i], "=");
        sizes[i - 3].value = strtoll(argv[i], NULL, 10);
    }
    ktune_device *device;
    ktune_plan *plan = NULL;
    ktune_plan_info info = {.size = sizeof info};
    ktune_options options = {.size = sizeof options, .table_path = argv[1]};
    ktune_kernel_desc desc = {.size = sizeof desc,
                              .name = argv[2],
                              .sizes = sizes,
                              .size_count = (size_t)argc - 3,
                              .look_up_only = true};
    char explanation[8192];
    int failed = ktune_open(NULL, &options, &device) || ktune_plan_kernel(device, &desc, &plan) ||
                 ktune_plan_describe(plan, &info) ||
                 ktune_plan_explain(plan, explanation, sizeof explanation);
    if (failed)
        fprintf(stderr, "%s\n", ktune_last_error());
    else
        printf("%d %s\n%s", info.tier, info.config, explanation);
    ktune_plan_destroy(plan);
    ktune_close(device);
    return failed;
}
