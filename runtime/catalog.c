#include "runtime/catalog.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/definition/definition.h"
#include "kernels/engine/pairs.h"
#include "runtime/evidence.h"
#include "runtime/guard.h"

#define TAKE(catalog, pointer, count)                                                    \
    TRY(((pointer) = arena_take(&(catalog)->arena, count, sizeof *(pointer))) ? KTUNE_OK \
                                                                              : out_of_memory())

static ktune_status copy_text(catalog *catalog, const char **text)
{
    char *copy;
    if (!*text)
        return KTUNE_OK;
    TAKE(catalog, copy, strlen(*text) + 1);
    *text = memcpy(copy, *text, strlen(*text));
    return KTUNE_OK;
}

static unsigned long number_in(const table_section *section, table_heading heading)
{
    return section->headings[heading] ? strtoul(section->headings[heading], NULL, 0) : 0;
}

static kt_identity identity_of(const table_section *section)
{
    const char *const *headings = section->headings;
    return (kt_identity){headings[TABLE_DEVICE],
                         headings[TABLE_NAME],
                         headings[TABLE_ARCHITECTURE],
                         headings[TABLE_BACKEND],
                         number_in(section, TABLE_VENDOR_ID),
                         number_in(section, TABLE_DEVICE_ID)};
}

static int kinship_of(const table_section *section, const target *target)
{
    kt_identity tuned = identity_of(section);
    return !target ? 0
                   : kt_kinship(&tuned, &(kt_identity){target->model, target->name,
                                                       target->architecture, target->backend,
                                                       target->vendor_id, target->device_id});
}

const target *best_target(const table *table, const target *targets, size_t count)
{
    const target *best = targets;
    int closest = KT_UNRELATED;
    for (const table_section *section = table->sections;
         section && section < table->sections + table->section_count; section++) {
        for (const target *target = targets; target < targets + count; target++) {
            if (section->headings[TABLE_DEVICE] &&
                !strcmp(section->headings[TABLE_BACKEND], target->backend) &&
                kinship_of(section, target) < closest) {
                closest = kinship_of(section, target);
                best = target;
            }
        }
    }
    return best;
}

/* Those that the text lacks at its end stay 0. */
static bool parse_cost(const char *text, float out_cost[KT_COST_SIZE])
{
    char *end;
    for (size_t i = 0; i < KT_COST_SIZE && *text; i++, text = end) {
        double number = parse_real(text, &end);
        if (end == text || !(fabs(number) < 1e30))
            return false;
        out_cost[i] = (float)number;
    }
    return !*text;
}

/* Takes a whole number below `end` from the text. NOT_SET if none comes next. */
static int take_below(const char **text, size_t end)
{
    char *rest;
    unsigned long number = strtoul(*text, &rest, 10);
    bool found = rest != *text && number < end;
    *text = rest;
    return found ? (int)number : NOT_SET;
}

/* What one of a table's sections becomes. */
typedef struct resolving {
    catalog *catalog;
    catalog_kernel *owner;
    const table_section *text;
    kt_section *section;
    int *indices; /* of each of the text's configs in the section, or NOT_SET if it is stale */
} resolving;

bool resolve_config(const kernel *kernel, const table_config *text, entrant *out_entrant)
{
    const variant *variant = variant_find(kernel, text->variant);
    out_entrant->variant = variant ? (size_t)(variant - kernel->variants) : 0;
    return variant && (variant->hash == text->hash || !kernel->path) &&
           config_parse(variant, text->pairs, &out_entrant->config);
}

/* The rule's configs come first. The others serve entries, or `anywhere`. */
static ktune_status resolve_configs(const resolving *job, bool with_others)
{
    kt_section *section = job->section;
    float *costs;
    TAKE(job->catalog, costs, min_u64(job->text->config_count, KT_MOST_RANKED) * KT_COST_SIZE);
    section->rule.costs = costs;
    section->first_config = (int)job->owner->config_count;
    for (size_t i = 0; i < job->text->config_count; i++) {
        const table_config *text = &job->text->configs[i];
        job->indices[i] = NOT_SET;
        if (!(text->cost || with_others) ||
            !resolve_config(job->owner->kernel, text,
                            &job->owner->configs[job->owner->config_count]))
            continue;
        int index = job->indices[i] = section->config_count++;
        size_t place = job->owner->config_count++;
        job->owner->are_aged[place] =
            section_is_for(job->text, job->owner->kernel) &&
            job->owner->kernel->variants[job->owner->configs[place].variant].hash != text->hash;
        section->rule.config_count += text->cost && index == section->rule.config_count &&
                                      index < KT_MOST_RANKED &&
                                      parse_cost(text->cost, costs + index * KT_COST_SIZE);
    }
    return KTUNE_OK;
}

