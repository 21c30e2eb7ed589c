#include "store/database.h"

#include "base/folder_lock.h"
#include "store/connection.h"

#include <stdlib.h>
#include <string.h>

static void db_connect(struct store *store)
{
    if (store->db)
        return;
    connection_open(store);
    if (!store->failure.kind)
        store->prepare_connection(store);
}

void db_execute(struct store *store, const char *sql)
{
    db_connect(store);
    if (!store->failure.kind)
        db_check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

void db_begin(struct store *store)
{
    query_next((struct query[]){query_new(store, "BEGIN IMMEDIATE")});
}

int64_t db_last_id(const struct store *store)
{
    return store->db ? sqlite3_last_insert_rowid(store->db) : 0;
}

static bool is_in_transaction(const struct store *store)
{
    return store->db && !sqlite3_get_autocommit(store->db);
}

/* The connection is left open for good, since even closing it would touch the new owner's journal. */
static void give_up_lost_lock(struct store *store)
{
    error_write(&store->failure, ERROR_MACHINE,
                "cannot use the store %s: this process was stopped for so long that another took its lock",
                store->path);
    error_write_hint(&store->failure, "results stored so far are safe, and a rerun goes on from them");
    store->db = NULL;
    store->prepared_count = 0;
}

bool db_finish(struct store *store, struct error *err)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_reset(store->prepared[i].statement);
    if (is_in_transaction(store) && store->lock && !folder_lock_is_held(store->lock))
        give_up_lost_lock(store);
    if (is_in_transaction(store))
        query_next((struct query[]){query_new(store, "COMMIT")});
    if (is_in_transaction(store))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    if (store->is_shared && !store->holds)
        connection_close(store);
    if (!store->failure.kind)
        return true;
    *err = store->failure;
    store->failure.kind = 0;
    return false;
}

void store_hold(struct store *store)
{
    store->holds++;
}

void store_let_go(struct store *store)
{
    if (!--store->holds && store->is_shared)
        connection_close(store);
}

struct query query_new(struct store *store, const char *sql)
{
    struct query query = {.store = store};
    db_connect(store);
    for (size_t i = 0; i < store->prepared_count && !query.statement; i++)
        query.statement = store->prepared[i].sql == sql ? store->prepared[i].statement : NULL;
    if (query.statement)
        sqlite3_reset(query.statement);
    else if (!store->failure.kind &&
             db_check(store, sqlite3_prepare_v2(store->db, sql, -1, &query.statement, NULL)))
        *ARENA_PUSH(&store->arena, store->prepared, store->prepared_count) =
            (struct prepared){sql, query.statement};
    return query;
}

void bind_integer(struct query *query, int64_t integer)
{
    sqlite3_bind_int64(query->statement, ++query->parameter, integer);
}

void bind_real(struct query *query, double real)
{
    sqlite3_bind_double(query->statement, ++query->parameter, real);
}

void bind_text(struct query *query, const char *text)
{
    sqlite3_bind_text(query->statement, ++query->parameter, text, -1, SQLITE_TRANSIENT);
}

void bind_blob(struct query *query, const void *bytes, size_t size)
{
    sqlite3_bind_blob64(query->statement, ++query->parameter, bytes, size, SQLITE_TRANSIENT);
}

void bind_key(struct query *query, struct key key)
{
    bind_blob(query, &key, sizeof key);
}

void bind_json(struct query *query, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    bind_text(query, text);
    free(text);
    json_decref(json);
}

bool query_next(struct query *query)
{
    query->column = 0;
    int status = query->store->failure.kind ? SQLITE_DONE : sqlite3_step(query->statement);
    return db_check(query->store, status) && status == SQLITE_ROW;
}

bool column_skip_null(struct query *query)
{
    bool is_null = sqlite3_column_type(query->statement, query->column) == SQLITE_NULL;
    query->column += is_null;
    return is_null;
}

int64_t column_integer(struct query *query)
{
    return sqlite3_column_int64(query->statement, query->column++);
}

double column_real(struct query *query)
{
    return sqlite3_column_double(query->statement, query->column++);
}

const char *column_text(struct query *query, struct arena *arena)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, query->column++);
    return text ? arena_text(arena, text) : NULL;
}

const char *column_blob(struct query *query, struct arena *arena, size_t *size)
{
    const void *bytes = sqlite3_column_blob(query->statement, query->column);
    *size = (size_t)sqlite3_column_bytes(query->statement, query->column++);
    return arena_copy(arena, bytes, *size);
}

struct key column_key(struct query *query)
{
    struct key key = {0};
    const void *bytes = sqlite3_column_blob(query->statement, query->column);
    if (sqlite3_column_bytes(query->statement, query->column++) == sizeof key)
        memcpy(&key, bytes, sizeof key);
    return key;
}

struct key column_text_key(struct query *query)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, query->column++);
    return key_of_text(text ? text : "");
}

json_t *column_json(struct query *query)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, query->column++);
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    if (!json)
        db_note_damage(query->store);
    return json;
}
