/* Turns SQLite's failures into messages. */
#include "store/database.h"

#include <errno.h>
#include <string.h>

static const char *hint_for(int kind, int cause)
{
    if (kind == SQLITE_FULL ||
        (kind == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)))
        return "the disk may be full. Results stored so far are safe, and a rerun goes on from them";
    switch (kind) {
    case SQLITE_BUSY:
        return "another program has kept it locked for a minute. Let that finish, or choose another store "
               "with --db FILE";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "to add to a store, both it and its folder must be writable. --db FILE chooses another";
    case SQLITE_NOTADB:
        return "that file is no store. --db FILE chooses another";
    case SQLITE_CORRUPT:
        return "move it aside, and gputune starts a new one; sqlite3's .recover may save its runs";
    default:
        return "";
    }
}

bool db_check(struct store *store, int status)
{
    int kind = status & 0xFF;
    if (kind == SQLITE_OK || kind == SQLITE_ROW || kind == SQLITE_DONE)
        return true;
    if (store->failure.kind)
        return false;
    bool bad_file = kind == SQLITE_NOTADB || kind == SQLITE_CORRUPT || kind == SQLITE_CANTOPEN ||
                    kind == SQLITE_ERROR || kind == SQLITE_READONLY || kind == SQLITE_CONSTRAINT;
    int cause = kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN ? sqlite3_system_errno(store->db) : 0;
    if (!cause && kind == SQLITE_IOERR) /* SQLite forgets it in a commit */
        cause = errno;
    error_write(&store->failure, bad_file ? ERROR_INPUT : ERROR_MACHINE, "cannot use the store %s: %s%s%s",
                store->path, sqlite3_errmsg(store->db), cause ? ": " : "", cause ? strerror(cause) : "");
    error_write_hint(&store->failure, "%s", hint_for(kind, cause));
    return false;
}

void db_note_damage(struct store *store)
{
    if (!store->failure.kind)
        error_write(&store->failure, ERROR_INPUT, "the store %s is damaged: a row cannot be read",
                    store->path);
}