/* An anchor names configs by their place in the table's section, of which some may be stale. */
static ktune_status resolve_anchors(const resolving *job)
{
    kt_rule *rule = &job->section->rule;
    const char *axes = job->text->headings[TABLE_AXES];
    short *anchor;
    for (int axis; axes && rule->axis_count < KT_AXES &&
                   (axis = take_below(&axes, job->owner->kernel->size_count)) != NOT_SET;)
        rule->axes[rule->axis_count++] = (short)axis;
    rule->anchor_count = (int)min_u64(job->text->anchor_count, KT_MOST_ANCHORS);
    TAKE(job->catalog, anchor, (size_t)rule->anchor_count * KT_ANCHOR_SIZE);
    rule->anchors = anchor;
    for (int a = 0; a < rule->anchor_count; a++, anchor += KT_ANCHOR_SIZE) {
        const char *text = job->text->anchors[a];
        for (int i = 0; i < rule->axis_count; i++)
            anchor[i] = (short)take_below(&text, UINT8_MAX);
        for (int i = 0; i < KT_NAMED; i++) {
            int place = take_below(&text, job->text->config_count),
                config = place == NOT_SET ? NOT_SET : job->indices[place];
            anchor[KT_AXES + i] =
                (short)(config == NOT_SET || config >= rule->config_count ? KT_NO_CONFIG : config);
        }
    }
    return KTUNE_OK;
}

static ktune_status add_guards(const resolving *job, const table_config *text, int config,
                               kt_guard *guards)
{
    guard_list parsed;
    if (!guards_parse(job->owner->kernel, text->guard, &parsed))
        return fail(KTUNE_BAD_TABLE, "%s has a malformed guard, '%.200s'", job->owner->kernel->name,
                    text->guard);
    for (int i = 0; i < parsed.count; i++) {
        parsed.items[i].config = config;
        guards[job->section->guard_count++] = parsed.items[i];
    }
    return KTUNE_OK;
}

/* No guard is shorter than four bytes. */
static size_t most_guards(const table_config *configs, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += configs[i].guard ? strlen(configs[i].guard) / 4 : 0;
    return most;
}

static bool resolve_default(const kernel *kernel, const table_config *text, entrant *out_entrant)
{
    return resolve_config(kernel, text, out_entrant) && entrant_is_default(kernel, out_entrant);
}

static ktune_status resolve_guards(const resolving *job)
{
    const table_section *text = job->text;
    kt_guard *guards;
    entrant wrong;
    TAKE(job->catalog, guards,
         most_guards(text->configs, text->config_count) +
             most_guards(text->wrong, text->wrong_count));
    job->section->guards = guards;
    for (size_t i = 0; i < text->config_count; i++)
        if (text->configs[i].guard && job->indices[i] != NOT_SET)
            TRY(add_guards(job, &text->configs[i], job->indices[i], guards));
    for (size_t i = 0; section_is_for(text, job->owner->kernel) && i < text->wrong_count; i++)
        if (text->wrong[i].guard && resolve_default(job->owner->kernel, &text->wrong[i], &wrong))
            TRY(add_guards(job, &text->wrong[i], -1 - (int)wrong.variant, guards));
    return KTUNE_OK;
}

static int by_sizes(const void *a, const void *b, void *count)
{
    const int64_t *first = a, *second = b;
    size_t i = 0;
    while (i + 1 < *(size_t *)count && first[i] == second[i])
        i++;
    return (first[i] > second[i]) - (first[i] < second[i]);
}

static int config_with_id(const resolving *job, const char *id)
{
    for (size_t i = 0; i < job->text->config_count; i++)
        if (job->text->configs[i].id[0] == id[0] && strcmp(job->text->configs[i].id, id) == 0)
            return job->indices[i];
    return NOT_SET;
}

static ktune_status resolve_entries(const resolving *job)
{
    const kernel *kernel = job->owner->kernel;
    size_t count = kernel->size_count, kept = 0;
    int64_t *entries;
    TAKE(job->catalog, entries, job->text->entry_count * (count + 2));
    for (size_t e = 0; e < job->text->entry_count; e++) {
        const table_entry *text = &job->text->entries[e];
        int config = config_with_id(job, text->config_id);
        shape shape;
        if (config == NOT_SET || shape_parse(kernel, text->shape, &shape) != KTUNE_OK)
            continue;
        int64_t *entry = entries + kept++ * (count + 2);
        memcpy(entry, shape.sizes, count * sizeof *entry);
        entry[count] = config;
        entry[count + 1] = llround(fmin(fmax(parse_real(text->us, NULL) * 1000, 0), 1e18));
    }
    qsort_r(entries, kept, (count + 2) * sizeof *entries, by_sizes, &count);
    job->section->entries = entries;
    job->section->entry_count = (int)kept;
    return KTUNE_OK;
}

