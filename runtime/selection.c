#include "runtime/selection.h"

#include "backends/dtype.h"

#include "backends/support/numbers.h"
#include "kernels/defaults.h"
#include "kernels/pairs.h"
#include "runtime/guard.h"

_Static_assert((int)KT_TIER_EXACT == KTUNE_TIER_EXACT && (int)KT_TIER_DEFAULT == KTUNE_TIER_DEFAULT,
               "tiers.h numbers the tiers as the API does");

enum { MOST_REFUSALS = 12, MOST_RUNNERS_UP = 4 };

typedef struct asking {
    kt_walk walk;
    const question *question;
    candidate candidate;
    choice offered;
    ktune_status status;      /* of the latest offer */
    bool has_outgrown_kernel; /* a legal config was over a limit once it was compiled */
    /* When explaining. */
    const choice *chosen;
    FILE *stream;
    size_t refusals, runners_up;
    bool past_chosen;
} asking;

static const entrant *config_at(const asking *asking, int config)
{
    return &asking->question->kernel->configs[asking->walk.section->first_config + config];
}

/* Whether the target compiles it. */
static bool take_up(asking *asking, const entrant *entrant)
{
    const catalog_kernel *kernel = asking->question->kernel;
    asking->candidate.variant = &kernel->kernel->variants[entrant->variant];
    candidate_choose(&asking->candidate, &entrant->config);
    return kernel->usable >> entrant->variant & 1;
}

static int count_tiles(void *walk, int config, kt_tiling *tiling)
{
    asking *asking = walk;
    return take_up(asking, config_at(asking, config)) &&
           candidate_tiling(&asking->candidate, tiling);
}

static void print_choice(FILE *stream, const kernel *kernel, const choice *choice)
{
    const variant *variant = &kernel->variants[choice->entrant.variant];
    char config[MAX_PAIRS_TEXT];
    config_format(variant, &choice->entrant.config, config);
    fprintf(stream, "%s%s%s", variant->name, config[0] ? " " : "", config);
}

static void print_time(FILE *stream, double us)
{
    /* Whole numbers, which no locale changes. */
    long long tenths = (long long)(us < 1e15 ? us * 10 + 0.5 : 1e16);
    fprintf(stream, "%lld.%lld us", tenths / 10, tenths % 10);
}

/* Goes on to the end of the chosen config's section. */
static bool narrate(asking *asking)
{
    const choice *offered = &asking->offered, *chosen = asking->chosen;
    FILE *stream = asking->stream;
    bool legal = asking->status == KTUNE_OK;
    if (asking->past_chosen && (offered->tuned_on != chosen->tuned_on || !offered->tuned_on))
        return true;
    if (legal && entrant_equal(&offered->entrant, &chosen->entrant)) {
        asking->past_chosen = true;
        return false;
    }
    bool is_runner_up = legal && asking->past_chosen;
    if (is_runner_up ? asking->runners_up++ >= MOST_RUNNERS_UP
                     : asking->refusals++ >= MOST_REFUSALS)
        return false;
    fprintf(stream, "  %s (%s) ", is_runner_up ? "passed over" : "refused",
            kt_tier_name((int)offered->tier));
    print_choice(stream, asking->candidate.kernel, offered);
    fprintf(stream, ": %s",
            !legal            ? ktune_last_error()
            : !is_runner_up   ? "it does not load on this device"
            : offered->us > 0 ? "expected to take "
                              : "it ranks lower");
    if (is_runner_up && offered->us > 0)
        print_time(stream, offered->us);
    fputc('\n', stream);
    return false;
}

/* Whether the search is over. The candidate has the choice, and the status says if that is legal.
 */
static bool offer(asking *asking, const choice *choice)
{
    const question *question = asking->question;
    candidate *candidate = &asking->candidate;
    asking->offered = *choice;
    if (asking->stream)
        return narrate(asking);
    if (asking->status != KTUNE_OK || !question->load)
        return asking->status == KTUNE_OK;
    asking->status = question->load(question->state, candidate);
    asking->has_outgrown_kernel |= asking->status == KTUNE_OVER_LIMIT;
    return asking->status == KTUNE_OK || asking->status == KTUNE_OUT_OF_MEMORY ||
           asking->status == KTUNE_DEVICE_LOST;
}

static int accept(kt_walk *walk, int config, double us)
{
    asking *asking = (struct asking *)walk;
    asking->status = take_up(asking, config_at(asking, config))
                         ? candidate_check_rules(&asking->candidate)
                         : candidate_check(&asking->candidate);
    return offer(asking, &(choice){*config_at(asking, config), (ktune_tier)walk->tier,
                                   &walk->section->tuned_on, us});
}

/* A limit or a failed load says more of why nothing can run than a constraint does. */
static ktune_status offer_defaults(asking *asking)
{
    const catalog_kernel *entry = asking->question->kernel;
    const kernel *kernel = entry->kernel;
    ktune_status status = KTUNE_UNSUPPORTED;
    char reason[MAX_MESSAGE / 2] = "it has no variant for this backend";
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (!(entry->usable >> i & 1) || variant_vendor(&kernel->variants[i]))
            continue;
        if (entry->wrong_defaults >> i & 1) {
            SET_TEXT(reason, "no tuned config is legal here, and the default one was found wrong");
            continue;
        }
        const kt_guard *broken =
            kt_default_guard(entry->sections, entry->kinships, entry->section_count, (int)i,
                             asking->question->shape->sizes);
        if (broken) {
            char needed[MAX_PAIRS_TEXT] = "";
            guard_append_constraint(kernel, broken, needed);
            SET_TEXT(reason,
                     "no tuned config is legal here, and the default one is right only where %s",
                     needed);
            continue;
        }
        choice choice = {{i}, KTUNE_TIER_DEFAULT};
        asking->candidate.variant = &kernel->variants[i];
        asking->status = candidate_take_default(&asking->candidate, &choice.entrant.config);
        if (offer(asking, &choice))
            return asking->status;
        if (asking->status != KTUNE_UNSUPPORTED || status == KTUNE_UNSUPPORTED) {
            status = asking->status;
            SET_TEXT(reason, "%s", ktune_last_error());
        }
    }
    return fail(status, "%s: %s", kernel->name, reason);
}

