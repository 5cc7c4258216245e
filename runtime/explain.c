/* Tells why a shape got its config. */
#include <math.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "runtime/guard.h"
#include "runtime/selection.h"

enum { MOST_REFUSALS = 12, MOST_RUNNERS_UP = 4 };

typedef struct telling {
    const choice *chosen;
    FILE *stream;
    size_t refusals, runners_up;
    bool past_chosen;
} telling;

static void print_config(FILE *stream, const kernel *kernel, const entrant *entrant)
{
    const variant *variant = &kernel->variants[entrant->variant];
    char config[MAX_PAIRS_TEXT];
    config_format(variant, &entrant->config, config);
    fprintf(stream, "%s%s%s", variant->name, config[0] ? " " : "", config);
}

static void print_time(FILE *stream, double us)
{
    /* Whole numbers, which no locale changes. */
    long long tenths = (long long)(us < 1e15 ? us * 10 + 0.5 : 1e16);
    fprintf(stream, "%lld.%lld us", tenths / 10, tenths % 10);
}

/* A user's constraint has no words of its own, so the sizes that break it are shown. */
static void print_refusal(FILE *stream, candidate *candidate)
{
    const variant *variant = candidate->variant;
    size_t rule = 0;
    fputs(ktune_last_error(), stream);
    while (rule < variant->constraint_count && candidate_check_rule(candidate, rule) == KTUNE_OK)
        rule++;
    if (rule == variant->constraint_count || variant->constraints[rule]->words)
        return;
    uint32_t sizes = expr_sizes(variant->constraints[rule]);
    for (size_t i = 0; i < candidate->kernel->size_count; i++)
        if (sizes >> i & 1)
            fprintf(stream, "%s %s is %lld", sizes & ((1U << i) - 1) ? " and" : ", since",
                    candidate->kernel->sizes[i].name, (long long)candidate->slots[i].integer);
}

/* Goes on to the end of the chosen config's section. */
static bool narrate(void *state, const choice *offered, candidate *candidate, ktune_status status)
{
    telling *telling = state;
    const choice *chosen = telling->chosen;
    FILE *stream = telling->stream;
    bool legal = status == KTUNE_OK;
    if (telling->past_chosen && (offered->tuned_on != chosen->tuned_on || !offered->tuned_on))
        return true;
    if (legal && entrant_equal(&offered->entrant, &chosen->entrant)) {
        telling->past_chosen = true;
        return false;
    }
    bool is_runner_up = legal && telling->past_chosen;
    if (is_runner_up ? telling->runners_up++ >= MOST_RUNNERS_UP
                     : telling->refusals++ >= MOST_REFUSALS)
        return false;
    fprintf(stream, "  %s (%s) ", is_runner_up ? "passed over" : "refused",
            kt_tier_name((int)offered->tier));
    print_config(stream, candidate->kernel, &offered->entrant);
    fputs(": ", stream);
    if (!legal)
        print_refusal(stream, candidate);
    else
        fputs(!is_runner_up     ? "it does not load on this device"
              : offered->us > 0 ? "expected to take "
                                : "it ranks lower",
              stream);
    if (is_runner_up && offered->us > 0)
        print_time(stream, offered->us);
    fputc('\n', stream);
    return false;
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
        print_config(stream, entry->kernel, &entry->configs[closest->first_config + c]);
        fprintf(stream, ": it was found right only where %s\n", needed);
    }
}

static void print_section(FILE *stream, const catalog_kernel *entry, const kt_section *section)
{
    const section_origin *origin = &entry->origins[section - entry->sections];
    fprintf(stream, "%s (%s)%s%s%s", section->tuned_on.model, section->tuned_on.backend,
            origin->sibling ? ", as " : "", origin->sibling ? origin->sibling : "",
            origin->is_shipped ? ", in a table that ktune comes with" : "");
}

static void tell_of_evidence(const question *question, const choice *choice, FILE *stream)
{
    const catalog_kernel *entry = question->kernel;
    kt_problem problem = {(int)entry->kernel->size_count, question->shape->sizes};
    for (const kt_section *section = entry->sections;
         section < entry->sections + entry->section_count; section++) {
        if (!section->tuned_on.model || &section->tuned_on == choice->tuned_on)
            continue;
        int distance = kt_distance(&section->region, &problem);
        long long tenths = llround(10 * exp2((double)distance / KT_OCTAVE));
        fputs("  not from ", stream);
        print_section(stream, entry, section);
        fprintf(stream, ": its nearest shape differs by a factor of %lld.%lld%s\n", tenths / 10,
                tenths % 10, distance > section->region.reach ? ", which is too far" : "");
    }
}

static void tell_of_origin(const catalog_kernel *entry, const choice *choice, FILE *stream)
{
    const kt_section *section = (const kt_section *)choice->tuned_on;
    fputs("  tuned on: ", stream);
    print_section(stream, entry, section);
    fputs("\n  expected there: ", stream);
    print_time(stream, choice->us);
    fputs(choice->is_aged ? "; that is aged, since the kernel has changed\n" : "\n", stream);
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
        [KTUNE_TIER_DEFAULT] = "no table has a legal config from near this shape"};
    const kernel *kernel = question->kernel->kernel;
    const target *target = question->target;
    char shape[MAX_PAIRS_TEXT];
    shape_format(kernel, question->shape, shape);
    fprintf(stream, "%s in %s at %s on %s (%s, %s)\n  config: ", kernel->name,
            dtypes[kernel->dtype].name, shape, target->device, target->model, target->backend);
    print_config(stream, kernel, &choice->entrant);
    fprintf(stream, "\n  tier: %s: %s\n", kt_tier_name((int)choice->tier), reasons[choice->tier]);
    if (choice->tuned_on && choice->tuned_on->model)
        tell_of_origin(question->kernel, choice, stream);
    if (choice->tier != KTUNE_TIER_EXACT) {
        tell_of_evidence(question, choice, stream);
        tell_of_guards(question, stream);
    }
    telling telling = {choice, stream};
    selection_follow(question, narrate, &telling);
    if (telling.refusals > MOST_REFUSALS)
        fprintf(stream, "  and %zu more were refused\n", telling.refusals - MOST_REFUSALS);
}