static void count_entries(catalog *catalog, const catalog_kernel *owner, const kt_section *section)
{
    size_t count = (size_t)section->entry_count, width = owner->kernel->size_count + 2;
    catalog->entry_count += count;
    catalog->stale_count -= min_u64(count, catalog->stale_count);
    for (size_t e = 0; e < count; e++)
        catalog->aged_count +=
            owner->are_aged[section->first_config + section->entries[(e + 1) * width - 2]];
}

static ktune_status note_origin(const resolving *job, section_origin *origin)
{
    const char *const *headings = job->text->headings;
    char sibling[MAX_NAME];
    kt_identity *identity = &job->section->tuned_on;
    *identity = identity_of(job->text);
    TRY(copy_text(job->catalog, &identity->model));
    TRY(copy_text(job->catalog, &identity->name));
    TRY(copy_text(job->catalog, &identity->architecture));
    TRY(copy_text(job->catalog, &identity->backend));
    job->section->compute_units = (double)number_in(job->text, TABLE_COMPUTE_UNITS);
    SET_TEXT(sibling, "%s in %s", headings[TABLE_KERNEL], headings[TABLE_DTYPE]);
    const kernel *kernel = job->owner->kernel;
    *origin =
        section_is_for(job->text, kernel)
            ? (section_origin){job->text->is_shipped}
            : (section_origin){job->text->is_shipped, sibling,
                               variants_beyond_sibling(job->text, kernel, job->catalog->target)};
    return copy_text(job->catalog, &origin->sibling);
}

/* Another model's entries select nothing, but show ktune_prepare what shapes to expect. */
static ktune_status resolve_section(catalog *catalog, const table *table, catalog_kernel *owner,
                                    const table_section *text, int kinship, bool with_entries)
{
    int index = owner->section_count++;
    resolving job = {catalog, owner, text, &owner->sections[index]};
    owner->kinships[index] = kinship;
    TRY(note_origin(&job, &owner->origins[index]));
    TAKE(catalog, job.indices, text->config_count);
    TRY(resolve_configs(&job, with_entries || !text->headings[TABLE_DEVICE]));
    TRY(resolve_anchors(&job));
    TRY(resolve_guards(&job));
    TRY(with_entries ? resolve_entries(&job) : KTUNE_OK);
    if (kinship == 0 && !text->is_shipped)
        count_entries(catalog, owner, job.section);
    return region_of_section(table, text, owner->kernel, &job.section->rule, &catalog->arena,
                             &job.section->region);
}

/* A sibling's section has a say only where it is of the same architecture and backend. */
static int kinship_for(const table_section *section, const kernel *kernel, const target *target)
{
    bool is_own = section_is_for(section, kernel);
    int kinship =
        is_own || section_is_sibling(section, kernel) ? kinship_of(section, target) : KT_UNRELATED;
    return is_own || kinship < KT_OTHER_BACKEND ? kinship : KT_UNRELATED;
}

bool entrant_is_default(const kernel *kernel, const entrant *entrant)
{
    return entrant_equal(
        entrant,
        &(struct entrant){entrant->variant, variant_default(&kernel->variants[entrant->variant])});
}

static void note_wrong_defaults(catalog_kernel *owner, const table_section *section)
{
    for (size_t i = 0; i < section->wrong_count; i++) {
        entrant wrong;
        if (!section->wrong[i].guard && resolve_default(owner->kernel, &section->wrong[i], &wrong))
            owner->wrong_defaults |= (uint64_t)1 << wrong.variant;
    }
}

static ktune_status resolve_kernel(catalog *catalog, const table *table, catalog_kernel *owner)
{
    const kernel *kernel = owner->kernel;
    size_t sections = 0, configs = 0;
    int closest = KT_UNRELATED;
    for (size_t i = 0; i < table->section_count; i++) {
        const table_section *section = &table->sections[i];
        int kinship = kinship_for(section, kernel, catalog->target);
        sections += kinship != KT_UNRELATED;
        configs += kinship != KT_UNRELATED ? section->config_count : 0;
        if (!section_is_for(section, kernel))
            continue;
        closest = kinship < closest ? kinship : closest;
        note_wrong_defaults(owner, section);
    }
    TAKE(catalog, owner->sections, sections);
    TAKE(catalog, owner->kinships, sections);
    TAKE(catalog, owner->origins, sections);
    TAKE(catalog, owner->configs, configs + 1);
    TAKE(catalog, owner->are_aged, configs + 1);
    for (size_t i = 0; owner->usable && i < table->section_count; i++) {
        const table_section *section = &table->sections[i];
        int kinship = kinship_for(section, kernel, catalog->target);
        if (kinship != KT_UNRELATED)
            TRY(resolve_section(catalog, table, owner, section, kinship,
                                kinship == closest && section_is_for(section, kernel)));
    }
    return KTUNE_OK;
}

