/* SQLite, as the rest of this folder uses it. The first failure sticks, and db_finish reports it. */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include "store/store.h"

#include <sqlite3.h>

struct store {
    sqlite3 *db; /* null between the transactions of a shared store */
    struct arena arena;
    const char *path; /* for messages and origins */
    const char *file; /* with links followed; null for an empty store that has none */
    enum store_access intent;
    struct prepared {
        const char *sql;
        sqlite3_stmt *statement;
    } * prepared;
    size_t prepared_count;
    struct known_values {
        struct map places; /* by the text that they were read from */
        const struct value **items;
        size_t count;
    } known_values;
    struct error failure; /* its kind is zero while there is none */

    bool is_shared; /* between machines; connection.h says what that changes */
    bool has_file_locks;
    struct folder_lock *lock;
    void (*prepare_connection)(struct store *store);
    size_t holds;
    uint64_t next_save_ns;
};

/* Parameters are bound, and columns read, from left to right. */
struct query {
    struct store *store;
    sqlite3_stmt *statement;
    int parameter, column;
};

/* `sql` must be a literal: its address names the prepared statement. */
struct query query_new(struct store *store, const char *sql);
void bind_integer(struct query *query, int64_t integer);
void bind_real(struct query *query, double real);
void bind_text(struct query *query, const char *text);
void bind_blob(struct query *query, const void *bytes, size_t size);
void bind_key(struct query *query, struct key key);
/* Releases the JSON. */
void bind_json(struct query *query, json_t *json);
/* True while there is a row. */
bool query_next(struct query *query);

/* Moves past the column if it is null, and says whether it was. */
bool column_skip_null(struct query *query);
int64_t column_integer(struct query *query);
double column_real(struct query *query);
const char *column_text(struct query *query, struct arena *arena);
const char *column_blob(struct query *query, struct arena *arena, size_t *size) NEVER_NULL;
struct key column_key(struct query *query);
/* A digest of the text. */
struct key column_text_key(struct query *query);
/* The caller releases it. Null marks the store as damaged. */
json_t *column_json(struct query *query);

/* Notes an SQLite status that is a failure, and then gives false. */
bool db_check(struct store *store, int status);
void db_execute(struct store *store, const char *sql);
void db_begin(struct store *store);
/* The id of the row that was last inserted. */
int64_t db_last_id(const struct store *store);
void db_note_damage(struct store *store);
/* Commits, or after a failure rolls back. */
bool db_finish(struct store *store, struct error *err);

json_t *run_details_to_json(const struct run *run);
bool run_details_from_json(struct run *run, json_t *details, struct arena *arena);

/* Gives its id, or zero. */
int64_t db_find_space(struct store *store, const struct bundle *bundle);
/* Gives its id, adding it if it is new. */
int64_t db_save_space(struct store *store, const struct bundle *bundle);

/* As store_open, with another name in messages. */
struct store *db_open_as(const char *path, const char *name, enum store_access intent, struct error *err);

#endif
