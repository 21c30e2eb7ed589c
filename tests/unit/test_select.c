/* The rule for which stored run counts, on invented runs. */
#include "store/select.h"
#include "unit.h"

#include <inttypes.h>

/* One letter for each run, latest first: finished, interrupted, shard or another tuner's. A capital has a
 * warm L2. */
static struct runs runs_of(const char *kinds, struct arena *arena)
{
    struct runs runs = {0};
    for (const char *kind = kinds; *kind; kind++) {
        struct run *run = ARENA_PUSH(arena, runs.items, runs.count);
        run->row.id = (int64_t)runs.count;
        run->task = (struct task){.space = "blur", .target.name = "A GPU", .mode.warm_l2 = *kind < 'a'};
        run->finished = strchr("fFo", *kind) != NULL;
        run->coverage.shard = strchr("sS", *kind) ? "1/2" : "";
        run->provenance =
            (struct provenance){.started = "2026", .imported_from = "", .is_foreign = *kind == 'o'};
    }
    return runs;
}

static const char *ids_of(struct runs runs, struct arena *arena)
{
    struct buf ids = {0};
    for (size_t i = 0; i < runs.count; i++)
        buf_printf(&ids, "%" PRId64, runs.items[i].row.id);
    return buf_finish(&ids, arena);
}

static void one_run_counts_for_each_task(void **state)
{
    (void)state;
    static const struct {
        const char *stored;
        struct run_filter filter;
        const char *ids;
    } rows[] = {
        {"ff", {0}, "1"},
        {"if", {0}, "1"},
        {"if", {.finished = true}, "2"},
        {"osff", {0}, "3"},
        {"oss", {0}, "2"},
        {"oo", {0}, "1"},
        {"os", {.finished = true}, ""},
        {"ff", {.except = 1}, "2"},
        {"ff", {.space_id = 9}, ""},
        {"FfFf", {0}, "12"},
        {"Ff", {.mode.l2 = "cold"}, "2"},
        {"fF", {.mode.l2 = "warm"}, "2"},
        {"Ff", {.is_for_one_mode = true}, "1"},
        {"Sf", {.is_for_one_mode = true}, "2"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_string_equal(
            ids_of(select_runs(runs_of(rows[i].stored, &arena), &rows[i].filter, &arena), &arena),
            rows[i].ids);
    arena_free(&arena);
}

static void the_space_the_gpu_and_the_problem_each_make_a_task(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct runs runs = runs_of("fffff", &arena);
    runs.items[1].task.space = "sharpen";
    text_copy(runs.items[2].task.target.name, sizeof runs.items[2].task.target.name, "Another GPU");
    runs.items[3].task.problem_names = (struct texts){(const char *[]){"n"}, 1};
    runs.items[3].task.problem = (struct value[]){value_integer(8)};
    assert_string_equal(ids_of(select_runs(runs, &(struct run_filter){0}, &arena), &arena), "1234");
    arena_free(&arena);
}

static void the_nearest_run_has_the_same_l2_mode_if_it_can(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct runs both = runs_of("Ff", &arena);
    struct task cold = both.items[1].task;
    assert_ptr_equal(select_nearest(both, &cold), &both.items[1]);
    assert_ptr_equal(select_nearest((struct runs){both.items, 1}, &cold), &both.items[0]);
    cold.space = "sharpen";
    assert_null(select_nearest(both, &cold));
    arena_free(&arena);
}

static void only_a_later_run_that_did_all_the_work_supersedes(void **state)
{
    (void)state;
    static const struct {
        const char *held_then_imported, *imported_started;
        bool is_superseded;
    } rows[] = {
        {"ff", "2025", true}, {"ff", "2027", false}, {"fs", "2025", true},  {"sf", "2025", false},
        {"ss", "2025", true}, {"is", "2025", false}, {"Ff", "2025", false},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct runs pair = runs_of(rows[i].held_then_imported, &arena);
        pair.items[1].provenance.started = rows[i].imported_started;
        assert_int_equal(select_is_superseded((struct runs){pair.items, 1}, &pair.items[1]),
                         rows[i].is_superseded);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run_counts_for_each_task),
        cmocka_unit_test(the_space_the_gpu_and_the_problem_each_make_a_task),
        cmocka_unit_test(the_nearest_run_has_the_same_l2_mode_if_it_can),
        cmocka_unit_test(only_a_later_run_that_did_all_the_work_supersedes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
