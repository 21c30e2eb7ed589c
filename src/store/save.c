#include "base/clock.h"
#include "base/file.h"
#include "store/rows.h"

#include <string.h>

static void save_blob(struct query *user, const void *bytes, size_t size)
{
    struct key key = key_of(bytes, size);
    struct query query = query_new(user->store, "INSERT OR IGNORE INTO blobs VALUES (?, ?)");
    bind_key(&query, key);
    bind_blob(&query, bytes, size);
    query_next(&query);
    bind_key(user, key);
}

int64_t db_save_space(struct store *store, const struct bundle *bundle)
{
    int64_t id = db_find_space(store, bundle);
    if (id)
        return id;
    struct query query = query_new(store, "INSERT INTO spaces (key) VALUES (?)");
    bind_key(&query, bundle_key(bundle));
    query_next(&query);
    id = db_last_id(store);
    for (size_t i = 0; i < bundle->file_count; i++) {
        query = query_new(store, "INSERT INTO space_files VALUES (?, ?, ?, ?)");
        bind_integer(&query, id);
        bind_integer(&query, (int64_t)i);
        bind_text(&query, bundle->files[i].path);
        save_blob(&query, bundle->files[i].text, bundle->files[i].size);
        query_next(&query);
    }
    return id;
}

/* Relative to the store, so that the two can move together. */
static void bind_space(struct query *query, const struct run *run, const struct bundle *bundle)
{
    struct arena *arena = &query->store->arena;
    const char *folder = path_folder(arena, query->store->path);
    bind_text(query, run->task.space);
    bind_integer(query, db_save_space(query->store, bundle));
    bind_text(query, bundle->origin == ORIGIN_DISK
                         ? path_relative(arena, folder, bundle_locate(bundle, bundle->files[0].path))
                         : NULL);
}

static void add_run(struct store *store, struct run *run, const struct bundle *bundle)
{
    struct query query =
        query_new(store, "INSERT INTO runs (turn, name, space, origin, finished, details) "
                         "VALUES ((SELECT ifnull(max(turn), 0) + 1 FROM runs), ?, ?, ?, 0, ?)");
    bind_space(&query, run, bundle);
    bind_json(&query, run_details_to_json(run));
    query_next(&query);
    run->row.id = db_last_id(store);
}

static void save_trial(struct store *store, const struct run *run, size_t position)
{
    struct trial *trial = &run->trials.items[position];
    struct result result = trial->result;
    result.disturbed |= trial->is_unvouched;
    struct query query = query_new(store, INSERT_TRIAL);
    bind_integer(&query, run->row.id);
    bind_integer(&query, (int64_t)position);
    bind_key(&query, trial->key);
    bind_result(&query, &result);
    bind_json(&query, values_to_json(&run->trials.parameter_names, trial->values));
    bind_launch(&query, &trial->launch);
    bind_integer(&query, trial->is_baseline);
    bind_integer(&query, (int64_t)trial->found_ns);
    bind_real(&query, trial->final.median);
    bind_real(&query, trial->final.low);
    bind_real(&query, trial->final.high);
    bind_integer(&query, trial->final.samples);
    query_next(&query);
    if (!trial->is_new)
        return;
    query = query_new(store, "INSERT OR REPLACE INTO results (key, " RESULT_COLUMNS
                             ") VALUES (?, " RESULT_PLACES ")");
    bind_key(&query, trial->key);
    bind_result(&query, &result);
    query_next(&query);
    trial->is_new = false;
}

bool store_save_trials(struct store *store, struct run *run, const struct bundle *bundle, struct error *err)
{
    enum { WORK_BETWEEN_SAVES = 4 }; /* as a multiple of the time that a save takes */
    uint64_t start_ns = clock_ns();
    db_begin(store);
    if (!run->row.id)
        add_run(store, run, bundle);
    for (; run->row.saved_count < run->trials.count; run->row.saved_count++)
        save_trial(store, run, run->row.saved_count);
    bool ok = db_finish(store, err);
    store->next_save_ns = clock_ns() + MIN(WORK_BETWEEN_SAVES * (clock_ns() - start_ns), SECOND_NS);
    return ok;
}