/* A user's sections are resolved at once, since they are counted, and may be malformed. */
static ktune_status add_kernel(catalog *catalog, const table *table, const kernel *kernel)
{
    catalog_kernel *owner = &catalog->kernels[catalog->kernel_count++];
    owner->kernel = kernel;
    for (size_t i = 0; i < kernel->variant_count; i++)
        owner->usable |=
            (uint64_t)(!catalog->target ||
                       variant_check_target(&kernel->variants[i], catalog->target) == KTUNE_OK)
            << i;
    bool defers = table == &catalog->kept;
    for (size_t i = 0; defers && i < table->section_count; i++)
        defers =
            table->sections[i].is_shipped || !(section_is_for(&table->sections[i], kernel) ||
                                               section_is_sibling(&table->sections[i], kernel));
    owner->is_deferred = defers;
    return defers ? KTUNE_OK : resolve_kernel(catalog, table, owner);
}

static pthread_mutex_t readying = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&readying);
}

static void unlock(void)
{
    pthread_mutex_unlock(&readying);
}

__attribute__((constructor)) static void lock_round_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* With no memory for its sections, a kernel runs its defaults. */
const catalog_kernel *catalog_ready(const catalog *catalog, const catalog_kernel *owner)
{
    if (!owner || !owner->is_deferred)
        return owner;
    catalog_kernel *own = (catalog_kernel *)owner;
    lock();
    if (own->is_deferred &&
        resolve_kernel((struct catalog *)catalog, &catalog->kept, own) != KTUNE_OK)
        own->section_count = 0;
    own->is_deferred = false;
    unlock();
    return owner;
}

static ktune_status add_definition(catalog *catalog, const table *table,
                                   const table_definition *definition)
{
    kernel *kernel;
    TAKE(catalog, kernel, 1);
    *kernel = (struct kernel){.name = definition->kernel,
                              .path = definition->manifest ? definition->manifest : "",
                              .dtype = dtype_named(definition->dtype)};
    TRY(copy_text(catalog, &kernel->path));
    TRY(copy_text(catalog, &kernel->name));
    if (!kernel->dtype)
        return fail(KTUNE_BAD_TABLE, "the definition of %s has an unknown type", kernel->name);
    ktune_status status = definition_read(definition->body, &catalog->arena, kernel);
    if (status != KTUNE_OK)
        return fail(status, "the definition of %s: %s", kernel->name, ktune_last_error());
    return add_kernel(catalog, table, kernel);
}

static ktune_status add_all(catalog *catalog, const table *table, const kernel *const *kernels)
{
    const target *target = catalog->target;
    size_t count = 0;
    catalog->users_count = table->definition_count;
    while (kernels[count])
        count++;
    TAKE(catalog, catalog->kernels, table->definition_count + count);
    for (size_t i = 0; i < table->section_count; i++) {
        const table_section *section = &table->sections[i];
        if (kinship_of(section, target) != 0 || section->is_shipped)
            continue;
        catalog->stale_count += section->entry_count; /* until they are resolved */
        catalog->driver_changed |= target && section->headings[TABLE_DRIVER] &&
                                   strcmp(section->headings[TABLE_DRIVER], target->driver) != 0;
    }
    for (size_t i = 0; i < table->definition_count; i++)
        TRY(add_definition(catalog, table, &table->definitions[i]));
    for (size_t i = 0; i < count; i++)
        TRY(add_kernel(catalog, table, kernels[i]));
    return KTUNE_OK;
}

ktune_status catalog_build(const table *table, const target *target, const kernel *const *kernels,
                           catalog *out_catalog)
{
    *out_catalog = (catalog){.target = target};
    return add_all(out_catalog, table, kernels);
}

ktune_status catalog_adopt(table *table, const target *target, const kernel *const *kernels,
                           catalog *out_catalog)
{
    *out_catalog = (catalog){.target = target, .kept = *table};
    *table = (struct table){0};
    return add_all(out_catalog, &out_catalog->kept, kernels);
}

void catalog_free(catalog *catalog)
{
    table_free(&catalog->kept);
    arena_free(&catalog->arena);
    *catalog = (struct catalog){0};
}

const catalog_kernel *catalog_find(const catalog *catalog, const char *name, ktune_dtype dtype,
                                   bool with_users)
{
    const catalog_kernel *found = NULL;
    for (size_t i = with_users ? 0 : catalog->users_count; i < catalog->kernel_count; i++) {
        const catalog_kernel *next = &catalog->kernels[i];
        if ((dtype && next->kernel->dtype != dtype) || next->kernel->name[0] != name[0] ||
            strcmp(next->kernel->name, name) != 0)
            continue;
        if (next->usable)
            return catalog_ready(catalog, next);
        found = found ? found : next;
    }
    return catalog_ready(catalog, found);
}
