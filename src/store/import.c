#include "store/import.h"

#include "base/file.h"
#include "base/folder_lock.h"
#include "base/scratch.h"
#include "store/connection.h"
#include "store/rows.h"
#include "store/select.h"

#include <stdio.h>
#include <string.h>

struct merge {
    struct store *to, *from;
    struct arena arena;
    struct runs held;      /* the runs that were there before */
    struct map identities; /* to their places among those */
    struct import_counts *counts;
};

bool file_is_store(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    FILE *file = file_is_regular(path) ? fopen(path, "rbe") : NULL;
    size_t got = file ? fread(start, 1, sizeof start, file) : 0;
    /* A rank that is killed as it starts leaves an empty file. */
    bool matches = got ? memcmp(start, magic, sizeof magic) == 0 : file && path_has_extension(path, ".db");
    if (file)
        fclose(file);
    return matches;
}

/* Hands each row of `rows` to `insert`, after `run` unless that is zero. Gives how many changed anything. */
static uint64_t copy_rows(struct merge *merge, struct query rows, const char *insert, int64_t run)
{
    uint64_t changed = 0;
    while (query_next(&rows)) {
        struct query query = query_new(merge->to, insert);
        if (run)
            bind_integer(&query, run);
        for (int column = run != 0; column < sqlite3_column_count(rows.statement); column++)
            sqlite3_bind_value(query.statement, ++query.parameter,
                               sqlite3_column_value(rows.statement, column));
        query_next(&query);
        changed += merge->to->failure.kind ? 0 : (uint64_t)sqlite3_changes(merge->to->db);
    }
    return changed;
}

static struct query query_of_run(struct store *store, const char *sql, int64_t run)
{
    struct query query = query_new(store, sql);
    bind_integer(&query, run);
    return query;
}

/* Later measurements replace earlier ones, and a final round that rested on those no longer stands for a
 * rerun's. */
static void renew_results(struct merge *merge, const struct run *run)
{
    uint64_t renewed = copy_rows(
        merge,
        query_of_run(merge->from,
                     "SELECT run, " RESULT_COLUMNS
                     ", key FROM results JOIN (SELECT run, key FROM trials WHERE run = ?) USING (key)",
                     run->row.id),
        "UPDATE results SET (" RESULT_COLUMNS ") = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) "
        "WHERE key = ?13 AND outcome IN ('ok', 'timed_out') AND NOT ?6 AND (cost IS NOT ?4 OR "
        "json_extract(metrics, '$.time_limit_ns') IS NOT json_extract(?5, '$.time_limit_ns'))",
        run->row.id);
    merge->counts->results += renewed;
    for (size_t i = 0; renewed && i < merge->held.count; i++)
        if (key_equal(task_key(&merge->held.items[i].task), task_key(&run->task)))
            query_next((struct query[]){query_of_run(merge->to,
                                                     "UPDATE runs SET signature = zeroblob(16) WHERE id = ?",
                                                     merge->held.items[i].row.id)});
}

/* An origin is relative to its store. One that leads nowhere here came from another machine, and is kept. */
static const char *rebase_origin(struct merge *merge, const char *origin)
{
    struct arena *arena = &merge->arena;
    const char *path = store_locate(merge->from, origin, arena);
    return path && file_exists(path) ? path_relative(arena, path_folder(arena, store_path(merge->to)), path)
                                     : origin;
}

static int64_t count_trials(struct store *store, int64_t run)
{
    struct query query = query_of_run(store, "SELECT count(*) FROM trials WHERE run = ?", run);
    return query_next(&query) ? column_integer(&query) : 0;
}

/* `id` is that of the row to replace, or zero. */
static int64_t write_run(struct merge *merge, const struct run *run, const struct bundle *bundle, int64_t id)
{
    struct query query = query_new(
        merge->to, "INSERT OR REPLACE INTO runs VALUES (nullif(?, 0), "
                   "(SELECT iif(?, min(turn) - 1, ifnull(max(turn), 0) + 1) FROM runs), ?, ?, ?, ?, ?, ?)");
    bind_integer(&query, id);
    bind_integer(&query, select_is_superseded(merge->held, run));
    bind_text(&query, run->task.space);
    bind_integer(&query, db_save_space(merge->to, bundle));
    bind_text(&query, rebase_origin(merge, run->row.origin));
    bind_integer(&query, run->finished);
    bind_key(&query, run->row.signature);
    bind_json(&query, run_details_to_json(run));
    query_next(&query);
    return db_last_id(merge->to);
}

/* Whether a run that was imported before has gone further since. */
static bool has_progressed(struct merge *merge, const struct run *run, const struct run *held)
{
    if (held->finished)
        return false;
    return run->finished || count_trials(merge->from, run->row.id) > count_trials(merge->to, held->row.id);
}

static void ignore_trial(void *context, struct trial *trial)
{
    (void)context, (void)trial;
}

