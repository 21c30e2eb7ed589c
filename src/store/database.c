#include "store/database.h"

#include <stdlib.h>
#include <string.h>

bool db_check(struct store *store, int status)
{
    int kind = status & 0xFF;
    if (kind == SQLITE_OK || kind == SQLITE_ROW || kind == SQLITE_DONE)
        return true;
    bool bad_file = kind == SQLITE_NOTADB || kind == SQLITE_CORRUPT || kind == SQLITE_CANTOPEN ||
                    kind == SQLITE_ERROR || kind == SQLITE_READONLY || kind == SQLITE_CONSTRAINT;
    if (!store->failure.kind) {
        error_write(&store->failure, bad_file ? ERROR_INPUT : ERROR_MACHINE, "cannot use the store %s: %s",
                    store->path, sqlite3_errmsg(store->db));
        error_write_hint(
            &store->failure,
            kind == SQLITE_FULL || kind == SQLITE_IOERR
                ? "the disk may be full. Results stored so far are safe, and a rerun goes on from them"
                : "--db FILE chooses another store");
    }
    return false;
}

void db_note_damage(struct store *store)
{
    if (!store->failure.kind)
        error_write(&store->failure, ERROR_INPUT, "the store %s is damaged: a row cannot be read",
                    store->path);
}

void db_execute(struct store *store, const char *sql)
{
    if (!store->failure.kind)
        db_check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

void db_begin(struct store *store)
{
    query_next((struct query[]){query_new(store, "BEGIN IMMEDIATE")});
}

bool db_finish(struct store *store, struct error *err)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_reset(store->prepared[i].statement);
    if (!sqlite3_get_autocommit(store->db))
        query_next((struct query[]){query_new(store, "COMMIT")});
    if (!store->failure.kind)
        return true;
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    *err = store->failure;
    store->failure.kind = 0;
    return false;
}

struct query query_new(struct store *store, const char *sql)
{
    struct query query = {.store = store};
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

json_t *column_json(struct query *query)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, query->column++);
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    if (!json)
        db_note_damage(query->store);
    return json;
}
