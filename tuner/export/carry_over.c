#include "tuner/export/carry_over.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/store/records.h"
#include "tuner/support/memory.h"
#include "tuner/support/paths.h"

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool has_same(const table_section *a, const table_section *b, table_heading heading)
{
    return is_same_text(a->headings[heading], b->headings[heading]);
}

static bool is_same_kernel(const table_section *a, const table_section *b)
{
    return has_same(a, b, TABLE_BACKEND) && has_same(a, b, TABLE_KERNEL) &&
           has_same(a, b, TABLE_DTYPE);
}

static table_section *counterpart(const table *table, const table_section *section)
{
    for (size_t i = 0; i < table->section_count; i++)
        if (is_same_kernel(&table->sections[i], section) &&
            has_same(&table->sections[i], section, TABLE_DEVICE))
            return &table->sections[i];
    return NULL;
}

static table_config *find_config(table_config *configs, size_t count, const table_config *sought)
{
    for (size_t i = 0; i < count; i++)
        if (configs[i].hash == sought->hash && strcmp(configs[i].variant, sought->variant) == 0 &&
            strcmp(configs[i].pairs, sought->pairs) == 0)
            return &configs[i];
    return NULL;
}

static const table_config *config_with_id(const table_section *section, const char *id)
{
    for (size_t i = 0; i < section->config_count; i++)
        if (strcmp(section->configs[i].id, id) == 0)
            return &section->configs[i];
    return NULL;
}

/* ---- What the database says of the old table ---- */

/* `shape` is NULL for a statement that takes none. */
static sqlite3_stmt *query_config(store *store, const char *name, const table_section *section,
                                  const table_config *config, const char *shape)
{
    const char *const *headings = section->headings;
    char hash[MAX_SHORT_NAME];
    SET_TEXT(hash, "%016" PRIx64, config->hash);
#define CONFIG_KEY                                                           \
    headings[TABLE_DEVICE], headings[TABLE_BACKEND], headings[TABLE_KERNEL], \
        headings[TABLE_DTYPE], hash, config->pairs
    return shape ? store_query(store, name, CONFIG_KEY, shape)
                 : store_query(store, name, CONFIG_KEY);
}

/* Gives the config the guards that the database has found for it. */
static reach apply_objections(store *store, const table_section *section, table_config *config)
{
    reach narrowest = REACH_ALL;
    for (sqlite3_stmt *row = query_config(store, "objections_to_config", section, config, NULL);
         store_next(store, row);) {
        reach reach = reach_named(column_text(row, 0));
        const char *guard = column_text(row, 1);
        if (reach == REACH_GUARDED && config->guard && strcmp(config->guard, guard) == 0)
            continue;
        narrowest = reach > narrowest ? reach : narrowest;
        if (reach == REACH_GUARDED)
            config->guard = keep_format("%s", guard);
    }
    return narrowest;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The old section's entries that nothing newer speaks for. Free the array. */
static table_entry *lacked_entries(store *store, const table_section *old, const reach *reaches,
                                   const table_section *fresh, size_t *out_count)
{
    size_t count = fresh ? fresh->entry_count : 0;
    const char **shapes = must(calloc(count + 1, sizeof *shapes));
    table_entry *lacked = NULL;
    for (size_t i = 0; i < count; i++)
        shapes[i] = fresh->entries[i].shape;
    qsort(shapes, count, sizeof *shapes, by_text);
    *out_count = 0;
    for (size_t i = 0; i < old->entry_count; i++) {
        const table_entry *entry = &old->entries[i];
        const table_config *config = config_with_id(old, entry->config_id);
        if (config && reaches[config - old->configs] != REACH_NONE &&
            !bsearch(&entry->shape, shapes, count, sizeof *shapes, by_text) &&
            !store_finish(store, query_config(store, "knows_entry", old, config, entry->shape)))
            APPEND(lacked, *out_count, *entry);
    }
    free(shapes);
    return lacked;
}

/* ---- Building a section of both ---- */

/* Two states of a variant give their configs the same ID. */
static const char *add_config(table_section *section, table_config config)
{
    const table_config *known = find_config(section->configs, section->config_count, &config);
    if (known)
        return known->id;
    while (config_with_id(section, config.id))
        config.id = keep_format("%s+", config.id);
    APPEND(section->configs, section->config_count, config);
    return config.id;
}

static void add_entries(table_section *section, const table_section *from,
                        const table_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        table_config config = *config_with_id(from, entries[i].config_id);
        config.cost = NULL;
        table_entry entry = {add_config(section, config), entries[i].us, entries[i].shape};
        APPEND(section->entries, section->entry_count, entry);
    }
}

