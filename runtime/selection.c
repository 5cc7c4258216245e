#include "runtime/selection.h"

#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "runtime/guard.h"

_Static_assert((int)KT_TIER_EXACT == KTUNE_TIER_EXACT && (int)KT_TIER_DEFAULT == KTUNE_TIER_DEFAULT,
               "tiers.h numbers the tiers as the API does");

typedef struct asking {
    kt_walk walk;
    const question *question;
    candidate candidate;
    choice offered;
    ktune_status status;      /* of the latest offer */
    bool has_outgrown_kernel; /* a legal config was over a limit once it was compiled */
    bool is_beyond;           /* the default has been tried, and far sections have their turn */
    bool has_sought_standby, has_standby;
    entrant standby;
    listener *listen; /* or NULL */
    void *state;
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

static int find_standby(kt_walk *walk)
{
    asking *asking = (struct asking *)walk;
    if (!asking->has_sought_standby)
        asking->has_standby = candidate_standby(&asking->candidate,
                                                asking->question->kernel->usable, &asking->standby);
    asking->has_sought_standby = true;
    for (int config = 0; asking->has_standby && config < walk->section->rule.config_count; config++)
        if (entrant_equal(config_at(asking, config), &asking->standby))
            return config;
    return -1;
}

/* Whether the search is over. The candidate has the choice, and the status says if that is legal.
 */
static bool offer(asking *asking, const choice *choice)
{
    const question *question = asking->question;
    candidate *candidate = &asking->candidate;
    asking->offered = *choice;
    if (asking->listen)
        return asking->listen(asking->state, choice, candidate, asking->status);
    if (asking->status != KTUNE_OK || !question->load)
        return asking->status == KTUNE_OK;
    asking->status = question->load(question->state, candidate);
    asking->has_outgrown_kernel |= asking->status == KTUNE_OVER_LIMIT;
    return asking->status == KTUNE_OK || asking->status == KTUNE_OUT_OF_MEMORY ||
           asking->status == KTUNE_DEVICE_LOST;
}

/* Another backend, architecture or type may lack the variant that is fastest here, such as one for
 * matrix units. So its evidence only chooses among the configs of the variant that would have run.
 * A section with no shapes at all was written by hand, and is obeyed. */
static ktune_status check_kinship(const asking *asking)
{
    const catalog_kernel *entry = asking->question->kernel;
    const kt_section *section = asking->walk.section;
    if (!asking->has_standby || asking->is_beyond || section->region.place_count == 0)
        return KTUNE_OK;
    if (asking->walk.kinship < KT_OTHER_BACKEND &&
        !(entry->origins[section - entry->sections].unrivalled >> asking->standby.variant & 1))
        return KTUNE_OK;
    const variant *usual = &asking->candidate.kernel->variants[asking->standby.variant];
    return usual == asking->candidate.variant
               ? KTUNE_OK
               : fail(KTUNE_UNSUPPORTED, "nothing shows that it beats the variant %s here",
                      usual->name);
}

static int accept(kt_walk *walk, int config, double us)
{
    asking *asking = (struct asking *)walk;
    const catalog_kernel *entry = asking->question->kernel;
    const entrant *entrant = config_at(asking, config);
    bool is_known_legal = asking->has_standby && entrant_equal(entrant, &asking->standby);
    asking->status = !take_up(asking, entrant) ? candidate_check(&asking->candidate)
                     : is_known_legal          ? KTUNE_OK
                                               : candidate_check_rules(&asking->candidate);
    if (asking->status == KTUNE_OK)
        asking->status = check_kinship(asking);
    return offer(asking, &(choice){*entrant, (ktune_tier)walk->tier, &walk->section->tuned_on, us,
                                   entry->are_aged[entrant - entry->configs]});
}

/* The verdict is the asking's status. */
static bool judge_default(void *state, const entrant *entrant, ktune_status *verdict)
{
    asking *asking = state;
    const catalog_kernel *entry = asking->question->kernel;
    const kt_guard *broken =
        kt_default_guard(entry->sections, entry->kinships, entry->section_count,
                         (int)entrant->variant, asking->question->shape->sizes);
    if (entry->wrong_defaults >> entrant->variant & 1) {
        *verdict = fail(KTUNE_UNSUPPORTED,
                        "no tuned config is legal here, and the default one was found wrong");
        return false;
    }
    if (broken) {
        char needed[MAX_PAIRS_TEXT] = "";
        guard_append_constraint(entry->kernel, broken, needed);
        *verdict = fail(KTUNE_UNSUPPORTED,
                        "no tuned config is legal here, and the default one is right only where %s",
                        needed);
        return false;
    }
    return offer(asking, &(choice){*entrant, KTUNE_TIER_DEFAULT});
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
    asking->walk =
        (kt_walk){describe_problem(candidate, question->shape), count_tiles, accept, find_standby};
    asking->is_beyond = asking->has_sought_standby = asking->has_standby = false;
    if (kt_offer(&asking->walk, entry->sections, entry->kinships, entry->section_count, 0) ||
        candidate_offer_defaults(&asking->candidate, entry->usable, judge_default, asking,
                                 &asking->status))
        return asking->status;
    ktune_status status = asking->status;
    char reason[MAX_MESSAGE];
    SET_TEXT(reason, "%s", ktune_last_error());
    asking->is_beyond = true;
    return kt_offer(&asking->walk, entry->sections, entry->kinships, entry->section_count, 1)
               ? asking->status
               : fail(status, "%s", reason);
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
    asking.listen = NULL;
    asking.has_outgrown_kernel = false;
    ktune_status status = ask(&asking, question);
    if (status == KTUNE_OVER_LIMIT && asking.has_outgrown_kernel && !question->kernel->kernel->path)
        status = ask_for_smaller(&asking, *question);
    TRY(status);
    *out_choice = asking.offered;
    return KTUNE_OK;
}

void selection_follow(const question *question, listener *listen, void *state)
{
    ask(&(asking){.listen = listen, .state = state}, question);
}
