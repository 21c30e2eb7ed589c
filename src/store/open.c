/* Opens a store, and brings an older format up to date. */
#include "base/file.h"
#include "store/connection.h"
#include "store/format.h"

#include <stdlib.h>

/* A reader never changes the file: it may be read-only, or still in use by an older gputune. */
static void prepare_connection(struct store *store)
{
    int64_t format = store->file ? format_read(store) : 0;
    if (store->intent == STORE_WRITE)
        connection_start_journal(store);
    else if (format && format < STORE_FORMAT)
        format_present_as_current(store, format);
}

/* With no file, SQLite makes a private database. */
static void replace_with_empty_store(struct store *store)
{
    connection_close(store);
    store->file = NULL;
    store->is_shared = false;
}

static const char *real_path(struct arena *arena, const char *path)
{
    return path_absolute(arena,
                         path_join(arena, path_absolute(arena, path_folder(arena, path)), path_name(path)));
}

struct store *db_open_as(const char *path, const char *name, enum store_access intent, struct error *err)
{
    struct store *store = memory_new(1, sizeof *store);
    store->path = arena_text(&store->arena, name);
    store->file = intent == STORE_WRITE || file_exists(path) ? real_path(&store->arena, path) : NULL;
    store->intent = intent;
    store->prepare_connection = prepare_connection;
    connection_choose(store);
    if (intent == STORE_READ && !format_read(store) && !store->failure.kind)
        replace_with_empty_store(store);
    if (intent == STORE_WRITE || !store->file)
        format_update(store);
    if (db_finish(store, err))
        return store;
    store_close(store);
    return NULL;
}

const char *store_default_path(void)
{
    const char *path = getenv("GPUTUNE_DB");
    return path && *path ? path : "gputune.db";
}

struct store *store_open(const char *path, enum store_access intent, struct error *err)
{
    return db_open_as(path, path, intent, err);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    connection_close(store);
    map_free(&store->known_values.places);
    arena_free(&store->arena);
    free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

const char *store_locate(const struct store *store, const char *origin, struct arena *arena)
{
    return origin ? path_join(arena, path_folder(arena, store->path), origin) : NULL;
}