kt_problem describe_problem(candidate *candidate, const shape *shape)
{
    const kernel *kernel = candidate->kernel;
    double bytes = candidate_number(candidate, kernel->bytes, 0);
    return (kt_problem){(int)kernel->size_count, shape->sizes,
                        candidate_number(candidate, kernel->flops, bytes), bytes,
                        (double)candidate->target->limits[LIMIT_COMPUTE_UNITS]};
}

static ktune_status ask(asking *asking, const question *question)
{
    const catalog_kernel *entry = question->kernel;
    const kernel *kernel = entry->kernel;
    candidate *candidate = &asking->candidate;
    asking->question = question;
    candidate_init(candidate, kernel, kernel->variants, question->target, question->shape);
    candidate_align(candidate, question->alignments);
    asking->walk = (kt_walk){describe_problem(candidate, question->shape), count_tiles, accept};
    return kt_offer(&asking->walk, entry->sections, entry->kinships, entry->section_count)
               ? asking->status
               : offer_defaults(asking);
}

/* Some compilers allow a kernel with many registers far fewer threads than the device's limit. */
static ktune_status ask_for_smaller(asking *asking, question question)
{
    target smaller = *question.target;
    uint64_t *threads = &smaller.limits[LIMIT_WORKGROUP];
    ktune_status status = KTUNE_OVER_LIMIT;
    question.target = &smaller;
    for (*threads = min_u64(*threads / 2, 256); status == KTUNE_OVER_LIMIT && *threads >= 32;
         *threads /= 2)
        status = ask(asking, &question);
    return status;
}

ktune_status selection_choose(const question *question, choice *out_choice)
{
    asking asking;
    asking.stream = NULL;
    asking.has_outgrown_kernel = false;
    ktune_status status = ask(&asking, question);
    if (status == KTUNE_OVER_LIMIT && asking.has_outgrown_kernel && !question->kernel->kernel->path)
        status = ask_for_smaller(&asking, *question);
    TRY(status);
    *out_choice = asking.offered;
    return KTUNE_OK;
}

/* Those of the closest section, which the walk passes over without an offer. */
static void tell_of_guards(const question *question, FILE *stream)
{
    const catalog_kernel *entry = question->kernel;
    const kt_section *closest = NULL;
    for (int i = 0; i < entry->section_count; i++)
        if (!closest || entry->kinships[i] < entry->kinships[closest - entry->sections])
            closest = &entry->sections[i];
    for (int c = 0; closest && c < closest->config_count; c++) {
        const kt_guard *broken =
            kt_broken_guard(closest->guards, closest->guard_count, c, question->shape->sizes);
        char needed[MAX_PAIRS_TEXT] = "";
        if (!broken)
            continue;
        guard_append_constraint(entry->kernel, broken, needed);
        fputs("  refused ", stream);
        print_choice(stream, entry->kernel, &(choice){entry->configs[closest->first_config + c]});
        fprintf(stream, ": it was found right only where %s\n", needed);
    }
}

void selection_explain(const question *question, const choice *choice, FILE *stream)
{
    static const char *const reasons[] = {
        [KTUNE_TIER_EXACT] = "it won at this very shape",
        [KTUNE_TIER_RULE] = "the rule that was learned from other shapes expects it to be fastest",
        [KTUNE_TIER_ARCHITECTURE] = "by the rule of the same architecture",
        [KTUNE_TIER_VENDOR] = "by the rule of the same vendor",
        [KTUNE_TIER_ANYWHERE] =
            "of the legal configs, it has the least worst-case loss on the tuned devices",
        [KTUNE_TIER_DEFAULT] = "the table has no legal config"};
    const kernel *kernel = question->kernel->kernel;
    const target *target = question->target;
    char shape[MAX_PAIRS_TEXT];
    shape_format(kernel, question->shape, shape);
    fprintf(stream, "%s in %s at %s on %s (%s, %s)\n  config: ", kernel->name,
            dtypes[kernel->dtype].name, shape, target->device, target->model, target->backend);
    print_choice(stream, kernel, choice);
    fprintf(stream, "\n  tier: %s: %s\n", kt_tier_name((int)choice->tier), reasons[choice->tier]);
    if (choice->tuned_on && choice->tuned_on->model) {
        bool is_shipped = (const kt_section *)choice->tuned_on - question->kernel->sections >=
                          question->kernel->own_section_count;
        fprintf(stream, "  tuned on: %s (%s)%s\n  expected there: ", choice->tuned_on->model,
                choice->tuned_on->backend, is_shipped ? ", in a table that ktune comes with" : "");
        print_time(stream, choice->us);
        fputc('\n', stream);
    }
    if (choice->tier != KTUNE_TIER_EXACT)
        tell_of_guards(question, stream);
    asking asking = {.chosen = choice, .stream = stream};
    ask(&asking, question);
    if (asking.refusals > MOST_REFUSALS)
        fprintf(stream, "  and %zu more were refused\n", asking.refusals - MOST_REFUSALS);
}
