/* The built-in kernels' compiled expressions, against their trees. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#include "backends/support/hash.h"
#include "kernels/engine/candidate.h"
#include "kernels/engine/defaults.h"

enum { DRAWS = 100 };
static int faults;

static uint64_t draw(uint64_t end)
{
    static uint64_t state;
    return (state = hash_number(state, 1)) % end;
}

/* A check shape, of which some sizes become anything from 0 to 2^32. */
static shape draw_shape(const kernel *kernel)
{
    shape shape = kernel->check_shapes[draw(kernel->check_shape_count)];
    for (size_t i = 0; i < kernel->size_count; i++)
        if (!kernel->sizes[i].is_flag && draw(kernel->sizes[i].fallback ? 12 : 3) == 0)
            shape.sizes[i] = (int64_t)draw(9) << draw(draw(4) ? 12 : 30);
    return shape;
}

static void assert_near(const candidate *candidate, const char *what, double quick, double tree)
{
    if (quick != tree &&
        !(fabs(quick - tree) <= 1e-14 * fabs(tree) && (fabs(tree) > 0x1p53 || tree != floor(tree))))
        faults += printf("%s/%s: %s is %.17g, not %.17g\n", candidate->kernel->name,
                         candidate->variant->name, what, quick, tree) > 0;
}

/* Gives whether it is legal. */
static bool compare(candidate *quick)
{
    variant plain = *quick->variant;
    plain.quick_check = NULL;
    plain.quick_tiling = NULL;
    candidate tree = *quick;
    tree.variant = &plain;

    bool is_legal = candidate_check_rules(&tree) == KTUNE_OK;
    if (!is_legal && strstr(ktune_last_error(), "exceeds 64 bits"))
        return false; /* no memory holds such a problem */
    assert_near(quick, "legality", candidate_check_rules(quick) == KTUNE_OK, is_legal);
    if (!is_legal)
        return false;
    kt_tiling got = {0}, want = {0};
    assert_true(candidate_tiling(quick, &got) && candidate_tiling(&tree, &want));
    assert_near(quick, "tiles", got.tiles, want.tiles);
    assert_near(quick, "slices", got.slices, want.slices);

    foresight foresight = {0};
    candidate_foresee(quick, &foresight);
    for (size_t i = 0; i < foresight.count; i++) {
        value expected;
        assert_int_equal(expr_evaluate(foresight.exprs[i], tree.slots, &expected), KTUNE_OK);
        if (expected.kind != VALUE_TEXT)
            assert_near(quick, foresight.exprs[i]->text, foresight.values[i],
                        value_number(expected));
    }
    return true;
}

static void compiled_expressions_agree_with_their_trees(void **state)
{
    (void)state;
    target card = target_without_limits();
    for (limit limit = LIMIT_BUFFER; limit < LIMIT_COUNT; limit++)
        card.limits[limit] = limit <= LIMIT_MEMORY ? UINT64_C(1) << 38 : 1 << 20;
    card.limits[LIMIT_COMPUTE_UNITS] = 132;
    card.limits[LIMIT_SHARED_MEMORY] = 232448;
    card.limits[LIMIT_SUBGROUP_SIZE] = 32;
    card.limits[LIMIT_MATRIX_M] = card.limits[LIMIT_MATRIX_N] = card.limits[LIMIT_MATRIX_K] = 16;
    size_t legal = 0, all = 0;
    for (const kernel *const *kernel = built_in_kernels; *kernel; kernel++) {
        for (size_t i = 0; i < DRAWS * (*kernel)->variant_count; i++, all++) {
            const variant *variant = &(*kernel)->variants[i / DRAWS];
            shape shape = draw_shape(*kernel);
            config config = variant_default(variant);
            for (size_t p = 0; p < variant->param_count; p++)
                if (draw(3) == 0)
                    config.choices[p] = (uint16_t)draw(variant->params[p].value_count);
            candidate candidate;
            candidate_init(&candidate, *kernel, variant, &card, &shape);
            candidate_choose(&candidate, &config);
            legal += compare(&candidate);
        }
    }
    assert_int_equal(faults, 0);
    assert_in_range(legal, all / 10, all - all / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiled_expressions_agree_with_their_trees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
