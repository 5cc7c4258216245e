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

typedef struct sql_value {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT */
    int64_t integer;
    double real;
    const char *text; /* NULL is SQL's */
} sql_value;

static inline sql_value sql_integer(int64_t integer)
{
    return (sql_value){SQLITE_INTEGER, .integer = integer};
}

static inline sql_value sql_real(double real)
{
    return (sql_value){SQLITE_FLOAT, .real = real};
}

static inline sql_value sql_text(const char *text)
{
    return (sql_value){SQLITE_TEXT, .text = text};
}

#define SQL_VALUE(x) \
    _Generic((x), char *: sql_text, const char *: sql_text, double: sql_real, float: sql_real, default: sql_integer)(x)
#define SQL_VALUES(a, b, c, d, e, f, g, h, i, j, k, l, m, ...)                              \
    SQL_VALUE(a), SQL_VALUE(b), SQL_VALUE(c), SQL_VALUE(d), SQL_VALUE(e), SQL_VALUE(f),     \
        SQL_VALUE(g), SQL_VALUE(h), SQL_VALUE(i), SQL_VALUE(j), SQL_VALUE(k), SQL_VALUE(l), \
        SQL_VALUE(m)
#define SQL_COUNT(a, b, c, d, e, f, g, h, i, j, k, l, m, count, ...) count

/* store_query(store, NAME, VALUE...) binds up to 12 values, each by its C type. A number of them
 * that is not the statement's is a failure of the store. */
#define store_query(store, ...)                                                              \
    store_bind(                                                                              \
        store,                                                                               \
        (const sql_value[]){SQL_VALUES(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)}, \
        SQL_COUNT(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0))
sqlite3_stmt *store_bind(store *store, const sql_value *name_and_values, int count);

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