static bool merge_run(struct merge *merge, struct run *run, const char *name, struct error *err)
{
    size_t place = 0;
    const struct run *held = map_find(&merge->identities, key_of_number(run->provenance.identity), &place)
                                 ? &merge->held.items[place]
                                 : NULL;
    if (held && !has_progressed(merge, run, held))
        return true;
    struct bundle bundle = {0};
    struct arena arena = {0};
    /* All is read first, since a damaged row must not get into this store. */
    bool ok = (run->provenance.is_foreign ||
               store_load_files(merge->from, run, &arena, &bundle.files, &bundle.file_count, err)) &&
              store_visit_trials(merge->from, run, TRIALS_ALL, ignore_trial, NULL, err);
    if (ok) {
        run->provenance.imported_from =
            run->provenance.imported_from[0] ? run->provenance.imported_from : name;
        if (!run->provenance.is_foreign && !select_is_superseded(merge->held, run))
            renew_results(merge, run);
        int64_t id = write_run(merge, run, &bundle, held ? held->row.id : 0);
        copy_rows(merge,
                  query_of_run(merge->from,
                               "SELECT run, position, " TRIAL_COLUMNS " FROM trials WHERE run = ?",
                               run->row.id),
                  INSERT_TRIAL, id);
        copy_rows(merge, query_of_run(merge->from, "SELECT * FROM winner_images WHERE run = ?", run->row.id),
                  "INSERT OR REPLACE INTO winner_images VALUES (?, ?, ?, ?, ?, ?)", id);
        copy_rows(merge,
                  query_of_run(merge->from, "SELECT * FROM companion_images WHERE run = ?", run->row.id),
                  "INSERT OR REPLACE INTO companion_images VALUES (?, ?, ?, ?, ?, ?, ?)", id);
        merge->counts->runs++;
    }
    arena_free(&arena);
    return ok;
}

static void merge_tables(struct merge *merge)
{
    copy_rows(merge, query_new(merge->from, "SELECT * FROM blobs"),
              "INSERT OR IGNORE INTO blobs VALUES (?, ?)", 0);
    /* A disturbed result gives way to a sound one, and a variant that failed in any store stays failed. */
    merge->counts->results += copy_rows(
        merge, query_new(merge->from, "SELECT key, " RESULT_COLUMNS " FROM results"),
        "INSERT INTO results (key, " RESULT_COLUMNS ") VALUES (?, " RESULT_PLACES ") ON CONFLICT DO UPDATE "
        "SET (" RESULT_COLUMNS
        ") = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) WHERE NOT excluded.disturbed "
        "AND (disturbed OR outcome = 'ok' AND excluded.outcome IN ('wrong', 'crashed'))",
        0);
    merge->counts->snapshots += copy_rows(
        merge, query_new(merge->from, "SELECT * FROM snapshots WHERE kind != '" SNAPSHOT_REPLACEMENTS "'"),
        "INSERT INTO snapshots VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET taken = excluded.taken, "
        "details = excluded.details WHERE excluded.taken > taken",
        0);
}

static bool merge_stores(struct merge *merge, const char *name, struct error *err)
{
    struct runs incoming;
    if (!store_list_runs(merge->from, NULL, &merge->arena, &incoming, err) ||
        !store_list_runs(merge->to, NULL, &merge->arena, &merge->held, err))
        return false;
    for (size_t i = 0; i < merge->held.count; i++)
        map_put(&merge->identities, key_of_number(merge->held.items[i].provenance.identity), i);
    store_hold(merge->from);
    db_begin(merge->to);
    bool ok = true;
    for (size_t i = incoming.count; ok && i-- > 0;)
        ok = merge_run(merge, &incoming.items[i], name, err);
    if (ok)
        merge_tables(merge);
    if (!ok || !db_finish(merge->from, err))
        merge->to->failure = *err;
    store_let_go(merge->from);
    return db_finish(merge->to, err);
}

/* A process that was killed leaves its last results in the write-ahead log, or a half-made change and the
 * journal that undoes it. The lock keeps a shared store still meanwhile. */
static bool copy_store(const char *path, const char *copy, struct arena *arena, struct error *err)
{
    static const char *const endings[] = {"", "-wal", "-journal"};
    struct error failure = {0};
    struct folder_lock *lock = connection_lock(path_absolute(arena, path), &failure);
    bool ok = !failure.kind;
    if (!ok)
        *err = failure;
    for (size_t i = 0; ok && i < COUNT_OF(endings); i++) {
        const char *original = arena_printf(arena, "%s%s", path_absolute(arena, path), endings[i]);
        struct mapping bytes = {0};
        ok = !file_exists(original) || (file_map(original, &bytes, err) &&
                                        file_replace_unsynced(arena_printf(arena, "%s%s", copy, endings[i]),
                                                              bytes.bytes, bytes.size, err));
        file_unmap(&bytes);
    }
    folder_lock_release(lock);
    return ok;
}

bool store_import(struct store *store, const char *path, struct import_counts *counts, struct error *err)
{
    struct merge merge = {.to = store, .counts = counts};
    struct scratch folder = {0};
    const char *copy =
        scratch_open(&folder, &merge.arena, err) ? path_join(&merge.arena, folder.path, "copy.db") : NULL;
    bool ok = copy && copy_store(path, copy, &merge.arena, err) &&
              (merge.from = db_open_as(copy, path, STORE_READ, err)) &&
              merge_stores(&merge, path_name(path), err);
    store_close(merge.from);
    scratch_close(&folder);
    map_free(&merge.identities);
    arena_free(&merge.arena);
    return ok;
}
