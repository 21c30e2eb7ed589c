/* Connects to a store's file, and brings an older format up to date. */
#include "base/file.h"
#include "store/format.h"

#include <stdlib.h>
#include <unistd.h>

enum { BUSY_LIMIT_MS = 60000, RETRY_MS = 10 };

/* SQLite's name for a private database, which moves from memory to a temporary file as it grows. */
static const char TEMPORARY[] = "";

/* With a write-ahead log a commit needs no wait for the disk, and a crash cannot corrupt the file. */
static void start_logging(struct store *store)
{
    int status = SQLITE_OK;
    /* Changing the mode does not wait for another process by itself. */
    for (int waited = 0; !store->failure.kind && waited < BUSY_LIMIT_MS; waited += RETRY_MS) {
        status = sqlite3_exec(store->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if ((status & 0xFF) != SQLITE_BUSY)
            break;
        sqlite3_sleep(RETRY_MS);
    }
    db_check(store, status);
    db_execute(store, "PRAGMA synchronous = NORMAL");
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
    db_check(store, sqlite3_open_v2(uri, &store->db,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI, NULL));
    sqlite3_busy_timeout(store->db, BUSY_LIMIT_MS);
}

/* From here on the store is a private copy of its file. */
static void switch_to_copy(struct store *store)
{
    struct store original = *store;
    store->prepared = NULL;
    store->prepared_count = 0;
    connect_to(store, TEMPORARY);
    sqlite3_backup *backup = sqlite3_backup_init(store->db, "main", original.db, "main");
    if (backup) {
        sqlite3_backup_step(backup, -1);
        sqlite3_backup_finish(backup);
    }
    db_check(store, sqlite3_errcode(store->db));
    disconnect(&original);
}

struct store *db_open_as(const char *path, const char *name, enum store_access intent, struct error *err)
{
    struct store *store = memory_new(1, sizeof *store);
    store->path = arena_text(&store->arena, path);
    connect_to(store, intent == STORE_READ && !file_exists(path) ? TEMPORARY : uri_for(store, intent));
    store->path = arena_text(&store->arena, name);
    bool is_outdated = format_read(store) < STORE_FORMAT && !store->failure.kind;
    /* A reader never changes the file: it may be read-only, or still in use by an older gputune. */
    if (intent == STORE_READ && is_outdated)
        switch_to_copy(store);
    if (intent == STORE_WRITE)
        start_logging(store);
    if (intent == STORE_WRITE || is_outdated)
        format_update(store);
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