bool store_save_is_due(const struct store *store)
{
    return !store->is_shared || clock_ns() >= store->next_save_ns;
}

/* `companion` is null for the winner. */
static void save_code(struct store *store, const struct run *run, const struct value *companion,
                      const struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++) {
        const struct image *image = plan->images[i];
        json_t *kernels = json_object(), *symbols = json_array();
        for (size_t k = 0; k < plan->step_count; k++) {
            const struct step *step = &plan->steps[k];
            if (!step->is_memset && step->unit == i)
                json_object_set_new(kernels, step->name, json_text(step_kernel(plan, step)->symbol));
        }
        for (size_t k = 0; k < image->symbols.count; k++)
            json_array_append_new(symbols, json_text(image->symbols.items[k] ? image->symbols.items[k] : ""));
        struct query query = query_new(
            store, companion ? "INSERT OR REPLACE INTO companion_images VALUES (?, ?, ?, ?, ?, ?, ?)"
                             : "INSERT OR REPLACE INTO winner_images VALUES (?, ?, ?, ?, ?, ?)");
        bind_integer(&query, run->row.id);
        if (companion)
            bind_json(&query, values_to_json(&run->trials.parameter_names, companion));
        bind_integer(&query, (int64_t)i);
        bind_json(&query, kernels);
        save_blob(&query, image->code, image->code_size);
        save_blob(&query, image->ptx, strlen(image->ptx));
        bind_json(&query, symbols);
        query_next(&query);
    }
}

bool store_save_companion(struct store *store, const struct run *run, const struct value *values,
                          const struct plan *plan, struct error *err)
{
    db_begin(store);
    save_code(store, run, values, plan);
    return db_finish(store, err);
}

bool store_save_run(struct store *store, struct run *run, const struct bundle *bundle,
                    const struct plan *winner, struct error *err)
{
    db_begin(store);
    if (!run->row.id)
        add_run(store, run, bundle);
    for (size_t i = 0; i < run->trials.count; i++)
        if (i >= run->row.saved_count || run->trials.items[i].is_new || run->trials.items[i].final.samples)
            save_trial(store, run, i);
    run->row.saved_count = run->trials.count;
    if (winner)
        save_code(store, run, NULL, winner);
    struct query query =
        query_new(store, "UPDATE runs SET turn = (SELECT max(turn) + 1 FROM runs), finished = ?, "
                         "signature = ?, details = ? WHERE id = ?");
    bind_integer(&query, run->finished);
    bind_key(&query, run->row.signature);
    bind_json(&query, run_details_to_json(run));
    bind_integer(&query, run->row.id);
    query_next(&query);
    return db_finish(store, err);
}

/* A space file that has moved takes its runs along. One that is still there keeps them. */
static bool belongs_to_other_file(const struct store *store, const char *origin, const struct bundle *bundle,
                                  struct arena *arena)
{
    const char *path = store_locate(store, origin, arena);
    if (!path || !file_exists(path))
        return false;
    return bundle->origin != ORIGIN_DISK || !path_is_same(path, bundle_locate(bundle, bundle->files[0].path));
}

bool store_repeat_run(struct store *store, const struct run *run, const struct bundle *bundle, int64_t *id,
                      struct error *err)
{
    struct arena arena = {0};
    db_begin(store);
    struct query query =
        query_new(store, "SELECT origin, id FROM runs WHERE finished AND signature = ? ORDER BY turn DESC");
    bind_key(&query, run->row.signature);
    for (*id = 0; !*id && query_next(&query);)
        if (!belongs_to_other_file(store, column_text(&query, &arena), bundle, &arena))
            *id = column_integer(&query);
    sqlite3_reset(query.statement);
    arena_free(&arena);
    if (*id) {
        query = query_new(store, "UPDATE runs SET turn = (SELECT max(turn) + 1 FROM runs), name = ?, space = "
                                 "?, origin = ? WHERE id = ?");
        bind_space(&query, run, bundle);
        bind_integer(&query, *id);
        query_next(&query);
    }
    return db_finish(store, err);
}
