#include "tuner/export/beside.h"

#include <string.h>
#include <sys/stat.h>

#include "tuner/export/carry_over.h"
#include "tuner/export/header.h"
#include "tuner/export/refresh.h"
#include "tuner/export/tabulate.h"
#include "tuner/export/text.h"
#include "tuner/support/memory.h"
#include "tuner/support/output.h"
#include "tuner/support/paths.h"

static const char *stem_of(const char *database)
{
    const char *stem = without_extension(database);
    return is_same_file(keep_format("%s.table", stem), database) ? database : stem;
}

static ktune_status read_if_there(const char *path, table *out_table)
{
    struct stat facts;
    *out_table = (table){0};
    if (stat(path, &facts) != 0 || facts.st_size == 0)
        return KTUNE_OK;
    TRY(table_open(path, out_table));
    table_migrate(out_table);
    return KTUNE_OK;
}

void beside_read_table(const char *database, table *out_table)
{
    if (read_if_there(keep_format("%s.table", stem_of(database)), out_table) != KTUNE_OK)
        fprintf(stderr,
                "warning: %s; that file is left alone, so mend or remove it before this run ends\n",
                ktune_last_error());
}

static ktune_status write_both(const char *stem, const table *table)
{
    const char *path = keep_format("%s.table", stem),
               *header_path = keep_format("%s_selection.h", stem), *header;
    TRY(output_write(path, OUTPUT_TABLE, table_text(table, path)));
    TRY(header_text(table, as_identifier(basename(stem)), NULL, &header));
    TRY(output_write(header_path, OUTPUT_HEADER, header));
    fprintf(stderr, "wrote %s and %s\n", path, header_path);
    return KTUNE_OK;
}

static ktune_status update(store *store, const char *stem, bool has_winners, table *old,
                           table *fresh)
{
    carried carried;
    if (read_if_there(keep_format("%s.table", stem), old) != KTUNE_OK)
        return fail(KTUNE_BAD_TABLE,
                    "%s; that file is left alone, and the results are in %s: mend or "
                    "remove it, and run ktune again",
                    ktune_last_error(), store->path);
    if (!has_winners && old->section_count == 0)
        return KTUNE_OK;
    TRY(table_from_store(store, NULL, SIZE_MAX, fresh));
    if (has_winners)
        table_report_rules(fresh, stderr);
    TRY(carry_over(store, old, fresh, &carried));
    if (!has_winners && carried.refuted == 0)
        return KTUNE_OK;
    if (carried.entries > 0)
        fprintf(stderr, "%s.table keeps %zu winners that the database lacks\n", stem,
                carried.entries);
    TRY(table_refresh(fresh));
    return write_both(stem, fresh);
}

/* The database's write lock keeps two tuners from each dropping what the other has just added. */
ktune_status beside_write(store *store, bool has_winners)
{
    table old = {0}, fresh = {0};
    store_do(store, "begin");
    ktune_status status = update(store, stem_of(store->path), has_winners, &old, &fresh);
    const char *message = keep_format("%s", ktune_last_error());
    store_do(store, "commit");
    table_free(&fresh);
    table_free(&old);
    return status == KTUNE_OK ? status : fail(status, "%s", message);
}
