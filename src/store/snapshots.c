#include "store/database.h"

bool store_save_snapshot(struct store *store, const char *kind, const char *subject, json_t *details,
                         struct error *err)
{
    struct query query =
        query_new(store, "INSERT OR REPLACE INTO snapshots VALUES (?, ?, strftime('%Y-%m-%dT%H:%M:%fZ'), ?)");
    bind_text(&query, kind);
    bind_text(&query, subject);
    bind_json(&query, json_incref(details));
    query_next(&query);
    return db_finish(store, err);
}

json_t *store_load_snapshots(struct store *store, const char *kind, struct error *err)
{
    struct arena arena = {0};
    json_t *snapshots = json_object();
    struct query query =
        query_new(store, "SELECT subject, details FROM snapshots WHERE kind = ? ORDER BY subject");
    bind_text(&query, kind);
    while (query_next(&query)) {
        const char *subject = column_text(&query, &arena);
        json_object_set_new(snapshots, subject, column_json(&query));
    }
    arena_free(&arena);
    if (db_finish(store, err))
        return snapshots;
    json_decref(snapshots);
    return NULL;
}