/* An anchor names configs by their places, which move when one leaves the rule. */
static const char *renumbered(const char *anchor, size_t axis_count, const long *places,
                              size_t place_count)
{
    char text[MAX_PAIRS_TEXT] = "", *end;
    for (size_t i = 0;; i++, anchor = end) {
        long number = strtol(anchor, &end, 10);
        if (end == anchor)
            return keep_format("%s", text);
        number = i < axis_count ? number : (size_t)number < place_count ? places[number] : -1;
        if (number >= 0)
            text_append(text, sizeof text, "%s%ld", text[0] ? " " : "", number);
    }
}

/* NULL reaches are all REACH_ALL. */
static void add_rule(table_section *section, const table_section *from, const reach *reaches)
{
    long *places = must(calloc(from->config_count + 1, sizeof *places));
    size_t axis_count = 0;
    for (size_t i = 0; i < from->config_count; i++) {
        bool stays = from->configs[i].cost && (!reaches || reaches[i] <= REACH_GUARDED);
        places[i] = stays ? (long)section->config_count : -1;
        if (stays)
            add_config(section, from->configs[i]);
    }
    for (const char *c = from->headings[TABLE_AXES]; c && *(c += strspn(c, " \t"));
         c += strcspn(c, " \t"))
        axis_count++;
    for (size_t i = 0; i < from->anchor_count; i++)
        APPEND(section->anchors, section->anchor_count,
               renumbered(from->anchors[i], axis_count, places, from->config_count));
    section->headings[TABLE_AXES] = from->headings[TABLE_AXES];
    section->headings[TABLE_HELD_OUT] = from->headings[TABLE_HELD_OUT];
    section->headings[TABLE_UNTUNED] = from->headings[TABLE_UNTUNED];
    free(places);
}

static void add_wrong(table_section *section, const table_section *from)
{
    for (size_t i = 0; from && i < from->wrong_count; i++)
        if (!find_config(section->wrong, section->wrong_count, &from->wrong[i]))
            APPEND(section->wrong, section->wrong_count, from->wrong[i]);
}

/* How many of the entries are of the variants as the fresh section has them. */
static size_t count_current(const table_section *old, const table_entry *entries, size_t count,
                            const table_section *fresh)
{
    size_t current = 0;
    for (size_t i = 0; i < count; i++) {
        const table_config *config = config_with_id(old, entries[i].config_id);
        bool is_stale = false;
        for (size_t c = 0; c < fresh->config_count; c++)
            is_stale |= strcmp(fresh->configs[c].variant, config->variant) == 0 &&
                        fresh->configs[c].hash != config->hash;
        current += !is_stale;
    }
    return current;
}

/* Rules can't be joined, so the one that was learned from more shapes stands. */
static table_section join_tuned(const table_section *old, const reach *reaches,
                                const table_section *fresh, const table_entry *lacked,
                                size_t lacked_count)
{
    table_section joined = {0};
    memcpy(joined.headings, (fresh ? fresh : old)->headings, sizeof joined.headings);
    if (!fresh || count_current(old, lacked, lacked_count, fresh) >= fresh->entry_count)
        add_rule(&joined, old, reaches);
    else
        add_rule(&joined, fresh, NULL);
    if (fresh)
        add_entries(&joined, fresh, fresh->entries, fresh->entry_count);
    add_entries(&joined, old, lacked, lacked_count);
    return joined;
}

static table_section join_anywhere(const table_section *old, const reach *reaches,
                                   const table_section *fresh)
{
    table_section joined = {0};
    memcpy(joined.headings, old->headings, sizeof joined.headings);
    for (size_t i = 0; fresh && i < fresh->config_count; i++)
        add_config(&joined, fresh->configs[i]);
    for (size_t i = 0; i < old->config_count; i++)
        if (reaches[i] <= REACH_GUARDED)
            add_config(&joined, old->configs[i]);
    return joined;
}

/* ---- The whole table ---- */

typedef struct carrying {
    store *store;
    table *fresh;
    carried *carried;
    const table_section **kept; /* the old sections that something was kept of */
    size_t kept_count;
} carrying;

static bool has_kept_kernel(const carrying *job, const table_section *section)
{
    for (size_t i = 0; i < job->kept_count; i++)
        if (is_same_kernel(job->kept[i], section))
            return true;
    return false;
}

