/* A user's kernel in a header: its sections as data, and the function that selects from them. */
#include <inttypes.h>

#include "tuner/export/writer.h"
#include "tuner/support/memory.h"

static const char *text_or_null(const char *text)
{
    return text ? c_string(text) : "0";
}

/* Gives what the array is called. C has no empty ones. */
static const char *put_floats(writer *writer, const char *name, const float *numbers, int rows,
                              int columns)
{
    if (rows * columns == 0)
        return "0";
    put(writer, "    static const float %s[] = {", name);
    for (int i = 0; i < rows * columns; i++)
        put(writer, "%s%.6ef,", i % columns ? " " : "\n        ", numbers[i]);
    put(writer, "};\n");
    return name;
}

static const char *put_shorts(writer *writer, const char *name, const short *numbers, int rows,
                              int columns)
{
    if (rows == 0)
        return "0";
    put(writer, "    static const short %s[] = {", name);
    for (int i = 0; i < rows * columns; i++)
        put(writer, "%s%d,", i % columns ? " " : "\n        ", numbers[i]);
    put(writer, "};\n");
    return name;
}

static const char *braced(const short *numbers, int count)
{
    const char *list = "";
    for (int i = 0; i < count; i++)
        list = keep_format("%s%s%d", list, i ? ", " : "", numbers[i]);
    return keep_format("{%s}", list);
}

/* Gives its initializer. */
static const char *put_region(writer *writer, const char *name, const kt_region *region)
{
    return keep_format("{%d, %d, %s, %s,\n          %s,\n          %" PRIu32 "U, %" PRIu32
                       "U, %d, %.8ef, %.8ef}",
                       region->axis_count, region->place_count, braced(region->axes, KT_AXES),
                       put_shorts(writer, name, region->places, region->place_count, KT_AXES),
                       braced(region->home, KT_MOST_SIZES), region->flags, region->layouts,
                       region->reach, region->loss, region->loss_by_distance);
}

static const char *put_entries(writer *writer, const char *name, const kt_section *section,
                               size_t columns)
{
    if (section->entry_count == 0)
        return "0";
    put(writer, "    static const int64_t %s[] = {", name);
    for (size_t i = 0; i < (size_t)section->entry_count * columns; i++)
        put(writer, "%s%" PRId64 ",", i % columns ? " " : "\n        ", section->entries[i]);
    put(writer, "};\n");
    return name;
}

static const char *put_guards(writer *writer, const char *name, const kt_section *section)
{
    if (section->guard_count == 0)
        return "0";
    put(writer, "    static const kt_guard %s[] = {", name);
    for (const kt_guard *guard = section->guards; guard < section->guards + section->guard_count;
         guard++)
        put(writer, "\n        {%d, %d, %d, %" PRId64 ", %" PRId64 "},", guard->config, guard->size,
            guard->kind, guard->number, guard->remainder);
    put(writer, "};\n");
    return name;
}

static void put_sections(writer *writer, const catalog_kernel *owner)
{
    text list;
    FILE *stream = keep_begin(&list);
    for (int i = 0; i < owner->section_count; i++) {
        const kt_section *section = &owner->sections[i];
        const kt_identity *on = &section->tuned_on;
        const kt_rule *rule = &section->rule;
        const char *costs = put_floats(writer, keep_format("costs%d", i), rule->costs,
                                       rule->config_count, KT_COST_SIZE);
        const char *anchors = put_shorts(writer, keep_format("anchors%d", i), rule->anchors,
                                         rule->anchor_count, KT_ANCHOR_SIZE);
        const char *entries = put_entries(writer, keep_format("entries%d", i), section,
                                          owner->kernel->size_count + 2);
        fprintf(stream, "        {{%s, %s, %s, %s, %luU, %luU},\n", text_or_null(on->model),
                text_or_null(on->name), text_or_null(on->architecture), text_or_null(on->backend),
                on->vendor_id, on->device_id);
        fprintf(stream, "         %.0f, %d, %d, {%d, %d, %d, %s", section->compute_units,
                section->first_config, section->config_count, rule->config_count,
                rule->anchor_count, rule->axis_count, braced(rule->axes, KT_AXES));
        fprintf(stream, ", %s, %s}, %d, %s, %d, %s,\n", costs, anchors, section->entry_count,
                entries, section->guard_count,
                put_guards(writer, keep_format("guards%d", i), section));
        fprintf(stream, "         %s},\n",
                put_region(writer, keep_format("places%d", i), &section->region));
    }
    const char *sections = keep_end(&list);
    if (owner->section_count > 0)
        put(writer, "    static const kt_section sections[] = {\n%s    };\n", sections);
    else
        put(writer, "    const kt_section *sections = 0;\n");
}

