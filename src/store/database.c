#include "store/database.h"

#include "base/embedded.h"
#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, APPLICATION_ID = 0x67707574 /* "gput" */, BUSY_LIMIT_MS = 60000, RETRY_MS = 10 };

static bool check(struct store *store, int status)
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
        check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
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
             check(store, sqlite3_prepare_v2(store->db, sql, -1, &query.statement, NULL)))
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
    return check(query->store, status) && status == SQLITE_ROW;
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

/* Whether the file has nothing in it yet. A file that is not ours to use is a failure. */
static bool is_blank(struct store *store)
{
    struct query query = query_new(store, "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                                          "FROM pragma_application_id, pragma_user_version");
    if (!query_next(&query))
        return false;
    int64_t application = column_integer(&query), version = column_integer(&query),
            tables = column_integer(&query);
    sqlite3_reset(query.statement);
    if (application == APPLICATION_ID && version > FORMAT_VERSION) {
        error_write(&store->failure, ERROR_INPUT,
                    "the store %s is in format %lld, from a newer gputune; this one reads format %d",
                    store->path, (long long)version, FORMAT_VERSION);
        error_write_hint(&store->failure,
                         "it is untouched. Upgrade gputune, or choose another store with --db FILE");
    } else if (application != APPLICATION_ID && (application || tables)) {
        error_write(&store->failure, ERROR_INPUT, "%s is a database, and not a gputune store", store->path);
    }
    return !application && !tables;
}

/* With a write-ahead log a commit needs no wait for the disk, and a crash cannot corrupt the file. */
static void start_logging(struct store *store)
{
    int status = SQLITE_BUSY;
    /* Changing the mode does not wait for another process by itself. */
    for (int waited = 0; !store->failure.kind && (status & 0xFF) == SQLITE_BUSY && waited < BUSY_LIMIT_MS;
         waited += RETRY_MS)
        if (((status = sqlite3_exec(store->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL)) & 0xFF) ==
            SQLITE_BUSY)
            sqlite3_sleep(RETRY_MS);
    check(store, status);
    db_execute(store, "PRAGMA synchronous = NORMAL");
}

static void create_tables(struct store *store)
{
    db_begin(store);
    if (!is_blank(store))
        return;
    db_execute(store, embedded_text("src/store/schema.sql"));
    db_execute(store, arena_printf(&store->arena, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                   APPLICATION_ID, FORMAT_VERSION));
}

/* A reader of a logged database must be able to make files beside it, unless told that none are needed. */
static const char *uri_for(struct store *store, enum store_access intent)
{
    struct arena *arena = &store->arena;
    bool frozen = intent == STORE_READ && access(path_folder(arena, store->path), W_OK) != 0 &&
                  !file_exists(arena_printf(arena, "%s-wal", store->path));
    struct buf uri = {0};
    buf_puts(&uri, store->path[0] == '/' ? "file:" : "file:./");
    for (const char *at = store->path; *at; at++)
        buf_printf(&uri, "%%%02x", (unsigned char)*at);
    buf_puts(&uri, frozen ? "?immutable=1" : "");
    return buf_finish(&uri, arena);
}

static void disconnect(struct store *store)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    store->prepared_count = 0;
    sqlite3_close(store->db);
    store->db = NULL;
}

static void connect_to(struct store *store, const char *uri)
{
    check(store, sqlite3_open_v2(uri, &store->db,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL));
    sqlite3_busy_timeout(store->db, BUSY_LIMIT_MS);
}

struct store *db_open_as(const char *path, const char *name, enum store_access intent, struct error *err)
{
    struct store *store = memory_new(1, sizeof *store);
    store->path = arena_text(&store->arena, path);
    connect_to(store, intent == STORE_READ && !file_exists(path) ? ":memory:" : uri_for(store, intent));
    store->path = arena_text(&store->arena, name);
    bool blank = is_blank(store);
    if (intent == STORE_WRITE) {
        start_logging(store);
    } else if (blank) {
        disconnect(store);
        connect_to(store, ":memory:");
    }
    if (blank || intent == STORE_WRITE)
        create_tables(store);
    if (db_finish(store, err))
        return store;
    store_close(store);
    return NULL;
}

struct store *store_open(const char *path, enum store_access intent, struct error *err)
{
    return db_open_as(path, path, intent, err);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    disconnect(store);
    arena_free(&store->arena);
    free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}
