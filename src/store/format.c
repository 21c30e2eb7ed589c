#include "store/format.h"

#include "base/embedded.h"

#include <inttypes.h>

enum { APPLICATION_ID = 0x67707574 /* "gput" */ };

int64_t format_read(struct store *store)
{
    struct query query = query_new(store, "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                                          "FROM pragma_application_id, pragma_user_version");
    if (!query_next(&query))
        return 0;
    int64_t application = column_integer(&query);
    int64_t format = column_integer(&query);
    int64_t tables = column_integer(&query);
    sqlite3_reset(query.statement);
    if (!application && !tables)
        return 0;
    if (application != APPLICATION_ID) {
        error_write(&store->failure, ERROR_INPUT, "%s is a database, and not a gputune store", store->path);
    } else if (format < 1) {
        error_write(&store->failure, ERROR_INPUT, "the store %s is damaged: it states no format",
                    store->path);
    } else if (format > STORE_FORMAT) {
        error_write(&store->failure, ERROR_INPUT,
                    "the store %s is in format %" PRId64
                    ", from a newer gputune; this one reads formats up to %d",
                    store->path, format, STORE_FORMAT);
        error_write_hint(&store->failure,
                         "it is untouched. Upgrade gputune, or choose another store with --db FILE");
    }
    return format;
}

void format_present_as_current(struct store *store, int64_t format)
{
    db_execute(store, embedded_text(arena_printf(&store->arena, "src/store/views/%" PRId64 ".sql", format)));
}

static void migrate(struct store *store, int64_t from)
{
    for (int64_t format = from + 1; format <= STORE_FORMAT; format++)
        db_execute(store, embedded_text(
                              arena_printf(&store->arena, "src/store/migrations/%" PRId64 ".sql", format)));
}

void format_update(struct store *store)
{
    db_begin(store);
    /* Read under the lock, since another process may have just done this. */
    int64_t format = format_read(store);
    if (store->failure.kind || format == STORE_FORMAT)
        return;
    if (format)
        migrate(store, format);
    else
        db_execute(store, embedded_text("src/store/schema.sql"));
    db_execute(store, arena_printf(&store->arena, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                   APPLICATION_ID, STORE_FORMAT));
}