static void put_sizes(writer *writer, const kernel *kernel)
{
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *size = &kernel->sizes[i];
        const char *given = keep_format("sizes->%s", member_name(size->name));
        if (size->fallback)
            put(writer,
                "    kt_add_size(&asking, %s == 0 ? %s : %s == -1 ? 0.0 : (double)%s, fault);\n",
                given, number_code(writer, size->fallback), given, given);
        else
            put(writer, "    kt_add_size(&asking, (double)%s, fault);\n", given);
        if (size->is_flag)
            put(writer, "    faulted |= %s > %d;\n", given, (int)flag_limit(size));
    }
    for (size_t i = 0; i < kernel->rule_count; i++)
        put(writer, "    if (%s == 0)\n        return 0;\n", number_code(writer, kernel->rules[i]));
    put(writer, "    asking.walk.problem.bytes = %s;\n", number_code(writer, kernel->bytes));
    put(writer, "    asking.walk.problem.work = %s;\n",
        number_code(writer, kernel->flops ? kernel->flops : kernel->bytes));
}

/* The sections' configs and then the variants' defaults. Gives the list of their functions. */
static ktune_status put_configs(writer *writer, const catalog_kernel *owner, const char **out_list,
                                size_t *out_count)
{
    const kernel *kernel = owner->kernel;
    size_t count = 0;
    entrant *all = keep(owner->config_count + kernel->variant_count, sizeof *all);
    for (; count < owner->config_count; count++)
        all[count] = owner->configs[count];
    for (size_t i = 0; i < kernel->variant_count; i++)
        if (!(owner->wrong_defaults >> i & 1))
            all[count++] = (entrant){i, variant_default(&kernel->variants[i])};
    const char **codes = keep(count, sizeof *codes);
    *out_list = count ? "" : "        {0, 0, 0},\n";
    *out_count = count;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (!entrant_equal(&all[first], &all[i]))
            first++;
        if (first == i)
            TRY(put_config(writer, owner, &all[i], i, &codes[i]));
        *out_list = keep_format("%s        %s,\n", *out_list, codes[first]);
    }
    return KTUNE_OK;
}

ktune_status put_selector(writer *writer, const catalog_kernel *owner)
{
    const char *name = writer->name, *codes;
    put_structs(writer, owner->kernel);
    size_t count;
    TRY(put_configs(writer, owner, &codes, &count));
    put(writer,
        "\n/* Gives 0 if no config is legal. `alignment` is every buffer's, in bytes; 0 means 16. "
        "*/\n"
        "static inline int %s_select(const $_target *device, const %s_sizes *sizes,\n    size_t "
        "alignment, %s_config *out)\n{\n",
        name, name, name);
    put(writer, "    static const kt_code codes[] = {\n%s    };\n", codes);
    put_sections(writer, owner);
    put(writer,
        "    kt_asking asking;\n    double *v = asking.v;\n    int kinships[%d], faulted = 0, "
        "*fault = &faulted;\n"
        "    (void)v;\n    (void)fault;\n    (void)sizes;\n    kt_begin(&asking, device, "
        "alignment, out);\n    asking.codes = codes;\n",
        owner->section_count + 1);
    put_sizes(writer, owner->kernel);
    put(writer,
        "    const char *tier = faulted ? 0 : kt_select(&asking, sections, kinships, %d, %zu, "
        "%zu);\n"
        "    out->tier = tier;\n    return tier != 0;\n}\n",
        owner->section_count, owner->config_count, count);
    return KTUNE_OK;
}
