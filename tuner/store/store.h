/* The database. Statements are called by their name in statements.sql. The first failure sticks,
 * and later calls do nothing, so that a caller can check once after several. */
#pragma once

#include <sqlite3.h>

#include "backends/support/status.h"

typedef struct store {
    sqlite3 *database;
    const char *path;
    const char *more_statements; /* a command's own, named alike; or NULL */
    bool is_blank;               /* the file is empty, and is read as a database with no rows */
    char failure[MAX_MESSAGE / 8];
} store;

/* To write, it is created or upgraded if need be. A reader gets a temporary copy, so that it never
 * changes the file, and holds no lock while its output waits. Close it after a failure too. */
ktune_status store_open(const char *path, bool writable, store *out_store);
ktune_status store_open_in_memory(store *out_store);
/* Attaches a copy of another database as `other`. */
ktune_status store_attach(store *store, const char *path);
void store_close(store *store);
ktune_status store_status(const store *store);

/* `types` has a letter for each parameter: t for text, i for int64_t and d for double. */
sqlite3_stmt *store_query(store *store, const char *name, const char *types, ...);

/* Steps to the next row, and after the last ends the query. */
bool store_next(store *store, sqlite3_stmt *query);

/* Runs a query to its end. Gives the first column of its last row, or 0. */
int64_t store_finish(store *store, sqlite3_stmt *query);
#define store_do(store, ...) store_finish(store, store_query(store, __VA_ARGS__))

void store_script(store *store, const char *statements);

typedef struct moment {
    char text[32];
} moment;

/* The date as the database holds it. No two calls give the same. */
moment store_moment(void);

static inline const char *column_text(sqlite3_stmt *query, int column)
{
    const unsigned char *text = sqlite3_column_text(query, column);
    return text ? (const char *)text : "";
}