static void put_section(table *table, table_section *replaced, const table_section *old,
                        table_section joined)
{
    add_wrong(&joined, replaced);
    add_wrong(&joined, old);
    if (!replaced) {
        APPEND(table->sections, table->section_count, joined);
        return;
    }
    table_section_free(replaced);
    *replaced = joined;
}

static void carry_section(carrying *job, const table_section *original)
{
    table_section old = *original, *fresh = counterpart(job->fresh, original);
    reach *reaches = keep(old.config_count, sizeof *reaches);
    size_t count;
    old.configs = keep(old.config_count, sizeof *old.configs);
    for (size_t i = 0; i < old.config_count; i++) {
        old.configs[i] = original->configs[i];
        reaches[i] = apply_objections(job->store, &old, &old.configs[i]);
        job->carried->refuted += reaches[i] != REACH_ALL;
    }
    if (!old.headings[TABLE_DEVICE]) {
        if (has_kept_kernel(job, original))
            put_section(job->fresh, fresh, &old, join_anywhere(&old, reaches, fresh));
        return;
    }

    table_entry *lacked = lacked_entries(job->store, &old, reaches, fresh, &count);
    if (count > 0) {
        put_section(job->fresh, fresh, &old, join_tuned(&old, reaches, fresh, lacked, count));
        APPEND(job->kept, job->kept_count, original);
    }
    job->carried->entries += count;
    free(lacked);
}

/* Another manifest may have a kernel of the same name, for other backends. */
static void carry_definition(const carrying *job, const table_definition *old)
{
    table *fresh = job->fresh;
    bool is_used = false, is_superseded = false;
    for (size_t i = 0; i < job->kept_count; i++)
        is_used |= strcmp(job->kept[i]->headings[TABLE_KERNEL], old->kernel) == 0 &&
                   strcmp(job->kept[i]->headings[TABLE_DTYPE], old->dtype) == 0;
    for (size_t i = 0; i < fresh->definition_count; i++) {
        const table_definition *other = &fresh->definitions[i];
        is_superseded |=
            strcmp(other->kernel, old->kernel) == 0 && strcmp(other->dtype, old->dtype) == 0 &&
            (strncmp(other->body, old->body, strlen(old->body)) == 0 ||
             (old->manifest && other->manifest && is_same_file(old->manifest, other->manifest)));
    }
    if (is_used && !is_superseded)
        APPEND(fresh->definitions, fresh->definition_count, *old);
}

/* A model's first backend is the one that programs get. */
typedef struct ranked_section {
    table_section section;
    size_t rank, place;
} ranked_section;

static size_t rank_in(const table *order, const table_section *section)
{
    size_t rank = 0;
    while (rank < order->section_count &&
           !(has_same(&order->sections[rank], section, TABLE_DEVICE) &&
             has_same(&order->sections[rank], section, TABLE_BACKEND)))
        rank++;
    return rank;
}

static int by_rank(const void *a, const void *b)
{
    const ranked_section *first = a, *second = b;
    return first->rank != second->rank
               ? (first->rank > second->rank ? 1 : -1)
               : (first->place > second->place) - (first->place < second->place);
}

static void order_sections(table *table, const struct table *order)
{
    ranked_section *all = keep(table->section_count, sizeof *all);
    for (size_t i = 0; i < table->section_count; i++) {
        const table_section *section = &table->sections[i];
        all[i] = (ranked_section){
            *section, section->headings[TABLE_DEVICE] ? rank_in(order, section) : SIZE_MAX, i};
    }
    qsort(all, table->section_count, sizeof *all, by_rank);
    for (size_t i = 0; i < table->section_count; i++)
        table->sections[i] = all[i].section;
}

ktune_status carry_over(store *store, const table *old, table *fresh, carried *out_carried)
{
    carrying job = {store, fresh, out_carried};
    size_t own_entries = 0;
    *out_carried = (carried){0};
    for (size_t i = 0; i < fresh->section_count; i++)
        own_entries += fresh->sections[i].entry_count;
    for (int is_tuned = 1; is_tuned >= 0; is_tuned--)
        for (size_t i = 0; i < old->section_count; i++)
            if ((old->sections[i].headings[TABLE_DEVICE] != NULL) == is_tuned)
                carry_section(&job, &old->sections[i]);
    for (size_t i = 0; i < old->definition_count; i++)
        carry_definition(&job, &old->definitions[i]);
    if (out_carried->entries > 0)
        order_sections(fresh, out_carried->entries >= own_entries ? old : fresh);
    free(job.kept);
    return store_status(store);
}
