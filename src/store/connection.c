#include "store/connection.h"

#include "base/file.h"
#include "base/folder_lock.h"

#include <errno.h>
#include <unistd.h>

enum { BUSY_LIMIT_MS = 60000, RETRY_MS = 10 };

enum journal { JOURNAL_NONE_YET = 0, JOURNAL_ROLLBACK = 1, JOURNAL_LOG = 2 };

static void open_uri(struct store *store, const char *options)
{
    struct buf uri = {0};
    buf_puts(&uri, "file:");
    for (const char *at = store->file; at && *at; at++)
        buf_printf(&uri, "%%%02x", (unsigned char)*at);
    buf_printf(&uri, "?vfs=%s%s", store->has_file_locks ? "unix" : "unix-none", options);
    int status = sqlite3_open_v2(
        uri.data, &store->db,
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    buf_free(&uri);
    db_check(store, status);
    sqlite3_busy_timeout(store->db, BUSY_LIMIT_MS);
}

/* Closing a descriptor of our own would drop the locks that this process's other connections hold. */
static sqlite3_file *open_file(const struct store *store)
{
    sqlite3_file *file = NULL;
    if (!store->failure.kind)
        sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods ? file : NULL;
}

static enum journal journal_in_header(const struct store *store)
{
    enum { WRITE_VERSION_OFFSET = 18 };
    unsigned char version = 0;
    sqlite3_file *file = open_file(store);
    if (file)
        file->pMethods->xRead(file, &version, 1, WRITE_VERSION_OFFSET);
    return (enum journal)version;
}

/* SQLite would take a file system with no locks for one that is busy. */
static bool can_lock(const struct store *store)
{
    sqlite3_file *file = open_file(store);
    errno = 0;
    if (file && file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK)
        return errno != ENOLCK && errno != ENOSYS && errno != EOPNOTSUPP;
    return !file || file->pMethods->xUnlock(file, SQLITE_LOCK_NONE) == SQLITE_OK;
}

static void close_file(struct store *store)
{
    for (size_t i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    store->prepared_count = 0;
    sqlite3_close(store->db);
    store->db = NULL;
}

/* The machine that serves the file sees a local disk, and learns of the others from the journal mode. */
void connection_choose(struct store *store)
{
    store->has_file_locks = true;
    if (!store->file)
        return;
    open_uri(store, "");
    store->has_file_locks = can_lock(store);
    store->is_shared = !store->has_file_locks || journal_in_header(store) == JOURNAL_ROLLBACK ||
                       folder_is_networked(store->file);
    close_file(store);
}

static bool can_write_beside(const char *file)
{
    struct arena arena = {0};
    bool can = access(path_folder(&arena, file), W_OK) == 0;
    arena_free(&arena);
    return can;
}

struct folder_lock *connection_lock(const char *file, struct error *err)
{
    struct arena arena = {0};
    struct folder_lock *lock =
        can_write_beside(file) ? folder_lock_take(arena_printf(&arena, "%s.lock", file), err) : NULL;
    arena_free(&arena);
    return lock;
}

static bool has_log(const struct store *store)
{
    return file_exists(sqlite3_filename_wal(sqlite3_db_filename(store->db, "main")));
}

static void reopen(struct store *store, const char *options)
{
    close_file(store);
    open_uri(store, options);
}

/* In exclusive mode the log's index is in private memory. A reader takes no file lock, and writes nothing. */
static void open_log_privately(struct store *store)
{
    if (store->intent == STORE_READ) {
        reopen(store, "&vfs=unix-none&mode=ro");
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    db_check(store, sqlite3_exec(store->db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL));
}

void connection_open(struct store *store)
{
    if (store->is_shared && !store->lock && !store->failure.kind)
        store->lock = connection_lock(store->file, &store->failure);
    if (store->db || store->failure.kind)
        return;
    open_uri(store, store->is_shared && !store->lock ? "&mode=ro" : "");
    if (journal_in_header(store) != JOURNAL_LOG)
        return;
    /* A reader of a logged database would make files beside it, unless told that none are needed. */
    if (store->intent == STORE_READ && !has_log(store) &&
        (store->is_shared || !can_write_beside(store->file)))
        reopen(store, "&immutable=1");
    else if (store->is_shared)
        open_log_privately(store);
}

/* With a write-ahead log a commit needs no wait for the disk, and a crash cannot corrupt the file. */
void connection_start_journal(struct store *store)
{
    const char *sql = store->is_shared ? "PRAGMA journal_mode = DELETE"
                                       : "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL";
    int status = SQLITE_OK;
    /* Changing the mode does not wait for another process by itself. */
    for (int waited = 0; !store->failure.kind && waited < BUSY_LIMIT_MS; waited += RETRY_MS) {
        status = sqlite3_exec(store->db, sql, NULL, NULL, NULL);
        if ((status & 0xFF) != SQLITE_BUSY)
            break;
        sqlite3_sleep(RETRY_MS);
    }
    db_check(store, status);
}

void connection_close(struct store *store)
{
    close_file(store);
    folder_lock_release(store->lock);
    store->lock = NULL;
}
