/* Compiles built-in kernels for the first device of a backend, and runs none of them.
 *
 *     compile-kernels BACKEND SEED OTHERS [KERNEL]
 *
 * For each kernel and type it takes the default of every variant that dispatch picks at some check
 * shape, or at a usual one; and then OTHERS legal configs in all, drawn by the seed. With -1 of
 * those, the defaults are only listed. A line that begins with @ comes before each program, so that
 * what a driver prints can be told apart.
 *
 * With COMPILE_THIRD set to 0, 1 or 2, cards share the work. Each compiles the variants for matrix
 * units in every type, and the others in a third of theirs. The seed moves the thirds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/survey.h"
#include "kernels/engine/call.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"

static context *opened;
static int failures;
static bool only_lists;

static void compile(candidate *candidate, const config *config, const char *role)
{
    static program_source source;
    char pairs[MAX_PAIRS_TEXT];
    config_format(candidate->variant, config, pairs);
    for (size_t i = 0; i < candidate->variant->launch_count; i++) {
        launch_grid grid;
        ktune_status status =
            describe_program(candidate, &candidate->variant->launches[i], &grid, &source);
        if (status == KTUNE_OK && !(grid.groups[0] && grid.groups[1] && grid.groups[2]))
            continue;
        printf("@ %s %s %s %s %s %s\n", role, candidate->kernel->name,
               dtypes[candidate->kernel->dtype].name, candidate->variant->name,
               basename(source.file), pairs);
        fflush(stdout);
        status = status == KTUNE_OK && !only_lists ? program_precompile(opened, &source) : status;
        if (status != KTUNE_OK && (status != KTUNE_OVER_LIMIT || !strcmp(role, "default")))
            failures += printf("failed: %s\n", ktune_last_error()) > 0;
    }
}

/* The usual shapes come first, and then the check shapes. */
static bool shape_at(const kernel *kernel, size_t index, shape *out_shape)
{
    if (index >= USUAL_SHAPES)
        *out_shape = kernel->check_shapes[index - USUAL_SHAPES];
    return index >= USUAL_SHAPES || usual_shape(kernel, index, out_shape);
}

static bool is_anothers(const kernel *kernel, const variant *variant, uint64_t seed)
{
    enum {
        MATRICES = FEATURE_BIT(FEATURE_F16_MATRICES) | FEATURE_BIT(FEATURE_BF16_MATRICES) |
                   FEATURE_BIT(FEATURE_SM80)
    };
    const char *third = getenv("COMPILE_THIRD");
    uint64_t key = hash_text(hash_text(0, kernel->name), variant->name);
    return third && !(variant->features & MATRICES) &&
           (key % 3 + kernel->dtype + seed) % 3 != strtoull(third, NULL, 10);
}

static void compile_defaults(const kernel *kernel, uint64_t seed)
{
    uint64_t done = 0;
    for (size_t i = 0; i < USUAL_SHAPES + kernel->check_shape_count; i++) {
        candidate candidate;
        entrant chosen;
        shape shape;
        if (!shape_at(kernel, i, &shape))
            continue;
        if (candidate_default(&candidate, kernel, &opened->target, &shape, NULL, &chosen) !=
            KTUNE_OK) {
            if (i >= USUAL_SHAPES && !strstr(ktune_last_error(), "no variant for this backend"))
                failures += printf("failed: %s\n", ktune_last_error()) > 0;
        } else if (!(done >> chosen.variant & 1)) {
            done |= UINT64_C(1) << chosen.variant;
            if (!is_anothers(kernel, candidate.variant, seed))
                compile(&candidate, &chosen.config, "default");
        }
    }
}

/* A manifest's other kernels, such as `sub` beside `add`, are taken in their first type alone. */
static bool is_covered(size_t index)
{
    const kernel *own = built_in_kernels[index];
    bool has_type = false, has_name = false;
    for (size_t i = 0; i < index; i++) {
        const kernel *other = built_in_kernels[i];
        has_type |= !strcmp(other->family, own->family) && other->dtype == own->dtype;
        has_name |= !strcmp(other->name, own->name);
    }
    return has_type && has_name && !only_lists;
}

static uint64_t draw(uint64_t *state, uint64_t end)
{
    return (*state = hash_number(*state, 1)) % end;
}

static bool compile_any(uint64_t *seed, size_t kernel_count)
{
    const kernel *kernel = built_in_kernels[draw(seed, kernel_count)];
    entrant entrant = {draw(seed, kernel->variant_count)};
    const variant *variant = &kernel->variants[entrant.variant];
    candidate candidate;
    shape shape;
    for (int tries = 0; tries < 100 && !variant_vendor(variant); tries++) {
        for (size_t i = 0; i < variant->param_count; i++)
            entrant.config.choices[i] = (uint16_t)draw(seed, variant->params[i].value_count);
        if (shape_at(kernel, draw(seed, USUAL_SHAPES + kernel->check_shape_count), &shape) &&
            candidate_enter(&candidate, kernel, &opened->target, &shape, &entrant, NULL) ==
                KTUNE_OK) {
            compile(&candidate, &entrant.config, "other");
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    static target_list targets;
    if (argc < 4 || survey_here(backend_named(argv[1]), &targets) != KTUNE_OK ||
        targets.count == 0) {
        printf("no device: %s %s\n", ktune_last_error(), targets.complaint);
        return 2;
    }
    target *target = &targets.items[0];
    SET_TEXT(target->backend, "%s", argv[1]);
    if (context_open(target, NULL, NULL, &opened) != KTUNE_OK) {
        puts(ktune_last_error());
        return 2;
    }
    printf("device: %s; %s\n", target->name, target->compiler);
    size_t count = 0;
    uint64_t seed = strtoull(argv[2], NULL, 10);
    only_lists = argv[3][0] == '-';
    for (; built_in_kernels[count]; count++)
        if (argc == 4 ? !is_covered(count) : !strcmp(argv[4], built_in_kernels[count]->name))
            compile_defaults(built_in_kernels[count], seed);
    for (long left = strtol(argv[3], NULL, 10); count > 0 && left > 0;)
        left -= compile_any(&seed, count);
    context_close(opened);
    return failures > 0;
}
